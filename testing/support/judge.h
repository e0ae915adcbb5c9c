/* Backward errors, from residuals in long double. Matrices are packed, column-major, on the host.
 */
#ifndef TESTING_JUDGE_H
#define TESTING_JUDGE_H

#include "scalar.h"

/* The bound on eta that bfly.h promises: max(16, 4 sqrt(n)) eps. */
double test_error_bound(bfly_type type, int n);

/* The largest eta, as bfly.h defines it, among the columns of op(A) X = B; NaN unless all three
 * are finite. A NULL B is the identity. */
double test_backward_error(bfly_type type, bfly_op op, int n, int nrhs, const void *A,
                           const void *B, const void *X);

/* The largest of those among `count` systems, found in parallel; NaN if any is. */
double test_worst_error(bfly_type type, bfly_op op, int n, int nrhs, const void *A, const void *B,
                        const void *X, int64_t count);

/* max |x_i - y_i| / max |y_i|, with 0 / 0 as 0; NaN if any entry is. */
double test_distance(bfly_type type, int64_t length, const void *x, const void *y);

#endif
