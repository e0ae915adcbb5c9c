/* Every error exit of the building blocks, under both sets of names, and the empty calls. */
#include <stdlib.h>
#include <string.h>

#include "systems.h"

enum { N = 5, NRHS = 5, COUNT = 3 };

static void create(systems *s, bfly_type type) {
    void *A = random_scalars(type, N * N * COUNT, 0);
    systems_create(s, test.queue, type, N, NRHS, COUNT, A, A);
    free(A);
}

static void check_untouched(const systems *s) {
    CHECK(test_unchanged(&s->A.storage) && test_unchanged(&s->B.storage) &&
              test_unchanged(&s->pivots.storage) && test_unchanged(&s->dinfo) &&
              test_unchanged(&s->weights),
          "an array was written");
}

/* The message must start with the name. Then another takes its place, so that none is stale. */
static void check_names(const char *name) {
    const char *message = bfly_last_error();
    size_t length = strlen(name);
    CHECK(strncmp(message, name, length) == 0 && message[length] == ' ',
          "the message, \"%s\", is not about %s", message, name);
    bfly_queue *queue = NULL;
    bfly_queue_create_on_stream(&queue, -1, NULL);
}

/* ---- MAGMA's names -------------------------------------------------------------------------- */

/* The prototypes, as MAGMA has them, with the names that messages use. */
enum { MAX_ARGUMENTS = 12 };
static const char *const prototypes[ROUTINES_END][MAX_ARGUMENTS + 1] = {
    [PRBT] = {"n", "A", "ldda", "u", "v", "count", "queue"},
    [PRBT_MV] = {"n", "nrhs", "v", "B", "lddb", "count", "queue"},
    [PRBT_MTV] = {"n", "nrhs", "u", "B", "lddb", "count", "queue"},
    [GERBT] = {"gen", "n", "nrhs", "dA", "ldda", "dB", "lddb", "U", "V", "info", "count", "queue"},
    [GESV_RBT] = {"n", "nrhs", "dA", "ldda", "dB", "lddb", "dinfo", "count", "queue"},
    [GESV] = {"n", "nrhs", "dA", "ldda", "dipiv", "dB", "lddb", "dinfo", "count", "queue"},
    [GESV_NOPIV] = {"n", "nrhs", "dA", "ldda", "dB", "lddb", "dinfo", "count", "queue"},
    [GETRF] = {"m", "n", "dA", "ldda", "dipiv", "dinfo", "count", "queue"},
    [GETRF_NOPIV] = {"m", "n", "dA", "ldda", "dinfo", "count", "queue"},
    [GETRS] = {"trans", "n", "nrhs", "dA", "ldda", "dipiv", "dB", "lddb", "count", "queue"},
    [GETRS_NOPIV] = {"trans", "n", "nrhs", "dA", "ldda", "dB", "lddb", "dinfo", "count", "queue"},
    [GETRI] = {"n", "dLU", "ldda", "dipiv", "dInv", "lddi", "dinfo", "count", "queue"},
    [POSV] = {"uplo", "n", "nrhs", "dA", "ldda", "dB", "lddb", "dinfo", "count", "queue"},
    [POTRF] = {"uplo", "n", "dA", "ldda", "dinfo", "count", "queue"},
    [POTRS] = {"uplo", "n", "nrhs", "dA", "ldda", "dB", "lddb", "count", "queue"},
};

/* Gives the named argument one of its two bad values. */
static void spoil(arguments *a, const char *name, int variant) {
    const struct {
        const char *name;
        int *field, bad[2];
    } numbers[] = {
        {"gen", &a->gen, {-1, 2}},          {"trans", &a->trans, {0, MagmaConjTrans + 1}},
        {"m", &a->m, {-1, BFLY_MAX_N + 1}}, {"n", &a->n, {-1, BFLY_MAX_N + 1}},
        {"nrhs", &a->nrhs, {-1, -9}},       {"count", &a->count, {-1, -9}},
        {"ldda", &a->ldda, {0, N - 1}},     {"lddb", &a->lddb, {0, N - 1}},
        {"lddi", &a->lddb, {0, N - 1}},     {"uplo", &a->uplo, {BFLY_LOWER, MagmaFull}},
    };
    const struct {
        const char *name;
        void **field;
    } pointers[] = {
        {"A", &a->dA},  {"dA", &a->dA},   {"dLU", &a->dA},      {"B", &a->dB},
        {"dB", &a->dB}, {"dInv", &a->dB}, {"u", &a->du},        {"v", &a->dv},
        {"U", &a->U},   {"V", &a->V},     {"dipiv", &a->dipiv}, {"dinfo", &a->dinfo},
    };
    for (int i = 0; i < TEST_LENGTH(numbers); i++)
        if (strcmp(name, numbers[i].name) == 0)
            *numbers[i].field = numbers[i].bad[variant];
    for (int i = 0; i < TEST_LENGTH(pointers); i++)
        if (strcmp(name, pointers[i].name) == 0)
            *pointers[i].field = variant ? (char *)*pointers[i].field + 1 : NULL;
    if (strcmp(name, "info") == 0)
        a->info = NULL;
    if (strcmp(name, "queue") == 0)
        a->queue = NULL;
}

static void check_position(systems *s, bfly_type type, routine r, int position, int variant) {
    const char *name = prototypes[r][position - 1];
    if (r == GETRS_NOPIV && strcmp(name, "dinfo") == 0 && variant == 0)
        return; /* it may be NULL */
    test_context("%s with bad %s, variant %d", routine_name(r), name, variant);
    arguments a = s->arguments;
    spoil(&a, name, variant);
    int code = call(type, r, &a), expected = r < GERBT ? 0 : -position;
    CHECK(code == expected, "returned %d, not %d", code, expected);
    CHECK(r != GERBT || !a.info || s->info == code, "*info is %d, not %d", s->info, code);
    check_names(name);
    check_untouched(s);
}

static void positions(bfly_type type) {
    systems s;
    create(&s, type);
    for (routine r = PRBT; r < ROUTINES_END; r++)
        for (int position = 1; prototypes[r][position - 1]; position++)
            for (int variant = 0; variant < 2; variant++)
                check_position(&s, type, r, position, variant);

    test_context("getri in place");
    arguments a = s.arguments;
    a.dB = a.dA;
    CHECK(call(type, GETRI, &a) == -5, "dInv was not refused");
    check_untouched(&s);
    systems_destroy(&s);
}

static void empty_calls(bfly_type type) {
    systems s;
    create(&s, type);
    for (routine r = PRBT; r < ROUTINES_END; r++) {
        test_context("%s", routine_name(r));
        arguments no_order = s.arguments, no_columns = s.arguments;
        arguments no_systems = {.trans = MagmaNoTrans,
                                .uplo = MagmaUpper,
                                .m = N,
                                .n = N,
                                .nrhs = 1,
                                .ldda = N,
                                .lddb = N,
                                .info = &s.info,
                                .queue = test.queue};
        no_order.n = no_columns.nrhs = no_columns.m = 0;
        CHECK(call(type, r, &no_order) == 0, "n = 0 was refused: %s", bfly_last_error());
        CHECK(call(type, r, &no_systems) == 0, "count = 0 was refused: %s", bfly_last_error());
        if (r != PRBT && r != GETRI && r != POTRF)
            CHECK(call(type, r, &no_columns) == 0, "refused: %s", bfly_last_error());
        check_untouched(&s);
    }
    systems_destroy(&s);
}

static void host_solver(void) {
    double A[] = {1, 2, 3, 4}, B[] = {5, 6};
    int info[8] = {0};
    const int codes[] = {
        magma_dgesv_rbt((magma_bool_t)2, 2, 1, A, 2, B, 2, &info[0]),
        magma_dgesv_rbt(MagmaTrue, -1, 1, A, 2, B, 2, &info[1]),
        magma_dgesv_rbt(MagmaTrue, 2, -1, A, 2, B, 2, &info[2]),
        magma_dgesv_rbt(MagmaTrue, 2, 1, NULL, 2, B, 2, &info[3]),
        magma_dgesv_rbt(MagmaTrue, 2, 1, A, 1, B, 2, &info[4]),
        magma_dgesv_rbt(MagmaTrue, 2, 1, A, 2, A, 2, &info[5]),
        magma_dgesv_rbt(MagmaTrue, 2, 1, A, 2, B, 1, &info[6]),
    };
    for (int i = 0; i < TEST_LENGTH(codes); i++)
        CHECK(codes[i] == -1 - i && info[i] == -1 - i, "argument %d gave %d, and info %d", i + 1,
              codes[i], info[i]);
    CHECK(magma_dgesv_rbt(MagmaTrue, 2, 1, A, 2, B, 2, NULL) == -8, "a NULL info was accepted");
    CHECK(A[0] == 1 && B[0] == 5 && B[1] == 6, "an array was written");
}

/* ---- bfly's names --------------------------------------------------------------------------- */

static void refused(bfly_status status, bfly_status expected, const char *name, int line) {
    test_context("the call on line %d", line);
    CHECK(status == expected, "returned %d, not %d", status, expected);
    if (name)
        check_names(name);
}

#define REFUSED(name, routine, ...)                                                                \
    refused(TYPED(type, bfly_, routine, __VA_ARGS__), BFLY_ERROR_ARGUMENT, name, __LINE__)
#define TOO_LARGE(name, routine, ...)                                                              \
    refused(TYPED(type, bfly_, routine, __VA_ARGS__), BFLY_ERROR_LIMIT, name, __LINE__)

static void bfly_butterflies(bfly_type type) {
    systems s;
    create(&s, type);
    bfly_queue *q = test.queue;
    const bfly_batch A = padded_batch(&s.A, false), none = bfly_no_batch();
    void *u = s.arguments.du, *v = s.arguments.dv;
    REFUSED("n", prbt_generate, -1, 1, s.arguments.U, s.arguments.V);
    REFUSED("u", prbt_generate, N, 1, NULL, s.arguments.V);
    REFUSED("v", prbt_generate, N, 1, s.arguments.U, NULL);
    REFUSED("n", prbt_batched, q, -1, A, u, v, COUNT);
    TOO_LARGE("n", prbt_batched, q, BFLY_MAX_N + 1, A, u, v, COUNT);
    REFUSED("A", prbt_batched, q, N, none, u, v, COUNT);
    REFUSED("A", prbt_batched, q, N, bfly_row_major(A), u, v, COUNT);
    REFUSED(NULL, prbt_batched, q, N, bfly_strided(A.data, N - 1, A.stride), u, v, COUNT);
    REFUSED(NULL, prbt_batched, q, N, bfly_strided(A.data, A.ld, 0), u, v, COUNT);
    REFUSED(NULL, prbt_batched, q, N, A, A.data, v, COUNT);
    REFUSED("u", prbt_batched, q, N, A, NULL, v, COUNT);
    REFUSED("v", prbt_batched, q, N, A, u, NULL, COUNT);
    REFUSED("count", prbt_batched, q, N, A, u, v, -1);
    TOO_LARGE(NULL, prbt_batched, q, N, A, u, v, INT64_MAX);
    REFUSED("n", prbt_mv_batched, q, -1, 1, v, A, COUNT);
    REFUSED("nrhs", prbt_mv_batched, q, N, -1, v, A, COUNT);
    REFUSED("v", prbt_mv_batched, q, N, 1, NULL, A, COUNT);
    REFUSED("u", prbt_mtv_batched, q, N, 1, NULL, A, COUNT);
    REFUSED("B", prbt_mtv_batched, q, N, 1, u, none, COUNT);
    REFUSED("count", prbt_mtv_batched, q, N, 1, u, A, -1);
    check_untouched(&s);
    systems_destroy(&s);
}

static void bfly_lu(bfly_type type) {
    systems s;
    create(&s, type);
    bfly_queue *q = test.queue;
    const bfly_batch A = padded_batch(&s.A, false), B = padded_batch(&s.B, false);
    const bfly_batch P = padded_batch(&s.pivots, false), none = bfly_no_batch();
    int *info = s.dinfo.data;
    REFUSED("m", getrf_batched, q, -1, N, A, P, info, COUNT);
    TOO_LARGE("n", getrf_batched, q, N, BFLY_MAX_N + 1, A, P, info, COUNT);
    REFUSED("A", getrf_batched, q, N, N, none, P, info, COUNT);
    REFUSED("A", getrf_batched, q, N, N, bfly_row_major(A), P, info, COUNT);
    REFUSED(NULL, getrf_batched, q, N, N, A, bfly_strided(P.data, 0, N - 1), info, COUNT);
    REFUSED("info", getrf_batched, q, N, N, A, P, NULL, COUNT);
    REFUSED("count", getrf_batched, q, N, N, A, P, info, -1);
    REFUSED("op", getrs_batched, q, (bfly_op)3, N, 1, A, P, B, COUNT);
    REFUSED("n", getrs_batched, q, BFLY_TRANS, -1, 1, A, P, B, COUNT);
    REFUSED("nrhs", getrs_batched, q, BFLY_TRANS, N, -1, A, P, B, COUNT);
    REFUSED("LU", getrs_batched, q, BFLY_TRANS, N, 1, none, P, B, COUNT);
    REFUSED("B", getrs_batched, q, BFLY_TRANS, N, 1, A, P, none, COUNT);
    REFUSED("count", getrs_batched, q, BFLY_TRANS, N, 1, A, P, B, -1);
    REFUSED("X", getri_batched, q, N, A, P, none, info, COUNT);
    REFUSED(NULL, getri_batched, q, N, A, P, A, info, COUNT);
    REFUSED("info", getri_batched, q, N, A, P, B, NULL, COUNT);
    if (test.gpu)
        REFUSED("info", getrf_batched, q, N, N, A, P, s.dinfo.host, COUNT);
    check_untouched(&s);
    systems_destroy(&s);
}

static void bfly_cholesky(bfly_type type) {
    systems s;
    create(&s, type);
    bfly_queue *q = test.queue;
    const bfly_batch A = padded_batch(&s.A, false), B = padded_batch(&s.B, false),
                     none = bfly_no_batch();
    int *info = s.dinfo.data;
    void *a = s.A.storage.data, *b = s.B.storage.data;
    REFUSED("uplo", potrf_batched, q, (bfly_uplo)2, N, A, info, COUNT);
    TOO_LARGE("n", potrf_batched, q, BFLY_LOWER, BFLY_MAX_N + 1, A, info, COUNT);
    REFUSED("A", potrf_batched, q, BFLY_LOWER, N, none, info, COUNT);
    REFUSED("A", potrf_batched, q, BFLY_UPPER, N, bfly_row_major(A), info, COUNT);
    REFUSED("info", potrf_batched, q, BFLY_UPPER, N, A, NULL, COUNT);
    REFUSED("count", potrf_batched, q, BFLY_UPPER, N, A, info, -1);
    REFUSED("uplo", potrs_batched, q, (bfly_uplo)MagmaLower, N, 1, A, B, COUNT);
    REFUSED("nrhs", potrs_batched, q, BFLY_LOWER, N, -1, A, B, COUNT);
    REFUSED("factor", potrs_batched, q, BFLY_LOWER, N, 1, none, B, COUNT);
    REFUSED("B", potrs_batched, q, BFLY_UPPER, N, 1, A, A, COUNT);
    REFUSED("uplo", posv_batched, q, (bfly_uplo)'L', N, 1, a, b, b, info, COUNT);
    REFUSED("uplo", posv_batched, q, (bfly_uplo)-1, 0, 0, a, b, b, info, 0);
    REFUSED("A", posv_batched, q, BFLY_UPPER, N, 1, NULL, b, b, info, COUNT);
    check_untouched(&s);
    systems_destroy(&s);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"positions", .per_type = positions}, {"empty calls", .per_type = empty_calls},
        {"host solver", .once = host_solver}, {"bfly's butterflies", .per_type = bfly_butterflies},
        {"bfly's LU", .per_type = bfly_lu},   {"bfly's Cholesky", .per_type = bfly_cholesky},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
