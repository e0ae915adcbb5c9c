// bfly::complex<T>, and the arithmetic that needs no special cases. Light enough for any kernel.
#ifndef BFLY_COMPLEX_CORE_H
#define BFLY_COMPLEX_CORE_H

#include <cmath>
#include <type_traits>

#include "qualifiers.h"

namespace bfly {

template <class T> class complex;

namespace detail {

template <bool condition> using when = std::enable_if_t<condition, int>;

// interop.h adds half to the first, and std::complex and _Complex to the others.
template <class T> struct is_real : std::is_arithmetic<T> {};
template <class Z, class T> struct is_std_complex : std::false_type {};
template <class Z, class T> struct is_c_complex : std::false_type {};

// Whether Z is a pair {x, y} of T, as cuComplex is. Going by shape needs no CUDA header.
template <class Z, class T, class = void> struct is_pair : std::false_type {};
template <class Z, class T>
struct is_pair<Z, T, std::void_t<decltype(Z::x), decltype(Z::y)>>
    : std::bool_constant<std::is_same_v<decltype(Z::x), T> && sizeof(Z) == 2 * sizeof(T)> {};

template <class T> using if_real = when<is_real<T>::value>;
template <class Z>
using if_pair = when<is_pair<std::decay_t<Z>, decltype(std::decay_t<Z>::x)>::value>;

template <class T> struct real_of { using type = T; };
template <class T> struct real_of<complex<T>> { using type = T; };

// The precision of a result: the wider of its operands', among which integers do not count.
template <class A, class B>
using wider =
    std::conditional_t<std::is_integral_v<A> || (!std::is_integral_v<B> && sizeof(B) > sizeof(A)),
                       B, A>;

// The type that it is computed in, which for half is float.
template <class A, class B = A> using working = wider<float, wider<A, B>>;

} // namespace detail

// T for complex<T>, and for a real T.
template <class T> using real_t = typename detail::real_of<std::remove_cv_t<T>>::type;
template <class T> constexpr bool is_complex_v = !std::is_same_v<std::remove_cv_t<T>, real_t<T>>;

// Laid out and aligned as cuComplex is. Like a float, it starts uninitialized unless written T{}.
template <class T> class alignas(2 * sizeof(T)) complex {
  public:
    using value_type = T;

    complex() = default;
    BFLY_HOST_DEVICE constexpr complex(T re, T im = T()) : re_(re), im_(im) {}

    // Between precisions, widening is implicit; narrowing takes a cast or an assignment.
    template <class U, detail::when<(sizeof(U) <= sizeof(T))> = 0>
    BFLY_HOST_DEVICE constexpr complex(complex<U> z) : re_(T(z.real())), im_(T(z.imag())) {}
    template <class U, detail::when<(sizeof(U) > sizeof(T))> = 0>
    BFLY_HOST_DEVICE constexpr explicit complex(complex<U> z)
        : re_(T(z.real())), im_(T(z.imag())) {}
    template <class U> BFLY_HOST_DEVICE constexpr complex &operator=(complex<U> z) {
        return *this = complex(z);
    }

    // To and from cuComplex, and on the host std::complex and _Complex, of the same precision.
    template <class Z, detail::when<detail::is_pair<Z, T>::value> = 0>
    BFLY_HOST_DEVICE constexpr complex(const Z &z) : re_(z.x), im_(z.y) {}
    template <class Z, detail::when<detail::is_pair<Z, T>::value> = 0>
    BFLY_HOST_DEVICE constexpr operator Z() const {
        return Z{re_, im_};
    }
    template <class Z, detail::when<detail::is_std_complex<Z, T>::value> = 0>
    constexpr complex(const Z &z) : re_(z.real()), im_(z.imag()) {}
    template <class Z, detail::when<detail::is_std_complex<Z, T>::value> = 0>
    constexpr operator Z() const {
        return Z(re_, im_);
    }
    template <class Z, detail::when<detail::is_c_complex<Z, T>::value> = 0>
    complex(const Z &z) : complex(detail::is_c_complex<Z, T>::from(z)) {}
    template <class Z, detail::when<detail::is_c_complex<Z, T>::value> = 0>
    explicit operator Z() const {
        return detail::is_c_complex<Z, T>::to(*this);
    }

    BFLY_HOST_DEVICE constexpr T real() const { return re_; }
    BFLY_HOST_DEVICE constexpr T imag() const { return im_; }
    BFLY_HOST_DEVICE constexpr T &real() { return re_; }
    BFLY_HOST_DEVICE constexpr T &imag() { return im_; }
    BFLY_HOST_DEVICE constexpr void real(T re) { re_ = re; }
    BFLY_HOST_DEVICE constexpr void imag(T im) { im_ = im; }

    template <class U> BFLY_HOST_DEVICE constexpr complex &operator+=(U z) {
        return *this = *this + z;
    }
    template <class U> BFLY_HOST_DEVICE constexpr complex &operator-=(U z) {
        return *this = *this - z;
    }
    template <class U> BFLY_HOST_DEVICE constexpr complex &operator*=(U z) {
        return *this = *this * z;
    }
    template <class U> BFLY_HOST_DEVICE constexpr complex &operator/=(U z) {
        return *this = *this / z;
    }

  private:
    T re_, im_;
};

// ---- Parts. Those of a complex or cuComplex variable can be assigned to ------------------------

template <class T> BFLY_HOST_DEVICE constexpr T real(const complex<T> &z) {
    return z.real();
}
template <class T> BFLY_HOST_DEVICE constexpr T imag(const complex<T> &z) {
    return z.imag();
}
template <class T> BFLY_HOST_DEVICE constexpr T &real(complex<T> &z) {
    return z.real();
}
template <class T> BFLY_HOST_DEVICE constexpr T &imag(complex<T> &z) {
    return z.imag();
}
template <class Z, detail::if_pair<Z> = 0> BFLY_HOST_DEVICE constexpr auto real(const Z &z) {
    return z.x;
}
template <class Z, detail::if_pair<Z> = 0> BFLY_HOST_DEVICE constexpr auto imag(const Z &z) {
    return z.y;
}
template <class Z, detail::if_pair<Z> = 0> BFLY_HOST_DEVICE constexpr auto &real(Z &z) {
    return z.x;
}
template <class Z, detail::if_pair<Z> = 0> BFLY_HOST_DEVICE constexpr auto &imag(Z &z) {
    return z.y;
}
template <class T, detail::if_real<T> = 0> BFLY_HOST_DEVICE constexpr T real(T x) {
    return x;
}
template <class T, detail::if_real<T> = 0> BFLY_HOST_DEVICE constexpr T imag(T) {
    return T();
}

// x as a T, real or complex.
template <class T> BFLY_HOST_DEVICE constexpr T from_real(real_t<T> x) {
    return T(x);
}

// ---- Operators. A real operand has no imaginary part, not even a zero --------------------------

namespace detail {

// The type of the result for operands X and Y, of which at least one is complex.
template <class X, class Y,
          when<(is_complex_v<X> || is_complex_v<Y>)&&is_real<real_t<X>>::value &&
               is_real<real_t<Y>>::value> = 0>
using result = complex<wider<real_t<X>, real_t<Y>>>;

template <class Z>
BFLY_HOST_DEVICE constexpr Z rounded(working<real_t<Z>> re, working<real_t<Z>> im) {
    return Z(real_t<Z>(re), real_t<Z>(im));
}

template <class T> BFLY_HOST_DEVICE constexpr complex<working<T>> widened(complex<T> z) {
    return z;
}

} // namespace detail

template <class T> BFLY_HOST_DEVICE constexpr complex<T> operator+(complex<T> z) {
    return z;
}

template <class T> BFLY_HOST_DEVICE constexpr complex<T> operator-(complex<T> z) {
    auto w = detail::widened(z);
    return detail::rounded<complex<T>>(-w.real(), -w.imag());
}

template <class X, class Y, class Z = detail::result<X, Y>>
BFLY_HOST_DEVICE constexpr Z operator+(X x, Y y) {
    using W = detail::working<real_t<Z>>;
    W im = !is_complex_v<X> ? W(imag(y)) : !is_complex_v<Y> ? W(imag(x)) : W(imag(x)) + W(imag(y));
    return detail::rounded<Z>(W(real(x)) + W(real(y)), im);
}

template <class X, class Y, class Z = detail::result<X, Y>>
BFLY_HOST_DEVICE constexpr Z operator-(X x, Y y) {
    using W = detail::working<real_t<Z>>;
    W im = !is_complex_v<X> ? -W(imag(y)) : !is_complex_v<Y> ? W(imag(x)) : W(imag(x)) - W(imag(y));
    return detail::rounded<Z>(W(real(x)) - W(real(y)), im);
}

template <class T, class R, detail::if_real<R> = 0>
BFLY_HOST_DEVICE constexpr auto operator*(complex<T> z, R x) {
    using W = detail::working<T, R>;
    return detail::rounded<detail::result<complex<T>, R>>(W(z.real()) * W(x), W(z.imag()) * W(x));
}

template <class T, class R, detail::if_real<R> = 0>
BFLY_HOST_DEVICE constexpr auto operator*(R x, complex<T> z) {
    return z * x;
}

template <class T, class R, detail::if_real<R> = 0>
BFLY_HOST_DEVICE constexpr auto operator/(complex<T> z, R x) {
    using W = detail::working<T, R>;
    return detail::rounded<detail::result<complex<T>, R>>(W(z.real()) / W(x), W(z.imag()) / W(x));
}

template <class X, class Y, class Z = detail::result<X, Y>>
BFLY_HOST_DEVICE constexpr bool operator==(X x, Y y) {
    using W = detail::working<real_t<Z>>;
    return W(real(x)) == W(real(y)) && W(imag(x)) == W(imag(y));
}

template <class X, class Y, class = detail::result<X, Y>>
BFLY_HOST_DEVICE constexpr bool operator!=(X x, Y y) {
    return !(x == y);
}

// ---- Functions of complex and real scalars alike -----------------------------------------------

template <class T> BFLY_HOST_DEVICE constexpr complex<T> conj(complex<T> z) {
    return {z.real(), (-z).imag()};
}
template <class T, detail::if_real<T> = 0> BFLY_HOST_DEVICE constexpr T conj(T x) {
    return x;
}

// What a generic kernel does to an operand as it reads it.
enum class complex_transform { none, conjugate };

template <complex_transform which, class T> BFLY_HOST_DEVICE constexpr T transformed(T z) {
    return which == complex_transform::conjugate ? bfly::conj(z) : z;
}

// sum + |z|^2, computed in the wider of the two precisions.
template <class T, class Sum, detail::if_real<real_t<T>> = 0, detail::if_real<Sum> = 0>
BFLY_HOST_DEVICE constexpr Sum norm_accumulate(T z, Sum sum) {
    using W = detail::working<real_t<T>, Sum>;
    W total = W(sum) + W(real(z)) * W(real(z));
    return Sum(is_complex_v<T> ? total + W(imag(z)) * W(imag(z)) : total);
}

// |z|^2.
template <class T, detail::if_real<real_t<T>> = 0> BFLY_HOST_DEVICE constexpr real_t<T> norm(T z) {
    // Adding to -0 changes nothing, so compilers drop the addition.
    return real_t<T>(norm_accumulate(z, -detail::wider<float, real_t<T>>(0)));
}

// a b + c, by the textbook formula in four fused multiply-adds. Unlike operator*, it does not
// recover an infinite product from NaN parts.
template <class T> BFLY_HOST_DEVICE complex<T> fma(complex<T> a, complex<T> b, complex<T> c) {
    auto x = detail::widened(a), y = detail::widened(b), z = detail::widened(c);
    return detail::rounded<complex<T>>(
        std::fma(-x.imag(), y.imag(), std::fma(x.real(), y.real(), z.real())),
        std::fma(x.imag(), y.real(), std::fma(x.real(), y.imag(), z.imag())));
}

template <class T, detail::if_real<T> = 0> BFLY_HOST_DEVICE T fma(T a, T b, T c) {
    using W = detail::working<T>;
    return T(std::fma(W(a), W(b), W(c)));
}

// a b, likewise.
template <class T> BFLY_HOST_DEVICE complex<T> mul(complex<T> a, complex<T> b) {
    return fma(a, b, -complex<T>{});
}

template <class T, detail::if_real<T> = 0> BFLY_HOST_DEVICE T mul(T a, T b) {
    return T(detail::working<T>(a) * detail::working<T>(b));
}

} // namespace bfly

#endif
