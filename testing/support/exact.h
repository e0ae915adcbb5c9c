/* Solutions of op(A) x = b to any accuracy that a test needs, and the condition numbers of A. */
#ifndef TESTING_EXACT_H
#define TESTING_EXACT_H

#include "scalar.h"

typedef struct test_exact test_exact;

/* Factors op(A), which is packed, column-major and finite, of order 1 or more. */
test_exact *test_exact_create(bfly_type type, bfly_op op, int order, const void *A);
void test_exact_destroy(test_exact *exact);

/* Finds x for this b, with an error far below `accuracy`, which is at least 2^-60. Fails if A is
 * too near singular for double precision. */
bool test_exact_solve(test_exact *exact, const void *b, double accuracy);

/* ||y - x|| / ||x|| for the latest x, in the infinity norm. Infinite if y is not finite. */
double test_exact_error(const test_exact *exact, const void *y);

/* Skeel's condition number of the latest x: || |A^-1| (|A| |x| + |b|) || / ||x||. */
double test_exact_skeel(test_exact *exact, const void *b);

/* ||A|| ||A^-1|| in the infinity norm, once the rows and then the columns have been scaled to a
 * largest entry of about 1. Infinite if A is singular. */
double test_exact_condition(test_exact *exact);

/* The largest of those factors of the columns, over the smallest. */
double test_exact_spread(const test_exact *exact);

#endif
