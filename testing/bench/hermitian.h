/* Hermitian positive definite matrices as signal processing has them. */
#ifndef BENCH_HERMITIAN_H
#define BENCH_HERMITIAN_H

#include "testing.h"

typedef struct {
    const char *name;
    void (*make)(bfly_type type, int n, void *A, test_random *random);
    int distinct; /* matrices that are repeated to fill a batch; 0 if all differ */
} matrix_kind;

/* H^H H + 0.01 I, with H Gaussian, 2n x n, over sqrt(2n): an equaliser's matrix. */
extern const matrix_kind GRAM;
/* G G^H / n + I, with G Gaussian, n x n. */
extern const matrix_kind COVARIANCE;
/* Eigenvalues that fall geometrically from 1 to 1e-5, as in audio. */
extern const matrix_kind GRADED;

#endif
