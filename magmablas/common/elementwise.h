/* The formulas of bfly/utilities.h for one element, as both back ends compute them. */
#ifndef BFLY_COMMON_ELEMENTWISE_H
#define BFLY_COMMON_ELEMENTWISE_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "bfly/device/portable.h"

/* ---- conj(a) b conj(c) / (|c|^2 + delta), in double for both precisions ---------------------- */

/* C's and C++'s complex types have no syntax in common, and C's products do not vectorize. */
typedef struct {
    double re, im;
} bfly_pair;

/* conj(x) y. */
BFLY_INLINE bfly_pair bfly_conj_times(bfly_pair x, bfly_pair y) {
    bfly_pair product = {x.re * y.re + x.im * y.im, x.re * y.im - x.im * y.re};
    return product;
}

BFLY_INLINE double bfly_denominator(bfly_pair c, double delta) {
    return delta + c.re * c.re + c.im * c.im;
}

/* With delta = 0 the error is below 7.5 units of roundoff: sqrt(5) from each product, 2 from the
 * denominator and 1 from the division. */
BFLY_INLINE bfly_pair bfly_quotient(bfly_pair a, bfly_pair b, bfly_pair c, double denominator) {
    bfly_pair numerator = bfly_conj_times(c, bfly_conj_times(a, b));
    bfly_pair quotient = {numerator.re / denominator, numerator.im / denominator};
    return quotient;
}

/* Whether z is 0, or so far inside the range that a product of three such numbers stays in it.
 * These tests use & and | so that they vectorize. */
BFLY_INLINE bool bfly_is_moderate(bfly_pair z) {
    const double least = 0x1p-300, most = 0x1p300;
    double size = fabs(z.re) + fabs(z.im);
    return (size <= most) & ((size >= least) | (size == 0));
}

/* Whether bfly_quotient() is right as it stands. Operands that were floats cannot leave the range.
 */
BFLY_INLINE bool bfly_is_ordinary(bfly_pair a, bfly_pair b, bfly_pair c, double denominator,
                                  bool were_floats) {
    int in_range = were_floats ? denominator <= DBL_MAX
                               : (int)bfly_is_moderate(a) & (int)bfly_is_moderate(b) &
                                     (int)bfly_is_moderate(c);
    return in_range & (denominator > 0);
}

/* Divides z by the power of two that brings it near 1, and returns that exponent. */
BFLY_INLINE int bfly_normalize(bfly_pair *z) {
    double size = fmax(fabs(z->re), fabs(z->im));
    int exponent = size > 0 && size <= DBL_MAX ? ilogb(size) : 0;
    z->re = scalbn(z->re, -exponent);
    z->im = scalbn(z->im, -exponent);
    return exponent;
}

/* x 2^exponent. What only rounding errors may have pushed past the largest double stays finite. */
BFLY_INLINE double bfly_rescale(double x, int exponent) {
    const double less_error = 1 - 4 * DBL_EPSILON;
    double scaled = scalbn(x, exponent);
    bool barely_over = fabs(scaled) > DBL_MAX && fabs(scalbn(x * less_error, exponent)) <= DBL_MAX;
    return barely_over ? copysign(DBL_MAX, x) : scaled;
}

/* For any operands: works on their mantissas, and keeps the exponents apart. */
BFLY_INLINE bfly_pair bfly_scaled_quotient(bfly_pair a, bfly_pair b, bfly_pair c, double delta) {
    int c_exponent = bfly_normalize(&c);
    int above = bfly_normalize(&a) + bfly_normalize(&b) + c_exponent;
    int below = 2 * c_exponent;
    if (delta > 0 && delta <= DBL_MAX && ilogb(delta) > below)
        below = ilogb(delta);
    double denominator =
        scalbn(bfly_denominator(c, 0), 2 * c_exponent - below) + scalbn(delta, -below);

    /* As in Annex G, x / 0 is infinite and x / Inf is 0. */
    bfly_pair one = {1, 0};
    bool infinite = fabs(c.re) > DBL_MAX || fabs(c.im) > DBL_MAX;
    bfly_pair result = bfly_quotient(a, b, infinite || denominator == 0 ? one : c,
                                     infinite ? HUGE_VAL : denominator);
    result.re = bfly_rescale(result.re, above - below);
    result.im = bfly_rescale(result.im, above - below);
    return result;
}

/* ---- The hash of a row (batch, x, y, z) ------------------------------------------------------ */

enum { BFLY_COORD_WORDS = 4, BFLY_OFFSET_WORDS = 3 };

BFLY_INLINE uint64_t bfly_hash_step(uint64_t hash, uint32_t word) {
    const uint64_t prime = 1099511628211U;
    return (hash ^ word) * prime;
}

BFLY_INLINE int64_t bfly_hash_row(const int32_t *row, const int32_t *offset) {
    const uint64_t basis = 14695981039346656037U;
    const int bits = 60;
    uint64_t hash = bfly_hash_step(basis, (uint32_t)row[0]);
    for (int j = 0; j < BFLY_OFFSET_WORDS; j++)
        hash = bfly_hash_step(hash, (uint32_t)row[j + 1] + (uint32_t)offset[j]);
    return (int64_t)((hash >> bits) ^ (hash & ((UINT64_C(1) << bits) - 1)));
}

#endif
