/* Type-generic complex functions for C11. The operators and conversions are the language's own.
 * Each function works in float for float arguments, real or complex, and otherwise in double. */
#ifndef BFLY_COMPLEX_GENERIC_H
#define BFLY_COMPLEX_GENERIC_H

#include <complex.h>
#include <math.h>

#include "../../bfly.h"
#include "range.h"

#define BFLY_BY_PRECISION(z, single, other)                                                        \
    _Generic((z), float : (single), bfly_cfloat : (single), default : (other))

/* re + im i, exactly: that expression would spoil infinities and the sign of zero. */
static inline bfly_cdouble bfly_zmake(double re, double im) {
    union {
        double parts[2];
        bfly_cdouble whole;
    } z = {{re, im}};
    return z.whole;
}

static inline bfly_cfloat bfly_cmake(float re, float im) {
    return (bfly_cfloat)bfly_zmake(re, im);
}

static inline bfly_cdouble bfly_zdiv(bfly_cdouble x, bfly_cdouble y) {
    double x_scale = bfly_range_scale(creal(x), cimag(x));
    double y_scale = bfly_range_scale(creal(y), cimag(y));
    return (x * x_scale) / (y * y_scale) * (y_scale / x_scale);
}

static inline bfly_cfloat bfly_cdiv(bfly_cfloat x, bfly_cfloat y) {
    return (bfly_cfloat)((bfly_cdouble)x / (bfly_cdouble)y);
}

static inline double bfly_znorm_accumulate(bfly_cdouble z, double sum) {
    return sum + creal(z) * creal(z) + cimag(z) * cimag(z);
}

static inline float bfly_cnorm_accumulate(bfly_cdouble z, float sum) {
    return (float)bfly_znorm_accumulate(z, sum);
}

static inline bfly_cdouble bfly_zpolar(double modulus, double angle) {
    return modulus * cexp(bfly_zmake(0, angle));
}

static inline bfly_cfloat bfly_cpolar(float modulus, float angle) {
    return (bfly_cfloat)bfly_zpolar(modulus, angle);
}

static inline bfly_cdouble bfly_zlog10(bfly_cdouble z) {
    return clog(z) / log(10);
}

static inline bfly_cfloat bfly_clog10(bfly_cfloat z) {
    return (bfly_cfloat)bfly_zlog10(z);
}

#define bfly_complex(re, im) BFLY_BY_PRECISION((re) + (im), bfly_cmake, bfly_zmake)(re, im)
#define bfly_from_real(x) bfly_complex(x, 0)
#define bfly_polar(modulus, angle)                                                                 \
    BFLY_BY_PRECISION((modulus) + (angle), bfly_cpolar, bfly_zpolar)(modulus, angle)

/* The type of z's parts. */
#define bfly_real_t(z) __typeof__(bfly_real(z))
#define bfly_real(z) BFLY_BY_PRECISION(z, crealf, creal)(z)
#define bfly_imag(z) BFLY_BY_PRECISION(z, cimagf, cimag)(z)

/* The parts of a complex variable, as an array of two that can be assigned to. */
#define bfly_parts(z) _Generic((z), bfly_cfloat : (float *)&(z), bfly_cdouble : (double *)&(z))

/* x / y. Unlike the operator, it overflows only if the quotient does. */
#define bfly_div(x, y) BFLY_BY_PRECISION((x) + (y), bfly_cdiv, bfly_zdiv)(x, y)

/* sum + |z|^2 in the precision of sum, and |z|^2. */
#define bfly_norm_accumulate(z, sum)                                                               \
    BFLY_BY_PRECISION(sum, bfly_cnorm_accumulate, bfly_znorm_accumulate)(z, sum)
#define bfly_norm(z) bfly_norm_accumulate(z, (bfly_real_t(z))0)

/* z, or its conjugate. */
typedef enum { BFLY_TRANSFORM_NONE, BFLY_TRANSFORM_CONJUGATE } bfly_complex_transform;
#define bfly_transformed(which, z) ((which) == BFLY_TRANSFORM_CONJUGATE ? bfly_conj(z) : (z))

#define bfly_conj(z) BFLY_BY_PRECISION(z, conjf, conj)(z)
#define bfly_abs(z) BFLY_BY_PRECISION(z, cabsf, cabs)(z)
#define bfly_arg(z) BFLY_BY_PRECISION(z, cargf, carg)(z)
#define bfly_proj(z) BFLY_BY_PRECISION(z, cprojf, cproj)(z)
#define bfly_exp(z) BFLY_BY_PRECISION(z, cexpf, cexp)(z)
#define bfly_log(z) BFLY_BY_PRECISION(z, clogf, clog)(z)
#define bfly_log10(z) BFLY_BY_PRECISION(z, bfly_clog10, bfly_zlog10)(z)
#define bfly_sqrt(z) BFLY_BY_PRECISION(z, csqrtf, csqrt)(z)
#define bfly_sin(z) BFLY_BY_PRECISION(z, csinf, csin)(z)
#define bfly_cos(z) BFLY_BY_PRECISION(z, ccosf, ccos)(z)

#endif
