/* Calls MAGMA's batched routines by number. */
#include "systems.h"

const char *routine_name(routine r) {
    static const char *const names[ROUTINES_END] = {
        NULL,    "prbt",       "prbt_mv", "prbt_mtv",    "gerbt", "gesv_rbt",
        "gesv",  "gesv_nopiv", "getrf",   "getrf_nopiv", "getrs", "getrs_nopiv",
        "getri", "posv",       "potrf",   "potrs"};
    return names[r];
}

#define CALL(prefix, name, ...) TYPED(type, prefix, name##_batched, __VA_ARGS__, a->count, a->queue)

int call(bfly_type type, routine r, const arguments *a) {
    int n = a->n, nrhs = a->nrhs, ldda = a->ldda, lddb = a->lddb;
    void *dA = a->dA, *dB = a->dB;
    switch (r) {
    case PRBT:
        CALL(magmablas_, prbt, n, dA, ldda, a->du, a->dv);
        return 0;
    case PRBT_MV:
        CALL(magmablas_, prbt_mv, n, nrhs, a->dv, dB, lddb);
        return 0;
    case PRBT_MTV:
        CALL(magmablas_, prbt_mtv, n, nrhs, a->du, dB, lddb);
        return 0;
    case GERBT:
        return CALL(magma_, gerbt, a->gen, n, nrhs, dA, ldda, dB, lddb, a->U, a->V, a->info);
    case GESV_RBT:
        return CALL(magma_, gesv_rbt, n, nrhs, dA, ldda, dB, lddb, a->dinfo);
    case GESV:
        return CALL(magma_, gesv, n, nrhs, dA, ldda, a->dipiv, dB, lddb, a->dinfo);
    case GESV_NOPIV:
        return CALL(magma_, gesv_nopiv, n, nrhs, dA, ldda, dB, lddb, a->dinfo);
    case GETRF:
        return CALL(magma_, getrf, a->m, n, dA, ldda, a->dipiv, a->dinfo);
    case GETRF_NOPIV:
        return CALL(magma_, getrf_nopiv, a->m, n, dA, ldda, a->dinfo);
    case GETRS:
        return CALL(magma_, getrs, a->trans, n, nrhs, dA, ldda, a->dipiv, dB, lddb);
    case GETRS_NOPIV:
        return CALL(magma_, getrs_nopiv, a->trans, n, nrhs, dA, ldda, dB, lddb, a->dinfo);
    case POSV:
        return CALL(magma_, posv, a->uplo, n, nrhs, dA, ldda, dB, lddb, a->dinfo);
    case POTRF:
        return CALL(magma_, potrf, a->uplo, n, dA, ldda, a->dinfo);
    case POTRS:
        return CALL(magma_, potrs, a->uplo, n, nrhs, dA, ldda, dB, lddb);
    default:
        return CALL(magma_, getri_outofplace, n, dA, ldda, a->dipiv, dB, lddb, a->dinfo);
    }
}

void systems_create(systems *s, bfly_queue *queue, bfly_type type, int n, int nrhs, int count,
                    const void *A, const void *B) {
    size_t size = test_size(type);
    s->A = padded_create(queue, size, n, n, count, A);
    s->B = padded_create(queue, size, n, nrhs, count, B);
    s->pivots = padded_create(queue, sizeof(int), n, 1, count, NULL);
    s->dinfo = test_buffer_create(queue, NULL, count * sizeof(int));
    s->weights = test_buffer_create(queue, NULL, 4 * size * n);
    s->info = -1;
    void *U = s->weights.host, *V = test_at(type, U, 2 * n);
    REQUIRE(TYPED(type, bfly_, prbt_generate, n, 0, U, V));
    test_upload(&s->weights);
    s->arguments = (arguments){.gen = MagmaTrue,
                               .trans = MagmaNoTrans,
                               .uplo = MagmaLower,
                               .m = n,
                               .n = n,
                               .nrhs = nrhs,
                               .ldda = s->A.ld,
                               .lddb = s->B.ld,
                               .count = count,
                               .dA = s->A.pointers.data,
                               .dB = s->B.pointers.data,
                               .dipiv = s->pivots.pointers.data,
                               .dinfo = s->dinfo.data,
                               .du = s->weights.data,
                               .dv = test_at(type, s->weights.data, 2 * n),
                               .U = U,
                               .V = V,
                               .info = &s->info,
                               .queue = queue};
}

void systems_destroy(systems *s) {
    padded_destroy(&s->A);
    padded_destroy(&s->B);
    padded_destroy(&s->pivots);
    test_buffer_destroy(&s->dinfo);
    test_buffer_destroy(&s->weights);
}
