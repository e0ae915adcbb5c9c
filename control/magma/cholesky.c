/* MAGMA's raw Cholesky routines, on bfly's building blocks. */
#include "../blocks.h"
#include "arguments.h"
#include "common/error.h"

static argument triangle(int uplo) {
    return number("uplo", uplo, MagmaUpper, MagmaLower);
}

static bfly_uplo translate(int uplo) {
    return uplo == MagmaUpper ? BFLY_UPPER : BFLY_LOWER;
}

int bfly_magma_potrf(bfly_type type, int uplo, int n, const void *dA, int ldda, int *dinfo,
                     int count, bfly_queue *queue) {
    const argument list[] = {
        triangle(uplo),
        order("n", n),
        matrices("dA", BFLY_IN | BFLY_OUT, dA, ldda, type, n, n, count),
        leading("ldda", ldda, n),
        outcomes(BFLY_OUT, dinfo, count),
        amount("count", count),
        required("queue", queue),
    };
    BFLY_TRY(bfly_magma_check(queue, list, BFLY_LENGTH(list)));
    return bfly_magma_code(
        queue, bfly_potrf(queue, type, translate(uplo), n, bfly_pointers(dA, ldda), dinfo, count));
}

int bfly_magma_potrs(bfly_type type, bool factoring, int uplo, int n, int nrhs, const void *dA,
                     int ldda, const void *dB, int lddb, int *dinfo, int count, bfly_queue *queue) {
    const argument list[] = {
        triangle(uplo),
        order("n", n),
        amount("nrhs", nrhs),
        matrices("dA", factoring ? BFLY_IN | BFLY_OUT : BFLY_IN, dA, ldda, type, n, n, count),
        leading("ldda", ldda, n),
        matrices("dB", BFLY_IN | BFLY_OUT, dB, lddb, type, n, nrhs, count),
        leading("lddb", lddb, n),
        only_if(factoring, outcomes(BFLY_OUT, dinfo, count)),
        amount("count", count),
        required("queue", queue),
    };
    BFLY_TRY(bfly_magma_check(queue, list, BFLY_LENGTH(list)));
    if (factoring && nrhs > 0)
        BFLY_TRY(bfly_magma_potrf(type, uplo, n, dA, ldda, dinfo, count, queue));
    return bfly_magma_code(queue,
                           bfly_potrs(queue, type, translate(uplo), n, nrhs,
                                      bfly_pointers(dA, ldda), bfly_pointers(dB, lddb), count));
}
