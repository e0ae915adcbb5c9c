// Ties bfly::complex to half precision, std::complex, C's _Complex and streams.
#ifndef BFLY_COMPLEX_INTEROP_H
#define BFLY_COMPLEX_INTEROP_H

#include <complex>
#include <cstring>
#include <ostream>

#include "core.h"

// bfly::half is CUDA's __half under nvcc, and _Float16 where another compiler has that. On Arm,
// g++ before 13 defines the macro without the type.
#if defined(__CUDACC__)
#include <cuda_fp16.h>
#define BFLY_HAVE_HALF 1
namespace bfly {
using half = __half;
}
#elif defined(__FLT16_MAX__) && (!defined(__aarch64__) || defined(__clang__) || __GNUC__ >= 13)
#define BFLY_HAVE_HALF 1
namespace bfly {
using half = _Float16;
}
#else
#define BFLY_HAVE_HALF 0
#endif

namespace bfly {
namespace detail {

#if BFLY_HAVE_HALF
template <> struct is_real<half> : std::true_type {};
#endif

template <class T> struct is_std_complex<std::complex<T>, T> : std::true_type {};

// C lays a complex number out as an array of its two parts.
template <class Z, class T> struct c_layout : std::true_type {
    static complex<T> from(const Z &z) {
        T parts[2];
        std::memcpy(parts, &z, sizeof z);
        return {parts[0], parts[1]};
    }
    static Z to(complex<T> z) {
        Z converted;
        std::memcpy(&converted, &z, sizeof z);
        return converted;
    }
};

__extension__ typedef float _Complex c_float;
__extension__ typedef double _Complex c_double;
template <> struct is_c_complex<c_float, float> : c_layout<c_float, float> {};
template <> struct is_c_complex<c_double, double> : c_layout<c_double, double> {};

} // namespace detail

// Writes (re,im), as for std::complex.
template <class Char, class Traits, class T>
std::basic_ostream<Char, Traits> &operator<<(std::basic_ostream<Char, Traits> &out, complex<T> z) {
    auto w = detail::widened(z);
    return out << std::complex<detail::working<T>>(w.real(), w.imag());
}

} // namespace bfly

#endif
