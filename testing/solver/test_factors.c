/* Stored factors and what comes from them, and the inverse. */
#include "suite.h"

static void factored(bfly_type type) {
    enum { SEEDS = 3 };
    int turn = 0;
    for (int n = next_size(0); n; n = next_size(n)) {
        for (int i = 0; i < (test.quick ? 2 : OPS * (METHODS - 1)); i++, turn++) {
            bfly_method method = BFLY_METHOD_RBT + (turn + turn / OPS) % (METHODS - 1);
            /* A quarter of large Gaussian matrices leave the butterflies in real single precision.
             */
            const bool fragile = method == BFLY_METHOD_RBT && type == BFLY_S && n > 128;
            test_family family =
                method == BFLY_METHOD_NOPIV || fragile ? TEST_DOMINANT : TEST_GAUSSIAN;
            trial t = trial_create(type, family, n, turn % 2 ? 1 : 3, batch_count(n));
            t.call = CALL_FACTORED;
            t.options.method = method;
            t.op = turn % OPS;
            t.a.layout = turn / 2 % 2;
            trial_check(&t);
            /* Dominant matrices are all near one, so they share the luck of the seed. */
            while (fragile && !kept_first_route(&t) && ++t.options.seed < SEEDS)
                trial_check(&t);
            judge_first_route(&t);
            trial_destroy(&t);
        }
    }
}

static void factored_families(bfly_type type) {
    int turn = 0;
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial t = trial_create(type, EVERY_FAMILY, n, 2, TEST_FAMILIES);
        t.call = CALL_FACTORED;
        for (int i = 0; i < (test.quick ? 1 : OPS); i++, turn++) {
            t.op = turn % OPS;
            t.options.method = turn % METHODS;
            trial_check(&t);
        }
        trial_destroy(&t);
    }
}

/* No check stands behind these solves, so they show the stored factors as they are. Matrices that
 * defeat the first route must have been given pivoted factors. */
static void without_a(bfly_type type) {
    int turn = 0;
    for (int n = next_size(0); n; n = next_size(n)) {
        trial t = trial_create(type, TEST_DOMINANT, n, 2, batch_count(n) + 3);
        trial_draw(&t, 1, TEST_PERMUTATION, 0);
        trial_draw(&t, 2, TEST_BLOCK_GROWTH, 0);
        trial_draw(&t, 3, TEST_ZERO_ROW, 0);
        trial_draw(&t, 4, TEST_NAN, 0);
        t.call = CALL_FACTORS_ONLY;
        for (int i = 0; i < (test.quick ? 1 : OPS); i++, turn++) {
            t.op = turn % OPS;
            t.options.method = BFLY_METHOD_RBT + (turn + turn / OPS) % (METHODS - 1);
            t.in_place = turn % 2;
            trial_check(&t);
            /* Factors without pivoting pass their test with the help of refinement. */
            double bound = t.options.method == BFLY_METHOD_PIVOT ? 4 * test_error_bound(type, n)
                                                                 : cbrt(test_eps(type));
            for (int k = 0; k < t.count; k++)
                CHECK(t.info[k] != BFLY_UNCHECKED || trial_error(&t, k) <= bound,
                      "system %d (%s) has eta %.3g eps by %s", k, test_family_name(t.families[k]),
                      trial_error(&t, k) / test_eps(type), bfly_route_name(t.details[k].route));
        }
        trial_destroy(&t);
    }
}

static void one_matrix(bfly_type type) {
    int turn = 0;
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_GAUSSIAN, n, 2, batch_count(n));
        t.a.shared = true;
        for (int i = 0; i < 2; i++, turn++) {
            t.call = i ? CALL_FACTORS_ONLY : CALL_FACTORED;
            t.op = turn % OPS;
            trial_check(&t);
            double eta = test_worst_error(type, t.op, n, t.nrhs, t.A, t.B, t.X, t.count);
            CHECK(eta <= cbrt(test_eps(type)), "eta is %g", eta);
        }
        trial_destroy(&t);
    }
}

static void solve_again(trial *t, const bfly_plan *plan, bool with_a) {
    const trial_staging *s = &t->staged;
    trial_load(t);
    REQUIRE(bfly_solve_factored(plan, t->op, s->factors, with_a ? s->a.batch : bfly_no_batch(),
                                s->b.batch, s->x.batch, s->info.data, s->details.data, t->count,
                                NULL));
    trial_collect(t);
}

/* Unit vectors as right-hand sides make a diagonal system fall back. After that solve, here through
 * another plan, the factors still give the bits that they gave before. */
static void factors_unchanged(bfly_type type) {
    for (int n = next_sample_size(3); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_SIGNS, n, 1, batch_count(n));
        trial first = trial_create(type, TEST_SIGNS, n, 1, t.count);
        bfly_plan *other = NULL;
        t.options.method = BFLY_METHOD_RBT;
        first.options = t.options;
        first.call = CALL_FACTORS_ONLY;
        trial_run(&first);
        REQUIRE(bfly_plan_create(&other, t.queue, type, n, 1, t.count + 5, NULL));
        t.call = CALL_FACTORED;
        trial_stage(&t);
        REQUIRE(trial_launch(&t));
        for (int64_t i = 0; i < t.count * n; i++)
            test_set(type, t.B, i, i % n == 0);
        solve_again(&t, other, true);
        trial_judge(&t);
        memcpy(t.B, first.B, t.count * n * test_size(type));
        solve_again(&t, t.staged.plan, false);
        for (int k = 0; k < t.count; k++)
            judge_same_bits(&t, k, &first, k);
        bfly_plan_destroy(other);
        trial_release(&t);
        trial_destroy(&first);
        trial_destroy(&t);
    }
}

/* With the wrong factors every first answer is wrong, and each system is refactored from A. */
static void stale_factors(bfly_type type) {
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_DOMINANT, n, 2, batch_count(n));
        t.call = CALL_FACTORED;
        trial_stage(&t);
        REQUIRE(trial_launch(&t));
        for (int k = 0; k < t.count; k += 2)
            trial_draw(&t, k, TEST_PERMUTATION, 1);
        solve_again(&t, t.staged.plan, true);
        trial_judge(&t);
        trial_release(&t);
        trial_destroy(&t);
    }
}

/* Factors that were made without a check cannot vouch for their matrix. Here it is singular, and B
 * is in its range, so that the residual test has nothing against the answer. */
static void unchecked_factors(bfly_type type) {
    for (int n = next_sample_size(3); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_DEPENDENT_COLUMN, n, 1, batch_count(n));
        for (int k = 0; k < t.count; k++)
            memcpy(trial_b(&t, k), trial_a(&t, k), n * test_size(type));
        bfly_plan *checking = NULL;
        t.options.method = BFLY_METHOD_PIVOT;
        REQUIRE(bfly_plan_create(&checking, t.queue, type, n, 1, t.count, &t.options));
        t.options.skip_check = 1;
        t.call = CALL_FACTORED;
        trial_stage(&t);
        REQUIRE(trial_launch(&t));
        solve_again(&t, checking, true);
        t.options.skip_check = 0;
        trial_judge(&t);
        bfly_plan_destroy(checking);
        trial_release(&t);
        trial_destroy(&t);
    }
}

/* Even without a check, factors that partial pivoting has let grow are not stored. */
static void grown_factors(bfly_type type) {
    for (int n = next_sample_size(19); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_GROWTH, n, 1, 2);
        t.call = CALL_FACTORS_ONLY;
        t.options.method = BFLY_METHOD_PIVOT;
        t.options.skip_check = 1;
        trial_check(&t);
        double eta = test_worst_error(type, t.op, n, t.nrhs, t.A, t.B, t.X, t.count);
        CHECK(eta <= test_error_bound(type, n), "eta is %g", eta);
        trial_destroy(&t);
    }
}

/* Without pivoting, a leading block [p 1; 1 1] costs a first answer about 31 bits. Refinement would
 * win them back, but a solve from factors may have no A to refine with. */
static void rough_factors(void) {
    for (int n = next_sample_size(1); n; n = next_sample_size(n)) {
        trial t = trial_create(BFLY_D, TEST_IDENTITY, n, 1, 16);
        test_random random = {n};
        for (int k = 0; k < t.count; k++) {
            double *A = trial_a(&t, k);
            A[0] = ldexp(1 + test_uniform(&random), -31);
            A[1] = A[n] = 1;
        }
        t.call = CALL_FACTORS_ONLY;
        t.options.method = BFLY_METHOD_NOPIV;
        trial_check(&t);
        int pivoted = 0;
        for (int k = 0; k < t.count; k++)
            pivoted += t.details[k].route != BFLY_ROUTE_NOPIV;
        CHECK(pivoted >= t.count / 2, "only %d systems have pivoted factors", pivoted);
        trial_destroy(&t);
    }
}

static void check_against_getri(const trial *t) {
    int *pivots = test_malloc(t->n * sizeof *pivots);
    void *inverse = memcpy(trial_b(t, 0), t->A, (size_t)t->n * t->n * test_size(t->type));
    test_getrf(t->type, t->n, t->n, inverse, pivots);
    test_getri(t->type, t->n, inverse, pivots);
    double distance = test_distance(t->type, (int64_t)t->n * t->n, t->X, inverse);
    CHECK(distance * test_gecon(t->type, t->n, t->A) <= 2 * test_error_bound(t->type, t->n),
          "the inverse differs from LAPACK's by %g", distance);
    free(pivots);
}

static void inverse(bfly_type type) {
    int turn = 0;
    for (int n = next_size(0); n; n = next_size(n), turn++) {
        trial t = trial_create(type, TEST_GAUSSIAN, n, n, n <= 32 ? batch_count(n) : 3);
        t.call = CALL_INVERT;
        t.options.method = turn % 3 == 2 ? BFLY_METHOD_PIVOT : BFLY_METHOD_RBT;
        t.a.layout = turn % 2;
        t.x = (storage){.layout = turn / 2 % 2, .padding = turn % 3};
        trial_check(&t);
        judge_first_route(&t);
        check_against_getri(&t);
        trial_destroy(&t);
    }
}

static void inverse_families(bfly_type type) {
    for (int n = next_sample_size(0); n && n < (test.quick ? 64 : 128); n = next_sample_size(n)) {
        trial t = trial_create(type, EVERY_FAMILY, n, n, TEST_FAMILIES);
        t.call = CALL_INVERT;
        trial_check(&t);
        trial_destroy(&t);
    }
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"factored", .per_type = factored},
        {"factored_families", .per_type = factored_families},
        {"without_a", .per_type = without_a},
        {"one_matrix", .per_type = one_matrix},
        {"factors_unchanged", .per_type = factors_unchanged},
        {"stale_factors", .per_type = stale_factors},
        {"unchecked_factors", .per_type = unchecked_factors},
        {"grown_factors", .per_type = grown_factors},
        {"rough_factors", .once = rough_factors},
        {"inverse", .per_type = inverse},
        {"inverse_families", .per_type = inverse_families},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
