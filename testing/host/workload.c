/* One use of every function that computes. */
#include "workload.h"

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

workload workload_create(bfly_queue *queue, bfly_type type, int n, int64_t count) {
    enum { ORDINARY, TINY_B, TINY_A_AND_B, ZERO_B, SINGULAR, NOT_FINITE, KINDS };
    const double tiny = test_is_double(type) ? DBL_MIN : FLT_MIN;
    const size_t b_bytes = test_size(type) * n * count;
    workload w = {queue,
                  type,
                  n,
                  count,
                  test_buffer_create(queue, NULL, b_bytes * n),
                  test_buffer_create(queue, NULL, b_bytes)};
    test_matrices(type, TEST_GAUSSIAN, n, w.a.host, count, 1);
    test_fill(type, w.b.host, n * count, 2);
    for (int64_t k = 0; k < count; k++) {
        void *a = test_at(type, w.a.host, k * n * n), *b = test_at(type, w.b.host, k * n);
        const int64_t kind = k % KINDS;
        if (kind == TINY_B || kind == TINY_A_AND_B || kind == ZERO_B)
            scale(type, b, n, kind == ZERO_B ? 0 : tiny);
        if (kind == TINY_A_AND_B)
            scale(type, a, n * n, tiny);
        if (kind == SINGULAR || kind == NOT_FINITE)
            scale(type, a, n, kind == SINGULAR ? 0 : NAN);
    }
    test_upload(&w.a);
    test_upload(&w.b);
    return w;
}

void workload_destroy(workload *w) {
    test_buffer_destroy(&w->a);
    test_buffer_destroy(&w->b);
}

/* What a step may write. Each has the size of A, and the first two start as copies of A and B. */
enum { MATRICES, VECTORS, INFO, FIRST, SECOND, THIRD, OUTPUTS };

static bfly_batch matrices(const workload *w, const void *data) {
    return bfly_strided(data, 0, (int64_t)w->n * w->n);
}

static bfly_batch vectors(const workload *w, const void *data) {
    return bfly_strided(data, 0, w->n);
}

static void use_plan(const workload *w, workload_step step, void *const *out) {
    const bfly_batch a = matrices(w, w->a.data), x = vectors(w, out[VECTORS]);
    bfly_options options = BFLY_OPTIONS_INIT;
    options.method = BFLY_METHOD_RBT; /* whose tables are made with the plan */
    bfly_plan *plan = NULL;
    bfly_factors *factors = NULL;
    REQUIRE(bfly_plan_create(&plan, w->queue, w->type, w->n, 1, w->count, &options));
    if (step == STEP_SOLVE) {
        REQUIRE(bfly_solve(plan, BFLY_TRANS, a, x, x, out[INFO], out[FIRST], w->count, NULL));
    } else if (step == STEP_INVERT) {
        REQUIRE(bfly_invert(plan, a, matrices(w, out[MATRICES]), out[INFO], NULL, w->count, NULL));
    } else {
        REQUIRE(bfly_factors_create(&factors, plan, w->count));
        REQUIRE(bfly_factor(plan, a, factors, out[INFO], NULL, NULL));
        REQUIRE(bfly_solve_factored(plan, BFLY_NO_TRANS, factors, a, x, x, out[INFO], NULL,
                                    w->count, NULL));
        REQUIRE(bfly_logdet(plan, factors, out[FIRST], out[SECOND]));
        REQUIRE(bfly_rcond(plan, factors, a, out[THIRD], NULL));
    }
    REQUIRE(bfly_queue_sync(w->queue));
    bfly_factors_destroy(factors);
    bfly_plan_destroy(plan);
}

static void use_lu(const workload *w, workload_step step, void *const *out) {
    const bfly_batch lu = matrices(w, out[MATRICES]), pivots = vectors(w, out[FIRST]);
    REQUIRE(BY_TYPE(w->type, getrf_batched, w->queue, w->n, w->n, lu, pivots, out[INFO], w->count));
    if (step == STEP_LU)
        REQUIRE(BY_TYPE(w->type, getrs_batched, w->queue, BFLY_NO_TRANS, w->n, 1, lu, pivots,
                        vectors(w, out[VECTORS]), w->count));
    else
        REQUIRE(BY_TYPE(w->type, getri_batched, w->queue, w->n, lu, pivots,
                        matrices(w, out[SECOND]), out[INFO], w->count));
}

static void use_butterflies(const workload *w, void *const *out) {
    const bfly_batch b = vectors(w, out[VECTORS]);
    void *u = test_malloc(4 * test_size(w->type) * w->n), *v = test_at(w->type, u, 2L * w->n);
    REQUIRE(BY_TYPE(w->type, prbt_generate, w->n, 1, u, v));
    REQUIRE(
        BY_TYPE(w->type, prbt_batched, w->queue, w->n, matrices(w, out[MATRICES]), u, v, w->count));
    REQUIRE(BY_TYPE(w->type, prbt_mtv_batched, w->queue, w->n, 1, u, b, w->count));
    REQUIRE(BY_TYPE(w->type, prbt_mv_batched, w->queue, w->n, 1, v, b, w->count));
    free(u);
}

static void use_elementwise(const workload *w, void *const *out) {
    static const float float_delta = 0x1p-140F;
    static const double double_delta = 0x1p-1060;
    const int64_t length = w->count * w->n * w->n;
    const void *a = w->a.data;
    REQUIRE(w->type == BFLY_S   ? bfly_ssincos(w->queue, length, a, out[FIRST], out[SECOND])
            : w->type == BFLY_D ? bfly_dsincos(w->queue, length, a, out[FIRST], out[SECOND])
            : w->type == BFLY_C
                ? bfly_cconj_mul_div(w->queue, length, a, a, a, float_delta, out[FIRST])
                : bfly_zconj_mul_div(w->queue, length, a, a, a, double_delta, out[FIRST]));
}

static void take_step(const workload *w, workload_step step, void *const *out) {
    switch (step) {
    case STEP_GESV:
        REQUIRE(test_gesv_batched(w->queue, w->type, w->n, 1, w->a.data, w->b.data, out[VECTORS],
                                  out[INFO], w->count) != BFLY_CHECK_INFO);
        break;
    case STEP_SOLVE:
    case STEP_INVERT:
    case STEP_FACTOR:
        use_plan(w, step, out);
        break;
    case STEP_LU:
    case STEP_GETRI:
        use_lu(w, step, out);
        break;
    case STEP_BUTTERFLIES:
        use_butterflies(w, out);
        break;
    case STEP_ELEMENTWISE:
        use_elementwise(w, out);
        break;
    default:
        REQUIRE(bfly_hash_coords(w->queue, (int64_t)(w->a.bytes / (4 * sizeof(int32_t))), w->a.data,
                                 out[FIRST]));
    }
}

uint64_t workload_run(const workload *w, workload_step step) {
    test_buffer buffers[OUTPUTS];
    void *out[OUTPUTS];
    for (int i = 0; i < OUTPUTS; i++) {
        buffers[i] = test_buffer_create(w->queue, i == MATRICES ? w->a.host : NULL, w->a.bytes);
        out[i] = buffers[i].data;
    }
    REQUIRE(bfly_copy(w->queue, out[VECTORS], w->b.data, w->b.bytes));
    take_step(w, step, out);
    const uint64_t fnv_prime = 0x100000001b3;
    uint64_t hash = 0;
    for (int i = 0; i < OUTPUTS; i++) {
        const uint32_t *words = test_download(&buffers[i]);
        for (size_t k = 0; k < w->a.bytes / sizeof *words; k++)
            hash = (hash ^ words[k]) * fnv_prime;
        test_buffer_destroy(&buffers[i]);
    }
    return hash;
}
