/* Scalars of a type known only at run time. They pass through double complex, which holds each. */
#ifndef TESTING_SCALAR_H
#define TESTING_SCALAR_H

#include <complex.h>
#include <stdbool.h>

#include <bfly.h>
#include <bfly/complex.h>

enum { TEST_TYPES = BFLY_Z + 1 };

static inline bool test_is_complex(bfly_type type) {
    return type == BFLY_C || type == BFLY_Z;
}

static inline bool test_is_double(bfly_type type) {
    return type == BFLY_D || type == BFLY_Z;
}

static inline bfly_type test_real_type(bfly_type type) {
    return test_is_double(type) ? BFLY_D : BFLY_S;
}

static inline char test_letter(bfly_type type) {
    return "sdcz"[type];
}

/* Bytes in one element. */
static inline size_t test_size(bfly_type type) {
    return (test_is_double(type) ? sizeof(double) : sizeof(float)) << test_is_complex(type);
}

/* The unit roundoff. */
static inline double test_eps(bfly_type type) {
    return test_is_double(type) ? 0x1p-53 : 0x1p-24;
}

/* re + i im, with no arithmetic to spread a NaN from one part to the other. */
static inline bfly_cdouble test_complex(double re, double im) {
    return bfly_zmake(re, im);
}

/* The address of array[i]. */
static inline void *test_at(bfly_type type, const void *array, int64_t i) {
    return (char *)array + i * (int64_t)test_size(type);
}

static inline bfly_cdouble test_get(bfly_type type, const void *array, int64_t i) {
    switch (type) {
    case BFLY_S:
        return ((const float *)array)[i];
    case BFLY_D:
        return ((const double *)array)[i];
    case BFLY_C:
        return ((const bfly_cfloat *)array)[i];
    default:
        return ((const bfly_cdouble *)array)[i];
    }
}

/* Rounds to the type. A real type drops the imaginary part. */
static inline void test_set(bfly_type type, void *array, int64_t i, bfly_cdouble value) {
    switch (type) {
    case BFLY_S:
        ((float *)array)[i] = (float)creal(value);
        break;
    case BFLY_D:
        ((double *)array)[i] = creal(value);
        break;
    case BFLY_C:
        ((bfly_cfloat *)array)[i] = (bfly_cfloat)value;
        break;
    default:
        ((bfly_cdouble *)array)[i] = value;
    }
}

static inline void test_scale(bfly_type type, void *array, int64_t length, double factor) {
    for (int64_t i = 0; i < length; i++)
        test_set(type, array, i, test_get(type, array, i) * factor);
}

/* bfly_?gesv_batched. */
static inline bfly_status test_gesv_batched(bfly_queue *queue, bfly_type type, int n, int nrhs,
                                            const void *A, const void *B, void *X, int *info,
                                            int64_t count) {
    switch (type) {
    case BFLY_S:
        return bfly_sgesv_batched(queue, n, nrhs, A, B, X, info, count);
    case BFLY_D:
        return bfly_dgesv_batched(queue, n, nrhs, A, B, X, info, count);
    case BFLY_C:
        return bfly_cgesv_batched(queue, n, nrhs, A, B, X, info, count);
    default:
        return bfly_zgesv_batched(queue, n, nrhs, A, B, X, info, count);
    }
}

/* bfly_?posv_batched. */
static inline bfly_status test_posv_batched(bfly_queue *queue, bfly_type type, bfly_uplo uplo,
                                            int n, int nrhs, const void *A, const void *B, void *X,
                                            int *info, int64_t count) {
    switch (type) {
    case BFLY_S:
        return bfly_sposv_batched(queue, uplo, n, nrhs, A, B, X, info, count);
    case BFLY_D:
        return bfly_dposv_batched(queue, uplo, n, nrhs, A, B, X, info, count);
    case BFLY_C:
        return bfly_cposv_batched(queue, uplo, n, nrhs, A, B, X, info, count);
    default:
        return bfly_zposv_batched(queue, uplo, n, nrhs, A, B, X, info, count);
    }
}

#endif
