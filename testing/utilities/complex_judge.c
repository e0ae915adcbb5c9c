/* Judges one language's complex functions by libm's long double ones, which follow Annex G. */
#include <float.h>
#include <stdlib.h>

#include "complex_subject.h"
#include "draw.h"
#include "testing.h"

typedef long double complex wide;

enum { MAX_ERROR = 8 }; /* units of roundoff, in modulus */

static const struct {
    const char *name;
    double eps, least_normal, largest;
} formats[] = {
    {"half", 0x1p-11, 0x1p-14, 65504},
    {"float", 0x1p-24, FLT_MIN, FLT_MAX},
    {"double", 0x1p-53, DBL_MIN, DBL_MAX},
};

static const char *const names[OPERATIONS] = {"conj",  "abs",   "arg",  "proj", "exp",
                                              "log",   "log10", "sqrt", "sin",  "cos",
                                              "polar", "+",     "-",    "*",    "/"};

static wide reference(operation op, wide x, wide y) {
    static wide (*const plain[OPERATIONS])(wide) = {
        [OP_CONJ] = conjl,  [OP_PROJ] = cprojl, [OP_EXP] = cexpl, [OP_LOG] = clogl,
        [OP_SQRT] = csqrtl, [OP_SIN] = csinl,   [OP_COS] = ccosl};
    switch (op) {
    case OP_ABS:
        return cabsl(x);
    case OP_ARG:
        return cargl(x);
    case OP_LOG10:
        return clogl(x) / logl(10);
    case OP_POLAR:
        return creall(x) * cexpl(test_complex(0, (double)cimagl(x)));
    case OP_ADD:
        return x + y;
    case OP_SUBTRACT:
        return x - y;
    case OP_MULTIPLY:
        return x * y;
    case OP_DIVIDE:
        return x / y;
    default:
        return plain[op](x);
    }
}

/* Whether a part is the same NaN, infinity or zero as the exact one, if that is any of them. */
static bool same_special(double got, long double exact, bool sign_matters) {
    if (isnan(exact))
        return isnan(got);
    if (exact != 0 && !isinf(exact))
        return !isnan(got);
    return fabs(got) == fabsl(exact) && (!sign_matters || !signbit(got) == !signbit(exact));
}

static bool is_right(precision in, operation op, wide x, wide y, bfly_cdouble got) {
    wide exact = reference(op, x, y);
    long double size = cabsl(exact), largest = formats[in].largest;
    bool near =
        cabsl(got - exact) <= MAX_ERROR * formats[in].eps * fmaxl(size, formats[in].least_normal);
    bool overflows = fmaxl(fabsl(creall(exact)), fabsl(cimagl(exact))) > largest;
    bool infinite = isinf(creal(got)) || isinf(cimag(got));

    /* Of a product or quotient, Annex G fixes only whether it is infinite, zero or neither. */
    if (op == OP_MULTIPLY || op == OP_DIVIDE) {
        if (isnan(size))
            return !isfinite(cabs(got));
        return isfinite(size)
                   ? near || (infinite && (overflows || (op == OP_MULTIPLY && size > largest)))
                   : infinite;
    }
    /* It leaves some signs open beside a NaN, and in exp(-Inf + Inf i). */
    bool signs =
        !isnan(creall(exact)) && !isnan(cimagl(exact)) && (op != OP_EXP || isfinite(cimagl(x)));
    if (!same_special(creal(got), creall(exact), signs) ||
        !same_special(cimag(got), cimagl(exact), signs))
        return false;
    return !isfinite(size) || near || (overflows && infinite);
}

static void judge(precision in, operation op, const sample *samples, int count) {
    test_buffer buffer = test_buffer_create(test.queue, samples, (size_t)count * sizeof *samples);
    if (subject_evaluate(test.gpu, in, op, buffer.data, count)) {
        const sample *s = test_download(&buffer);
        for (int i = 0; i < count; i++, s++) {
            wide x = test_complex(s->x[0], s->x[1]), y = test_complex(s->y[0], s->y[1]);
            CHECK(is_right(in, op, x, y, test_complex(s->result[0], s->result[1])),
                  "%s in %s of (%a, %a) [and (%a, %a)] is (%a, %a), not (%La, %La)", names[op],
                  formats[in].name, s->x[0], s->x[1], s->y[0], s->y[1], s->result[0], s->result[1],
                  creall(reference(op, x, y)), cimagl(reference(op, x, y)));
        }
    }
    test_buffer_destroy(&buffer);
}

/* Every combination of special values, as x alone and as x and y. */
static void special_values(void) {
    for (precision in = IN_HALF; in <= IN_DOUBLE; in++) {
        const double sizes[] = {0,
                                1,
                                4,
                                INFINITY,
                                NAN,
                                formats[in].largest,
                                formats[in].least_normal * (6 * formats[in].eps)};
        enum { N = 2 * TEST_LENGTH(sizes), SINGLES = N * N, PAIRS = SINGLES * SINGLES };
        double values[N];
        for (int i = 0; i < N; i++)
            values[i] = i % 2 ? -sizes[i / 2] : sizes[i / 2];
        static sample samples[PAIRS];
        for (int i = 0; i < PAIRS; i++)
            samples[i] = (sample){{values[i % N], values[i / N % N]},
                                  {values[i / SINGLES % N], values[i / SINGLES / N]},
                                  {0}};
        for (operation op = OP_CONJ; op < OPERATIONS; op++)
            judge(in, op, samples, op < OP_ADD ? SINGLES : PAIRS);
    }
}

/* In turn: of moderate size, of any size, near 1, and where exp and sin start to overflow. */
static void draw_complex(precision in, uint64_t index, int kind, double *z) {
    double re = draw_real(2 * index), im = draw_real(2 * index + 1), eps = formats[in].eps;
    int most = ilogb(formats[in].largest), least = ilogb(formats[in].least_normal * (2 * eps));
    if (kind < 2) {
        double scale = kind ? draw_scale(index, least, most) : 4;
        z[0] = re * scale;
        z[1] = im * scale;
    } else if (kind == 2) {
        double scale = draw_scale(index, ilogb(eps), 0);
        z[0] = 1 + re * scale;
        z[1] = im * scale;
    } else {
        int large = (int)(draw_bits(index) % 2);
        z[large] = copysign(log(formats[in].largest) + re, im);
        z[1 - large] = 4 * im;
    }
}

static void accuracy(void) {
    enum { KINDS = 4 };
    int count = test.quick ? 400 : 10000;
    sample *samples = test_malloc((size_t)count * sizeof *samples);
    for (precision in = IN_HALF; in <= IN_DOUBLE; in++) {
        for (int i = 0; i < count; i++) {
            draw_complex(in, 2 * (uint64_t)i, i % KINDS, samples[i].x);
            draw_complex(in, 2 * (uint64_t)i + 1, i / KINDS % KINDS, samples[i].y);
        }
        for (operation op = OP_CONJ; op < OPERATIONS; op++)
            judge(in, op, samples, count);
    }
    free(samples);
}

static void known_values(void) {
    static const struct {
        operation op;
        sample expected;
    } cases[] = {
        {OP_ABS, {{3e30, 4e30}, {0}, {5e30, 0}}},
        {OP_ABS, {{3e-30, 4e-30}, {0}, {5e-30, 0}}},
        {OP_SQRT, {{-4, -0.0}, {0}, {0, -2}}},
        {OP_SQRT, {{-4, 0}, {0}, {0, 2}}},
        {OP_LOG, {{-1, -0.0}, {0}, {0, -3.141592653589793}}},
        {OP_COS, {{1, 0}, {0}, {0.5403023058681398, 0}}},
        {OP_SIN, {{1, 0}, {0}, {0.8414709848078965, 0}}},
        {OP_EXP, {{1, 0}, {0}, {2.718281828459045, 0}}},
        {OP_DIVIDE, {{1e25, 1e25}, {1e25, 1e25}, {1, 0}}},
        {OP_DIVIDE, {{1e-25, 1e-25}, {1e-25, 1e-25}, {1, 0}}},
        /* Exact cancellation, which on the host is up to the compiler. */
        {OP_DIVIDE, {{0.1, 0.7}, {0.1, 0.7}, {1, 0}}},
        {OP_MULTIPLY, {{0.1, 0.7}, {0.1, -0.7}, {0.5, 0}}},
    };
    enum { FOR_DEVICE_ONLY = 2 };
    int count = TEST_LENGTH(cases) - (test.gpu ? 0 : FOR_DEVICE_ONLY);
    for (precision in = IN_FLOAT; in <= IN_DOUBLE; in++)
        for (int i = 0; i < count; i++) {
            const double *expected = cases[i].expected.result;
            sample given = cases[i].expected;
            given.result[0] = given.result[1] = NAN;
            test_buffer buffer = test_buffer_create(test.queue, &given, sizeof given);
            subject_evaluate(test.gpu, in, cases[i].op, buffer.data, 1);
            const double *got = ((const sample *)test_download(&buffer))->result;
            for (int part = 0; part < 2; part++)
                CHECK(fabs(got[part] - expected[part]) <=
                          MAX_ERROR * formats[in].eps * fabs(expected[part]),
                      "case %d, %s in %s, gives (%g, %g)", i, names[cases[i].op], formats[in].name,
                      got[0], got[1]);
            test_buffer_destroy(&buffer);
        }
}

static void rules(void) {
    test_buffer line = test_buffer_create(test.queue, NULL, sizeof(int));
    subject_check_rules(test.gpu, line.data);
    int broken = *(const int *)test_download(&line);
    CHECK(broken == 0, "the rule on line %d of this language's source is broken", broken);
    test_buffer_destroy(&line);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"known values", .once = known_values},
        {"special values", .once = special_values},
        {"accuracy", .once = accuracy},
        {"types and conversions", .once = rules},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
