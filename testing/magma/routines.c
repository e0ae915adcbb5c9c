/* What MAGMA's names add to the blocks: older and unbatched forms, transposes, gerbt's butterflies
 * and gesv_rbt's outcomes. tester.c runs every batched routine in a solve. */
#include <stdlib.h>
#include <string.h>

#include "dense.h"
#include "systems.h"

enum { N = 7, NRHS = 2, COUNT = 5, A_LENGTH = N * N * COUNT, B_LENGTH = N * NRHS * COUNT };

typedef struct {
    void *A, *B; /* packed, on the host */
    systems s;
} fixture;

static void set_up(fixture *f, bfly_type type, const test_family families[COUNT]) {
    f->A = test_malloc(A_LENGTH * test_size(type));
    f->B = random_scalars(type, B_LENGTH, 0);
    test_random random = {1};
    for (int k = 0; k < COUNT; k++)
        test_matrix(type, families ? families[k] : TEST_DOMINANT, N, test_at(type, f->A, k * N * N),
                    &random);
    systems_create(&f->s, test.queue, type, N, NRHS, COUNT, f->A, f->B);
}

static void tear_down(fixture *f) {
    systems_destroy(&f->s);
    free(f->A);
    free(f->B);
}

/* The queue's A and B against the host's. */
static void check_equal(const fixture *f, bfly_type type, const char *what) {
    double a = test_distance(type, A_LENGTH, padded_fetch(&f->s.A), f->A) / test_eps(type);
    double b = test_distance(type, B_LENGTH, padded_fetch(&f->s.B), f->B) / test_eps(type);
    CHECK(a < THRESHOLD && b < THRESHOLD, "%s: A is off by %.3g eps, and B by %.3g", what, a, b);
}

static void other_forms(bfly_type type) {
    fixture f;
    set_up(&f, type, NULL);
    const arguments a = f.s.arguments;
    void *first_A = f.s.A.storage.data, *first_B = f.s.B.storage.data;

    TYPED(type, magmablas_, prbt, N, first_A, a.ldda, a.du, a.dv, a.queue);
    dense_prbt(type, N, a.U, a.V, f.A, 1);
    TYPED(type, magmablas_, prbt_mv, N, NRHS, a.dv, first_B, a.lddb, a.queue);
    TYPED(type, magmablas_, prbt_mtv, N, NRHS, a.du, first_B, a.lddb, a.queue);
    dense_apply(type, false, N, a.V, f.B, NRHS);
    dense_apply(type, true, N, a.U, f.B, NRHS);
    check_equal(&f, type, "unbatched");

    TYPED(type, magmablas_, prbt_mv, N, a.dv, first_B, a.queue);
    TYPED(type, magmablas_, prbt_mtv, N, a.du, first_B, a.queue);
    dense_apply(type, false, N, a.V, f.B, 1);
    dense_apply(type, true, N, a.U, f.B, 1);
    check_equal(&f, type, "old, unbatched");

    TYPED(type, magmablas_, prbt_mv_batched, N, a.dv, a.dB, COUNT, a.queue);
    TYPED(type, magmablas_, prbt_mtv_batched, N, a.du, a.dB, COUNT, a.queue);
    for (int k = 0; k < COUNT; k++) {
        dense_apply(type, false, N, a.V, test_at(type, f.B, k * N * NRHS), 1);
        dense_apply(type, true, N, a.U, test_at(type, f.B, k * N * NRHS), 1);
    }
    check_equal(&f, type, "old, batched");
    tear_down(&f);
}

static void gerbt(bfly_type type) {
    for (int gen = MagmaFalse; gen <= MagmaTrue; gen++) {
        fixture f;
        set_up(&f, type, NULL);
        arguments a = f.s.arguments;
        a.gen = gen;
        test_fill(type, a.U, 4 * N, 2);
        void *given = copy_of(type, a.U, 4 * N);
        CHECK(call(type, GERBT, &a) == 0 && f.s.info == 0, "failed: %s", bfly_last_error());
        bool kept = memcmp(given, a.U, f.s.weights.bytes) == 0;
        CHECK(kept == !gen, "with gen = %d, U and V were %s", gen, kept ? "kept" : "written");
        dense_prbt(type, N, a.U, a.V, f.A, COUNT);
        dense_apply(type, true, N, a.U, f.B, NRHS * COUNT);
        check_equal(&f, type, "gerbt");
        free(given);
        tear_down(&f);
    }
}

static void transposes(bfly_type type) {
    const magma_trans_t trans[] = {[BFLY_NO_TRANS] = MagmaNoTrans,
                                   [BFLY_TRANS] = MagmaTrans,
                                   [BFLY_CONJ_TRANS] = MagmaConjTrans};
    for (bfly_op op = BFLY_NO_TRANS; op <= BFLY_CONJ_TRANS; op++)
        for (int pivoted = 0; pivoted < 2; pivoted++) {
            fixture f;
            set_up(&f, type, NULL);
            f.s.arguments.trans = trans[op];
            REQUIRE(call(type, pivoted ? GETRF : GETRF_NOPIV, &f.s.arguments));
            REQUIRE(call(type, pivoted ? GETRS : GETRS_NOPIV, &f.s.arguments));
            double eta = test_worst_error(type, op, N, NRHS, f.A, f.B, padded_fetch(&f.s.B), COUNT);
            CHECK(eta < THRESHOLD * test_eps(type), "trans %d, pivoted %d: the error is %.3g",
                  (int)trans[op], pivoted, eta);
            tear_down(&f);
        }
}

static void zero_pivots(bfly_type type) {
    static const test_family families[COUNT] = {TEST_DOMINANT, TEST_ANTI_IDENTITY};
    for (routine r = GESV; r <= GESV_NOPIV; r++) {
        fixture f;
        set_up(&f, type, families);
        REQUIRE(call(type, r, &f.s.arguments));
        const int *dinfo = test_download(&f.s.dinfo);
        CHECK(dinfo[0] == 0 && dinfo[1] == (r == GESV_NOPIV), "%s: dinfo is %d, %d",
              routine_name(r), dinfo[0], dinfo[1]);
        tear_down(&f);
    }
}

/* posv leaves the other triangle as it was, and tells where a matrix stops being definite. */
static void triangles(bfly_type type) {
    static const test_family families[COUNT] = {TEST_DEFINITE, TEST_SIGNS, TEST_LAST_PIVOT_NEGATIVE,
                                                TEST_DEFINITE, TEST_DEFINITE};
    for (int uplo = MagmaUpper; uplo <= MagmaLower; uplo++) {
        fixture f;
        set_up(&f, type, families);
        f.s.arguments.uplo = uplo;
        REQUIRE(call(type, POSV, &f.s.arguments));
        const int *dinfo = test_download(&f.s.dinfo), other = uplo == MagmaUpper ? 1 : N;
        const void *A = padded_fetch(&f.s.A), *X = padded_fetch(&f.s.B);
        CHECK(dinfo[0] == 0 && dinfo[1] == 2 && dinfo[2] == N, "dinfo is %d, %d, %d", dinfo[0],
              dinfo[1], dinfo[2]);
        CHECK(test_get(type, A, other) == test_get(type, f.A, other),
              "uplo %d wrote the other triangle", uplo);
        const double eta = test_backward_error(type, BFLY_NO_TRANS, N, NRHS, f.A, f.B, X);
        CHECK(eta < THRESHOLD * test_eps(type), "uplo %d: the error is %.3g", uplo, eta);
        tear_down(&f);
    }
}

/* Two systems that need care, a singular one, one with a NaN, and a nearly singular one. */
static void outcomes(bfly_type type) {
    static const test_family families[COUNT] = {TEST_ANTI_IDENTITY, TEST_SCALED, TEST_ZERO_ROW,
                                                TEST_NAN, TEST_IDENTITY};
    static const int expected[COUNT] = {0, 0, N, N, N + 1};
    fixture f;
    set_up(&f, type, families);
    void *last = test_at(type, f.A, (COUNT - 1) * N * N);
    test_set(type, last, 1, 1);
    test_set(type, last, N, 1 + 2 * test_eps(type));
    systems_destroy(&f.s);
    systems_create(&f.s, test.queue, type, N, NRHS, COUNT, f.A, f.B);

    REQUIRE(call(type, GESV_RBT, &f.s.arguments));
    CHECK(test_unchanged(&f.s.A.storage), "A was written");
    const int *dinfo = test_download(&f.s.dinfo);
    const void *X = padded_fetch(&f.s.B);
    for (int k = 0; k < COUNT; k++) {
        void *a = test_at(type, f.A, k * N * N), *b = test_at(type, f.B, k * N * NRHS);
        void *y = copy_of(type, b, N * NRHS);
        int info = -1, code = TYPED(type, magma_, gesv_rbt, MagmaFalse, N, NRHS, a, N, y, N, &info);
        CHECK(dinfo[k] == expected[k] && info == expected[k] && code == info,
              "system %d: dinfo is %d, and on the host %d and %d, not %d", k, dinfo[k], info, code,
              expected[k]);
        const void *answers[] = {test_at(type, X, k * N * NRHS), y};
        for (int i = 0; i < 2 && expected[k] != N; i++) {
            double eta = test_backward_error(type, BFLY_NO_TRANS, N, NRHS, a, b, answers[i]);
            CHECK(eta <= test_error_bound(type, N), "system %d, form %d: eta is %.3g", k, i, eta);
        }
        free(y);
    }
    tear_down(&f);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"other forms", .per_type = other_forms}, {"gerbt", .per_type = gerbt},
        {"transposes", .per_type = transposes},   {"zero pivots", .per_type = zero_pivots},
        {"outcomes", .per_type = outcomes},       {"triangles", .per_type = triangles},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
