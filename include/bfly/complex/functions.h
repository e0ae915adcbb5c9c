// Products, quotients and elementary functions of bfly::complex, with Annex G's special values and
// branch cuts. The host takes them from libm, through std::complex, and the device from device.h.
#ifndef BFLY_COMPLEX_FUNCTIONS_H
#define BFLY_COMPLEX_FUNCTIONS_H

#include <complex>

#include "core.h"
#include "range.h"
#ifdef __CUDACC__
#include "device.h"
#endif

namespace bfly {
namespace detail {

#ifdef __CUDA_ARCH__
namespace library = device;
#else
namespace library {
using namespace ::std;
template <class T> std::complex<T> multiply(std::complex<T> x, std::complex<T> y) {
    return x * y;
}
template <class T> std::complex<T> divide(std::complex<T> x, std::complex<T> y) {
    return x / y;
}
} // namespace library
#endif

// z as the library's complex type, in precision W or else the working one.
template <class W = void, class Z> BFLY_HOST_DEVICE auto to_library(Z z) {
    using T = std::conditional_t<std::is_void_v<W>, working<real_t<Z>>, W>;
    return library::complex<T>(T(real(z)), T(imag(z)));
}

template <class T, class W> BFLY_HOST_DEVICE complex<T> from_library(library::complex<W> z) {
    return {T(z.real()), T(z.imag())};
}

} // namespace detail

template <class A, class B> BFLY_HOST_DEVICE auto operator*(complex<A> x, complex<B> y) {
    using W = detail::working<A, B>;
    return detail::from_library<detail::wider<A, B>>(
        detail::library::multiply(detail::to_library<W>(x), detail::to_library<W>(y)));
}

// Overflows only if the quotient does.
template <class X, class T, class Z = detail::result<X, complex<T>>>
BFLY_HOST_DEVICE Z operator/(X x, complex<T> y) {
    auto top = detail::to_library<double>(x), bottom = detail::to_library<double>(y);
    double top_scale = bfly_range_scale(top.real(), top.imag());
    double bottom_scale = bfly_range_scale(bottom.real(), bottom.imag());
    auto quotient = detail::library::divide(top * top_scale, bottom * bottom_scale);
    return detail::from_library<real_t<Z>>(quotient * (bottom_scale / top_scale));
}

// |z|, which overflows only if the result does.
template <class T, detail::if_real<real_t<T>> = 0> BFLY_HOST_DEVICE real_t<T> abs(T z) {
    auto w = detail::to_library(z);
    return real_t<T>(is_complex_v<T> ? detail::library::abs(w) : std::fabs(w.real()));
}

// The angle of z, from -pi to pi.
template <class T, detail::if_real<real_t<T>> = 0> BFLY_HOST_DEVICE real_t<T> arg(T z) {
    auto w = detail::to_library(z);
    return real_t<T>(std::atan2(w.imag(), w.real()));
}

template <class T, detail::if_real<T> = 0>
BFLY_HOST_DEVICE complex<T> polar(T modulus, T angle = T()) {
    using W = detail::working<T>;
    return detail::rounded<complex<T>>(W(modulus) * std::cos(W(angle)),
                                       W(modulus) * std::sin(W(angle)));
}

// z, or for every infinity the one infinity of the Riemann sphere.
template <class T> BFLY_HOST_DEVICE complex<T> proj(complex<T> z) {
    return detail::from_library<T>(detail::library::proj(detail::to_library(z)));
}

template <class T> BFLY_HOST_DEVICE complex<T> exp(complex<T> z) {
    return detail::from_library<T>(detail::library::exp(detail::to_library(z)));
}

// log, log10 and sqrt are cut along the negative reals, where the sign of zero picks the side.
template <class T> BFLY_HOST_DEVICE complex<T> log(complex<T> z) {
    return detail::from_library<T>(detail::library::log(detail::to_library(z)));
}

template <class T> BFLY_HOST_DEVICE complex<T> log10(complex<T> z) {
    constexpr auto log_of_ten = detail::working<T>(2.302585092994045684);
    return complex<T>(log(detail::widened(z)) / log_of_ten);
}

template <class T> BFLY_HOST_DEVICE complex<T> sqrt(complex<T> z) {
    return detail::from_library<T>(detail::library::sqrt(detail::to_library(z)));
}

template <class T> BFLY_HOST_DEVICE complex<T> sin(complex<T> z) {
    return detail::from_library<T>(detail::library::sin(detail::to_library(z)));
}

template <class T> BFLY_HOST_DEVICE complex<T> cos(complex<T> z) {
    return detail::from_library<T>(detail::library::cos(detail::to_library(z)));
}

} // namespace bfly

#endif
