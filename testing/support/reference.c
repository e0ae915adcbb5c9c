/* One switch over the types for each LAPACKE routine. */
#include "reference.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

enum { ORDER = LAPACK_COL_MAJOR };

/* LAPACK wants a leading dimension of at least 1, even for an empty matrix. */
static int ld(int rows) {
    return rows > 1 ? rows : 1;
}

int test_gesv(bfly_type type, int n, int nrhs, void *A, int *pivots, void *B) {
    switch (type) {
    case BFLY_S:
        return LAPACKE_sgesv_work(ORDER, n, nrhs, A, ld(n), pivots, B, ld(n));
    case BFLY_D:
        return LAPACKE_dgesv_work(ORDER, n, nrhs, A, ld(n), pivots, B, ld(n));
    case BFLY_C:
        return LAPACKE_cgesv_work(ORDER, n, nrhs, A, ld(n), pivots, B, ld(n));
    default:
        return LAPACKE_zgesv_work(ORDER, n, nrhs, A, ld(n), pivots, B, ld(n));
    }
}

int test_getrf(bfly_type type, int m, int n, void *A, int *pivots) {
    switch (type) {
    case BFLY_S:
        return LAPACKE_sgetrf_work(ORDER, m, n, A, ld(m), pivots);
    case BFLY_D:
        return LAPACKE_dgetrf_work(ORDER, m, n, A, ld(m), pivots);
    case BFLY_C:
        return LAPACKE_cgetrf_work(ORDER, m, n, A, ld(m), pivots);
    default:
        return LAPACKE_zgetrf_work(ORDER, m, n, A, ld(m), pivots);
    }
}

int test_getrs(bfly_type type, bfly_op op, int n, int nrhs, const void *LU, const int *pivots,
               void *B) {
    char trans = "NTC"[op];
    switch (type) {
    case BFLY_S:
        return LAPACKE_sgetrs_work(ORDER, trans, n, nrhs, LU, ld(n), pivots, B, ld(n));
    case BFLY_D:
        return LAPACKE_dgetrs_work(ORDER, trans, n, nrhs, LU, ld(n), pivots, B, ld(n));
    case BFLY_C:
        return LAPACKE_cgetrs_work(ORDER, trans, n, nrhs, LU, ld(n), pivots, B, ld(n));
    default:
        return LAPACKE_zgetrs_work(ORDER, trans, n, nrhs, LU, ld(n), pivots, B, ld(n));
    }
}

int test_posv(bfly_type type, bfly_uplo uplo, int n, int nrhs, void *A, void *B) {
    switch (type) {
    case BFLY_S:
        return LAPACKE_sposv_work(ORDER, "LU"[uplo], n, nrhs, A, ld(n), B, ld(n));
    case BFLY_D:
        return LAPACKE_dposv_work(ORDER, "LU"[uplo], n, nrhs, A, ld(n), B, ld(n));
    case BFLY_C:
        return LAPACKE_cposv_work(ORDER, "LU"[uplo], n, nrhs, A, ld(n), B, ld(n));
    default:
        return LAPACKE_zposv_work(ORDER, "LU"[uplo], n, nrhs, A, ld(n), B, ld(n));
    }
}

int test_potrf(bfly_type type, bfly_uplo uplo, int n, void *A) {
    switch (type) {
    case BFLY_S:
        return LAPACKE_spotrf_work(ORDER, "LU"[uplo], n, A, ld(n));
    case BFLY_D:
        return LAPACKE_dpotrf_work(ORDER, "LU"[uplo], n, A, ld(n));
    case BFLY_C:
        return LAPACKE_cpotrf_work(ORDER, "LU"[uplo], n, A, ld(n));
    default:
        return LAPACKE_zpotrf_work(ORDER, "LU"[uplo], n, A, ld(n));
    }
}

int test_getri(bfly_type type, int n, void *LU, const int *pivots) {
    switch (type) {
    case BFLY_S:
        return LAPACKE_sgetri(ORDER, n, LU, ld(n), pivots);
    case BFLY_D:
        return LAPACKE_dgetri(ORDER, n, LU, ld(n), pivots);
    case BFLY_C:
        return LAPACKE_cgetri(ORDER, n, LU, ld(n), pivots);
    default:
        return LAPACKE_zgetri(ORDER, n, LU, ld(n), pivots);
    }
}

int test_gesvx(bfly_type type, bfly_op op, int n, const void *A, const void *b, void *x,
               double *bound) {
    enum { WORK_COLUMNS = 4, FERR = 0, BERR, RCOND, RESULTS };
    const size_t column = n * test_size(type);
    const char trans = "NTC"[op];
    void *a = memcpy(test_malloc(n * column), A, n * column), *lu = test_malloc(n * column);
    void *rhs = memcpy(test_malloc(column), b, column), *work = test_malloc(WORK_COLUMNS * column);
    void *rows = test_malloc(column), *cols = test_malloc(column), *more = test_malloc(column);
    int *pivots = test_malloc(n * sizeof *pivots), info;
    float s[RESULTS] = {0};
    double d[RESULTS] = {0};
    char scaled = 'N';
#define GESVX(letter, results)                                                                     \
    LAPACKE_##letter##gesvx_work(ORDER, 'E', trans, n, 1, a, n, lu, n, pivots, &scaled, rows,      \
                                 cols, rhs, n, x, n, (results) + RCOND, (results) + FERR,          \
                                 (results) + BERR, work, more)
    if (test_is_double(type))
        info = type == BFLY_D ? GESVX(d, d) : GESVX(z, d);
    else
        info = type == BFLY_S ? GESVX(s, s) : GESVX(c, s);
#undef GESVX
    *bound = test_is_double(type) ? d[FERR] : s[FERR];
    void *all[] = {a, lu, rhs, work, rows, cols, more, pivots};
    for (int i = 0; i < TEST_LENGTH(all); i++)
        free(all[i]);
    return info;
}

static double gecon(bfly_type type, int n, const void *A, const void *LU) {
    float single = NAN;
    double rcond = NAN;
    switch (type) {
    case BFLY_S:
        LAPACKE_sgecon(ORDER, '1', n, LU, n, LAPACKE_slange(ORDER, '1', n, n, A, n), &single);
        return single;
    case BFLY_D:
        LAPACKE_dgecon(ORDER, '1', n, LU, n, LAPACKE_dlange(ORDER, '1', n, n, A, n), &rcond);
        return rcond;
    case BFLY_C:
        LAPACKE_cgecon(ORDER, '1', n, LU, n, LAPACKE_clange(ORDER, '1', n, n, A, n), &single);
        return single;
    default:
        LAPACKE_zgecon(ORDER, '1', n, LU, n, LAPACKE_zlange(ORDER, '1', n, n, A, n), &rcond);
        return rcond;
    }
}

double test_gecon(bfly_type type, int n, const void *A) {
    size_t bytes = (size_t)n * n * test_size(type);
    void *LU = memcpy(test_malloc(bytes), A, bytes);
    int *pivots = test_malloc(n * sizeof *pivots);
    double rcond = test_getrf(type, n, n, LU, pivots) == 0 ? gecon(type, n, A, LU) : 0;
    free(pivots);
    free(LU);
    return rcond;
}

static int latms(bfly_type type, char symmetry, int n, int lower, int upper, double condition,
                 double norm, void *A, uint64_t seed) {
    enum { GEOMETRIC = 3, SEED_BITS = 12, SEED_MASK = (1 << SEED_BITS) - 1 };
    /* Four digits in base 4096, the last odd. */
    int digits[4] = {1, (int)(seed >> 2 * SEED_BITS & SEED_MASK),
                     (int)(seed >> SEED_BITS & SEED_MASK), (int)((2 * seed + 1) & SEED_MASK)};
    void *values = test_malloc(n * sizeof(double));
    void *work = test_malloc((size_t)3 * n * test_size(type));
    int info;
    switch (type) {
    case BFLY_S:
        info =
            LAPACKE_slatms_work(ORDER, n, n, 'S', digits, symmetry, values, GEOMETRIC,
                                (float)condition, (float)norm, lower, upper, 'N', A, ld(n), work);
        break;
    case BFLY_D:
        info = LAPACKE_dlatms_work(ORDER, n, n, 'S', digits, symmetry, values, GEOMETRIC, condition,
                                   norm, lower, upper, 'N', A, ld(n), work);
        break;
    case BFLY_C:
        info =
            LAPACKE_clatms_work(ORDER, n, n, 'S', digits, symmetry, values, GEOMETRIC,
                                (float)condition, (float)norm, lower, upper, 'N', A, ld(n), work);
        break;
    default:
        info = LAPACKE_zlatms_work(ORDER, n, n, 'S', digits, symmetry, values, GEOMETRIC, condition,
                                   norm, lower, upper, 'N', A, ld(n), work);
    }
    free(work);
    free(values);
    return info;
}

int test_latms(bfly_type type, int n, int lower, int upper, double condition, double norm, void *A,
               uint64_t seed) {
    return latms(type, 'N', n, lower, upper, condition, norm, A, seed);
}

void test_latms_definite(bfly_type type, int kind, int n, void *A, uint64_t seed) {
    const double eps = test_eps(type);
    const double small = (test_is_double(type) ? 0x1p-1022 : 0x1p-126) / (2 * eps) / 4;
    const double condition = kind == TEST_ILL_KIND        ? sqrt(0.1 / eps)
                             : kind == TEST_VERY_ILL_KIND ? 0.1 / eps
                                                          : 2;
    const double norm = kind == TEST_UNDERFLOW_KIND  ? small
                        : kind == TEST_OVERFLOW_KIND ? 1 / small
                                                     : 1;
    const int band = kind == TEST_DIAGONAL_KIND ? 0 : n - 1;
    const int info = latms(type, 'P', n, band, band, condition, norm, A, seed);
    CHECK(info == 0, "latms failed with %d", info);
    const int64_t zeros[] = {0, n - 1, n / 2};
    for (int64_t i = 0; i < n; i++) {
        test_set(type, A, i + i * n, creal(test_get(type, A, i + i * n)));
        if (TEST_ZERO_KINDS <= kind && kind < TEST_ILL_KIND) {
            test_set(type, A, i + zeros[kind - TEST_ZERO_KINDS] * n, 0);
            test_set(type, A, zeros[kind - TEST_ZERO_KINDS] + i * n, 0);
        }
    }
}
