/* bfly as the linear solver of a SUNDIALS integrator whose Jacobian is block-diagonal, as when the
 * chemistry of many cells is integrated at once. Copy this file into your project.
 *
 *     SUNMatrix A = SUNMatrix_Bfly(species, cells, context);
 *     SUNLinearSolver solver = SUNLinSol_Bfly(A, queue, BFLY_METHOD_AUTO, context);
 *     CVodeSetLinearSolver(cvode, solver, A);
 *     CVodeSetJacFn(cvode, jacobian);    // which fills each SUNMatrix_BflyBlock(J, k)
 *
 * The matrix and the vectors are in host memory, and a vector holds one block's unknowns after
 * another's. On a GPU the factors stay on the card, and each solve copies a vector there and back.
 * Both constructors return NULL if they fail, and SUNMatDestroy and SUNLinSolFree undo them. */
#ifndef SUNBFLY_H
#define SUNBFLY_H

#include <bfly.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sundials/sundials_linearsolver.h>
#include <sundials/sundials_matrix.h>
#include <sundials/sundials_nvector.h>

#ifndef SUNDIALS_DOUBLE_PRECISION
#error "sunbfly.h expects SUNDIALS in double precision"
#endif
#ifndef SUN_COMM_NULL /* before version 7 */
#define SUN_COMM_NULL NULL
#endif

/* SUNDIALS reads 0 as success, a positive result as "try a smaller step", and a negative one as
 * the end. Its names for them differ from version to version. */
enum { SUNBFLY_SUCCESS = 0, SUNBFLY_RETRY = SUNLS_PACKAGE_FAIL_REC, SUNBFLY_FAILURE = -1 };

/* ---- The matrix ----------------------------------------------------------------------------- */

typedef struct {
    int n;
    int64_t count;
    size_t length; /* count n^2 */
    double *entries;
} sunbfly_matrix;

static inline sunbfly_matrix *sunbfly_blocks(SUNMatrix A) {
    return (sunbfly_matrix *)A->content;
}

/* Block k, by columns. */
static inline double *SUNMatrix_BflyBlock(SUNMatrix A, int64_t k) {
    const sunbfly_matrix *a = sunbfly_blocks(A);
    return a->entries + k * a->n * a->n;
}

static inline SUNMatrix SUNMatrix_Bfly(int n, int64_t count, SUNContext context);

static inline SUNMatrix_ID sunbfly_matrix_id(SUNMatrix A) {
    (void)A;
    return SUNMATRIX_CUSTOM;
}

static inline SUNMatrix sunbfly_clone(SUNMatrix A) {
    return SUNMatrix_Bfly(sunbfly_blocks(A)->n, sunbfly_blocks(A)->count, A->sunctx);
}

static inline void sunbfly_destroy(SUNMatrix A) {
    if (A->content)
        free(sunbfly_blocks(A)->entries);
    free(A->content);
    SUNMatFreeEmpty(A);
}

static inline int sunbfly_zero(SUNMatrix A) {
    memset(sunbfly_blocks(A)->entries, 0, sunbfly_blocks(A)->length * sizeof(double));
    return SUNBFLY_SUCCESS;
}

static inline bool sunbfly_has_shape(SUNMatrix A, int n, int64_t count) {
    return SUNMatGetID(A) == SUNMATRIX_CUSTOM && sunbfly_blocks(A)->n == n &&
           sunbfly_blocks(A)->count == count;
}

/* B = A. */
static inline int sunbfly_copy(SUNMatrix A, SUNMatrix B) {
    const sunbfly_matrix *a = sunbfly_blocks(A);
    if (!sunbfly_has_shape(B, a->n, a->count))
        return SUNBFLY_FAILURE;
    memmove(sunbfly_blocks(B)->entries, a->entries, a->length * sizeof(double));
    return SUNBFLY_SUCCESS;
}

/* A = c A + I. */
static inline int sunbfly_scale_add_identity(double c, SUNMatrix A) {
    const sunbfly_matrix *a = sunbfly_blocks(A);
    for (size_t i = 0; i < a->length; i++)
        a->entries[i] *= c;
    for (int64_t k = 0; k < a->count; k++)
        for (int i = 0; i < a->n; i++)
            SUNMatrix_BflyBlock(A, k)[i + i * a->n] += 1;
    return SUNBFLY_SUCCESS;
}

/* A matrix of `count` diagonal blocks of order n, all zero. */
static inline SUNMatrix SUNMatrix_Bfly(int n, int64_t count, SUNContext context) {
    SUNMatrix A = n >= 1 && n <= BFLY_MAX_N && count >= 1 ? SUNMatNewEmpty(context) : NULL;
    if (!A)
        return NULL;
    A->ops->getid = sunbfly_matrix_id;
    A->ops->clone = sunbfly_clone;
    A->ops->destroy = sunbfly_destroy;
    A->ops->zero = sunbfly_zero;
    A->ops->copy = sunbfly_copy;
    A->ops->scaleaddi = sunbfly_scale_add_identity;
    sunbfly_matrix *a = (sunbfly_matrix *)calloc(1, sizeof *a);
    A->content = a;
    if (a)
        a->entries = (double *)calloc(count, sizeof(double) * n * n);
    if (!a || !a->entries) {
        sunbfly_destroy(A);
        return NULL;
    }
    a->n = n;
    a->count = count;
    a->length = (size_t)count * n * n;
    return A;
}

/* ---- The solver ----------------------------------------------------------------------------- */

typedef struct {
    int n;
    int64_t count;
    bfly_queue *queue;
    bfly_plan *plan;
    bfly_factors *factors;
    void *info;
    void *card_a, *card_x; /* on a GPU, its copies of the matrix and of a vector; else NULL */
    int64_t failed_block;  /* counted from 1; 0 if the latest call had none */
} sunbfly_solver;

static inline sunbfly_solver *sunbfly_state(SUNLinearSolver S) {
    return (sunbfly_solver *)S->content;
}

static inline SUNLinearSolver_Type sunbfly_solver_type(SUNLinearSolver S) {
    (void)S;
    return SUNLINEARSOLVER_DIRECT;
}

/* A block that bfly could not solve, counted from 1, or 0. */
static inline sunindextype sunbfly_last_flag(SUNLinearSolver S) {
    return (sunindextype)sunbfly_state(S)->failed_block;
}

/* An ill-conditioned block still has a small residual, which is all that Newton's method needs. For
 * worse, a smaller step is the cure: it brings I - gamma J nearer to I. */
static inline int sunbfly_verdict(sunbfly_solver *s, bfly_status status) {
    bfly_tally tally;
    s->failed_block = 0;
    if (status < 0 || bfly_tally_info(s->queue, (const int *)s->info, s->count, &tally) < 0)
        return SUNBFLY_FAILURE; /* bfly_last_error() says why */
    for (int outcome = BFLY_INACCURATE; outcome <= BFLY_NOT_FINITE; outcome++)
        if (tally.count[outcome] > 0)
            s->failed_block = tally.first[outcome][0] + 1;
    return s->failed_block ? SUNBFLY_RETRY : SUNBFLY_SUCCESS;
}

static inline bfly_batch sunbfly_matrices(const sunbfly_solver *s, SUNMatrix A) {
    return bfly_strided(s->card_a ? s->card_a : sunbfly_blocks(A)->entries, 0, s->n * s->n);
}

static inline int sunbfly_setup(SUNLinearSolver S, SUNMatrix A) {
    sunbfly_solver *s = sunbfly_state(S);
    if (!sunbfly_has_shape(A, s->n, s->count))
        return SUNBFLY_FAILURE;
    const sunbfly_matrix *a = sunbfly_blocks(A);
    if (s->card_a && bfly_copy(s->queue, s->card_a, a->entries, a->length * sizeof(double)) < 0)
        return SUNBFLY_FAILURE;
    return sunbfly_verdict(
        s, bfly_factor(s->plan, sunbfly_matrices(s, A), s->factors, (int *)s->info, NULL, NULL));
}

/* Factoring leaves A as it was, so every answer is checked against it, and refined if need be. */
static inline int sunbfly_solve(SUNLinearSolver S, SUNMatrix A, N_Vector x, N_Vector b,
                                double tolerance) {
    (void)tolerance; /* which is for iterative solvers */
    sunbfly_solver *s = sunbfly_state(S);
    const int64_t length = s->count * s->n;
    const size_t bytes = length * sizeof(double);
    void *host_x = N_VGetArrayPointer(x), *host_b = N_VGetArrayPointer(b);
    if (!sunbfly_has_shape(A, s->n, s->count) || N_VGetLength(x) != length ||
        N_VGetLength(b) != length)
        return SUNBFLY_FAILURE;
    if (s->card_x && bfly_copy(s->queue, s->card_x, host_b, bytes) < 0)
        return SUNBFLY_FAILURE;
    bfly_status status =
        bfly_solve_factored(s->plan, BFLY_NO_TRANS, s->factors, sunbfly_matrices(s, A),
                            bfly_strided(s->card_x ? s->card_x : host_b, 0, s->n),
                            bfly_strided(s->card_x ? s->card_x : host_x, 0, s->n), (int *)s->info,
                            NULL, s->count, NULL);
    if (s->card_x && status == BFLY_SUCCESS)
        status = bfly_copy(s->queue, host_x, s->card_x, bytes);
    return sunbfly_verdict(s, status);
}

static inline int sunbfly_free(SUNLinearSolver S) {
    sunbfly_solver *s = sunbfly_state(S);
    if (s) {
        bfly_free(s->queue, s->card_x);
        bfly_free(s->queue, s->card_a);
        bfly_free(s->queue, s->info);
        bfly_factors_destroy(s->factors);
        bfly_plan_destroy(s->plan);
    }
    free(s);
    SUNLinSolFreeEmpty(S);
    return SUNBFLY_SUCCESS;
}

static inline bool sunbfly_allocate(sunbfly_solver *s, bfly_method method) {
    const size_t vector_bytes = sizeof(double) * s->n * s->count;
    bfly_options options = BFLY_OPTIONS_INIT;
    options.method = method;
    return bfly_plan_create(&s->plan, s->queue, BFLY_D, s->n, 1, s->count, &options) >= 0 &&
           bfly_factors_create(&s->factors, s->plan, s->count) >= 0 &&
           bfly_malloc(s->queue, &s->info, sizeof(int) * s->count) >= 0 &&
           (bfly_queue_device(s->queue) == BFLY_DEVICE_CPU ||
            (bfly_malloc(s->queue, &s->card_a, vector_bytes * s->n) >= 0 &&
             bfly_malloc(s->queue, &s->card_x, vector_bytes) >= 0));
}

/* A solver for matrices of A's shape. The queue, NULL for the CPU, outlives it. */
static inline SUNLinearSolver SUNLinSol_Bfly(SUNMatrix A, bfly_queue *queue, bfly_method method,
                                             SUNContext context) {
    SUNLinearSolver S = A && SUNMatGetID(A) == SUNMATRIX_CUSTOM ? SUNLinSolNewEmpty(context) : NULL;
    if (!S)
        return NULL;
    S->ops->gettype = sunbfly_solver_type;
    S->ops->setup = sunbfly_setup;
    S->ops->solve = sunbfly_solve;
    S->ops->lastflag = sunbfly_last_flag;
    S->ops->free = sunbfly_free;
    sunbfly_solver *s = (sunbfly_solver *)calloc(1, sizeof *s);
    S->content = s;
    if (s) {
        s->n = sunbfly_blocks(A)->n;
        s->count = sunbfly_blocks(A)->count;
        s->queue = queue;
    }
    if (!s || !sunbfly_allocate(s, method)) {
        sunbfly_free(S);
        return NULL;
    }
    return S;
}

#endif
