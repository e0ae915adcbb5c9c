/* Builds W entry by entry, and multiplies by it in double complex. */
#include "dense.h"

#include <stdlib.h>
#include <string.h>

static bfly_cdouble *zeros(size_t length) {
    size_t bytes = length * sizeof(bfly_cdouble);
    return memset(test_malloc(bytes), 0, bytes);
}

/* Writes B(d), for d of length m, at `corner` of a matrix with n rows. */
static void place(bfly_type type, const void *d, int m, bfly_cdouble *corner, size_t n) {
    size_t g = (m + 1) / 2;
    for (size_t i = 0; i < g; i++) {
        corner[i + i * n] = test_get(type, d, (int64_t)i);
        if (i + g < (size_t)m) {
            corner[i + g + i * n] = test_get(type, d, (int64_t)i);
            corner[i + (i + g) * n] = test_get(type, d, (int64_t)(i + g));
            corner[i + g + (i + g) * n] = -test_get(type, d, (int64_t)(i + g));
        }
    }
}

/* X M, for X rows x n and M n x n or its transpose, to free. Zeros of M cost nothing. */
static bfly_cdouble *product(const bfly_cdouble *X, size_t rows, const bfly_cdouble *M, size_t n,
                             bool transposed) {
    bfly_cdouble *Y = zeros(rows * n);
    for (size_t j = 0; j < n; j++)
        for (size_t k = 0; k < n; k++) {
            bfly_cdouble m = transposed ? M[j + k * n] : M[k + j * n];
            for (size_t i = 0; m != 0 && i < rows; i++)
                Y[i + j * rows] += X[i + k * rows] * m;
        }
    return Y;
}

static bfly_cdouble *butterfly(bfly_type type, int n, const void *w) {
    size_t length = (size_t)n * n;
    int h = (n + 1) / 2;
    bfly_cdouble *halves = zeros(length), *whole = zeros(length);
    place(type, w, n, whole, n);
    place(type, test_at(type, w, n), h, halves, n);
    if (h < n)
        place(type, test_at(type, w, n + h), n - h, halves + h + (size_t)h * n, n);
    bfly_cdouble *W = product(halves, n, whole, n, false);
    free(halves);
    free(whole);
    return W;
}

/* X = X W, or X W^T, where entry (i, j) of X, rows x n, is array[i row + j col]. */
static void multiply(bfly_type type, void *array, int64_t rows, int64_t row, int64_t col,
                     const bfly_cdouble *W, int n, bool transposed) {
    bfly_cdouble *X = zeros(rows * n);
    for (int j = 0; j < n; j++)
        for (int64_t i = 0; i < rows; i++)
            X[i + j * rows] = test_get(type, array, i * row + j * col);
    bfly_cdouble *Y = product(X, rows, W, n, transposed);
    for (int j = 0; j < n; j++)
        for (int64_t i = 0; i < rows; i++)
            test_set(type, array, i * row + j * col, Y[i + j * rows]);
    free(X);
    free(Y);
}

void dense_apply(bfly_type type, bool transposed, int n, const void *w, void *B, int64_t cols) {
    bfly_cdouble *W = butterfly(type, n, w);
    multiply(type, B, cols, n, 1, W, n, !transposed); /* (W B)^T = B^T W^T */
    free(W);
}

void dense_prbt(bfly_type type, int n, const void *u, const void *v, void *A, int count) {
    dense_apply(type, true, n, u, A, (int64_t)n * count);
    bfly_cdouble *V = butterfly(type, n, v);
    for (int k = 0; k < count; k++)
        multiply(type, test_at(type, A, (int64_t)k * n * n), n, 1, n, V, n, false);
    free(V);
}
