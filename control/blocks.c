/* Checks the arguments of the building blocks, and hands them to the back end. */
#include "blocks.h"

#include <math.h>

#include "bfly/device/random.h"
#include "common/error.h"
#include "common/fp_mode.h"
#include "queue.h"
#include "staging.h"

static bfly_status check_columns(const bfly_queue *queue, bfly_operand *operands, int length) {
    for (int i = 0; i < length; i++)
        if (operands[i].batch.layout == BFLY_ROW_MAJOR)
            return bfly_fail(BFLY_ERROR_ARGUMENT, "%s must be column-major", operands[i].name);
    return bfly_check_operands(queue, operands, length);
}

/* ---- Butterflies ---------------------------------------------------------------------------- */

static bfly_operand weights(const char *name, int use, const void *w, bfly_type type, int n) {
    return bfly_array(name, use, w, bfly_scalar(type), 2 * (int64_t)n, 1);
}

static void set_real(bfly_type type, void *reals, int i, double value) {
    if (bfly_is_double(type))
        ((double *)reals)[i] = value;
    else
        ((float *)reals)[i] = (float)value;
}

/* A butterfly has two streams: one for its moduli, and one for its signs or phases. */
static void generate(bfly_type type, int n, uint64_t seed, int stream, void *w) {
    const double spread = 0.05; /* of the logarithm of the modulus */
    for (int i = 0; i < 2 * n; i++) {
        double modulus = exp(spread * bfly_uniform(seed, stream, i).re);
        bfly_pair phase = bfly_phase(seed, stream + 1, i, true);
        if (bfly_is_complex(type)) {
            set_real(type, w, 2 * i, modulus * phase.re);
            set_real(type, w, 2 * i + 1, modulus * phase.im);
        } else {
            set_real(type, w, i, copysign(modulus, phase.re));
        }
    }
}

bfly_status bfly_prbt_generate(bfly_type type, int n, uint64_t seed, void *u, void *v) {
    BFLY_DEFAULT_FP_MODE;
    BFLY_TRY(bfly_check_order("n", n));
    bfly_operand operands[] = {weights("u", BFLY_OUT, u, type, n),
                               weights("v", BFLY_OUT, v, type, n)};
    BFLY_TRY(bfly_check_operands(NULL, operands, BFLY_LENGTH(operands)));
    generate(type, n, seed, BFLY_STREAM_U, u);
    generate(type, n, seed, BFLY_STREAM_V, v);
    return BFLY_SUCCESS;
}

enum { READ = BFLY_IN | BFLY_STAGEABLE, UPDATED = READ | BFLY_OUT };

typedef struct {
    bfly_type type;
    int n, nrhs;
    bool transposed;
} transform;

static bfly_status two_sided(bfly_queue *queue, const bfly_view *views, int64_t count,
                             void *argument) {
    const transform *t = argument;
    return bfly_queue_backend(queue)->butterfly->two_sided(
        bfly_queue_context(queue), t->type, t->n, views[0], views[1].data, views[2].data, count);
}

bfly_status bfly_prbt(bfly_queue *queue, bfly_type type, int n, bfly_batch A, const void *u,
                      const void *v, int64_t count) {
    BFLY_DEFAULT_FP_MODE;
    BFLY_TRY(bfly_check_order("n", n));
    BFLY_TRY(bfly_check_count("count", count));
    if (n == 0 || count == 0)
        return BFLY_SUCCESS;
    bfly_operand operands[] = {bfly_matrices("A", UPDATED, A, bfly_scalar(type), n, n, count),
                               weights("u", READ, u, type, n), weights("v", READ, v, type, n)};
    BFLY_TRY(check_columns(queue, operands, BFLY_LENGTH(operands)));
    transform t = {.type = type, .n = n};
    return bfly_stage(queue, operands, BFLY_LENGTH(operands), count, two_sided, &t);
}

static bfly_status one_sided(bfly_queue *queue, const bfly_view *views, int64_t count,
                             void *argument) {
    const transform *t = argument;
    return bfly_queue_backend(queue)->butterfly->one_sided(bfly_queue_context(queue), t->type,
                                                           t->transposed, t->n, t->nrhs,
                                                           views[1].data, views[0], count);
}

bfly_status bfly_prbt_apply(bfly_queue *queue, bfly_type type, bool transposed, int n, int nrhs,
                            const void *w, bfly_batch B, int64_t count) {
    BFLY_DEFAULT_FP_MODE;
    BFLY_TRY(bfly_check_order("n", n));
    BFLY_TRY(bfly_check_count("nrhs", nrhs));
    BFLY_TRY(bfly_check_count("count", count));
    if (n == 0 || nrhs == 0 || count == 0)
        return BFLY_SUCCESS;
    bfly_operand operands[] = {bfly_matrices("B", UPDATED, B, bfly_scalar(type), n, nrhs, count),
                               weights(transposed ? "u" : "v", READ, w, type, n)};
    BFLY_TRY(check_columns(queue, operands, BFLY_LENGTH(operands)));
    transform t = {type, n, nrhs, transposed};
    return bfly_stage(queue, operands, BFLY_LENGTH(operands), count, one_sided, &t);
}

/* ---- LU ------------------------------------------------------------------------------------- */

static bfly_operand pivot_vectors(int use, bfly_batch pivots, int length, int64_t count) {
    return bfly_matrices("pivots", use | BFLY_OPTIONAL, pivots, BFLY_ELEMENT(int), length, 1,
                         count);
}

bfly_status bfly_getrf(bfly_queue *queue, bfly_type type, int m, int n, bfly_batch A,
                       bfly_batch pivots, int *info, int64_t count) {
    BFLY_DEFAULT_FP_MODE;
    BFLY_TRY(bfly_check_order("m", m));
    BFLY_TRY(bfly_check_order("n", n));
    BFLY_TRY(bfly_check_count("count", count));
    if (m == 0 || n == 0 || count == 0)
        return BFLY_SUCCESS;
    bfly_operand operands[] = {
        bfly_matrices("A", BFLY_IN | BFLY_OUT, A, bfly_scalar(type), m, n, count),
        pivot_vectors(BFLY_OUT, pivots, m < n ? m : n, count),
        bfly_array("info", BFLY_OUT, info, BFLY_ELEMENT(int), 1, count),
    };
    BFLY_TRY(check_columns(queue, operands, BFLY_LENGTH(operands)));
    return bfly_queue_backend(queue)->lu->getrf(bfly_queue_context(queue), type, m, n,
                                                operands[0].view, operands[1].view, info, count);
}

/* Overwrites B with the solution or, if `invert`, stores that of the identity there. */
static bfly_status substitute(bfly_queue *queue, bfly_type type, bfly_op op, bool invert, int n,
                              int nrhs, bfly_batch LU, bfly_batch pivots, bfly_batch B, int *info,
                              int64_t count) {
    BFLY_DEFAULT_FP_MODE;
    BFLY_TRY(bfly_check_op(op));
    BFLY_TRY(bfly_check_order("n", n));
    BFLY_TRY(bfly_check_count("nrhs", nrhs));
    BFLY_TRY(bfly_check_count("count", count));
    if (n == 0 || nrhs == 0 || count == 0)
        return BFLY_SUCCESS;
    bfly_operand operands[] = {
        bfly_matrices("LU", BFLY_IN, LU, bfly_scalar(type), n, n, count),
        pivot_vectors(BFLY_IN, pivots, n, count),
        bfly_matrices(invert ? "X" : "B", invert ? BFLY_OUT : BFLY_IN | BFLY_OUT, B,
                      bfly_scalar(type), n, nrhs, count),
        bfly_array("info", invert ? BFLY_OUT : BFLY_OUT | BFLY_OPTIONAL, info, BFLY_ELEMENT(int), 1,
                   count),
    };
    BFLY_TRY(check_columns(queue, operands, BFLY_LENGTH(operands)));
    bfly_view x = operands[2].view, identity = {0};
    return bfly_queue_backend(queue)->lu->getrs(bfly_queue_context(queue), type, op, n, nrhs,
                                                operands[0].view, operands[1].view,
                                                invert ? identity : x, x, info, count);
}

bfly_status bfly_getrs(bfly_queue *queue, bfly_type type, bfly_op op, int n, int nrhs,
                       bfly_batch LU, bfly_batch pivots, bfly_batch B, int *info, int64_t count) {
    return substitute(queue, type, op, false, n, nrhs, LU, pivots, B, info, count);
}

bfly_status bfly_getri(bfly_queue *queue, bfly_type type, int n, bfly_batch LU, bfly_batch pivots,
                       bfly_batch X, int *info, int64_t count) {
    return substitute(queue, type, BFLY_NO_TRANS, true, n, n, LU, pivots, X, info, count);
}

/* ---- Cholesky ------------------------------------------------------------------------------- */

/* If conj(A) = L L^H, then A = U^H U for U = L^T: the transposed view receives LAPACK's U. */
bfly_status bfly_potrf(bfly_queue *queue, bfly_type type, bfly_uplo uplo, int n, bfly_batch A,
                       int *info, int64_t count) {
    BFLY_DEFAULT_FP_MODE;
    BFLY_TRY(bfly_check_uplo("uplo", uplo));
    BFLY_TRY(bfly_check_order("n", n));
    BFLY_TRY(bfly_check_count("count", count));
    if (n == 0 || count == 0)
        return BFLY_SUCCESS;
    bfly_operand operands[] = {
        bfly_matrices("A", BFLY_IN | BFLY_OUT, A, bfly_scalar(type), n, n, count),
        bfly_array("info", BFLY_OUT, info, BFLY_ELEMENT(int), 1, count),
    };
    BFLY_TRY(check_columns(queue, operands, BFLY_LENGTH(operands)));
    return bfly_queue_backend(queue)->cholesky->potrf(
        bfly_queue_context(queue), type, n, bfly_as_lower(operands[0].view, uplo), info, count);
}

bfly_status bfly_potrs(bfly_queue *queue, bfly_type type, bfly_uplo uplo, int n, int nrhs,
                       bfly_batch factor, bfly_batch B, int64_t count) {
    BFLY_DEFAULT_FP_MODE;
    BFLY_TRY(bfly_check_uplo("uplo", uplo));
    BFLY_TRY(bfly_check_order("n", n));
    BFLY_TRY(bfly_check_count("nrhs", nrhs));
    BFLY_TRY(bfly_check_count("count", count));
    if (n == 0 || nrhs == 0 || count == 0)
        return BFLY_SUCCESS;
    bfly_operand operands[] = {
        bfly_matrices("factor", BFLY_IN, factor, bfly_scalar(type), n, n, count),
        bfly_matrices("B", BFLY_IN | BFLY_OUT, B, bfly_scalar(type), n, nrhs, count),
    };
    BFLY_TRY(check_columns(queue, operands, BFLY_LENGTH(operands)));
    return bfly_queue_backend(queue)->cholesky->potrs(
        bfly_queue_context(queue), type, bfly_lower_is_conjugate(type, uplo, BFLY_NO_TRANS), n,
        nrhs, bfly_as_lower(operands[0].view, uplo), operands[1].view, count);
}
