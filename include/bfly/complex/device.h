// Complex products, quotients and functions for device code. libcu++ has Annex G's special values,
// but for finite arguments it overflows early, and loses digits near the axes and the unit circle.
#ifndef BFLY_COMPLEX_DEVICE_H
#define BFLY_COMPLEX_DEVICE_H

#include <cuda/std/complex>
#include <cuda/std/limits>

#include "core.h"

namespace bfly::detail::device {

using ::cuda::std::complex;
using ::cuda::std::numeric_limits;
using ::cuda::std::proj;

template <class T> BFLY_HOST_DEVICE bool is_finite(complex<T> z) {
    return ::cuda::std::isfinite(z.real()) && ::cuda::std::isfinite(z.imag());
}

// a b, rounded before it is used. Fused into a sum, it would leave its rounding error where two
// products should cancel, as in the imaginary parts of z conj(z) and z / z.
template <class T> BFLY_HOST_DEVICE T unfused(T a, T b) {
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<T, float>)
        return __fmul_rn(a, b);
    else
        return __dmul_rn(a, b);
#else
    return a * b;
#endif
}

template <class T> BFLY_HOST_DEVICE complex<T> textbook_product(complex<T> x, complex<T> y) {
    return {unfused(x.real(), y.real()) - unfused(x.imag(), y.imag()),
            unfused(x.real(), y.imag()) + unfused(x.imag(), y.real())};
}

template <class T> BFLY_HOST_DEVICE complex<T> multiply(complex<T> x, complex<T> y) {
    complex<T> product = textbook_product(x, y);
    return is_finite(product) ? product : x * y;
}

// x conj(y) / |y|^2, with y scaled to about 1. The caller keeps x away from the ends of the range.
template <class T> BFLY_HOST_DEVICE complex<T> divide(complex<T> x, complex<T> y) {
    T size = std::fmax(std::fabs(y.real()), std::fabs(y.imag()));
    if (!is_finite(x) || !is_finite(y) || size == 0)
        return x / y;
    int shift = -std::ilogb(size);
    complex<T> unit(std::scalbn(y.real(), shift), std::scalbn(y.imag(), shift));
    complex<T> top = textbook_product(x, ::cuda::std::conj(unit));
    T bottom = textbook_product(unit, ::cuda::std::conj(unit)).real();
    return {std::scalbn(top.real() / bottom, shift), std::scalbn(top.imag() / bottom, shift)};
}

// CUDA's hypot may be two ulps high, which at the top of the range is infinite. A correctly rounded
// square root stays finite wherever |z| does.
template <class T> BFLY_HOST_DEVICE T abs(complex<T> z) {
    T x = std::fabs(z.real()), y = std::fabs(z.imag()), modulus = std::hypot(x, y);
    if (!::cuda::std::isinf(modulus) || !is_finite(z))
        return modulus;
    constexpr int shift = numeric_limits<T>::max_exponent;
    T larger = std::scalbn(std::fmax(x, y), -shift), smaller = std::scalbn(std::fmin(x, y), -shift);
    return std::scalbn(std::sqrt(std::fma(larger, larger, smaller * smaller)), shift);
}

// A power of four that lets z's modulus be taken with neither overflow nor underflow.
template <class T> BFLY_HOST_DEVICE T modulus_scale(complex<T> z) {
    constexpr T grow = T(0x1p64), shrink = T(0x1p-2);
    T size = std::fmax(std::fabs(z.real()), std::fabs(z.imag()));
    if (size < numeric_limits<T>::min() * grow)
        return grow;
    return size > numeric_limits<T>::max() * shrink ? shrink : T(1);
}

// The root's larger part is t = sqrt((|x| + |z|) / 2), and its smaller |y| / 2t.
template <class T> BFLY_HOST_DEVICE complex<T> sqrt(complex<T> z) {
    if (!is_finite(z))
        return ::cuda::std::sqrt(z);
    T x = z.real(), y = z.imag(), scale = modulus_scale(z);
    if (x == 0 && y == 0)
        return {T(0), y};
    T larger =
        std::sqrt((std::fabs(x * scale) + std::hypot(x * scale, y * scale)) / 2) / std::sqrt(scale);
    T smaller = std::fabs(y) / (2 * larger);
    return {x < 0 ? smaller : larger, std::copysign(x < 0 ? larger : smaller, y)};
}

// x^2 + y^2 - 1 for x >= y >= 0 near the unit circle, carrying each rounding error along.
template <class T> BFLY_HOST_DEVICE T norm_minus_one(T x, T y) {
    // As multiply-adds, the squares cannot be fused into the sums below.
    T xx = std::fma(x, x, T(0)), yy = std::fma(y, y, T(0));
    T sum = xx + yy, sum_error = (xx - sum) + yy;
    return ((sum - 1) + sum_error) + (std::fma(x, x, -xx) + std::fma(y, y, -yy));
}

template <class T> BFLY_HOST_DEVICE complex<T> log(complex<T> z) {
    T x = std::fabs(z.real()), y = std::fabs(z.imag()), scale = modulus_scale(z);
    T modulus = std::hypot(x * scale, y * scale), angle = std::atan2(z.imag(), z.real());
    if (scale == 1 && modulus > T(0.75) && modulus < T(1.25))
        return {std::log1p(norm_minus_one(std::fmax(x, y), std::fmin(x, y))) / 2, angle};
    return {std::log(modulus) - std::log(scale), angle};
}

// Beyond this |x|, e^-|x| is lost beside e^|x|; short of it, neither overflows.
constexpr int large_exponent = 64;

// 2^shift e^x (re + im i) for large x. As e^x = 2^k e^r, it may be finite when e^x is not.
template <class T> BFLY_HOST_DEVICE complex<T> times_exp(T re, T im, T x, int shift) {
    constexpr double ln2 = 0x1.62e42fefa39efp-1, ln2_rest = 0x1.abc9e3b39803fp-56;
    constexpr double always_infinite = 2048;
    constexpr int lift = 64; // keeps the digits of a subnormal part
    double capped = std::fmin(double(x), always_infinite), k = std::rint(capped / ln2);
    double r = std::fma(-k, ln2_rest, std::fma(-k, ln2, capped));
    double factor = std::scalbn(std::exp(r), lift);
    int exponent = int(k) + shift - lift;
    return {T(std::scalbn(re * factor, exponent)), T(std::scalbn(im * factor, exponent))};
}

template <class T> BFLY_HOST_DEVICE complex<T> exp(complex<T> z) {
    if (!is_finite(z) || z.real() < large_exponent)
        return ::cuda::std::exp(z);
    return times_exp(std::cos(z.imag()), std::sin(z.imag()), z.real(), 0);
}

// sin z = sin x cosh y + i cos x sinh y.
template <class T> BFLY_HOST_DEVICE complex<T> sin(complex<T> z) {
    T x = z.real(), y = z.imag();
    if (!is_finite(z) || std::fabs(y) < large_exponent)
        return ::cuda::std::sin(z);
    return times_exp(std::sin(x), y < 0 ? -std::cos(x) : std::cos(x), std::fabs(y), -1);
}

// cos z = cos x cosh y - i sin x sinh y.
template <class T> BFLY_HOST_DEVICE complex<T> cos(complex<T> z) {
    T x = z.real(), y = z.imag();
    // On the axes libcu++ gives the zero part the wrong sign.
    if (x == 0 && !::cuda::std::isnan(y))
        return {std::cosh(y), std::signbit(y) ? x : -x};
    if (!is_finite(z) || std::fabs(y) < large_exponent)
        return ::cuda::std::cos(z);
    return times_exp(std::cos(x), y < 0 ? std::sin(x) : -std::sin(x), std::fabs(y), -1);
}

} // namespace bfly::detail::device

#endif
