/* Makes Hermitian matrices as products H^H H. */
#include "hermitian.h"

#include <math.h>
#include <stdlib.h>

/* Each entry has variance 1 / rows. To free(). */
static bfly_cdouble *gaussian_columns(bfly_type type, int rows, int cols, test_random *random) {
    bfly_cdouble *h = test_malloc((size_t)rows * cols * sizeof *h);
    for (int64_t k = 0; k < (int64_t)rows * cols; k++) {
        const bfly_cdouble z = test_gaussian(random);
        h[k] = test_is_complex(type) ? z / sqrt(2.0 * rows) : creal(z) / sqrt(rows);
    }
    return h;
}

static bfly_cdouble dot(int length, const bfly_cdouble *x, const bfly_cdouble *y) {
    double re = 0, im = 0;
    for (int i = 0; i < length; i++) {
        re += creal(x[i]) * creal(y[i]) + cimag(x[i]) * cimag(y[i]);
        im += creal(x[i]) * cimag(y[i]) - cimag(x[i]) * creal(y[i]);
    }
    return test_complex(re, im);
}

/* A = H^H H + shift I. */
static void set_product(bfly_type type, int n, void *A, const bfly_cdouble *h, int rows,
                        double shift) {
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i <= j; i++) {
            const bfly_cdouble entry = dot(rows, h + i * rows, h + j * rows);
            test_set(type, A, j + i * n, conj(entry));
            test_set(type, A, i + j * n, i == j ? creal(entry) + shift : entry);
        }
}

static void gram(bfly_type type, int n, void *A, test_random *random) {
    bfly_cdouble *h = gaussian_columns(type, 2 * n, n, random);
    set_product(type, n, A, h, 2 * n, 0.01);
    free(h);
}

static void covariance(bfly_type type, int n, void *A, test_random *random) {
    bfly_cdouble *h = gaussian_columns(type, n, n, random);
    set_product(type, n, A, h, n, 1);
    free(h);
}

/* Modified Gram-Schmidt. */
static void orthonormalise(int n, bfly_cdouble *q) {
    for (bfly_cdouble *column = q; column < q + (int64_t)n * n; column += n) {
        for (const bfly_cdouble *earlier = q; earlier < column; earlier += n) {
            const bfly_cdouble share = dot(n, earlier, column);
            for (int i = 0; i < n; i++)
                column[i] -= share * earlier[i];
        }
        const double length = sqrt(creal(dot(n, column, column)));
        for (int i = 0; i < n; i++)
            column[i] /= length;
    }
}

static void graded(bfly_type type, int n, void *A, test_random *random) {
    bfly_cdouble *h = gaussian_columns(type, n, n, random);
    orthonormalise(n, h);
    for (int64_t i = 1; i < n; i++) {
        const double root = pow(1e-5, 0.5 * (double)i / (n - 1));
        for (int64_t j = 0; j < n; j++)
            h[i + j * n] *= root;
    }
    set_product(type, n, A, h, n, 0);
    free(h);
}

const matrix_kind GRAM = {"gram", gram, 0};
const matrix_kind COVARIANCE = {"covariance", covariance, 1024};
const matrix_kind GRADED = {"graded", graded, 64};
