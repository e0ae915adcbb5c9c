/* LAPACK for a type known only at run time. Matrices are packed, column-major and on the host, and
 * the integers returned are LAPACK's info. */
#ifndef TESTING_REFERENCE_H
#define TESTING_REFERENCE_H

#include "scalar.h"

/* These neither allocate nor scan their input, so they are fair to time. */
int test_gesv(bfly_type type, int n, int nrhs, void *A, int *pivots, void *B);
int test_getrf(bfly_type type, int m, int n, void *A, int *pivots);
int test_getrs(bfly_type type, bfly_op op, int n, int nrhs, const void *LU, const int *pivots,
               void *B);
int test_posv(bfly_type type, bfly_uplo uplo, int n, int nrhs, void *A, void *B);
int test_potrf(bfly_type type, bfly_uplo uplo, int n, void *A);

int test_getri(bfly_type type, int n, void *LU, const int *pivots);

/* gesvx with equilibration, for one column of op(A) x = b. *bound receives its FERR. */
int test_gesvx(bfly_type type, bfly_op op, int n, const void *A, const void *b, void *x,
               double *bound);

/* gecon's estimate, in the 1-norm, from A itself; 0 if getrf meets a zero pivot. */
double test_gecon(bfly_type type, int n, const void *A);

/* A random matrix with `lower` and `upper` diagonals beside the main one, whose singular values
 * fall geometrically from `norm` to norm / condition. */
int test_latms(bfly_type type, int n, int lower, int upper, double condition, double norm, void *A,
               uint64_t seed);

/* The nine types on which LAPACK tests posv, counted from 0. In the three that have a zero row and
 * column, that is the first, the last or the middle one. */
enum {
    TEST_DIAGONAL_KIND,
    TEST_ZERO_KINDS = 2,
    TEST_ILL_KIND = 5,
    TEST_VERY_ILL_KIND,
    TEST_UNDERFLOW_KIND,
    TEST_OVERFLOW_KIND,
    TEST_DEFINITE_KINDS
};
void test_latms_definite(bfly_type type, int kind, int n, void *A, uint64_t seed);

#endif
