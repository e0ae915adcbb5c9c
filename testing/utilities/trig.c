/* sin, cos and sincos against higher precision. */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arrays.h"

enum { MAX_ULPS = 2 };

bfly_status call_trig(trig_function function, bfly_type type, int64_t count, const void *x, void *s,
                      void *c) {
    bfly_queue *queue = test.queue;
    if (function == SIN)
        return type == BFLY_S ? bfly_ssin(queue, count, x, s) : bfly_dsin(queue, count, x, s);
    if (function == COS)
        return type == BFLY_S ? bfly_scos(queue, count, x, c) : bfly_dcos(queue, count, x, c);
    return type == BFLY_S ? bfly_ssincos(queue, count, x, s, c)
                          : bfly_dsincos(queue, count, x, s, c);
}

static double ulps(bfly_type type, double got, long double exact) {
    if (isnan(exact) || isnan(got))
        return isnan(exact) && isnan(got) ? 0 : INFINITY;
    if (exact == 0)
        return got == 0 && !signbit(got) == !signbit(exact) ? 0 : INFINITY;
    int exponent = ilogb(fmax(fabs((double)exact), type == BFLY_S ? FLT_MIN : DBL_MIN));
    return (double)(fabsl(got - exact) / ldexp(2 * test_eps(type), exponent));
}

/* Returns the largest error in two arrays of sines, or of cosines. */
static double judge(bfly_type type, trig_function function, int64_t count, const void *x,
                    const void *alone, const void *paired) {
    double worst = 0;
#pragma omp parallel for reduction(max : worst) if (count > 10000)
    for (int64_t i = 0; i < count; i++) {
        double angle = creal(test_get(type, x, i));
        long double exact = type == BFLY_S ? (function == SIN ? sin : cos)(angle)
                                           : (function == SIN ? sinl : cosl)(angle);
        double first = creal(test_get(type, alone, i)), second = creal(test_get(type, paired, i));
        double error = fmax(ulps(type, first, exact), ulps(type, second, exact));
        if (error > MAX_ULPS)
            test_fail(__FILE__, __LINE__,
                      "element %lld of %lld: %s(%a) is %a, and %a from sincos, not %La: %.3g ulps",
                      (long long)i, (long long)count, function == SIN ? "sin" : "cos", angle, first,
                      second, exact, error);
        worst = fmax(worst, error);
    }
    CHECK(worst <= MAX_ULPS, "the largest error is %.3g ulps", worst);
    return worst;
}

/* Runs all three functions. If `in_place`, each writes one output over its input. */
static double check_calls(bfly_type type, int64_t count, const void *x, bool in_place,
                          const placement *where) {
    size_t size = test_size(type), bytes = (size_t)count * size;
    array in = array_create(where, 0, size, x, bytes), out[4];
    for (int k = 0; k < TEST_LENGTH(out); k++)
        out[k] = array_create(where, 1 + k % 2, size, in_place ? x : NULL, bytes);
    REQUIRE(call_trig(SIN, type, count, in_place ? out[0].data : in.data, out[0].data, NULL));
    REQUIRE(call_trig(COS, type, count, in_place ? out[1].data : in.data, NULL, out[1].data));
    REQUIRE(call_trig(SINCOS, type, count, in_place ? out[2 + count % 2].data : in.data,
                      out[2].data, out[3].data));
    double worst = fmax(judge(type, SIN, count, x, array_read(&out[0]), array_read(&out[2])),
                        judge(type, COS, count, x, array_read(&out[1]), array_read(&out[3])));
    CHECK(test_unchanged(&in.buffer), "x was written");
    array_destroy(&in);
    for (int k = 0; k < TEST_LENGTH(out); k++)
        array_destroy(&out[k]);
    return worst;
}

static void check_shape(bfly_type type, int64_t count, const placement *where) {
    void *x = test_malloc((size_t)count * test_size(type));
    for (int64_t i = 0; i < count; i++)
        test_set(type, x, i, 100 * draw_real((uint64_t)i));
    check_calls(type, count, x, false, where);
    check_calls(type, count, x, true, where);
    free(x);
}

void trig_shapes(bfly_type type) {
    for_each_shape(check_shape, type, 3 * test_size(type));
}

/* Each hard angle shares its vector with ordinary ones, and with the other hard ones. */
void trig_hard_cases(bfly_type type) {
    const double half_pi = 1.5707963267948966;
    const double hard[] = {1e8, 3e20, type == BFLY_S ? FLT_MAX : DBL_MAX, 0, INFINITY, NAN,
                           FLT_TRUE_MIN, DBL_TRUE_MIN,
                           /* The float and the double that lie nearest to a multiple of pi / 2. */
                           0x1.f37c8ap95, 0x1.6ac5b262ca1ffp849};
    enum { HARD = TEST_LENGTH(hard), MIXED = 400, COUNT = 20000 };
    static double x[COUNT];
    for (int i = 0; i < COUNT; i++) {
        double angle = i >= MIXED          ? (i - MIXED) * half_pi
                       : i % 3 && i > HARD ? draw_real((uint64_t)i)
                                           : hard[i % HARD];
        test_set(type, x, i, i / HARD % 2 ? -angle : angle);
    }
    check_calls(type, COUNT, x, false, &in_queue_memory);
}

/* Multiples of an odd step never repeat a bit pattern, and reach every sign and exponent. */
void trig_whole_range(bfly_type type) {
    const uint64_t step = 0x9e3779b97f4a7c15U;
    bool every_float = type == BFLY_S && test.operand && strcmp(test.operand, "every-float") == 0;
    int64_t count = test.quick ? 1 << 12 : 1 << 20, total = every_float ? INT64_C(1) << 32 : count;
    void *x = test_malloc((size_t)count * test_size(type));
    double worst = 0;
    for (int64_t first = 0; first < total; first += count) {
        for (int64_t i = 0; i < count; i++) {
            uint64_t wide = (uint64_t)(first + i) * step;
            uint32_t narrow = (uint32_t)wide;
            memcpy(test_at(type, x, i), type == BFLY_S ? (void *)&narrow : (void *)&wide,
                   test_size(type));
        }
        worst = fmax(worst, check_calls(type, count, x, false, &in_queue_memory));
    }
    printf("%c: at most %.3f ulps over %lld arguments\n", test_letter(type), worst,
           (long long)total);
    free(x);
}
