/* MAGMA's butterfly routines, and its gesv_rbt on the checked solver. */
#include <stdlib.h>

#include "../blocks.h"
#include "arguments.h"
#include "common/error.h"

/* ---- Butterflies ---------------------------------------------------------------------------- */

/* The two that return no position check here only what bfly itself would let pass. */

void bfly_magma_prbt(bfly_type type, int n, bfly_batch dA, const void *du, const void *dv,
                     int count, bfly_queue *queue) {
    const argument list[] = {order("n", n), leading("ldda", dA.ld, n), required("queue", queue)};
    if (bfly_magma_check(queue, list, BFLY_LENGTH(list)) == MAGMA_SUCCESS)
        bfly_prbt(queue, type, n, dA, du, dv, count);
}

void bfly_magma_prbt_apply(bfly_type type, bool transposed, int n, int nrhs, const void *dw,
                           bfly_batch dB, int count, bfly_queue *queue) {
    const argument list[] = {order("n", n), leading("lddb", dB.ld, n), required("queue", queue)};
    if (bfly_magma_check(queue, list, BFLY_LENGTH(list)) == MAGMA_SUCCESS)
        bfly_prbt_apply(queue, type, transposed, n, nrhs, dw, dB, count);
}

static int also_in(int *info, int code) {
    if (info)
        *info = code;
    return code;
}

/* Through a copy, so that U and V may be in whichever memory the transforms accept. */
static bfly_status generate(bfly_queue *queue, bfly_type type, int n, void *U, void *V) {
    const uint64_t seed = 0;
    const size_t bytes = 2 * bfly_scalar_size(type) * n;
    void *host = NULL;
    BFLY_TRY(bfly_malloc(NULL, &host, 2 * bytes));
    char *u = host, *v = u + bytes;
    bfly_status status = bfly_prbt_generate(type, n, seed, u, v);
    if (status == BFLY_SUCCESS)
        status = bfly_copy(queue, U, u, bytes);
    if (status == BFLY_SUCCESS)
        status = bfly_copy(queue, V, v, bytes);
    bfly_free(NULL, host);
    return status;
}

static bfly_status gerbt(bfly_queue *queue, bfly_type type, bool gen, int n, int nrhs, bfly_batch A,
                         bfly_batch B, void *U, void *V, int count) {
    if (n == 0 || nrhs == 0 || count == 0)
        return BFLY_SUCCESS;
    if (gen)
        BFLY_TRY(generate(queue, type, n, U, V));
    BFLY_TRY(bfly_prbt(queue, type, n, A, U, V, count));
    BFLY_TRY(bfly_prbt_apply(queue, type, true, n, nrhs, U, B, count));
    return bfly_queue_sync(queue);
}

int bfly_magma_gerbt(bfly_type type, int gen, int n, int nrhs, const void *dA, int ldda,
                     const void *dB, int lddb, void *U, void *V, int *info, int count,
                     bfly_queue *queue) {
    const int use = BFLY_STAGEABLE | (gen ? BFLY_OUT : BFLY_IN);
    const argument list[] = {
        number("gen", gen, MagmaFalse, MagmaTrue),
        order("n", n),
        amount("nrhs", nrhs),
        matrices("dA", BFLY_IN | BFLY_OUT, dA, ldda, type, n, n, count),
        leading("ldda", ldda, n),
        matrices("dB", BFLY_IN | BFLY_OUT, dB, lddb, type, n, nrhs, count),
        leading("lddb", lddb, n),
        array(bfly_array("U", use, U, bfly_scalar(type), 2 * (int64_t)n, 1)),
        array(bfly_array("V", use, V, bfly_scalar(type), 2 * (int64_t)n, 1)),
        required("info", info),
        amount("count", count),
        required("queue", queue),
    };
    BFLY_TRY(also_in(info, bfly_magma_check(queue, list, BFLY_LENGTH(list))));
    bfly_status status = gerbt(queue, type, gen, n, nrhs, bfly_pointers(dA, ldda),
                               bfly_pointers(dB, lddb), U, V, count);
    return also_in(info, bfly_magma_code(queue, status));
}

/* ---- The checked solver --------------------------------------------------------------------- */

/* Rewrites bfly's outcomes, in the queue's memory, as gesvx would give them. */
static bfly_status translate(bfly_queue *queue, int n, int *info, int *host, int count) {
    BFLY_TRY(bfly_copy(queue, host, info, count * sizeof *info));
    for (int k = 0; k < count; k++)
        if (host[k] != BFLY_SOLVED)
            host[k] = host[k] == BFLY_ILL_CONDITIONED ? n + 1 : n;
    return bfly_copy(queue, info, host, count * sizeof *info);
}

static int solve(bfly_queue *queue, bfly_type type, int n, int nrhs, bfly_batch A, bfly_batch B,
                 int *info, int count) {
    if (n == 0 || nrhs == 0 || count == 0)
        return MAGMA_SUCCESS;
    int *host = malloc(count * sizeof *host);
    if (!host)
        return bfly_magma_code(NULL, bfly_fail(BFLY_ERROR_MEMORY, "no memory to copy dinfo"));
    bfly_plan *plan = NULL;
    bfly_status status = bfly_plan_create(&plan, queue, type, n, nrhs, count, NULL);
    if (status == BFLY_SUCCESS)
        status = bfly_solve(plan, BFLY_NO_TRANS, A, B, B, info, NULL, count, NULL);
    if (status == BFLY_SUCCESS)
        status = translate(queue, n, info, host, count);
    bfly_plan_destroy(plan);
    free(host);
    return bfly_magma_code(queue, status);
}

int bfly_magma_gesv_rbt(bfly_type type, int n, int nrhs, const void *dA, int ldda, const void *dB,
                        int lddb, int *dinfo, int count, bfly_queue *queue) {
    const argument list[] = {
        order("n", n),
        amount("nrhs", nrhs),
        matrices("dA", BFLY_IN, dA, ldda, type, n, n, count),
        leading("ldda", ldda, n),
        matrices("dB", BFLY_IN | BFLY_OUT, dB, lddb, type, n, nrhs, count),
        leading("lddb", lddb, n),
        outcomes(BFLY_OUT, dinfo, count),
        amount("count", count),
        required("queue", queue),
    };
    BFLY_TRY(bfly_magma_check(queue, list, BFLY_LENGTH(list)));
    return solve(queue, type, n, nrhs, bfly_pointers(dA, ldda), bfly_pointers(dB, lddb), dinfo,
                 count);
}

int bfly_magma_gesv_rbt_host(bfly_type type, int refine, int n, int nrhs, const void *A, int lda,
                             void *B, int ldb, int *info) {
    const bfly_batch a = bfly_strided(A, lda, 0), b = bfly_strided(B, ldb, 0);
    const argument list[] = {
        number("refine", refine, MagmaFalse, MagmaTrue),
        order("n", n),
        amount("nrhs", nrhs),
        array(bfly_matrices("A", BFLY_IN, a, bfly_scalar(type), n, n, 1)),
        leading("lda", lda, n),
        array(bfly_matrices("B", BFLY_IN | BFLY_OUT, b, bfly_scalar(type), n, nrhs, 1)),
        leading("ldb", ldb, n),
        required("info", info),
    };
    BFLY_TRY(also_in(info, bfly_magma_check(NULL, list, BFLY_LENGTH(list))));
    int outcome = 0;
    int code = solve(NULL, type, n, nrhs, a, b, &outcome, 1);
    return also_in(info, code < 0 ? code : outcome);
}
