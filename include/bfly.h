/* bfly: checked solvers for large batches of small dense linear systems, on CPUs and CUDA devices.
 *
 * Memory. "The queue's memory" is host memory for a CPU queue, and device or managed memory,
 * aligned to the size of its elements, for a CUDA queue.
 *
 * Errors. A function that returns a negative status for its arguments or for want of memory has
 * written no output. Zero sizes and counts succeed and touch nothing.
 *
 * Threads. Any number of threads may call bfly at once, also from inside an OpenMP region, if
 *   - each has a queue of its own (the NULL queue is everyone's), or
 *   - they run one plan, each with a workspace of its own.
 * Factors may be read by many threads at once. No call changes the current CUDA device, or makes a
 * CUDA context on a device other than its queue's.
 *
 * The CPU's work is shared among at most omp_get_max_threads() threads, which is read at each call.
 * A plan has room for one per processor, or for as many as were allowed at its creation if that is
 * more. Loading the library starts no thread and reserves little memory. Running short of memory is
 * BFLY_ERROR_MEMORY, but OpenMP itself prints a message and exits if it cannot start a thread.
 *
 * Arithmetic. Results depend neither on the caller's floating-point mode (rounding, flush-to-zero)
 * nor on its compiler's fast-math flags. No trap fires, and the mode and the exception flags are
 * left as they were, in OpenMP's workers too. Workers that bfly starts have the default mode.
 *
 * Forks. The CPU works in a forked child, with the parent's plans and factors too. CUDA does not,
 * if the parent had used it: there are then no devices, a call on an inherited CUDA queue returns
 * BFLY_ERROR_NO_DEVICE, and freeing or destroying what belongs to one does nothing. */
#ifndef BFLY_H
#define BFLY_H

#include <stddef.h>
#include <stdint.h>

#define BFLY_VERSION "0.1.0"
#define BFLY_API __attribute__((visibility("default")))

/* Complex scalars. They share their layout with cuComplex and bfly::complex. */
#ifdef __cplusplus
#include <complex>
typedef std::complex<float> bfly_cfloat;
typedef std::complex<double> bfly_cdouble;
extern "C" {
#else
typedef float _Complex bfly_cfloat;
typedef double _Complex bfly_cdouble;
#endif

/* The largest order of a system. */
enum { BFLY_MAX_N = 8192 };

/* ---- Outcomes ------------------------------------------------------------------------------- */

/* About a call. Negative values are errors. */
typedef int bfly_status;
enum {
    BFLY_SUCCESS = 0,
    BFLY_CHECK_INFO = 1,       /* one-call solvers and tallies only: some info[i] is not 0 */
    BFLY_ERROR_ARGUMENT = -1,  /* an argument is invalid */
    BFLY_ERROR_LIMIT = -2,     /* a size is past its limit, or a product of sizes overflows */
    BFLY_ERROR_MEMORY = -3,    /* an allocation failed */
    BFLY_ERROR_NO_DEVICE = -4, /* the CUDA device, or cuBLAS, is absent or unusable */
    BFLY_ERROR_DEVICE = -5     /* CUDA or cuBLAS reported an error */
};

/* info[i], about one system. With eps the unit roundoff, |z| = |re z| + |im z| and infinity norms,
 * a column x has the backward error eta = ||b - Ax|| / (||A|| ||x|| + ||b||), and the error
 * ||x - exact x|| / ||exact x||. A system is solved if
 *   - eta <= max(16, 4 sqrt(n)) eps in every column,
 *   - the estimated error of every column is at most the tolerance of bfly_options, and
 *   - A is not singular to working precision. */
enum {
    BFLY_SOLVED = 0,
    BFLY_ILL_CONDITIONED, /* eta is as small, but one of the other two does not hold */
    BFLY_INACCURATE, /* no route met the bound, or the answer underflows; X is the best found */
    BFLY_SINGULAR,   /* a zero row, a zero column, or a zero pivot under pivoting; X is NaN */
    BFLY_NOT_FINITE, /* NaN or Inf in the input, or the answer overflows; X is NaN */
    BFLY_UNCHECKED   /* X is finite but unverified: the check was off, or A was not given */
};

/* The message of the calling thread's latest error, naming the argument or the cause; "" before
 * the first. It stays valid until that thread's next error. */
BFLY_API const char *bfly_last_error(void);

/* A few words for an info value, such as "ill-conditioned". */
BFLY_API const char *bfly_info_name(int info);

/* BFLY_VERSION of the library that is loaded. */
BFLY_API const char *bfly_version(void);

/* ---- Queues and memory ---------------------------------------------------------------------- */

/* Where work runs, and in what order. NULL means the CPU, where work is done when a call returns.
 */
typedef struct bfly_queue bfly_queue;
enum { BFLY_DEVICE_AUTO = -2, BFLY_DEVICE_CPU = -1 }; /* 0, 1, ... are CUDA devices */

/* The number of CUDA devices: 0 without a driver, or in a build without CUDA. */
BFLY_API int bfly_device_count(void);

/* A queue on `device`. BFLY_DEVICE_AUTO takes CUDA device 0 if it is usable, else the CPU, and
 * bfly_last_error() then says why. A CUDA queue gets a stream of its own, which is ordered with
 * CUDA's legacy default stream. */
BFLY_API bfly_status bfly_queue_create(bfly_queue **queue, int device);

/* A queue on the caller's cudaStream_t, which belongs to CUDA device `device` and outlives it. */
BFLY_API bfly_status bfly_queue_create_on_stream(bfly_queue **queue, int device, void *stream);

/* Destroy a queue's plans and factors before the queue. NULL is ignored, as by every destroy. */
BFLY_API void bfly_queue_destroy(bfly_queue *queue);

/* Waits for the queue's work, and returns the error of any that failed. */
BFLY_API bfly_status bfly_queue_sync(bfly_queue *queue);

/* BFLY_DEVICE_CPU or the CUDA device. */
BFLY_API int bfly_queue_device(const bfly_queue *queue);

/* The queue's cudaStream_t; NULL on the CPU. */
BFLY_API void *bfly_queue_stream(const bfly_queue *queue);

/* The card's name, or the CPU's instruction set, such as "CPU (avx2)". */
BFLY_API const char *bfly_queue_name(const bfly_queue *queue);

/* Allocates and frees the queue's memory, aligned to 256 bytes. Zero bytes give NULL. */
BFLY_API bfly_status bfly_malloc(bfly_queue *queue, void **memory, size_t bytes);
BFLY_API void bfly_free(bfly_queue *queue, void *memory);

/* The same for host memory that the queue's device copies at full speed. */
BFLY_API bfly_status bfly_malloc_pinned(bfly_queue *queue, void **memory, size_t bytes);
BFLY_API void bfly_free_pinned(bfly_queue *queue, void *memory);

/* Copies between any two of host memory and the queue's memory, after the queue's earlier work,
 * and returns when done. */
BFLY_API bfly_status bfly_copy(bfly_queue *queue, void *to, const void *from, size_t bytes);

/* Queues a copy of `runs` runs of `run_bytes` bytes, such as the columns of a matrix. The pitches
 * are the bytes from one run to the next. Keep both arrays until the queue has done it. */
BFLY_API bfly_status bfly_copy_async(bfly_queue *queue, void *to, size_t to_pitch, const void *from,
                                     size_t from_pitch, size_t run_bytes, size_t runs);

/* ---- One call ------------------------------------------------------------------------------- */

/* Solves A X = B for `count` packed column-major systems, A n x n and B and X n x nrhs, checks
 * every answer, and returns when X is ready. A and B stay as they were, unless X is B. info may be
 * NULL. On a CUDA queue each array may be device or host memory; host memory streams through the
 * device in chunks, so the batch may be larger than the card. A CUDA queue keeps the buffers and
 * the workspace of its latest such call until it is destroyed. Returns BFLY_SUCCESS if every system
 * was solved, BFLY_CHECK_INFO if not, or an error. */
BFLY_API bfly_status bfly_sgesv_batched(bfly_queue *queue, int n, int nrhs, const float *A,
                                        const float *B, float *X, int *info, int64_t count);
BFLY_API bfly_status bfly_dgesv_batched(bfly_queue *queue, int n, int nrhs, const double *A,
                                        const double *B, double *X, int *info, int64_t count);
BFLY_API bfly_status bfly_cgesv_batched(bfly_queue *queue, int n, int nrhs, const bfly_cfloat *A,
                                        const bfly_cfloat *B, bfly_cfloat *X, int *info,
                                        int64_t count);
BFLY_API bfly_status bfly_zgesv_batched(bfly_queue *queue, int n, int nrhs, const bfly_cdouble *A,
                                        const bfly_cdouble *B, bfly_cdouble *X, int *info,
                                        int64_t count);

/* The triangle that holds a Hermitian, or real symmetric, matrix. The other may hold anything, and
 * so may the imaginary parts of the diagonal. */
typedef enum { BFLY_LOWER, BFLY_UPPER } bfly_uplo;

/* As bfly_?gesv_batched, for Hermitian A, by Cholesky's factorization. A matrix that is not
 * positive definite falls back to pivoting, and is still solved unless it is singular. */
BFLY_API bfly_status bfly_sposv_batched(bfly_queue *queue, bfly_uplo uplo, int n, int nrhs,
                                        const float *A, const float *B, float *X, int *info,
                                        int64_t count);
BFLY_API bfly_status bfly_dposv_batched(bfly_queue *queue, bfly_uplo uplo, int n, int nrhs,
                                        const double *A, const double *B, double *X, int *info,
                                        int64_t count);
BFLY_API bfly_status bfly_cposv_batched(bfly_queue *queue, bfly_uplo uplo, int n, int nrhs,
                                        const bfly_cfloat *A, const bfly_cfloat *B, bfly_cfloat *X,
                                        int *info, int64_t count);
BFLY_API bfly_status bfly_zposv_batched(bfly_queue *queue, bfly_uplo uplo, int n, int nrhs,
                                        const bfly_cdouble *A, const bfly_cdouble *B,
                                        bfly_cdouble *X, int *info, int64_t count);

/* ---- Batches -------------------------------------------------------------------------------- */

typedef enum { BFLY_S, BFLY_D, BFLY_C, BFLY_Z } bfly_type; /* float, double, and their complex */
typedef enum { BFLY_COL_MAJOR, BFLY_ROW_MAJOR } bfly_layout;
typedef enum { BFLY_NO_TRANS, BFLY_TRANS, BFLY_CONJ_TRANS } bfly_op; /* op(A) = A, A^T, A^H */

/* Where the matrices of a batch lie. Matrix k starts at data + k stride, or at pointers[k]; its
 * entry (i, j) is i + j ld elements further on, or i ld + j if row-major. An output batch is
 * written through these pointers.
 *
 * Outputs must not overlap each other or an input, except where a function lets an output be the
 * very batch that is an input. That, and alignment, is checked for strided batches, and is a
 * precondition for the entries of a pointer array. With mixed sizes, a strided batch is checked as
 * if every matrix were the largest. */
typedef struct {
    const void *data;     /* the first matrix, or NULL */
    const void *pointers; /* if data is NULL: an array of pointers, itself in the queue's memory */
    int64_t ld;           /* in elements; 0 means no padding */
    int64_t stride;       /* in elements, not negative; 0 gives every system the same input */
    bfly_layout layout;
} bfly_batch;

static inline bfly_batch bfly_strided(const void *data, int64_t ld, int64_t stride) {
    bfly_batch batch = {data, NULL, ld, stride, BFLY_COL_MAJOR};
    return batch;
}

static inline bfly_batch bfly_pointers(const void *pointers, int64_t ld) {
    bfly_batch batch = {NULL, pointers, ld, 0, BFLY_COL_MAJOR};
    return batch;
}

static inline bfly_batch bfly_row_major(bfly_batch batch) {
    batch.layout = BFLY_ROW_MAJOR;
    return batch;
}

/* Stands for an optional batch that is left out. */
static inline bfly_batch bfly_no_batch(void) {
    return bfly_strided(NULL, 0, 0);
}

/* ---- Plans ---------------------------------------------------------------------------------- */

/* The route that a system tries first. Every method checks, and falls back system by system. */
typedef enum {
    BFLY_METHOD_AUTO,  /* RBT or PIVOT, by type, shape and job; never by count */
    BFLY_METHOD_RBT,   /* random butterflies, then LU without pivoting */
    BFLY_METHOD_PIVOT, /* partial pivoting */
    BFLY_METHOD_NOPIV  /* LU without pivoting, for definite or diagonally dominant matrices */
} bfly_method;

/* What a plan takes its matrices to be. BFLY_POSITIVE_DEFINITE ones are Hermitian, and are given by
 * one triangle of A, in either layout. Their first route is Cholesky's, unless the method is
 * BFLY_METHOD_PIVOT; BFLY_METHOD_RBT is refused. One that is not definite after all falls back.
 * An inverse is written whole. */
typedef enum { BFLY_GENERAL, BFLY_POSITIVE_DEFINITE } bfly_structure;

/* Start from BFLY_OPTIONS_INIT, then set what you need. Later versions add fields at the end. */
typedef struct {
    size_t size;      /* sizeof(bfly_options) */
    uint64_t seed;    /* of the butterflies */
    const int *sizes; /* for mixed sizes: each system's order, 0 to n; host memory, copied */
    bfly_method method;
    int max_refinements;  /* on each route, to reach eta: 0 to BFLY_MAX_REFINEMENTS */
    int skip_check;       /* nonzero: no probe and no residual; finite answers are BFLY_UNCHECKED */
    int caller_workspace; /* nonzero: the plan allocates no workspace, and every run is given one */
    /* The largest estimated error of a solved column: at least 4 eps, or 0 for the default, which
     * is 1e-2 in single and 1e-4 in double precision. Up to 10 more steps of refinement, on
     * residuals in twice the precision, buy the digits. */
    double tolerance;
    bfly_structure structure;
    bfly_uplo uplo; /* the triangle of A that is read, unless the structure is BFLY_GENERAL */
} bfly_options;
enum { BFLY_MAX_REFINEMENTS = 10 };
#define BFLY_OPTIONS_INIT                                                                          \
    { sizeof(bfly_options), 0, NULL, BFLY_METHOD_AUTO, 2, 0, 0, 0, BFLY_GENERAL, BFLY_LOWER }

/* The route that gave a system its outcome. */
enum {
    BFLY_ROUTE_RBT,
    BFLY_ROUTE_NOPIV,
    BFLY_ROUTE_PARTIAL_PIVOTING,
    BFLY_ROUTE_COMPLETE_PIVOTING,
    BFLY_ROUTE_CHOLESKY /* no pivoting, and every pivot was positive */
};
BFLY_API const char *bfly_route_name(int route);

/* How one system was solved. */
typedef struct {
    /* The largest ratio that the residual test saw in the columns of X, which bounds eta up to the
     * rounding of the residual. NaN if X is NaN or unchecked. */
    float backward_error;
    int16_t route;
    int16_t refinements; /* the most steps that a column of X took, of both kinds */
} bfly_detail;

/* A plan fixes a queue, a type, sizes and options. The functions that run one neither allocate nor
 * wait for a device: they are ordered on the queue, and can be captured in a CUDA graph. The plan,
 * and the factors and the workspace of a captured run, must outlive the graph. In all of them
 *   - every array is in the queue's memory;
 *   - info receives one outcome per system and is required; details may be NULL;
 *   - count is at most the plan's, and with mixed sizes exactly the plan's;
 *   - workspace is NULL for the plan's own, or bfly_plan_workspace_size() bytes of any content,
 *     aligned to 256, which no other run uses meanwhile.
 * They return BFLY_SUCCESS or an error, never BFLY_CHECK_INFO: read info.
 *
 * There is one exception, the quickest way to learn the outcomes of a few systems on a CUDA queue:
 * info may come from bfly_malloc_pinned. The function then waits until info is complete, and so
 * cannot be captured. Its other results are still ordered on the queue. */
typedef struct bfly_plan bfly_plan;

/* A plan for up to `count` systems of order n with nrhs right-hand sides. options may be NULL.
 * Its workspace stops growing with count at 1 GiB, or at the need of two systems if that is more.
 */
BFLY_API bfly_status bfly_plan_create(bfly_plan **plan, bfly_queue *queue, bfly_type type, int n,
                                      int nrhs, int64_t count, const bfly_options *options);
BFLY_API void bfly_plan_destroy(bfly_plan *plan);
BFLY_API size_t bfly_plan_workspace_size(const bfly_plan *plan);

/* Solves op(A) X = B. X may be B. The systems share the factors of an A of stride 0. */
BFLY_API bfly_status bfly_solve(const bfly_plan *plan, bfly_op op, bfly_batch A, bfly_batch B,
                                bfly_batch X, int *info, bfly_detail *details, int64_t count,
                                void *workspace);

/* X = inverse of A, checked as the solution of A X = I. The plan's nrhs plays no part. */
BFLY_API bfly_status bfly_invert(const bfly_plan *plan, bfly_batch A, bfly_batch X, int *info,
                                 bfly_detail *details, int64_t count, void *workspace);

/* The outcomes of a batch in brief, by info value: how many systems have it, and the numbers of the
 * first few that do, in rising order and followed by -1. Solved systems are counted, not named. */
enum { BFLY_OUTCOMES = BFLY_UNCHECKED + 1, BFLY_TALLY_NAMES = 8 };
typedef struct {
    int64_t count[BFLY_OUTCOMES];
    int64_t first[BFLY_OUTCOMES][BFLY_TALLY_NAMES];
} bfly_tally;

/* Waits for `count` outcomes in the queue's memory, and sums them up in *tally, which is in host
 * memory and may be NULL. That is quicker than copying them. A CUDA queue keeps pinned memory for
 * it, of about info's size but at most 17 MB, until it is destroyed. Returns BFLY_SUCCESS if every
 * system was solved, BFLY_CHECK_INFO if not, or an error. */
BFLY_API bfly_status bfly_tally_info(bfly_queue *queue, const int *info, int64_t count,
                                     bfly_tally *tally);

/* ---- Stored factors ------------------------------------------------------------------------- */

/* The factors of a batch, with their scaling, butterflies and pivots, in the queue's memory. They
 * fit every plan with the same device, type, n, sizes, seed, structure and triangle, and at least
 * their count; any other plan is refused. */
typedef struct bfly_factors bfly_factors;

/* Room for the factors of `count` matrices. The functions below work on that many. */
BFLY_API bfly_status bfly_factors_create(bfly_factors **factors, const bfly_plan *plan,
                                         int64_t count);
BFLY_API void bfly_factors_destroy(bfly_factors *factors);

/* As bfly_factors_create, in the caller's part of the queue's memory, so that neither this nor
 * destroying them waits. `records` holds one record of bfly_plan_record_size() bytes per matrix,
 * and is aligned to 64 bytes or starts at a record of an array that is. Records may be copied,
 * reordered and wrapped again, but their format is private to this process, device, type, n, seed,
 * structure and triangle. Unless bfly_factor is to fill them, they must be ones that it filled.
 * Mixed sizes are refused. */
BFLY_API bfly_status bfly_factors_wrap(bfly_factors **factors, const bfly_plan *plan, int64_t count,
                                       void *records);
BFLY_API size_t bfly_plan_record_size(const bfly_plan *plan);

/* Factors A, and tests the factors on a right-hand side of its own, for eta alone. So info is
 * BFLY_ILL_CONDITIONED only if A is singular to working precision; each solve judges its own
 * digits. A matrix that fails the probe or the residual test gets pivoted factors. */
BFLY_API bfly_status bfly_factor(const bfly_plan *plan, bfly_batch A, bfly_factors *factors,
                                 int *info, bfly_detail *details, void *workspace);

/* Solves op(A) X = B with stored factors, which it never changes. X may be B.
 * Given the A that was factored, it checks as bfly_solve does, and refactors in the workspace any
 * system that fails. Given bfly_no_batch(), it cannot refine or check, and reports BFLY_UNCHECKED;
 * factors made with BFLY_METHOD_PIVOT are then the more accurate.
 * count is that of the factors; the factors of a single matrix serve any count, and their A is then
 * strided. */
BFLY_API bfly_status bfly_solve_factored(const bfly_plan *plan, bfly_op op,
                                         const bfly_factors *factors, bfly_batch A, bfly_batch B,
                                         bfly_batch X, int *info, bfly_detail *details,
                                         int64_t count, void *workspace);

/* det A = sign exp(log_abs). sign holds scalars of the plan's type, of modulus 1, and log_abs reals
 * of its precision. A BFLY_SINGULAR matrix gives 0 and -Inf, and a BFLY_NOT_FINITE one NaN.
 * Nothing refines a determinant, so factors made with BFLY_METHOD_PIVOT give the most digits. */
BFLY_API bfly_status bfly_logdet(const bfly_plan *plan, const bfly_factors *factors, void *sign,
                                 void *log_abs);

/* Estimates 1 / (||A|| ||inverse of A||) in the 1-norm, as LAPACK's gecon does, into reals of the
 * plan's precision. A BFLY_SINGULAR matrix gives 0, and a BFLY_NOT_FINITE one NaN. */
BFLY_API bfly_status bfly_rcond(const bfly_plan *plan, const bfly_factors *factors, bfly_batch A,
                                void *rcond, void *workspace);

/* ---- The general call ----------------------------------------------------------------------- */

/* The work of bfly_solve, bfly_invert, bfly_factor and bfly_solve_factored. */
typedef enum {
    BFLY_TASK_SOLVE,
    BFLY_TASK_INVERT,
    BFLY_TASK_FACTOR,
    BFLY_TASK_SOLVE_FACTORED
} bfly_task;

/* The arguments of those four functions by name, and more. A task ignores the ones that its
 * function lacks. Set size, and leave zero what you do not need:
 *
 *     bfly_call call = {sizeof call, .A = A, .B = B, .X = X, .count = count, .info = info};
 *
 * Later versions add fields at the end. */
typedef struct {
    size_t size; /* sizeof(bfly_call) */
    bfly_task task;
    bfly_op op;
    int64_t count;
    bfly_batch A, B, X;
    bfly_factors *factors;
    int *info;
    bfly_detail *details;
    /* May be NULL. For each system, an estimate of ||x - exact x|| / ||exact x|| in the infinity
     * norm, the largest among its columns. NaN if X is NaN or unchecked, or the task has no X. */
    float *errors;
    void *workspace;
} bfly_call;

/* Runs a plan, as the function that call->task names does. */
BFLY_API bfly_status bfly_run(const bfly_plan *plan, const bfly_call *call);

#ifdef __cplusplus
}
#endif

#include "bfly/blocks.h"
#include "bfly/utilities.h"

#endif
