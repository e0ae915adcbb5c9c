/* Butterflies as dense matrices, straight from their definition. Batches are packed, on the host.
 */
#ifndef TESTING_MAGMA_DENSE_H
#define TESTING_MAGMA_DENSE_H

#include "testing.h"

/* B = W B, or W^T B, for B n x cols. */
void dense_apply(bfly_type type, bool transposed, int n, const void *w, void *B, int64_t cols);

/* A = U^T A V for `count` matrices. */
void dense_prbt(bfly_type type, int n, const void *u, const void *v, void *A, int count);

#endif
