/* MAGMA's butterfly, LU and Cholesky routines in one precision. The includer defines what memory.h
 * needs, and BFLY_MAGMA_TYPE. A name that starts with d is in the queue's memory. */

/* A = U^T A V, B = V B and B = U^T B, as bfly/blocks.h defines them. */

static inline void BFLY_MAGMA(magmablas_, prbt_batched)(magma_int_t n, BFLY_MAGMA_T **dA,
                                                        magma_int_t ldda, const BFLY_MAGMA_T *du,
                                                        const BFLY_MAGMA_T *dv, magma_int_t count,
                                                        magma_queue_t queue) {
    bfly_magma_prbt(BFLY_MAGMA_TYPE, n, bfly_pointers(dA, ldda), du, dv, count, queue);
}

static inline void BFLY_MAGMA(magmablas_, prbt_mv_batched)(magma_int_t n, magma_int_t nrhs,
                                                           const BFLY_MAGMA_T *dw,
                                                           BFLY_MAGMA_T **dB, magma_int_t lddb,
                                                           magma_int_t count, magma_queue_t queue) {
    bfly_magma_prbt_apply(BFLY_MAGMA_TYPE, false, n, nrhs, dw, bfly_pointers(dB, lddb), count,
                          queue);
}

static inline void BFLY_MAGMA(magmablas_, prbt_mtv_batched)(magma_int_t n, magma_int_t nrhs,
                                                            const BFLY_MAGMA_T *dw,
                                                            BFLY_MAGMA_T **dB, magma_int_t lddb,
                                                            magma_int_t count,
                                                            magma_queue_t queue) {
    bfly_magma_prbt_apply(BFLY_MAGMA_TYPE, true, n, nrhs, dw, bfly_pointers(dB, lddb), count,
                          queue);
}

static inline void BFLY_MAGMA(magmablas_, prbt)(magma_int_t n, BFLY_MAGMA_T *dA, magma_int_t ldda,
                                                const BFLY_MAGMA_T *du, const BFLY_MAGMA_T *dv,
                                                magma_queue_t queue) {
    bfly_magma_prbt(BFLY_MAGMA_TYPE, n, bfly_strided(dA, ldda, 0), du, dv, 1, queue);
}

static inline void BFLY_MAGMA(magmablas_, prbt_mv)(magma_int_t n, magma_int_t nrhs,
                                                   const BFLY_MAGMA_T *dw, BFLY_MAGMA_T *dB,
                                                   magma_int_t lddb, magma_queue_t queue) {
    bfly_magma_prbt_apply(BFLY_MAGMA_TYPE, false, n, nrhs, dw, bfly_strided(dB, lddb, 0), 1, queue);
}

static inline void BFLY_MAGMA(magmablas_, prbt_mtv)(magma_int_t n, magma_int_t nrhs,
                                                    const BFLY_MAGMA_T *dw, BFLY_MAGMA_T *dB,
                                                    magma_int_t lddb, magma_queue_t queue) {
    bfly_magma_prbt_apply(BFLY_MAGMA_TYPE, true, n, nrhs, dw, bfly_strided(dB, lddb, 0), 1, queue);
}

/* The argument lists up to MAGMA 2.8, for one right-hand side. */

static inline void BFLY_MAGMA_OLD(prbt_mv_batched)(magma_int_t n, const BFLY_MAGMA_T *dw,
                                                   BFLY_MAGMA_T **dB, magma_int_t count,
                                                   magma_queue_t queue) {
    BFLY_MAGMA(magmablas_, prbt_mv_batched)(n, 1, dw, dB, n, count, queue);
}

static inline void BFLY_MAGMA_OLD(prbt_mtv_batched)(magma_int_t n, const BFLY_MAGMA_T *dw,
                                                    BFLY_MAGMA_T **dB, magma_int_t count,
                                                    magma_queue_t queue) {
    BFLY_MAGMA(magmablas_, prbt_mtv_batched)(n, 1, dw, dB, n, count, queue);
}

static inline void BFLY_MAGMA_OLD(prbt_mv)(magma_int_t n, const BFLY_MAGMA_T *dw, BFLY_MAGMA_T *dB,
                                           magma_queue_t queue) {
    BFLY_MAGMA(magmablas_, prbt_mv)(n, 1, dw, dB, n, queue);
}

static inline void BFLY_MAGMA_OLD(prbt_mtv)(magma_int_t n, const BFLY_MAGMA_T *dw, BFLY_MAGMA_T *dB,
                                            magma_queue_t queue) {
    BFLY_MAGMA(magmablas_, prbt_mtv)(n, 1, dw, dB, n, queue);
}

/* prbt and prbt_mtv, with U and V in host memory, which `gen` fills first. Returns when done. */
static inline magma_int_t
BFLY_MAGMA(magma_, gerbt_batched)(magma_bool_t gen, magma_int_t n, magma_int_t nrhs,
                                  BFLY_MAGMA_T **dA, magma_int_t ldda, BFLY_MAGMA_T **dB,
                                  magma_int_t lddb, BFLY_MAGMA_T *U, BFLY_MAGMA_T *V,
                                  magma_int_t *info, magma_int_t count, magma_queue_t queue) {
    return bfly_magma_gerbt(BFLY_MAGMA_TYPE, gen, n, nrhs, dA, ldda, dB, lddb, U, V, info, count,
                            queue);
}

/* The checked solver, which leaves A as it was and returns when done. dinfo[k] is 0 if solved,
 * n + 1 if ill-conditioned, and n on any other outcome. */
static inline magma_int_t
BFLY_MAGMA(magma_, gesv_rbt_batched)(magma_int_t n, magma_int_t nrhs, BFLY_MAGMA_T **dA,
                                     magma_int_t ldda, BFLY_MAGMA_T **dB, magma_int_t lddb,
                                     magma_int_t *dinfo, magma_int_t count, magma_queue_t queue) {
    return bfly_magma_gesv_rbt(BFLY_MAGMA_TYPE, n, nrhs, dA, ldda, dB, lddb, dinfo, count, queue);
}

/* The same for one system, on the CPU. It refines where it must, whatever `refine` says. */
static inline magma_int_t BFLY_MAGMA(magma_, gesv_rbt)(magma_bool_t refine, magma_int_t n,
                                                       magma_int_t nrhs, const BFLY_MAGMA_T *A,
                                                       magma_int_t lda, BFLY_MAGMA_T *B,
                                                       magma_int_t ldb, magma_int_t *info) {
    return bfly_magma_gesv_rbt_host(BFLY_MAGMA_TYPE, refine, n, nrhs, A, lda, B, ldb, info);
}

/* The rest are LAPACK's raw operations: they do not check their answers. */

static inline magma_int_t BFLY_MAGMA(magma_, getrf_batched)(magma_int_t m, magma_int_t n,
                                                            BFLY_MAGMA_T **dA, magma_int_t ldda,
                                                            magma_int_t **dipiv, magma_int_t *dinfo,
                                                            magma_int_t count,
                                                            magma_queue_t queue) {
    return bfly_magma_getrf(BFLY_MAGMA_TYPE, true, m, n, dA, ldda, dipiv, dinfo, count, queue);
}

static inline magma_int_t
BFLY_MAGMA(magma_, getrf_nopiv_batched)(magma_int_t m, magma_int_t n, BFLY_MAGMA_T **dA,
                                        magma_int_t ldda, magma_int_t *dinfo, magma_int_t count,
                                        magma_queue_t queue) {
    return bfly_magma_getrf(BFLY_MAGMA_TYPE, false, m, n, dA, ldda, NULL, dinfo, count, queue);
}

static inline magma_int_t BFLY_MAGMA(magma_, getrs_batched)(magma_trans_t trans, magma_int_t n,
                                                            magma_int_t nrhs, BFLY_MAGMA_T **dA,
                                                            magma_int_t ldda, magma_int_t **dipiv,
                                                            BFLY_MAGMA_T **dB, magma_int_t lddb,
                                                            magma_int_t count,
                                                            magma_queue_t queue) {
    return bfly_magma_getrs(BFLY_MAGMA_TYPE, true, trans, n, nrhs, dA, ldda, dipiv, dB, lddb, NULL,
                            count, queue);
}

static inline magma_int_t
BFLY_MAGMA(magma_, getrs_nopiv_batched)(magma_trans_t trans, magma_int_t n, magma_int_t nrhs,
                                        BFLY_MAGMA_T **dA, magma_int_t ldda, BFLY_MAGMA_T **dB,
                                        magma_int_t lddb, magma_int_t *dinfo, magma_int_t count,
                                        magma_queue_t queue) {
    return bfly_magma_getrs(BFLY_MAGMA_TYPE, false, trans, n, nrhs, dA, ldda, NULL, dB, lddb, dinfo,
                            count, queue);
}

static inline magma_int_t BFLY_MAGMA(magma_, gesv_batched)(magma_int_t n, magma_int_t nrhs,
                                                           BFLY_MAGMA_T **dA, magma_int_t ldda,
                                                           magma_int_t **dipiv, BFLY_MAGMA_T **dB,
                                                           magma_int_t lddb, magma_int_t *dinfo,
                                                           magma_int_t count, magma_queue_t queue) {
    return bfly_magma_gesv(BFLY_MAGMA_TYPE, true, n, nrhs, dA, ldda, dipiv, dB, lddb, dinfo, count,
                           queue);
}

static inline magma_int_t
BFLY_MAGMA(magma_, gesv_nopiv_batched)(magma_int_t n, magma_int_t nrhs, BFLY_MAGMA_T **dA,
                                       magma_int_t ldda, BFLY_MAGMA_T **dB, magma_int_t lddb,
                                       magma_int_t *dinfo, magma_int_t count, magma_queue_t queue) {
    return bfly_magma_gesv(BFLY_MAGMA_TYPE, false, n, nrhs, dA, ldda, NULL, dB, lddb, dinfo, count,
                           queue);
}

static inline magma_int_t BFLY_MAGMA(magma_, getri_outofplace_batched)(
    magma_int_t n, BFLY_MAGMA_T **dLU, magma_int_t ldda, magma_int_t **dipiv, BFLY_MAGMA_T **dInv,
    magma_int_t lddi, magma_int_t *dinfo, magma_int_t count, magma_queue_t queue) {
    return bfly_magma_getri(BFLY_MAGMA_TYPE, n, dLU, ldda, dipiv, dInv, lddi, dinfo, count, queue);
}

static inline magma_int_t BFLY_MAGMA(magma_, potrf_batched)(magma_uplo_t uplo, magma_int_t n,
                                                            BFLY_MAGMA_T **dA, magma_int_t ldda,
                                                            magma_int_t *dinfo, magma_int_t count,
                                                            magma_queue_t queue) {
    return bfly_magma_potrf(BFLY_MAGMA_TYPE, uplo, n, dA, ldda, dinfo, count, queue);
}

static inline magma_int_t BFLY_MAGMA(magma_, potrs_batched)(magma_uplo_t uplo, magma_int_t n,
                                                            magma_int_t nrhs, BFLY_MAGMA_T **dA,
                                                            magma_int_t ldda, BFLY_MAGMA_T **dB,
                                                            magma_int_t lddb, magma_int_t count,
                                                            magma_queue_t queue) {
    return bfly_magma_potrs(BFLY_MAGMA_TYPE, false, uplo, n, nrhs, dA, ldda, dB, lddb, NULL, count,
                            queue);
}

static inline magma_int_t BFLY_MAGMA(magma_, posv_batched)(magma_uplo_t uplo, magma_int_t n,
                                                           magma_int_t nrhs, BFLY_MAGMA_T **dA,
                                                           magma_int_t ldda, BFLY_MAGMA_T **dB,
                                                           magma_int_t lddb, magma_int_t *dinfo,
                                                           magma_int_t count, magma_queue_t queue) {
    return bfly_magma_potrs(BFLY_MAGMA_TYPE, true, uplo, n, nrhs, dA, ldda, dB, lddb, dinfo, count,
                            queue);
}
