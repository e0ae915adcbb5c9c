// The four scalar types, and the solver's arithmetic on them.
#pragma once

#include <type_traits>

#include "bfly.h"
#include "bfly/device/arch/collectives.cuh"

namespace bfly::device::detail {

template <bfly_type> struct ScalarOf;
template <> struct ScalarOf<BFLY_S> { using type = float; };
template <> struct ScalarOf<BFLY_D> { using type = double; };
template <> struct ScalarOf<BFLY_C> { using type = complex<float>; };
template <> struct ScalarOf<BFLY_Z> { using type = complex<double>; };
template <bfly_type Type> using scalar_t = typename ScalarOf<Type>::type;

template <class T>
constexpr bfly_type type_of = sizeof(real_t<T>) == sizeof(float)
                                  ? (is_complex_v<T> ? BFLY_C : BFLY_S)
                                  : (is_complex_v<T> ? BFLY_Z : BFLY_D);

template <class T> using wide_t = std::conditional_t<is_complex_v<T>, complex<double>, double>;

// Tells the compiler which side of a branch may spill.
BFLY_DEVICE bool rarely(bool condition) {
    return __builtin_expect(condition, false);
}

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

} // namespace bfly::device::detail
