/* OpenBLAS, which multiplies the blocks of large matrices. */
#ifndef BFLY_CPU_BLAS_H
#define BFLY_CPU_BLAS_H

#include <stdbool.h>

/* Matrices with more rows than this are large. */
enum { BFLY_BLAS_ORDER = 512 };

/* Between these calls OpenBLAS runs on the calling thread alone, if m rows are large: its threads
 * would multiply with OpenMP's, and their number could change the bits. The last thread to release
 * it restores the caller's setting. */
void bfly_blas_hold(int m);
void bfly_blas_release(int m);

/* c = c - a b, for real column-major matrices: a is m x k and b is k x n. */
void bfly_blas_subtract_product(bool is_double, int m, int n, int k, const void *a, int lda,
                                const void *b, int ldb, void *c, int ldc);

#endif
