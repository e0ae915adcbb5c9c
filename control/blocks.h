/* The functions of bfly/blocks.h, for a type known only at run time. */
#ifndef BFLY_CONTROL_BLOCKS_H
#define BFLY_CONTROL_BLOCKS_H

#include "backend.h"

bfly_status bfly_prbt_generate(bfly_type type, int n, uint64_t seed, void *u, void *v);
bfly_status bfly_prbt(bfly_queue *queue, bfly_type type, int n, bfly_batch A, const void *u,
                      const void *v, int64_t count);

/* B = W B, or W^T B. */
bfly_status bfly_prbt_apply(bfly_queue *queue, bfly_type type, bool transposed, int n, int nrhs,
                            const void *w, bfly_batch B, int64_t count);

bfly_status bfly_getrf(bfly_queue *queue, bfly_type type, int m, int n, bfly_batch A,
                       bfly_batch pivots, int *info, int64_t count);

/* Unless info is NULL, it receives the first zero pivot, as in getri. */
bfly_status bfly_getrs(bfly_queue *queue, bfly_type type, bfly_op op, int n, int nrhs,
                       bfly_batch LU, bfly_batch pivots, bfly_batch B, int *info, int64_t count);
bfly_status bfly_getri(bfly_queue *queue, bfly_type type, int n, bfly_batch LU, bfly_batch pivots,
                       bfly_batch X, int *info, int64_t count);

bfly_status bfly_potrf(bfly_queue *queue, bfly_type type, bfly_uplo uplo, int n, bfly_batch A,
                       int *info, int64_t count);
bfly_status bfly_potrs(bfly_queue *queue, bfly_type type, bfly_uplo uplo, int n, int nrhs,
                       bfly_batch factor, bfly_batch B, int64_t count);

#endif
