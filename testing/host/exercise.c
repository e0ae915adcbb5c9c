/* One use of every function that computes. */
#include "exercise.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define BY_TYPE(type, name, ...)                                                                   \
    ((type) == BFLY_S   ? bfly_s##name(__VA_ARGS__)                                                \
     : (type) == BFLY_D ? bfly_d##name(__VA_ARGS__)                                                \
     : (type) == BFLY_C ? bfly_c##name(__VA_ARGS__)                                                \
                        : bfly_z##name(__VA_ARGS__))

static void scale(bfly_type type, void *array, int length, double factor) {
    for (int i = 0; i < length; i++)
        test_set(type, array, i, factor * test_get(type, array, i));
}

exercise exercise_create(bfly_queue *queue, bfly_type type, int n, int64_t count) {
    enum { ORDINARY, TINY_B, TINY_A_AND_B, ZERO_B, SINGULAR, NOT_FINITE, KINDS };
    const double tiny = test_is_double(type) ? DBL_MIN : FLT_MIN;
    const size_t b_bytes = test_size(type) * n * count;
    exercise e = {queue,
                  type,
                  n,
                  count,
                  test_buffer_create(queue, NULL, b_bytes * n),
                  test_buffer_create(queue, NULL, b_bytes)};
    test_matrices(type, TEST_GAUSSIAN, n, e.a.host, count, 1);
    test_fill(type, e.b.host, n * count, 2);
    for (int64_t k = 0; k < count; k++) {
        void *a = test_at(type, e.a.host, k * n * n), *b = test_at(type, e.b.host, k * n);
        const int64_t kind = k % KINDS;
        if (kind == TINY_B || kind == TINY_A_AND_B || kind == ZERO_B)
            scale(type, b, n, kind == ZERO_B ? 0 : tiny);
        if (kind == TINY_A_AND_B)
            scale(type, a, n * n, tiny);
        if (kind == SINGULAR || kind == NOT_FINITE)
            scale(type, a, n, kind == SINGULAR ? 0 : NAN);
    }
    test_upload(&e.a);
    test_upload(&e.b);
    return e;
}

void exercise_destroy(exercise *e) {
    test_buffer_destroy(&e->a);
    test_buffer_destroy(&e->b);
}

/* What a step may write. Each has the size of A, and the first two start as copies of A and B. */
enum { MATRICES, VECTORS, INFO, FIRST, SECOND, THIRD, OUTPUTS };

static bfly_batch matrices(const exercise *e, const void *data) {
    return bfly_strided(data, 0, (int64_t)e->n * e->n);
}

static bfly_batch vectors(const exercise *e, const void *data) {
    return bfly_strided(data, 0, e->n);
}

static void use_plan(const exercise *e, exercise_step step, void *const *out) {
    const bfly_batch a = matrices(e, e->a.data), x = vectors(e, out[VECTORS]);
    bfly_options options = BFLY_OPTIONS_INIT;
    options.method = BFLY_METHOD_RBT; /* whose tables are made with the plan */
    bfly_plan *plan = NULL;
    bfly_factors *factors = NULL;
    REQUIRE(bfly_plan_create(&plan, e->queue, e->type, e->n, 1, e->count, &options));
    if (step == STEP_SOLVE) {
        REQUIRE(bfly_solve(plan, BFLY_TRANS, a, x, x, out[INFO], out[FIRST], e->count, NULL));
    } else if (step == STEP_INVERT) {
        REQUIRE(bfly_invert(plan, a, matrices(e, out[MATRICES]), out[INFO], NULL, e->count, NULL));
    } else {
        REQUIRE(bfly_factors_create(&factors, plan, e->count));
        REQUIRE(bfly_factor(plan, a, factors, out[INFO], NULL, NULL));
        REQUIRE(bfly_solve_factored(plan, BFLY_NO_TRANS, factors, a, x, x, out[INFO], NULL,
                                    e->count, NULL));
        REQUIRE(bfly_logdet(plan, factors, out[FIRST], out[SECOND]));
        REQUIRE(bfly_rcond(plan, factors, a, out[THIRD], NULL));
    }
    REQUIRE(bfly_queue_sync(e->queue));
    bfly_factors_destroy(factors);
    bfly_plan_destroy(plan);
}

static void use_lu(const exercise *e, exercise_step step, void *const *out) {
    const bfly_batch lu = matrices(e, out[MATRICES]), pivots = vectors(e, out[FIRST]);
    REQUIRE(BY_TYPE(e->type, getrf_batched, e->queue, e->n, e->n, lu, pivots, out[INFO], e->count));
    if (step == STEP_LU)
        REQUIRE(BY_TYPE(e->type, getrs_batched, e->queue, BFLY_NO_TRANS, e->n, 1, lu, pivots,
                        vectors(e, out[VECTORS]), e->count));
    else
        REQUIRE(BY_TYPE(e->type, getri_batched, e->queue, e->n, lu, pivots,
                        matrices(e, out[SECOND]), out[INFO], e->count));
}

static void use_butterflies(const exercise *e, void *const *out) {
    const bfly_batch b = vectors(e, out[VECTORS]);
    void *u = test_malloc(4 * test_size(e->type) * e->n), *v = test_at(e->type, u, 2L * e->n);
    REQUIRE(BY_TYPE(e->type, prbt_generate, e->n, 1, u, v));
    REQUIRE(
        BY_TYPE(e->type, prbt_batched, e->queue, e->n, matrices(e, out[MATRICES]), u, v, e->count));
    REQUIRE(BY_TYPE(e->type, prbt_mtv_batched, e->queue, e->n, 1, u, b, e->count));
    REQUIRE(BY_TYPE(e->type, prbt_mv_batched, e->queue, e->n, 1, v, b, e->count));
    free(u);
}

static void use_elementwise(const exercise *e, void *const *out) {
    static const float float_delta = 0x1p-140F;
    static const double double_delta = 0x1p-1060;
    const int64_t length = e->count * e->n * e->n;
    const void *a = e->a.data;
    REQUIRE(e->type == BFLY_S   ? bfly_ssincos(e->queue, length, a, out[FIRST], out[SECOND])
            : e->type == BFLY_D ? bfly_dsincos(e->queue, length, a, out[FIRST], out[SECOND])
            : e->type == BFLY_C
                ? bfly_cconj_mul_div(e->queue, length, a, a, a, float_delta, out[FIRST])
                : bfly_zconj_mul_div(e->queue, length, a, a, a, double_delta, out[FIRST]));
}

static void take_step(const exercise *e, exercise_step step, void *const *out) {
    switch (step) {
    case STEP_GESV:
        REQUIRE(test_gesv_batched(e->queue, e->type, e->n, 1, e->a.data, e->b.data, out[VECTORS],
                                  out[INFO], e->count) < 0);
        break;
    case STEP_SOLVE:
    case STEP_INVERT:
    case STEP_FACTOR:
        use_plan(e, step, out);
        break;
    case STEP_LU:
    case STEP_GETRI:
        use_lu(e, step, out);
        break;
    case STEP_BUTTERFLIES:
        use_butterflies(e, out);
        break;
    case STEP_ELEMENTWISE:
        use_elementwise(e, out);
        break;
    default:
        REQUIRE(bfly_hash_coords(e->queue, (int64_t)(e->a.bytes / (4 * sizeof(int32_t))), e->a.data,
                                 out[FIRST]));
    }
}

uint64_t exercise_run(const exercise *e, exercise_step step) {
    test_buffer buffers[OUTPUTS];
    void *out[OUTPUTS];
    for (int i = 0; i < OUTPUTS; i++) {
        buffers[i] = test_buffer_create(e->queue, i == MATRICES ? e->a.host : NULL, e->a.bytes);
        out[i] = buffers[i].data;
    }
    REQUIRE(bfly_copy(e->queue, out[VECTORS], e->b.data, e->b.bytes));
    take_step(e, step, out);
    const uint64_t fnv_prime = 0x100000001b3;
    uint64_t hash = 0;
    for (int i = 0; i < OUTPUTS; i++) {
        const uint32_t *words = test_download(&buffers[i]);
        for (size_t k = 0; k < e->a.bytes / sizeof *words; k++)
            hash = (hash ^ words[k]) * fnv_prime;
        test_buffer_destroy(&buffers[i]);
    }
    return hash;
}
