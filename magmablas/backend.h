/* The one internal interface: what a back end offers to control/, as tables of whole-batch
 * operations. Arguments arrive checked, sizes and counts are positive, and arrays are in the
 * context's memory. Work is ordered on the context; errors go through bfly_fail(). */
#ifndef BFLY_BACKEND_H
#define BFLY_BACKEND_H

#include <stdbool.h>

#include "bfly.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Devices and memory --------------------------------------------------------------------- */

/* A device and a stream on it. The CPU has no state, and ignores its context. */
typedef struct {
    int device;
    void *stream;
} bfly_context;

typedef enum {
    BFLY_MEMORY_DEVICE,  /* the context's own: kernels may use it. On the CPU, all memory */
    BFLY_MEMORY_PINNED,  /* host memory that the device copies directly */
    BFLY_MEMORY_HOST,    /* any other host memory */
    BFLY_MEMORY_FOREIGN, /* another device's */
} bfly_memory;

enum { BFLY_ALIGNMENT = 256 }; /* of every allocation and workspace */
enum { BFLY_STRETCH = 1024 };  /* values that copy_nonzero judges together */

typedef struct {
    int (*device_count)(void);
    /* Fails, saying why, unless this build can run on the device. */
    bfly_status (*identify)(int device, char *name, size_t name_size);
    bfly_status (*stream_create)(bfly_context *context);
    void (*stream_destroy)(bfly_context context);
    bfly_status (*sync)(bfly_context context);
    /* What `later` is given from now on waits for what `earlier` has been given so far. */
    bfly_status (*order)(bfly_context earlier, bfly_context later);
    bfly_status (*allocate)(bfly_context context, bfly_memory kind, size_t bytes, void **memory);
    void (*release)(bfly_context context, bfly_memory kind, void *memory);
    bfly_memory (*locate)(bfly_context context, const void *memory);
    bfly_status (*copy)(bfly_context context, void *to, size_t to_pitch, const void *from,
                        size_t from_pitch, size_t run_bytes, size_t runs);
    /* pointers[k] = base + k stride_bytes. */
    bfly_status (*set_pointers)(bfly_context context, void **pointers, void *base,
                                int64_t stride_bytes, int64_t count);
    /* Writes the `bytes` bytes at `value`, a multiple of 4 and at most 16, to array[index[k]]. */
    bfly_status (*fill)(bfly_context context, void *array, const int64_t *index, int64_t count,
                        const void *value, size_t bytes);
    /* Sets *found, in pinned memory, to 1 if any of the values is not 0. */
    bfly_status (*find_nonzero)(bfly_context context, const int *values, int64_t count, int *found);
    /* For each stretch of the values that holds one that is not 0, sets its flag to 1 and copies it
     * to its place in `copy`. Both are pinned. NULL on the CPU, whose values the host can read. */
    bfly_status (*copy_nonzero)(bfly_context context, const int *values, int64_t count, int *copy,
                                int *flags);
    /* The calling thread's current device, for MAGMA's names alone. The CPU's is 0. */
    int (*current_device)(void);
    bfly_status (*select_device)(int device);
} bfly_runtime_ops;

/* ---- Matrices ------------------------------------------------------------------------------- */

/* Entry (i, j) of matrix s is i row + j col elements past pointers[s], or past data + s stride.
 * One of row and col is 1. With neither data nor pointers, the view is absent. */
typedef struct {
    void *data;
    void *const *pointers;
    int64_t stride, row, col;
} bfly_view;

/* ---- The checked solver --------------------------------------------------------------------- */

/* Up to this order, the bits of an answer depend neither on the batch nor on the threads. */
enum { BFLY_REPEATABLE_ORDER = 32 };

/* What a solver is made for. */
typedef struct {
    bfly_type type;
    int n;
    int64_t count; /* the most systems in one job */
    int columns;   /* the most of X in one job. One with more is solved too, perhaps slowly */
    uint64_t seed;
    bfly_method method;
    int max_refinements;
    bool check;
    double tolerance; /* 0 for the type's default */
    /* Every job's matrix is the Hermitian one whose entries (i, j), i >= j, are those of the view
     * a, less the imaginary parts of the diagonal. No job is `transposed`, and the method is
     * BFLY_METHOD_AUTO, for Cholesky first, or BFLY_METHOD_PIVOT. */
    bool hermitian;
    int least_n; /* if not 0, the systems are padded ones, and eta has the bound of this order */
} bfly_spec;

/* One run. For k < count, its k-th system has number s = index ? index[k] : k. Views, info, details
 * and other results go by s, and factors by k. */
typedef struct {
    int64_t count;
    const int64_t *index;
    int nrhs;
    bfly_view a; /* the matrix of the equations: already transposed, if op is a transpose */
    bfly_view b; /* absent: the identity. May be x */
    bfly_view x;
    bool conjugate;        /* solve conj(a) x = b, that is a conj(x) = conj(b) */
    void *factors;         /* in the back end's own format, by type, n, seed and hermitian */
    bool transposed;       /* a is the transpose of the matrix that was factored */
    bool shared_factors;   /* the factors of one matrix serve every system */
    bool records;          /* each system's factors lie apart from the others', in one run */
    bool first_route_only; /* may stop early, leaving info negative for the systems that remain */
    bool resumed;          /* finishes such a job: takes only those systems */
    int *info;             /* an entry that has been given an outcome does not change again */
    bfly_detail *details;  /* may be NULL */
    float *errors;         /* may be NULL */
    void *workspace;
} bfly_job;

/* Several threads may run one solver at once, each job with a workspace of its own. */
typedef struct {
    bfly_status (*create)(bfly_context context, const bfly_spec *spec, void **solver);
    void (*destroy)(void *solver);
    size_t (*workspace_bytes)(const void *solver);
    /* SIZE_MAX if that overflows. For a count of BFLY_ALIGNMENT, it is that many records. */
    size_t (*factor_bytes)(const void *solver, int64_t count);
    /* From a and b to x. */
    bfly_status (*solve)(void *solver, const bfly_job *job);
    /* From a to factors. */
    bfly_status (*factor)(void *solver, const bfly_job *job);
    /* From factors, b and, unless it is absent, a to x. */
    bfly_status (*solve_factored)(void *solver, const bfly_job *job);
    /* From factors. */
    bfly_status (*logdet)(void *solver, const bfly_job *job, void *sign, void *log_abs);
    /* From factors and a. */
    bfly_status (*rcond)(void *solver, const bfly_job *job, void *rcond);
} bfly_solver_ops;

/* Between a job whose k-th system has the order orders[k], and a job of the spec's order, with no
 * index, that holds a copy of each. In the first's views, a row or col of 0 stands for that order.
 * A copy has fewer than 2^27 entries. */
typedef bfly_status bfly_padding(bfly_context context, const bfly_spec *spec, const int *orders,
                                 const bfly_job *job, const bfly_job *padded);
typedef struct {
    bfly_padding *pad;   /* a and b */
    bfly_padding *unpad; /* x and the outcomes */
} bfly_padding_ops;

/* ---- Building blocks, on column-major views, with no workspace from the caller --------------- */

typedef struct {
    /* LAPACK's getrf in place. pivots is a view of ints; absent, there is no pivoting. */
    bfly_status (*getrf)(bfly_context context, bfly_type type, int m, int n, bfly_view a,
                         bfly_view pivots, int *info, int64_t count);
    /* x = op(A)^-1 b from getrf's results. b is x, or absent for the identity. Unless NULL, info
     * receives the position, from 1, of the first zero on U's diagonal, or 0. */
    bfly_status (*getrs)(bfly_context context, bfly_type type, bfly_op op, int n, int nrhs,
                         bfly_view lu, bfly_view pivots, bfly_view b, bfly_view x, int *info,
                         int64_t count);
} bfly_lu_ops;

/* On the entries (i, j), i >= j, of views that may also be row-major. */
typedef struct {
    /* LAPACK's potrf in place: a = L L^H. */
    bfly_status (*potrf)(bfly_context context, bfly_type type, int n, bfly_view a, int *info,
                         int64_t count);
    /* b = A^-1 b, for column-major b, where A is L L^H or its conjugate. */
    bfly_status (*potrs)(bfly_context context, bfly_type type, bool conjugate, int n, int nrhs,
                         bfly_view l, bfly_view b, int64_t count);
} bfly_cholesky_ops;

/* With the caller's butterflies, of 2n scalars each, as bfly/blocks.h defines them. */
typedef struct {
    /* a = U^T a V. */
    bfly_status (*two_sided)(bfly_context context, bfly_type type, int n, bfly_view a,
                             const void *u, const void *v, int64_t count);
    /* b = W b, or W^T b. */
    bfly_status (*one_sided)(bfly_context context, bfly_type type, bool transposed, int n, int nrhs,
                             const void *w, bfly_view b, int64_t count);
} bfly_butterfly_ops;

/* ---- Elementwise functions, as bfly/utilities.h defines them --------------------------------- */

typedef struct {
    bfly_status (*conj_mul_div)(bfly_context context, bfly_type type, int64_t count, const void *a,
                                const void *b, const void *c, double delta, void *out);
    /* One of s and c may be NULL. */
    bfly_status (*sin_cos)(bfly_context context, bfly_type type, int64_t count, const void *x,
                           void *s, void *c);
    /* out[k out_pitch + i] for offset k and row i. NULL offsets stand for one offset of zeros. */
    bfly_status (*hash_coords)(bfly_context context, int64_t count, const int32_t *coords,
                               int64_t offset_count, const int32_t *offsets, int64_t *out,
                               int64_t out_pitch);
} bfly_elementwise_ops;

/* ---- The back ends -------------------------------------------------------------------------- */

typedef struct {
    const bfly_runtime_ops *runtime;
    const bfly_solver_ops *solver;
    const bfly_lu_ops *lu;
    const bfly_cholesky_ops *cholesky;
    const bfly_butterfly_ops *butterfly;
    const bfly_elementwise_ops *elementwise;
    const bfly_padding_ops *padding; /* NULL on the CPU, where a job costs little to start */
} bfly_backend;

extern const bfly_runtime_ops bfly_cpu_runtime, bfly_cuda_runtime;
extern const bfly_solver_ops bfly_cpu_solver, bfly_cuda_solver;
extern const bfly_lu_ops bfly_cpu_lu, bfly_cuda_lu;
extern const bfly_cholesky_ops bfly_cpu_cholesky, bfly_cuda_cholesky;
extern const bfly_butterfly_ops bfly_cpu_butterfly, bfly_cuda_butterfly;
extern const bfly_elementwise_ops bfly_cpu_elementwise, bfly_cuda_elementwise;
extern const bfly_padding_ops bfly_cuda_padding;

#ifdef __cplusplus
}
#endif

#endif
