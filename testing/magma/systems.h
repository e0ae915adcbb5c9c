/* Everything that MAGMA's batched routines take, for a batch of systems, and a way to call each of
 * those routines on it. */
#ifndef TESTING_MAGMA_SYSTEMS_H
#define TESTING_MAGMA_SYSTEMS_H

#include <magma_v2.h>

#include "padded.h"

typedef enum {
    PRBT = 1,
    PRBT_MV,
    PRBT_MTV,
    GERBT,
    GESV_RBT,
    GESV,
    GESV_NOPIV,
    GETRF,
    GETRF_NOPIV,
    GETRS,
    GETRS_NOPIV,
    GETRI,
    POSV,
    POTRF,
    POTRS,
    ROUTINES_END
} routine;

const char *routine_name(routine r);

/* The arguments of a call. getri takes dB and lddb for its result. */
typedef struct {
    int gen, trans, uplo, m, n, nrhs, ldda, lddb, count;
    void *dA, *dB, *dipiv, *dinfo, *du, *dv, *U, *V, *info, *queue;
} arguments;

/* What the routine returns, or 0 if that is void. */
int call(bfly_type type, routine r, const arguments *a);

typedef struct {
    padded A, B, pivots;
    test_buffer dinfo, weights; /* the host's copy of the weights is U and V */
    int info;
    arguments arguments;
} systems;

/* From packed A and B. The weights are those that gerbt generates. */
void systems_create(systems *s, bfly_queue *queue, bfly_type type, int n, int nrhs, int count,
                    const void *A, const void *B);
void systems_destroy(systems *s);

#endif
