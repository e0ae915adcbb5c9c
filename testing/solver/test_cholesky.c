/* Raw potrf and potrs on LAPACK's nine types of definite matrix, with LAPACK's factors, info and
 * pass mark. */
#include <cblas.h>

#include "suite.h"

enum { PASS_MARK = 30, INDEFINITE = TEST_DEFINITE_KINDS, WITH_NAN, KINDS };

typedef bfly_status potrf(bfly_queue *, bfly_uplo, int, bfly_batch, int *, int64_t);
typedef bfly_status potrs(bfly_queue *, bfly_uplo, int, int, bfly_batch, bfly_batch, int64_t);
static potrf *const potrfs[] = {bfly_spotrf_batched, bfly_dpotrf_batched, bfly_cpotrf_batched,
                                bfly_zpotrf_batched};
static potrs *const potrss[] = {bfly_spotrs_batched, bfly_dpotrs_batched, bfly_cpotrs_batched,
                                bfly_zpotrs_batched};

static bool is_inside(bfly_uplo uplo, int64_t i, int64_t j) {
    return uplo == BFLY_LOWER ? i >= j : i <= j;
}

/* The factor's triangle alone, in complex double. Fails unless the other is still garbage. */
static bfly_cdouble *triangle_of(const trial *t, const void *factor, bool with_garbage) {
    const int64_t n = t->n;
    bfly_cdouble *wide = test_malloc(n * n * sizeof *wide);
    bool intact = true;
    for (int64_t at = 0; at < n * n; at++) {
        const bool inside = is_inside(t->options.uplo, at % n, at / n);
        wide[at] = inside ? test_get(t->type, factor, at) : 0;
        intact &= inside || test_is_garbage(test_at(t->type, factor, at), test_size(t->type));
    }
    CHECK(intact || !with_garbage, "the other triangle was written");
    return wide;
}

/* LAPACK's ||L L^H - A|| / (n ||A|| eps), in the 1-norm. */
static double factor_ratio(const trial *t, int64_t k, const bfly_cdouble *factor) {
    const int n = t->n;
    const bool lower = t->options.uplo == BFLY_LOWER;
    const bfly_cdouble one = 1, minus_one = -1;
    bfly_cdouble *R = test_malloc((size_t)n * n * sizeof *R);
    double norm = 0, residual = 0;
    for (int i = 0; i < n * n; i++)
        R[i] = test_get(t->type, trial_a(t, k), i);
    for (int64_t j = 0; j < n; j++)
        norm = fmax(norm, cblas_dzasum(n, R + j * n, 1));
    cblas_zgemm(CblasColMajor, lower ? CblasNoTrans : CblasConjTrans,
                lower ? CblasConjTrans : CblasNoTrans, n, n, n, &one, factor, n, factor, n,
                &minus_one, R, n);
    for (int64_t j = 0; j < n; j++) {
        const double sum = cblas_dzasum(n, R + j * n, 1);
        residual = isnan(sum) ? INFINITY : fmax(residual, sum);
    }
    free(R);
    return residual / norm / n / test_eps(t->type);
}

/* Returns whether matrix k has a factor. */
static bool judge_factor(const trial *t, int64_t k, const void *factor) {
    const int n = t->n, kind = (int)(k % KINDS), info = t->info[k];
    const size_t bytes = (size_t)n * n * test_size(t->type);
    void *reference = memcpy(test_malloc(bytes), trial_a(t, k), bytes);
    /* OpenBLAS does not stop at a NaN, as the reference LAPACK does. */
    const int expected = kind == WITH_NAN ? n : test_potrf(t->type, t->options.uplo, n, reference);
    bfly_cdouble *ours = triangle_of(t, factor, true), *theirs = triangle_of(t, reference, false);
    CHECK(info == expected || (kind == TEST_VERY_ILL_KIND && info >= 0 && info <= n),
          "type %d has info %d, not %d", kind + 1, info, expected);
    if (info == 0) {
        const double ratio = factor_ratio(t, k, ours);
        const double distance = test_distance(BFLY_Z, (int64_t)n * n, ours, theirs);
        const bool is_ill = kind == TEST_ILL_KIND || kind == TEST_VERY_ILL_KIND;
        CHECK(ratio < PASS_MARK, "type %d has the ratio %g", kind + 1, ratio);
        CHECK(is_ill || distance <= 2 * test_error_bound(t->type, n),
              "type %d is %g from LAPACK's factor", kind + 1, distance);
    }
    free(theirs);
    free(ours);
    free(reference);
    return info == 0;
}

static void check_blocks(trial *t) {
    const int n = t->n;
    const bfly_uplo uplo = t->options.uplo;
    trial_describe(t);
    stored_batch a =
        stored_create(t->queue, (batch_shape){t->type, n, n, t->count, NULL, true}, t->a);
    stored_batch b =
        stored_create(t->queue, (batch_shape){t->type, n, t->nrhs, t->count, NULL, false}, t->b);
    test_buffer info = test_buffer_create(t->queue, NULL, t->count * sizeof(int));
    void *factors = trial_triangles(t);
    stored_write(&a, factors);
    stored_write(&b, t->B);
    REQUIRE(potrfs[t->type](t->queue, uplo, n, a.batch, info.data, t->count));
    test_download(&a.elements);
    REQUIRE(potrss[t->type](t->queue, uplo, n, t->nrhs, a.batch, b.batch, t->count));
    CHECK(test_unchanged(&a.elements), "potrs wrote its factor");
    CHECK(stored_read(&a, factors) && stored_read(&b, t->X), "padding was written");
    memcpy(t->info, test_download(&info), info.bytes);
    for (int64_t k = 0; k < t->count; k++)
        if (judge_factor(t, k, test_at(t->type, factors, k * n * n)))
            CHECK(trial_error(t, k) <= PASS_MARK * test_eps(t->type), "type %d has eta %g eps",
                  (int)(k % KINDS) + 1, trial_error(t, k) / test_eps(t->type));
    free(factors);
    test_buffer_destroy(&info);
    stored_destroy(&b);
    stored_destroy(&a);
}

static void check_order(bfly_type type, int n, int64_t count, int turn) {
    trial t = trial_create(type, TEST_IDENTITY, n, turn % 3 ? 1 + n % 3 : 15, count);
    t.options.structure = BFLY_POSITIVE_DEFINITE;
    for (int64_t k = 0; k < count; k++) {
        const int kind = (int)(k % KINDS);
        if (kind < TEST_DEFINITE_KINDS)
            test_latms_definite(type, kind, n, trial_a(&t, k), k + (int64_t)n * KINDS);
        else
            trial_draw(&t, k, kind == INDEFINITE ? TEST_LAST_PIVOT_NEGATIVE : TEST_DEFINITE, n);
        if (kind == WITH_NAN) {
            test_set(type, trial_a(&t, k), n - 1, NAN);
            test_set(type, trial_a(&t, k), (int64_t)(n - 1) * n, NAN);
        }
    }
    trial_draw_products(&t, n);
    for (int i = turn; i < turn + (test.quick ? 1 : 2); i++) {
        t.options.uplo = i % 2;
        t.a = (storage){.padding = i % 3, .gap = i % 5 / 4, .pointers = i % 7 < 2};
        t.b = (storage){.padding = (i + 1) % 3, .pointers = i % 5 < 2};
        check_blocks(&t);
    }
    trial_destroy(&t);
}

static void programme(bfly_type type) {
    int turn = type;
    for (int n = next_size(0); n; n = next_size(n))
        check_order(type, n, n <= 32 && !test.quick ? 3 * KINDS + 2 : KINDS, turn++);
}

static void large(bfly_type type) {
    const int n = test.quick ? 260 : 530;
    if (test_wants(n))
        check_order(type, n, 3, type);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {{"programme", .per_type = programme},
                                      {"large", .per_type = large}};
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
