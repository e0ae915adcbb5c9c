/* conj_mul_div against long double, whose range holds every product of three doubles. */
#include <float.h>
#include <stdlib.h>

#include "arrays.h"

enum { INPUTS = 3, SEPARATE = INPUTS, MAX_ERROR = 8 /* units of roundoff */ };

bfly_status call_divide(bfly_type type, int64_t count, const void *a, const void *b, const void *c,
                        double delta, void *out) {
    return type == BFLY_C ? bfly_cconj_mul_div(test.queue, count, a, b, c, (float)delta, out)
                          : bfly_zconj_mul_div(test.queue, count, a, b, c, delta, out);
}

static double largest(bfly_type type) {
    return test_is_double(type) ? DBL_MAX : FLT_MAX;
}

static double least_normal(bfly_type type) {
    return test_is_double(type) ? DBL_MIN : FLT_MIN;
}

static void judge(bfly_type type, int64_t i, void *const *in, double delta, bfly_cdouble got) {
    long double complex a = test_get(type, in[0], i), b = test_get(type, in[1], i),
                        c = test_get(type, in[2], i);
    long double complex exact = conjl(a) * b * conjl(c) / (creall(c * conjl(c)) + delta);
    long double size = fmaxl(fabsl(creall(exact)), fabsl(cimagl(exact)));
    long double unit = test_eps(type) * fmaxl(cabsl(exact), least_normal(type));
    bool right = cabsl(got - exact) <= MAX_ERROR * unit;
    if (c == 0 && delta == 0)
        right = !isfinite(cabs(got));
    else if (size > largest(type))
        right = right || isinf(cabs(got));
    if (!right)
        CHECK(right,
              "element %lld: a = %La%+Lai, b = %La%+Lai, c = %La%+Lai, delta = %g gave %a%+ai, not "
              "%La%+Lai",
              (long long)i, creall(a), cimagl(a), creall(b), cimagl(b), creall(c), cimagl(c), delta,
              creal(got), cimag(got), creall(exact), cimagl(exact));
}

/* The output is input number `target`, or a SEPARATE array. */
static void check_call(bfly_type type, int64_t count, void *const *in, double delta, int target,
                       const placement *where) {
    size_t alignment = test_size(test.gpu ? type : test_real_type(type));
    array arrays[INPUTS + 1];
    for (int k = 0; k <= INPUTS; k++)
        arrays[k] = array_create(where, k, alignment, k < INPUTS ? in[k] : NULL,
                                 (size_t)count * test_size(type));
    delta = test_is_double(type) ? delta : (float)delta;
    REQUIRE(call_divide(type, count, arrays[0].data, arrays[1].data, arrays[2].data, delta,
                        arrays[target].data));
    const void *out = array_read(&arrays[target]);
    for (int64_t i = 0; i < count; i++)
        judge(type, i, in, delta, test_get(type, out, i));
    for (int k = 0; k <= INPUTS; k++) {
        CHECK(k == target || test_unchanged(&arrays[k].buffer), "array %d was written", k);
        array_destroy(&arrays[k]);
    }
}

/* Every `period`-th element takes its scales from the whole range, subnormals included. */
static void check_random(bfly_type type, int64_t count, int period, double delta, int target,
                         const placement *where) {
    int most = ilogb(largest(type)), least = ilogb(least_normal(type) * (4 * test_eps(type)));
    void *in[INPUTS];
    for (int k = 0; k < INPUTS; k++) {
        in[k] = test_malloc((size_t)count * test_size(type));
        for (int64_t i = 0; i < count; i++) {
            uint64_t index = 2 * (uint64_t)(i * INPUTS + k);
            double scale = (i + 1) % period ? 1 : draw_scale(index, least, most);
            test_set(type, in[k], i, scale * test_complex(draw_real(index), draw_real(index + 1)));
        }
    }
    check_call(type, count, in, delta, target, where);
    for (int k = 0; k < INPUTS; k++)
        free(in[k]);
}

static void check_shape(bfly_type type, int64_t count, const placement *where) {
    const int period = 101;
    check_random(type, count, period, 0, SEPARATE, where);
    check_random(type, count, period, 0.25, (int)(count % INPUTS), where);
}

void divide_shapes(bfly_type type) {
    for_each_shape(check_shape, type, (INPUTS + 1) * test_size(type));
}

void divide_whole_range(bfly_type type) {
    const double deltas[] = {0, 1e-12, least_normal(type) / 8, largest(type)};
    for (int d = 0; d < TEST_LENGTH(deltas); d++)
        check_random(type, test.quick ? 3001 : 100001, 1, deltas[d], SEPARATE - d,
                     &in_queue_memory);
}

/* Every triple of values at which a simpler formula overflows or underflows. */
void divide_hard_cases(bfly_type type) {
    double big = largest(type), small = least_normal(type),
           far = test_is_double(type) ? 1e250 : 1e25;
    const bfly_cdouble values[] = {0,
                                   1,
                                   3 + 4 * I,
                                   0.1 - 0.7 * I,
                                   far * (1 + I),
                                   (1 + I) / far,
                                   big,
                                   big * (1 - I),
                                   big + small * I,
                                   small * I,
                                   small * (2 * test_eps(type))};
    enum { N = TEST_LENGTH(values), COUNT = N * N * N };
    static bfly_cdouble a[COUNT], b[COUNT], c[COUNT];
    for (int i = 0; i < COUNT; i++) {
        test_set(type, a, i, values[i % N]);
        test_set(type, b, i, values[i / N % N]);
        test_set(type, c, i, values[i / N / N]);
    }
    check_call(type, COUNT, (void *[]){a, b, c}, 0, SEPARATE, &in_queue_memory);
    check_call(type, COUNT, (void *[]){a, b, c}, 1e-12, SEPARATE, &in_queue_memory);
}

/* With one array as a, b and out. */
static bfly_cdouble norm_over(bfly_type type, bfly_cdouble a, bfly_cdouble c, double delta) {
    bfly_cdouble stored[2];
    test_set(type, &stored[0], 0, a);
    test_set(type, &stored[1], 0, c);
    test_buffer buffer = test_buffer_create(test.queue, stored, sizeof stored);
    bfly_cdouble *data = buffer.data;
    REQUIRE(call_divide(type, 1, data, data, data + 1, delta, data));
    bfly_cdouble result = test_get(type, test_download(&buffer), 0);
    test_buffer_destroy(&buffer);
    return result;
}

void divide_special_values(bfly_type type) {
    CHECK(norm_over(type, 3 + 4 * I, 5 * I, 0) == -5 * I, "25 / 5i is not -5i");
    CHECK(norm_over(type, largest(type), 0, 1e-12) == 0, "c = 0 with a delta does not give 0");
    CHECK(norm_over(type, 2, 1, INFINITY) == 0, "an infinite delta does not give 0");
    CHECK(isinf(cabs(norm_over(type, 2, 0, 0))), "4 / 0 is not infinite");
    CHECK(isnan(cabs(norm_over(type, 0, 0, 0))), "0 / 0 is not NaN");
    CHECK(norm_over(type, 2, INFINITY, 0) == 0, "4 / Inf is not 0");
    CHECK(!isfinite(cabs(norm_over(type, INFINITY, 1, 0))), "Inf / 1 is finite");
    CHECK(isnan(cabs(norm_over(type, NAN, 1, 0))), "NaN / 1 is not NaN");
    CHECK(isnan(cabs(norm_over(type, 1, NAN, 1))), "1 / NaN is not NaN");
}
