// Magnitudes and exponents as integers, and exact scaling by powers of two.
#pragma once

#include "bfly/device/scalar.cuh"

namespace bfly::device::detail {

// ---- Keys: the leading 32 bits of a magnitude. They order as the magnitudes do, with NaN above
// all, so an integer maximum of keys finds the largest exponent and loses no NaN.

template <class Real> struct Format;
template <> struct Format<float> {
    static constexpr int shift = 23, bias = 127, safe_exponent = 110;
};
template <> struct Format<double> {
    static constexpr int shift = 20, bias = 1023, safe_exponent = 1000;
};

template <class Real> constexpr unsigned normal_key = 1U << Format<Real>::shift;
template <class Real>
constexpr unsigned infinite_key = (2U * Format<Real>::bias + 1) << Format<Real>::shift;

BFLY_DEVICE unsigned key(float x) {
    return __float_as_uint(x) & 0x7fffffffU;
}
BFLY_DEVICE unsigned key(double x) {
    return static_cast<unsigned>(__double2hiint(x)) & 0x7fffffffU;
}
template <class Real> BFLY_DEVICE unsigned key(complex<Real> z) {
    return max(key(z.real()), key(z.imag()));
}

// The larger of `peak` and z's key. It may miss a NaN, which halves its cost in single precision.
template <class T> BFLY_DEVICE unsigned raise_key(unsigned peak, T z) {
    if constexpr (sizeof(real_t<T>) == sizeof(double))
        return max(peak, key(z));
    else if constexpr (is_complex_v<T>)
        return raise_key(raise_key(peak, z.real()), z.imag());
    else
        return __float_as_uint(fmaxf(__uint_as_float(peak), fabsf(z)));
}

// The magnitude with this key: in double precision, rounded down to 21 bits.
template <class Real> BFLY_DEVICE Real from_key(unsigned bits) {
    if constexpr (sizeof(Real) == sizeof(float))
        return __uint_as_float(bits);
    else
        return __hiloint2double(static_cast<int>(bits), 0);
}

template <class T> BFLY_DEVICE bool is_finite(T z) {
    return key(z) < infinite_key<real_t<T>>;
}

// For a column whose largest entry has this key: BFLY_INACCURATE if it overflowed or underflowed.
template <class Real> BFLY_DEVICE int range_outcome(unsigned largest, bool zero_column) {
    const bool good = largest < infinite_key<Real> && (largest >= normal_key<Real> || zero_column);
    return good ? BFLY_SOLVED : BFLY_INACCURATE;
}

// ---- Powers of two

// 2^e, for e in the normal range.
template <class Real> BFLY_DEVICE Real power_of_two(int e) {
    return from_key<Real>(static_cast<unsigned>(e + Format<Real>::bias) << Format<Real>::shift);
}

// Whether 2^e leaves room to multiply by it without care.
template <class Real> BFLY_DEVICE bool is_safe_exponent(int e) {
    constexpr unsigned safe = Format<Real>::safe_exponent;
    return e + safe <= 2 * safe;
}

// 2^e if that is safe, else NaN, which fails every later test.
template <class Real> BFLY_DEVICE Real safe_power_of_two(int e) {
    return is_safe_exponent<Real>(e) ? power_of_two<Real>(e) : not_a_number<Real>();
}

template <class Real> BFLY_DEVICE int key_exponent(unsigned bits) {
    return static_cast<int>(bits >> Format<Real>::shift) - Format<Real>::bias;
}

// The scale that brings a magnitude with this key into [1, 2).
template <class Real> BFLY_DEVICE Real scale_for(unsigned peak) {
    return safe_power_of_two<Real>(-key_exponent<Real>(peak));
}

// The exponent of z's larger part, subnormal or not. Sums of exponents cannot reach the two marks.
constexpr int zero_exponent = -(1 << 20), not_finite_exponent = 1 << 20;
template <class T> BFLY_DEVICE int exponent(T z) {
    using Real = real_t<T>;
    constexpr int lift = 64;
    const int lifted = key(z) < normal_key<Real> ? lift : 0;
    const unsigned bits = key(z * power_of_two<Real>(lifted));
    const int e = bits == 0 ? zero_exponent : key_exponent<Real>(bits) - lifted;
    return bits < infinite_key<Real> ? e : not_finite_exponent;
}

// z 2^e, for any e.
template <class T> BFLY_DEVICE T shifted(T z, int e) {
    if (!rarely(!is_safe_exponent<real_t<T>>(e)))
        return z * power_of_two<real_t<T>>(e);
    if constexpr (is_complex_v<T>)
        return T(::ldexp(z.real(), e), ::ldexp(z.imag(), e));
    else
        return ::ldexp(z, e);
}

// z 2^e, cheaply, where the result is known to be at most about 1.
template <class T> BFLY_DEVICE T equilibrated(T z, int e) {
    using Real = real_t<T>;
    constexpr int reach = 2 * (Format<Real>::bias - 1);
    e = max(-reach, min(e, reach));
    return z * power_of_two<Real>(e >> 1) * power_of_two<Real>(e - (e >> 1));
}

} // namespace bfly::device::detail
