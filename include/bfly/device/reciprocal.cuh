// Reciprocals without the branches of a division.
#pragma once

#include "bfly/device/exponents.cuh"

namespace bfly::device::detail {

// 1 / z to an ulp or two and with no branch, for z far from overflow and underflow.
template <class T> BFLY_DEVICE T quick_reciprocal(T z) {
    if constexpr (is_complex_v<T>) {
        return bfly::conj(z) * quick_reciprocal(bfly::norm(z));
    } else if constexpr (sizeof(T) == sizeof(float)) {
        return rough_reciprocal(z); // which in single precision is already that good
    } else {
        const T rough = rough_reciprocal(z), e = ::fma(-z, rough, 1.0);
        return ::fma(rough, ::fma(e, e, e), rough);
    }
}

// 1 / sqrt(x), likewise.
template <class Real> BFLY_DEVICE Real quick_reciprocal_root(Real x) {
    const Real rough = rough_reciprocal_root(x);
    if constexpr (sizeof(Real) == sizeof(float)) {
        return rough;
    } else {
        const Real e = ::fma(-x * rough, rough, 1.0);
        return ::fma(rough * e, ::fma(e, 0.375, 0.5), rough);
    }
}

// 1 / z, whenever that is in range.
template <class T> BFLY_DEVICE T reciprocal(T z) {
    using Real = real_t<T>;
    if constexpr (is_complex_v<T>) {
        const Real scale =
            power_of_two<Real>(-min(key_exponent<Real>(key(z)), Format<Real>::bias - 1));
        z = z * scale;
        return bfly::conj(z) * (reciprocal(bfly::norm(z)) * scale);
    } else if constexpr (sizeof(T) == sizeof(float)) {
        return __frcp_rn(z);
    } else {
        return __drcp_rn(z);
    }
}

// residual / bound as a float, with 0 / 0 as 0. A bound that has overflowed gives NaN.
template <class Real> BFLY_DEVICE float error_ratio(Real residual, Real bound) {
    const Real inverse = rough_reciprocal(bound);
    return residual == 0 ? 0.0F : inverse == 0 ? NAN : static_cast<float>(residual * inverse);
}

} // namespace bfly::device::detail
