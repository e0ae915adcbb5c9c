/* The steps of a solve, one by one: butterflies, LU with and without pivoting, and Cholesky.
 *
 * These are raw operations. They do NOT check their answers: a tiny pivot, growth or a NaN in the
 * input passes unnoticed. The checked solvers are in bfly.h.
 *
 * Batches are column-major, sizes go up to BFLY_MAX_N, and work is ordered on the queue. */
#ifndef BFLY_BLOCKS_H
#define BFLY_BLOCKS_H

#include "../bfly.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Butterflies ---------------------------------------------------------------------------- */

/* For d of length m and g = ceil(m / 2), y = B(d) x is
 *     y[i]     = d[i] x[i] + d[i + g] x[i + g]
 *     y[i + g] = d[i] x[i] - d[i + g] x[i + g]     for i + g < m,
 * and y[g - 1] = d[g - 1] x[g - 1] if m is odd. With h = ceil(n / 2), 2n scalars w define
 *     W = diag(B(w[n : n + h]), B(w[n + h : 2n])) B(w[0 : n]).
 * Transposes are plain, never conjugate. If (U^T A V) Y = U^T B, then X = V Y solves A X = B.
 *
 * Every system gets the same butterflies. On a CUDA queue, they and a strided batch may also be
 * host memory; the call then returns when done. */

/* Fills u and v, 2n scalars each in host memory, with values that depend on the seed alone: of
 * modulus exp(r), r uniform in [-0.05, 0.05), and of random sign or phase. */
BFLY_API bfly_status bfly_sprbt_generate(int n, uint64_t seed, float *u, float *v);
BFLY_API bfly_status bfly_dprbt_generate(int n, uint64_t seed, double *u, double *v);
BFLY_API bfly_status bfly_cprbt_generate(int n, uint64_t seed, bfly_cfloat *u, bfly_cfloat *v);
BFLY_API bfly_status bfly_zprbt_generate(int n, uint64_t seed, bfly_cdouble *u, bfly_cdouble *v);

/* A = U^T A V, for A n x n. */
BFLY_API bfly_status bfly_sprbt_batched(bfly_queue *queue, int n, bfly_batch A, const float *u,
                                        const float *v, int64_t count);
BFLY_API bfly_status bfly_dprbt_batched(bfly_queue *queue, int n, bfly_batch A, const double *u,
                                        const double *v, int64_t count);
BFLY_API bfly_status bfly_cprbt_batched(bfly_queue *queue, int n, bfly_batch A,
                                        const bfly_cfloat *u, const bfly_cfloat *v, int64_t count);
BFLY_API bfly_status bfly_zprbt_batched(bfly_queue *queue, int n, bfly_batch A,
                                        const bfly_cdouble *u, const bfly_cdouble *v,
                                        int64_t count);

/* B = V B, for B n x nrhs. */
BFLY_API bfly_status bfly_sprbt_mv_batched(bfly_queue *queue, int n, int nrhs, const float *v,
                                           bfly_batch B, int64_t count);
BFLY_API bfly_status bfly_dprbt_mv_batched(bfly_queue *queue, int n, int nrhs, const double *v,
                                           bfly_batch B, int64_t count);
BFLY_API bfly_status bfly_cprbt_mv_batched(bfly_queue *queue, int n, int nrhs, const bfly_cfloat *v,
                                           bfly_batch B, int64_t count);
BFLY_API bfly_status bfly_zprbt_mv_batched(bfly_queue *queue, int n, int nrhs,
                                           const bfly_cdouble *v, bfly_batch B, int64_t count);

/* B = U^T B. */
BFLY_API bfly_status bfly_sprbt_mtv_batched(bfly_queue *queue, int n, int nrhs, const float *u,
                                            bfly_batch B, int64_t count);
BFLY_API bfly_status bfly_dprbt_mtv_batched(bfly_queue *queue, int n, int nrhs, const double *u,
                                            bfly_batch B, int64_t count);
BFLY_API bfly_status bfly_cprbt_mtv_batched(bfly_queue *queue, int n, int nrhs,
                                            const bfly_cfloat *u, bfly_batch B, int64_t count);
BFLY_API bfly_status bfly_zprbt_mtv_batched(bfly_queue *queue, int n, int nrhs,
                                            const bfly_cdouble *u, bfly_batch B, int64_t count);

/* ---- LU ------------------------------------------------------------------------------------- */

/* Every array is in the queue's memory. `pivots` is a batch of vectors of min(m, n) ints, such as
 * bfly_strided(ipiv, 0, n); bfly_no_batch() turns pivoting off. Pivots that are read must be
 * getrf's. info[k] is LAPACK's: 0, or the position, from 1, of the first zero on U's diagonal. */

/* A = P L U in place, for A m x n, as LAPACK's getrf: row i was swapped with row pivots[i], both
 * counted from 1. Without pivoting, the factors are of no use past a zero pivot. */
BFLY_API bfly_status bfly_sgetrf_batched(bfly_queue *queue, int m, int n, bfly_batch A,
                                         bfly_batch pivots, int *info, int64_t count);
BFLY_API bfly_status bfly_dgetrf_batched(bfly_queue *queue, int m, int n, bfly_batch A,
                                         bfly_batch pivots, int *info, int64_t count);
BFLY_API bfly_status bfly_cgetrf_batched(bfly_queue *queue, int m, int n, bfly_batch A,
                                         bfly_batch pivots, int *info, int64_t count);
BFLY_API bfly_status bfly_zgetrf_batched(bfly_queue *queue, int m, int n, bfly_batch A,
                                         bfly_batch pivots, int *info, int64_t count);

/* B = op(A)^-1 B, for B n x nrhs, from getrf's results. */
BFLY_API bfly_status bfly_sgetrs_batched(bfly_queue *queue, bfly_op op, int n, int nrhs,
                                         bfly_batch LU, bfly_batch pivots, bfly_batch B,
                                         int64_t count);
BFLY_API bfly_status bfly_dgetrs_batched(bfly_queue *queue, bfly_op op, int n, int nrhs,
                                         bfly_batch LU, bfly_batch pivots, bfly_batch B,
                                         int64_t count);
BFLY_API bfly_status bfly_cgetrs_batched(bfly_queue *queue, bfly_op op, int n, int nrhs,
                                         bfly_batch LU, bfly_batch pivots, bfly_batch B,
                                         int64_t count);
BFLY_API bfly_status bfly_zgetrs_batched(bfly_queue *queue, bfly_op op, int n, int nrhs,
                                         bfly_batch LU, bfly_batch pivots, bfly_batch B,
                                         int64_t count);

/* X = A^-1 from getrf's results, out of place. X is of no use where info is not 0. */
BFLY_API bfly_status bfly_sgetri_batched(bfly_queue *queue, int n, bfly_batch LU, bfly_batch pivots,
                                         bfly_batch X, int *info, int64_t count);
BFLY_API bfly_status bfly_dgetri_batched(bfly_queue *queue, int n, bfly_batch LU, bfly_batch pivots,
                                         bfly_batch X, int *info, int64_t count);
BFLY_API bfly_status bfly_cgetri_batched(bfly_queue *queue, int n, bfly_batch LU, bfly_batch pivots,
                                         bfly_batch X, int *info, int64_t count);
BFLY_API bfly_status bfly_zgetri_batched(bfly_queue *queue, int n, bfly_batch LU, bfly_batch pivots,
                                         bfly_batch X, int *info, int64_t count);

/* ---- Cholesky ------------------------------------------------------------------------------- */

/* Every array is in the queue's memory. The other triangle may hold anything, and is not written.
 */

/* A = L L^H, or U^H U, in place, as LAPACK's potrf. info[k] is 0, or the order of the first leading
 * minor that is not positive definite; that matrix's triangle is then of no use. */
BFLY_API bfly_status bfly_spotrf_batched(bfly_queue *queue, bfly_uplo uplo, int n, bfly_batch A,
                                         int *info, int64_t count);
BFLY_API bfly_status bfly_dpotrf_batched(bfly_queue *queue, bfly_uplo uplo, int n, bfly_batch A,
                                         int *info, int64_t count);
BFLY_API bfly_status bfly_cpotrf_batched(bfly_queue *queue, bfly_uplo uplo, int n, bfly_batch A,
                                         int *info, int64_t count);
BFLY_API bfly_status bfly_zpotrf_batched(bfly_queue *queue, bfly_uplo uplo, int n, bfly_batch A,
                                         int *info, int64_t count);

/* B = A^-1 B, for B n x nrhs, from potrf's factor. */
BFLY_API bfly_status bfly_spotrs_batched(bfly_queue *queue, bfly_uplo uplo, int n, int nrhs,
                                         bfly_batch factor, bfly_batch B, int64_t count);
BFLY_API bfly_status bfly_dpotrs_batched(bfly_queue *queue, bfly_uplo uplo, int n, int nrhs,
                                         bfly_batch factor, bfly_batch B, int64_t count);
BFLY_API bfly_status bfly_cpotrs_batched(bfly_queue *queue, bfly_uplo uplo, int n, int nrhs,
                                         bfly_batch factor, bfly_batch B, int64_t count);
BFLY_API bfly_status bfly_zpotrs_batched(bfly_queue *queue, bfly_uplo uplo, int n, int nrhs,
                                         bfly_batch factor, bfly_batch B, int64_t count);

#ifdef __cplusplus
}
#endif

#endif
