/* The functions of bfly/blocks.h in one precision. The includer defines TYPED(name), TYPE and T. */

bfly_status TYPED(prbt_generate)(int n, uint64_t seed, T *u, T *v) {
    return bfly_prbt_generate(TYPE, n, seed, u, v);
}

bfly_status TYPED(prbt_batched)(bfly_queue *queue, int n, bfly_batch A, const T *u, const T *v,
                                int64_t count) {
    return bfly_prbt(queue, TYPE, n, A, u, v, count);
}

bfly_status TYPED(prbt_mv_batched)(bfly_queue *queue, int n, int nrhs, const T *v, bfly_batch B,
                                   int64_t count) {
    return bfly_prbt_apply(queue, TYPE, false, n, nrhs, v, B, count);
}

bfly_status TYPED(prbt_mtv_batched)(bfly_queue *queue, int n, int nrhs, const T *u, bfly_batch B,
                                    int64_t count) {
    return bfly_prbt_apply(queue, TYPE, true, n, nrhs, u, B, count);
}

bfly_status TYPED(getrf_batched)(bfly_queue *queue, int m, int n, bfly_batch A, bfly_batch pivots,
                                 int *info, int64_t count) {
    return bfly_getrf(queue, TYPE, m, n, A, pivots, info, count);
}

bfly_status TYPED(getrs_batched)(bfly_queue *queue, bfly_op op, int n, int nrhs, bfly_batch LU,
                                 bfly_batch pivots, bfly_batch B, int64_t count) {
    return bfly_getrs(queue, TYPE, op, n, nrhs, LU, pivots, B, NULL, count);
}

bfly_status TYPED(getri_batched)(bfly_queue *queue, int n, bfly_batch LU, bfly_batch pivots,
                                 bfly_batch X, int *info, int64_t count) {
    return bfly_getri(queue, TYPE, n, LU, pivots, X, info, count);
}

bfly_status TYPED(potrf_batched)(bfly_queue *queue, bfly_uplo uplo, int n, bfly_batch A, int *info,
                                 int64_t count) {
    return bfly_potrf(queue, TYPE, uplo, n, A, info, count);
}

bfly_status TYPED(potrs_batched)(bfly_queue *queue, bfly_uplo uplo, int n, int nrhs,
                                 bfly_batch factor, bfly_batch B, int64_t count) {
    return bfly_potrs(queue, TYPE, uplo, n, nrhs, factor, B, count);
}

#undef TYPED
#undef TYPE
#undef T
