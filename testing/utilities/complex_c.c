/* bfly/complex.h from C. */
#include <bfly/complex.h>

#include "complex_subject.h"

/* The generic functions pick by type, so each precision needs its own copy of the expressions. */
#define EVERY_OPERATION(x, y)                                                                      \
    {                                                                                              \
        [OP_CONJ] = bfly_conj(x), [OP_ABS] = bfly_abs(x), [OP_ARG] = bfly_arg(x),                  \
        [OP_PROJ] = bfly_proj(x), [OP_EXP] = bfly_exp(x), [OP_LOG] = bfly_log(x),                  \
        [OP_LOG10] = bfly_log10(x), [OP_SQRT] = bfly_sqrt(x), [OP_SIN] = bfly_sin(x),              \
        [OP_COS] = bfly_cos(x), [OP_POLAR] = bfly_polar(bfly_real(x), bfly_imag(x)),               \
        [OP_ADD] = (x) + (y), [OP_SUBTRACT] = (x) - (y), [OP_MULTIPLY] = (x) * (y),                \
        [OP_DIVIDE] = bfly_div(x, y)                                                               \
    }

static void store(double *parts, bfly_cdouble z) {
    parts[0] = bfly_real(z);
    parts[1] = bfly_imag(z);
}

static bfly_cdouble in_float(operation op, bfly_cfloat x, bfly_cfloat y) {
    return (bfly_cdouble[])EVERY_OPERATION(x, y)[op];
}

static bfly_cdouble in_double(operation op, bfly_cdouble x, bfly_cdouble y) {
    return (bfly_cdouble[])EVERY_OPERATION(x, y)[op];
}

bool subject_evaluate(bool gpu, precision in, operation op, sample *samples, int count) {
    if (gpu || in == IN_HALF)
        return false;
    for (sample *s = samples; s < samples + count; s++) {
        bfly_cdouble x = bfly_complex(s->x[0], s->x[1]), y = bfly_complex(s->y[0], s->y[1]);
        if (in == IN_FLOAT) {
            store(s->x, (bfly_cfloat)x);
            store(s->y, (bfly_cfloat)y);
        }
        store(s->result,
              in == IN_FLOAT ? in_float(op, (bfly_cfloat)x, (bfly_cfloat)y) : in_double(op, x, y));
    }
    return true;
}

#define HAS_TYPE(value, T) __builtin_types_compatible_p(__typeof__(value), T)

static int broken_rule(void) {
    bfly_cfloat c = bfly_complex(3.0F, 4.0F);
    bfly_cdouble z = c;
    RULE(HAS_TYPE(bfly_sqrt(c), bfly_cfloat) && HAS_TYPE(bfly_sqrt(z), bfly_cdouble));
    RULE(HAS_TYPE(bfly_div(c, 2), bfly_cfloat) && HAS_TYPE(bfly_div(c, z), bfly_cdouble));
    RULE(HAS_TYPE(bfly_norm(c), float) && HAS_TYPE((bfly_real_t(z))0, double));
    RULE(HAS_TYPE(bfly_from_real(2.0F), bfly_cfloat) && bfly_from_real(2.0) == 2);
    RULE(bfly_norm(c) == 25 && bfly_norm(-3.0) == 9 && bfly_norm_accumulate(z, 1.0F) == 26);
    RULE(bfly_norm_accumulate(bfly_complex(0x1p100F, 0.0F), 0.0) == 0x1p200);
    RULE(bfly_transformed(BFLY_TRANSFORM_NONE, c) == c);
    RULE(bfly_transformed(BFLY_TRANSFORM_CONJUGATE, c) == 3 - 4 * I);
    bfly_parts(c)[0] = 1;
    bfly_parts(z)[1] = 2;
    RULE(c == 1 + 4 * I && z == 3 + 2 * I);
    return 0;
}

void subject_check_rules(bool gpu, int *line) {
    (void)gpu;
    *line = broken_rule();
}
