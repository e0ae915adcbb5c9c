/* OpenBLAS, which multiplies the blocks of large matrices. */
#include "cpu/blas.h"

#include <cblas.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int holders, callers_threads;

/* An OpenBLAS that is built on OpenMP already stays on one thread inside a team. */
static bool needs_holding(int m) {
    return m > BFLY_BLAS_ORDER && openblas_get_parallel() == OPENBLAS_THREAD;
}

void bfly_blas_hold(int m) {
    if (!needs_holding(m))
        return;
    pthread_mutex_lock(&lock);
    if (holders++ == 0) {
        callers_threads = openblas_get_num_threads();
        openblas_set_num_threads(1);
    }
    pthread_mutex_unlock(&lock);
}

void bfly_blas_release(int m) {
    if (!needs_holding(m))
        return;
    pthread_mutex_lock(&lock);
    if (--holders == 0 && openblas_get_num_threads() == 1)
        openblas_set_num_threads(callers_threads);
    pthread_mutex_unlock(&lock);
}

void bfly_blas_subtract_product(bool is_double, int m, int n, int k, const void *a, int lda,
                                const void *b, int ldb, void *c, int ldc) {
    if (is_double)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, k, -1, a, lda, b, ldb, 1, c,
                    ldc);
    else
        cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, k, -1, a, lda, b, ldb, 1, c,
                    ldc);
}
