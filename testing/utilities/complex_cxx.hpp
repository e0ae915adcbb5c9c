// The use of bfly::complex that C++ and device code share.
#pragma once

#include <bfly/complex.h>

#include <sstream>

#include "complex_subject.h"

using cfloat = bfly::complex<float>;
using cdouble = bfly::complex<double>;

template <class T>
BFLY_HOST_DEVICE bfly::complex<T> apply(operation op, bfly::complex<T> x, bfly::complex<T> y) {
    switch (op) {
    case OP_CONJ:
        return conj(x);
    case OP_ABS:
        return abs(x);
    case OP_ARG:
        return arg(x);
    case OP_PROJ:
        return proj(x);
    case OP_EXP:
        return exp(x);
    case OP_LOG:
        return log(x);
    case OP_LOG10:
        return log10(x);
    case OP_SQRT:
        return sqrt(x);
    case OP_SIN:
        return sin(x);
    case OP_COS:
        return cos(x);
    case OP_POLAR:
        return bfly::polar(real(x), imag(x));
    case OP_ADD:
        return x + y;
    case OP_SUBTRACT:
        return x - y;
    case OP_MULTIPLY:
        return x * y;
    default:
        return x / y;
    }
}

BFLY_HOST_DEVICE inline void store(double *parts, cdouble z) {
    parts[0] = real(z);
    parts[1] = imag(z);
}

template <class T> BFLY_HOST_DEVICE void evaluate_in(operation op, sample &s) {
    bfly::complex<T> x(cdouble(s.x[0], s.x[1])), y(cdouble(s.y[0], s.y[1]));
    store(s.x, x);
    store(s.y, y);
    store(s.result, apply(op, x, y));
}

BFLY_HOST_DEVICE inline void evaluate(precision in, operation op, sample &s) {
    if (in == IN_DOUBLE)
        evaluate_in<double>(op, s);
    else if (in == IN_FLOAT)
        evaluate_in<float>(op, s);
#if BFLY_HAVE_HALF
    else
        evaluate_in<bfly::half>(op, s);
#endif
}

static_assert(std::is_trivial_v<cfloat> && alignof(cfloat) == 8 && alignof(cdouble) == 16);
static_assert(std::is_same_v<bfly::real_t<const cfloat>, float> &&
              std::is_same_v<bfly::real_t<double>, double>);
static_assert(std::is_convertible_v<cfloat, cdouble> && !std::is_convertible_v<cdouble, cfloat>);
static_assert(std::is_same_v<decltype(cfloat() * 2), cfloat> &&
              std::is_same_v<decltype(cfloat() * 2.0), cdouble>);
static_assert(std::is_same_v<decltype(cfloat() / cdouble()), cdouble> &&
              std::is_same_v<decltype(bfly::conj(1.0F)), float>);
static_assert(conj(cfloat(1, 2) + 1) * 2 == cfloat(4, -4));

// Small integers are exact in every precision.
template <class T> BFLY_HOST_DEVICE int broken_arithmetic_rule() {
    using Z = bfly::complex<T>;
    const Z z(cfloat(3, 4)), w(cfloat(1, -2));
    const T two = T(2.0F);
    RULE(z + two == cfloat(5, 4) && two + z == cfloat(5, 4) && +z == z);
    RULE(z - two == cfloat(1, 4) && two - z == cfloat(-1, -4) && -z == cfloat(-3, -4));
    RULE(z * two == cfloat(6, 8) && two * z == cfloat(6, 8));
    RULE(z / two == cfloat(1.5, 2) && 25 / z == conj(z));
    RULE(z != w && z != conj(z) && z != 3 && 2 == Z(two) && bfly::from_real<Z>(two) == two);
    RULE(std::signbit(float(imag(conj(Z(two)) + two))) && std::signbit(float(imag(two - Z(two)))));
    RULE(z * cdouble(0, 1) == cdouble(-4, 3) && cdouble(0x1p-40) + z == cdouble(3 + 0x1p-40, 4));
    RULE(fma(z, w, z) == cfloat(14, 2) && mul(z, w) == cfloat(11, -2));
    RULE(float(bfly::fma(two, two, two)) == 6 && float(bfly::mul(two, two)) == 4);
    RULE(float(norm(z)) == 25 && float(bfly::norm(two)) == 4 && float(bfly::abs(real(-z))) == 3);
    RULE(float(bfly::real(two)) == 2 && float(bfly::imag(two)) == 0 && float(bfly::conj(two)) == 2);
    RULE(norm_accumulate(z, 0x1p-40) == 25 + 0x1p-40 && bfly::norm_accumulate(two, 1.0) == 5);
    RULE(bfly::transformed<bfly::complex_transform::none>(z) == z);
    RULE(bfly::transformed<bfly::complex_transform::conjugate>(z) == cfloat(3, -4));

    Z v = z;
    RULE((v += w) == cfloat(4, 2) && (v -= two) == cfloat(2, 2) && (v *= w) == cfloat(6, -2));
    RULE((v /= cdouble(0, 2)) == cfloat(-1, -3) && (v *= 2) == cfloat(-2, -6) &&
         (v /= two) == cfloat(-1, -3));
    RULE((v = cdouble(7, 8)) == cfloat(7, 8) && (v = two) == 2);
    v.real() = imag(z);
    imag(v) = two;
    RULE(v == cfloat(4, 2));
    v.imag(T());
    real(v) = two;
    RULE(v == 2);
    return 0;
}

// Pair is cuComplex or has its shape.
template <class Pair> BFLY_HOST_DEVICE int broken_pair_rule() {
    using Z = bfly::complex<decltype(Pair::x)>;
    Pair pair = Z(1, 2);
    RULE(pair.x == 1 && pair.y == 2);
    bfly::real(pair) = 3;
    bfly::imag(pair) += 2;
    const Pair fixed = pair;
    Z z = fixed;
    RULE(z == Z(3, 4) && bfly::real(fixed) == 3 && bfly::imag(fixed) == 4);
    pair = -z;
    z = pair;
    RULE(z == Z(-3, -4));
    return 0;
}

template <class FloatPair, class DoublePair> BFLY_HOST_DEVICE int broken_rule() {
    RULE(norm_accumulate(cfloat(0x1p100F), 0.0) == 0x1p200);
    const int lines[] = {
#if BFLY_HAVE_HALF
        broken_arithmetic_rule<bfly::half>(),
#endif
        broken_arithmetic_rule<float>(),
        broken_arithmetic_rule<double>(),
        broken_pair_rule<FloatPair>(),
        broken_pair_rule<DoublePair>()
    };
    for (int line : lines)
        if (line)
            return line;
    return 0;
}

inline int broken_host_rule() {
    std::complex<double> standard = cdouble(1, 2);
    RULE(standard == std::complex<double>(1, 2));
    cdouble z = standard;
    standard = conj(z);
    z = standard;
    RULE(z == cdouble(1, -2) && static_cast<std::complex<double>>(z) == standard);

    __extension__ typedef float _Complex c_complex;
    auto c = static_cast<c_complex>(cfloat(3, 4));
    RULE(__real__ c == 3 && __imag__ c == 4 && cfloat(c) == cfloat(3, 4));

    std::ostringstream text;
    text << cfloat(1.5, -2);
    RULE(text.str() == "(1.5,-2)");
    return 0;
}

// The whole of the subject on the host.
inline bool evaluate_on_host(precision in, operation op, sample *samples, int count) {
    for (int i = 0; i < count; i++)
        evaluate(in, op, samples[i]);
    return in != IN_HALF || BFLY_HAVE_HALF;
}

template <class FloatPair, class DoublePair> int broken_rule_on_host() {
    int line = broken_host_rule();
    return line ? line : broken_rule<FloatPair, DoublePair>();
}
