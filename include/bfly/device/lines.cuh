// Scaling by exponents, as the final routes do it. It is exact for entries anywhere in the range,
// so only what it finds can declare a system singular or not finite.
#pragma once

#include "bfly/device/exponents.cuh"

namespace bfly::device::detail {

// What a row or column with this largest exponent says about its system.
BFLY_DEVICE int line_outcome(int largest) {
    return largest > not_finite_exponent / 2 ? BFLY_NOT_FINITE
           : largest < zero_exponent / 2     ? BFLY_SINGULAR
                                             : BFLY_SOLVED;
}

BFLY_DEVICE int scale_exponent(int largest) {
    return line_outcome(largest) == BFLY_SOLVED ? -largest : 0;
}

// Bounds what the entries of A and b that end below the normal range take from a residual.
template <class Real> BFLY_DEVICE Real lost_to_underflow(Real norm_of_y) {
    return (norm_of_y + 1024) * from_key<Real>(normal_key<Real>);
}

// For a column of X, given the largest exponent in C y, and the exponent that scaled b.
template <class Real> BFLY_DEVICE int answer_outcome(int largest, int of_rhs) {
    if (const int of_y = line_outcome(largest); of_y != BFLY_SOLVED)
        return of_y == BFLY_NOT_FINITE ? BFLY_NOT_FINITE : BFLY_SOLVED;
    const int of_x = largest - of_rhs;
    return of_x > Format<Real>::bias       ? BFLY_NOT_FINITE
           : of_x < 1 - Format<Real>::bias ? BFLY_INACCURATE
                                           : BFLY_SOLVED;
}

} // namespace bfly::device::detail
