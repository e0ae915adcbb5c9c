/* MAGMA's raw LU routines, on bfly's building blocks. */
#include "../blocks.h"
#include "arguments.h"
#include "common/error.h"

static argument pivots(bool pivoted, int use, int **dipiv, int length, int count) {
    return only_if(pivoted, array(bfly_matrices("dipiv", use, bfly_pointers(dipiv, 0),
                                                BFLY_ELEMENT(int), length, 1, count)));
}

int bfly_magma_getrf(bfly_type type, bool pivoted, int m, int n, const void *dA, int ldda,
                     int **dipiv, int *dinfo, int count, bfly_queue *queue) {
    const argument list[] = {
        order("m", m),
        order("n", n),
        matrices("dA", BFLY_IN | BFLY_OUT, dA, ldda, type, m, n, count),
        leading("ldda", ldda, m),
        pivots(pivoted, BFLY_OUT, dipiv, m < n ? m : n, count),
        outcomes(BFLY_OUT, dinfo, count),
        amount("count", count),
        required("queue", queue),
    };
    BFLY_TRY(bfly_magma_check(queue, list, BFLY_LENGTH(list)));
    return bfly_magma_code(queue, bfly_getrf(queue, type, m, n, bfly_pointers(dA, ldda),
                                             bfly_pointers(dipiv, 0), dinfo, count));
}

int bfly_magma_getrs(bfly_type type, bool pivoted, int trans, int n, int nrhs, const void *dA,
                     int ldda, int **dipiv, const void *dB, int lddb, int *dinfo, int count,
                     bfly_queue *queue) {
    const argument list[] = {
        number("trans", trans, MagmaNoTrans, MagmaConjTrans),
        order("n", n),
        amount("nrhs", nrhs),
        matrices("dA", BFLY_IN, dA, ldda, type, n, n, count),
        leading("ldda", ldda, n),
        pivots(pivoted, BFLY_IN, dipiv, n, count),
        matrices("dB", BFLY_IN | BFLY_OUT, dB, lddb, type, n, nrhs, count),
        leading("lddb", lddb, n),
        only_if(!pivoted, outcomes(BFLY_OUT | BFLY_OPTIONAL, dinfo, count)),
        amount("count", count),
        required("queue", queue),
    };
    BFLY_TRY(bfly_magma_check(queue, list, BFLY_LENGTH(list)));
    bfly_op op = (bfly_op)(trans - MagmaNoTrans); /* the two enumerations run in the same order */
    return bfly_magma_code(queue, bfly_getrs(queue, type, op, n, nrhs, bfly_pointers(dA, ldda),
                                             bfly_pointers(dipiv, 0), bfly_pointers(dB, lddb),
                                             dinfo, count));
}

int bfly_magma_gesv(bfly_type type, bool pivoted, int n, int nrhs, const void *dA, int ldda,
                    int **dipiv, const void *dB, int lddb, int *dinfo, int count,
                    bfly_queue *queue) {
    const argument list[] = {
        order("n", n),
        amount("nrhs", nrhs),
        matrices("dA", BFLY_IN | BFLY_OUT, dA, ldda, type, n, n, count),
        leading("ldda", ldda, n),
        pivots(pivoted, BFLY_OUT, dipiv, n, count),
        matrices("dB", BFLY_IN | BFLY_OUT, dB, lddb, type, n, nrhs, count),
        leading("lddb", lddb, n),
        outcomes(BFLY_OUT, dinfo, count),
        amount("count", count),
        required("queue", queue),
    };
    BFLY_TRY(bfly_magma_check(queue, list, BFLY_LENGTH(list)));
    if (nrhs == 0)
        return MAGMA_SUCCESS;
    BFLY_TRY(bfly_magma_getrf(type, pivoted, n, n, dA, ldda, dipiv, dinfo, count, queue));
    return bfly_magma_getrs(type, pivoted, MagmaNoTrans, n, nrhs, dA, ldda, dipiv, dB, lddb, NULL,
                            count, queue);
}

int bfly_magma_getri(bfly_type type, int n, const void *dLU, int ldda, int **dipiv,
                     const void *dInv, int lddi, int *dinfo, int count, bfly_queue *queue) {
    const argument list[] = {
        order("n", n),
        matrices("dLU", BFLY_IN, dLU, ldda, type, n, n, count),
        leading("ldda", ldda, n),
        pivots(true, BFLY_IN, dipiv, n, count),
        matrices("dInv", BFLY_OUT, dInv, lddi, type, n, n, count),
        leading("lddi", lddi, n),
        outcomes(BFLY_OUT, dinfo, count),
        amount("count", count),
        required("queue", queue),
    };
    BFLY_TRY(bfly_magma_check(queue, list, BFLY_LENGTH(list)));
    return bfly_magma_code(queue, bfly_getri(queue, type, n, bfly_pointers(dLU, ldda),
                                             bfly_pointers(dipiv, 0), bfly_pointers(dInv, lddi),
                                             dinfo, count));
}
