// The solver's arithmetic on single scalars, real or complex: magnitudes, powers of two,
// reciprocals.
#pragma once

#include <climits>

#include "bfly/complex/core.h"
#include "cuda/launch.cuh"

namespace bfly::cuda {

template <bfly_type> struct ScalarOf;
template <> struct ScalarOf<BFLY_S> { using type = float; };
template <> struct ScalarOf<BFLY_D> { using type = double; };
template <> struct ScalarOf<BFLY_C> { using type = complex<float>; };
template <> struct ScalarOf<BFLY_Z> { using type = complex<double>; };
template <bfly_type Type> using scalar_t = typename ScalarOf<Type>::type;

template <class T> BFLY_DEVICE void exchange(T &a, T &b) {
    const T first = a;
    a = b;
    b = first;
}

// c - a b.
template <class T> BFLY_DEVICE T minus_product(T c, T a, T b) {
    return bfly::fma(-a, b, c);
}

template <class T> BFLY_DEVICE T conj_if(bool conjugate, T z) {
    return conjugate ? bfly::conj(z) : z;
}

template <class T> BFLY_DEVICE bool is_zero(T z) {
    return bfly::real(z) == 0 && bfly::imag(z) == 0;
}

// |re| + |im|.
template <class T> BFLY_DEVICE real_t<T> abs1(T z) {
    if constexpr (is_complex_v<T>)
        return ::fabs(z.real()) + ::fabs(z.imag());
    else
        return ::fabs(z);
}

template <class T> BFLY_DEVICE real_t<T> modulus(T z) {
    return is_complex_v<T> ? ::hypot(bfly::real(z), bfly::imag(z)) : abs1(z);
}

template <class T> BFLY_DEVICE T not_a_number() {
    const real_t<T> nan = NAN;
    if constexpr (is_complex_v<T>)
        return T(nan, nan);
    else
        return nan;
}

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

// Whether a column whose largest entry has this key has neither overflowed nor underflowed.
template <class Real> BFLY_DEVICE bool in_range(unsigned largest, bool zero_column) {
    return largest < infinite_key<Real> && (largest >= normal_key<Real> || zero_column);
}

// ---- Powers of two

// 2^e, for e in the normal range.
template <class Real> BFLY_DEVICE Real power_of_two(int e) {
    return from_key<Real>(static_cast<unsigned>(e + Format<Real>::bias) << Format<Real>::shift);
}

// 2^e if that leaves room to multiply by it without care, else NaN, which fails every later test.
template <class Real> BFLY_DEVICE Real safe_power_of_two(int e) {
    constexpr unsigned safe = Format<Real>::safe_exponent;
    return e + safe <= 2 * safe ? power_of_two<Real>(e) : not_a_number<Real>();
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

// ---- Reciprocals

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

// ---- Exchange within a warp, in which every lane takes part

// `value` of lane `from` in this lane's aligned group of `width` lanes.
template <class T> BFLY_DEVICE T shuffle(T value, int from, int width = warp_size) {
    if constexpr (is_complex_v<T>)
        return T(shuffle(value.real(), from, width), shuffle(value.imag(), from, width));
    else
        return width == 1 ? value : __shfl_sync(whole_warp, value, from, width);
}

// The warp's number. The shuffle tells the compiler that a branch on it cannot divide a warp.
BFLY_DEVICE int uniform_warp() {
    return shuffle(static_cast<int>(threadIdx.x / warp_size), 0);
}

template <class T> BFLY_DEVICE T shuffle_xor(T value, int mask) {
    return __shfl_xor_sync(whole_warp, value, mask);
}
template <class Real> BFLY_DEVICE complex<Real> shuffle_xor(complex<Real> value, int mask) {
    return {shuffle_xor(value.real(), mask), shuffle_xor(value.imag(), mask)};
}

struct Sum {
    template <class T> BFLY_DEVICE T operator()(T a, T b) const { return a + b; }
};
struct Or {
    BFLY_DEVICE unsigned operator()(unsigned a, unsigned b) const { return a | b; }
};
struct Max {
    template <class Int> BFLY_DEVICE Int operator()(Int a, Int b) const { return max(a, b); }
};

// Combines `value` over the lanes whose numbers differ only in the bits from Low up to below High.
template <int Low, int High, class T, class Combine>
BFLY_DEVICE T across_lanes(T value, Combine combine) {
#pragma unroll
    for (int mask = Low; mask < High; mask *= 2)
        value = combine(value, shuffle_xor(value, mask));
    return value;
}

// Whether `condition` holds in any thread of the block. The vote tells the compiler that a branch
// on the answer cannot divide a warp, or it would guard every shuffle after that branch.
BFLY_DEVICE bool block_any(bool condition) {
    return __any_sync(whole_warp, __syncthreads_or(condition));
}

// Combines `value` over the block. Every thread calls it, and it is a barrier.
template <class T, class Combine> BFLY_DEVICE T across_block(T value, Combine combine) {
    __shared__ T partial[warp_size];
    value = across_lanes<1, warp_size>(value, combine);
    __syncthreads();
    if (threadIdx.x % warp_size == 0)
        partial[threadIdx.x / warp_size] = value;
    __syncthreads();
    value = partial[0];
    for (unsigned warp = 1; warp < blockDim.x / warp_size; warp++)
        value = combine(value, partial[warp]);
    return value;
}

} // namespace bfly::cuda
