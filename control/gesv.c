/* The one-call solvers. A CUDA queue keeps its latest solver, since making one there costs more
 * than solving a small batch. */
#include "common/error.h"
#include "common/fp_mode.h"
#include "plan.h"
#include "queue.h"
#include "staging.h"

enum { MAX_JOB_COUNT = 1 << 22 }; /* bounds the info that stands in for the caller's */
enum { SMALL_BYTES = 16 << 10 };  /* of a workspace that is quicker on the stack than allocated */
enum { MATRIX, RHS, SOLUTION, INFO, OPERANDS };

typedef struct {
    bfly_spec spec;
    void *solver;
    void *workspace;
    void *small;     /* on the CPU, SMALL_BYTES that can be the workspace */
    int *spare_info; /* in the workspace's allocation */
    int *flagged;    /* pinned: whether any system was not solved */
    int nrhs;
    bfly_uplo uplo; /* BFLY_LOWER for general matrices */
} engine;

static void stop(bfly_queue *queue, engine *e) {
    if (e->workspace != e->small)
        bfly_free(queue, e->workspace);
    if (e->solver)
        bfly_queue_backend(queue)->solver->destroy(e->solver);
    e->workspace = e->solver = NULL;
}

/* After a failure too, the engine is to be stopped. */
static bfly_status start(bfly_queue *queue, engine *e, const bfly_spec *spec) {
    const bfly_solver_ops *ops = bfly_queue_backend(queue)->solver;
    void *solver = NULL;
    BFLY_TRY(ops->create(bfly_queue_context(queue), spec, &solver));
    e->solver = solver;
    e->spec = *spec;
    size_t bytes = bfly_aligned(ops->workspace_bytes(solver));
    size_t with_info = bytes + (size_t)spec->count * sizeof(int);
    if (e->small && with_info <= SMALL_BYTES)
        e->workspace = e->small;
    else
        BFLY_TRY(bfly_malloc(queue, &e->workspace, with_info));
    e->spare_info = (void *)((char *)e->workspace + bytes);
    return BFLY_SUCCESS;
}

static bfly_status solve_chunk(bfly_queue *queue, const bfly_view *views, int64_t count,
                               void *argument) {
    const engine *e = argument;
    const bfly_backend *backend = bfly_queue_backend(queue);
    size_t size = bfly_scalar_size(e->spec.type);
    int *info = views[INFO].data;
    for (int64_t first = 0; first < count; first += e->spec.count) {
        bfly_job job = {.count = count - first < e->spec.count ? count - first : e->spec.count,
                        .nrhs = e->nrhs,
                        .a = bfly_as_lower(bfly_view_from(views[MATRIX], first, size), e->uplo),
                        .b = bfly_view_from(views[RHS], first, size),
                        .x = bfly_view_from(views[SOLUTION], first, size),
                        .conjugate = bfly_lower_is_conjugate(e->spec.type, e->uplo, BFLY_NO_TRANS),
                        .info = info ? info + first : e->spare_info,
                        .workspace = e->workspace};
        BFLY_TRY(backend->solver->solve(e->solver, &job));
        BFLY_TRY(backend->runtime->find_nonzero(bfly_queue_context(queue), job.info, job.count,
                                                e->flagged));
    }
    return BFLY_SUCCESS;
}

static bfly_status solve(bfly_queue *queue, engine *e, bfly_uplo uplo,
                         const bfly_operand *operands) {
    e->uplo = uplo;
    e->nrhs = (int)operands[RHS].cols;
    *e->flagged = 0;
    bfly_status status = bfly_stage(queue, operands, OPERANDS, operands[RHS].count, solve_chunk, e);
    BFLY_TRY(bfly_queue_sync(queue));
    BFLY_TRY(status);
    return *e->flagged ? BFLY_CHECK_INFO : BFLY_SUCCESS;
}

static bfly_status solve_on_cpu(const bfly_spec *spec, bfly_uplo uplo,
                                const bfly_operand *operands) {
    int flagged = 0;
    _Alignas(BFLY_ALIGNMENT) char small[SMALL_BYTES];
    engine e = {.small = small, .flagged = &flagged};
    bfly_status status = start(NULL, &e, spec);
    if (status == BFLY_SUCCESS)
        status = solve(NULL, &e, uplo, operands);
    stop(NULL, &e);
    return status;
}

static void release_engine(bfly_queue *queue, void *object) {
    engine *e = object;
    stop(queue, e);
    bfly_free_pinned(queue, e->flagged);
}

static bfly_status solve_on_device(bfly_queue *queue, const bfly_spec *spec, bfly_uplo uplo,
                                   const bfly_operand *operands) {
    engine *e = bfly_queue_kept(queue, BFLY_KEPT_SOLVER, sizeof *e, release_engine);
    if (!e)
        return BFLY_ERROR_MEMORY;
    if (!e->flagged) {
        void *memory = NULL;
        BFLY_TRY(bfly_malloc_pinned(queue, &memory, sizeof *e->flagged));
        e->flagged = memory;
    }
    if (!e->workspace || e->spec.type != spec->type || e->spec.n != spec->n ||
        e->spec.hermitian != spec->hermitian || e->spec.count < spec->count ||
        e->spec.columns < spec->columns) {
        stop(queue, e);
        BFLY_TRY(start(queue, e, spec));
    }
    return solve(queue, e, uplo, operands);
}

static bfly_operand packed(const char *name, int use, const void *data, bfly_type type, int rows,
                           int cols, int64_t count) {
    return bfly_matrices(name, use | BFLY_STAGEABLE, bfly_strided(data, 0, (int64_t)rows * cols),
                         bfly_scalar(type), rows, cols, count);
}

static bfly_status one_call(bfly_queue *queue, bfly_type type, bfly_structure structure,
                            bfly_uplo uplo, int n, int nrhs, const void *A, const void *B, void *X,
                            int *info, int64_t count) {
    BFLY_DEFAULT_FP_MODE;
    BFLY_TRY(bfly_check_uplo("uplo", uplo));
    BFLY_TRY(bfly_check_order("n", n));
    BFLY_TRY(bfly_check_count("nrhs", nrhs));
    BFLY_TRY(bfly_check_count("count", count));
    if (n == 0 || nrhs == 0 || count == 0)
        return BFLY_SUCCESS;
    bfly_operand operands[OPERANDS] = {
        [MATRIX] = packed("A", BFLY_IN, A, type, n, n, count),
        [RHS] = packed("B", BFLY_IN | BFLY_IN_PLACE, B, type, n, nrhs, count),
        [SOLUTION] = packed("X", BFLY_OUT | BFLY_IN_PLACE, X, type, n, nrhs, count),
        [INFO] = bfly_array("info", BFLY_OUT | BFLY_OPTIONAL | BFLY_STAGEABLE, info,
                            BFLY_ELEMENT(int), 1, count),
    };
    BFLY_TRY(bfly_check_operands(queue, operands, OPERANDS));

    bfly_options options = BFLY_OPTIONS_INIT;
    options.structure = structure;
    int64_t chunk = bfly_stage_chunk(operands, OPERANDS, count);
    bfly_spec spec =
        bfly_spec_for(type, n, chunk < MAX_JOB_COUNT ? chunk : MAX_JOB_COUNT, &options);
    spec.columns = nrhs;
    return bfly_queue_is_cpu(queue) ? solve_on_cpu(&spec, uplo, operands)
                                    : solve_on_device(queue, &spec, uplo, operands);
}

bfly_status bfly_sgesv_batched(bfly_queue *queue, int n, int nrhs, const float *A, const float *B,
                               float *X, int *info, int64_t count) {
    return one_call(queue, BFLY_S, BFLY_GENERAL, BFLY_LOWER, n, nrhs, A, B, X, info, count);
}

bfly_status bfly_dgesv_batched(bfly_queue *queue, int n, int nrhs, const double *A, const double *B,
                               double *X, int *info, int64_t count) {
    return one_call(queue, BFLY_D, BFLY_GENERAL, BFLY_LOWER, n, nrhs, A, B, X, info, count);
}

bfly_status bfly_cgesv_batched(bfly_queue *queue, int n, int nrhs, const bfly_cfloat *A,
                               const bfly_cfloat *B, bfly_cfloat *X, int *info, int64_t count) {
    return one_call(queue, BFLY_C, BFLY_GENERAL, BFLY_LOWER, n, nrhs, A, B, X, info, count);
}

bfly_status bfly_zgesv_batched(bfly_queue *queue, int n, int nrhs, const bfly_cdouble *A,
                               const bfly_cdouble *B, bfly_cdouble *X, int *info, int64_t count) {
    return one_call(queue, BFLY_Z, BFLY_GENERAL, BFLY_LOWER, n, nrhs, A, B, X, info, count);
}

bfly_status bfly_sposv_batched(bfly_queue *queue, bfly_uplo uplo, int n, int nrhs, const float *A,
                               const float *B, float *X, int *info, int64_t count) {
    return one_call(queue, BFLY_S, BFLY_POSITIVE_DEFINITE, uplo, n, nrhs, A, B, X, info, count);
}

bfly_status bfly_dposv_batched(bfly_queue *queue, bfly_uplo uplo, int n, int nrhs, const double *A,
                               const double *B, double *X, int *info, int64_t count) {
    return one_call(queue, BFLY_D, BFLY_POSITIVE_DEFINITE, uplo, n, nrhs, A, B, X, info, count);
}

bfly_status bfly_cposv_batched(bfly_queue *queue, bfly_uplo uplo, int n, int nrhs,
                               const bfly_cfloat *A, const bfly_cfloat *B, bfly_cfloat *X,
                               int *info, int64_t count) {
    return one_call(queue, BFLY_C, BFLY_POSITIVE_DEFINITE, uplo, n, nrhs, A, B, X, info, count);
}

bfly_status bfly_zposv_batched(bfly_queue *queue, bfly_uplo uplo, int n, int nrhs,
                               const bfly_cdouble *A, const bfly_cdouble *B, bfly_cdouble *X,
                               int *info, int64_t count) {
    return one_call(queue, BFLY_Z, BFLY_POSITIVE_DEFINITE, uplo, n, nrhs, A, B, X, info, count);
}
