/* Backward and forward errors. */
#include "judge.h"

#include <math.h>

enum { PARALLEL_WORK = 1 << 20 }; /* fewer products than this are not worth waking threads for */

double test_error_bound(bfly_type type, int n) {
    return fmax(16, 4 * sqrt(n)) * test_eps(type);
}

/* A maximum that keeps a NaN. */
static long double larger(long double a, long double b) {
    return a > b || isnan(a) ? a : b;
}

static long double magnitude(bfly_cdouble z) {
    return (long double)fabs(creal(z)) + fabs(cimag(z));
}

/* One row of op(A): its entries lie `step` apart, and `sign` multiplies their imaginary parts. */
typedef struct {
    const void *first;
    int64_t step;
    double sign;
} row;

static row row_of(bfly_type type, bfly_op op, int n, const void *A, int i) {
    if (op == BFLY_NO_TRANS)
        return (row){test_at(type, A, i), n, 1};
    return (row){test_at(type, A, (int64_t)i * n), 1, op == BFLY_CONJ_TRANS ? -1 : 1};
}

/* |b - a x|. */
static long double residual(bfly_type type, int n, row a, const void *x, bfly_cdouble b) {
    long double re = creal(b), im = cimag(b);
    for (int j = 0; j < n; j++) {
        bfly_cdouble entry = test_get(type, a.first, j * a.step), unknown = test_get(type, x, j);
        long double p = creal(entry), q = a.sign * cimag(entry);
        re -= p * creal(unknown);
        if (test_is_complex(type)) {
            re += q * cimag(unknown);
            im -= p * cimag(unknown) + q * creal(unknown);
        }
    }
    return fabsl(re) + fabsl(im);
}

static long double matrix_norm(bfly_type type, bfly_op op, int n, const void *A) {
    long double norm = 0;
    for (int i = 0; i < n; i++) {
        row a = row_of(type, op, n, A, i);
        long double sum = 0;
        for (int j = 0; j < n; j++)
            sum += magnitude(test_get(type, a.first, j * a.step));
        norm = larger(norm, sum);
    }
    return norm;
}

double test_backward_error(bfly_type type, bfly_op op, int n, int nrhs, const void *A,
                           const void *B, const void *X) {
    long double a_norm = matrix_norm(type, op, n, A), worst = 0;
    for (int64_t k = 0; k < nrhs; k++) {
        const void *x = test_at(type, X, k * n);
        long double r_norm = 0, x_norm = 0, b_norm = 0;
        for (int i = 0; i < n; i++) {
            bfly_cdouble b = B ? test_get(type, B, k * n + i) : i == k;
            r_norm = larger(r_norm, residual(type, n, row_of(type, op, n, A, i), x, b));
            x_norm = larger(x_norm, magnitude(test_get(type, x, i)));
            b_norm = larger(b_norm, magnitude(b));
        }
        if (r_norm != 0)
            worst = larger(worst, r_norm / (a_norm * x_norm + b_norm));
    }
    return (double)worst;
}

double test_worst_error(bfly_type type, bfly_op op, int n, int nrhs, const void *A, const void *B,
                        const void *X, int64_t count) {
    double worst = 0;
    bool any_nan = false;
#pragma omp parallel for reduction(max                                                             \
                                   : worst)                                                        \
    reduction(||                                                                                   \
              : any_nan) if (count * n * n * nrhs >= PARALLEL_WORK)
    for (int64_t k = 0; k < count; k++) {
        const void *b = B ? test_at(type, B, k * n * nrhs) : NULL;
        double eta = test_backward_error(type, op, n, nrhs, test_at(type, A, k * n * n), b,
                                         test_at(type, X, k * n * nrhs));
        worst = fmax(worst, eta);
        any_nan = any_nan || isnan(eta);
    }
    return any_nan ? NAN : worst;
}

double test_distance(bfly_type type, int64_t length, const void *x, const void *y) {
    long double difference = 0, norm = 0;
    for (int64_t i = 0; i < length; i++) {
        difference = larger(difference, magnitude(test_get(type, x, i) - test_get(type, y, i)));
        norm = larger(norm, magnitude(test_get(type, y, i)));
    }
    return difference == 0 ? 0 : (double)(difference / norm);
}
