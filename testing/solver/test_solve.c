/* bfly_solve in every kernel: each method, each family, and each route. */
#include "suite.h"

/* Systems that suit the method are solved, and by its first route. */
static void check_first_route(bfly_type type, bfly_method method, test_family family, int nrhs) {
    for (int n = next_size(0); n; n = next_size(n)) {
        trial t = trial_create(type, family, n, nrhs, batch_count(n));
        t.options.method = method;
        trial_check(&t);
        judge_first_route(&t);
        trial_destroy(&t);
    }
}

static void rbt(bfly_type type) {
    check_first_route(type, BFLY_METHOD_RBT, TEST_GAUSSIAN, 1);
}

static void pivot(bfly_type type) {
    check_first_route(type, BFLY_METHOD_PIVOT, TEST_GAUSSIAN, 1);
}

static void nopiv(bfly_type type) {
    check_first_route(type, BFLY_METHOD_NOPIV, TEST_DOMINANT, 1);
    if (!test.quick)
        check_first_route(type, BFLY_METHOD_NOPIV, TEST_DEFINITE, 2);
}

static void automatic(bfly_type type) {
    check_first_route(type, BFLY_METHOD_AUTO, TEST_GAUSSIAN, 3);
}

static void many_columns(bfly_type type) {
    static const int columns[] = {2, 4, 5, 8, 9, 16, 17, 33, 70};
    int turn = 0;
    for (int n = next_size(0); n; n = next_size(n)) {
        for (int method = BFLY_METHOD_RBT; method <= BFLY_METHOD_PIVOT; method++) {
            int nrhs = columns[turn++ % TEST_LENGTH(columns)];
            trial t = trial_create(type, TEST_GAUSSIAN, n, nrhs, batch_count(n));
            t.options.method = method;
            trial_check(&t);
            judge_first_route(&t);
            trial_destroy(&t);
        }
    }
}

/* Good and bad systems side by side. */
static void families(bfly_type type) {
    int turn = 0;
    for (int n = next_size(0); n; n = next_size(n)) {
        int rounds = n <= 32 && !test.quick ? 4 : 1;
        trial t = trial_create(type, EVERY_FAMILY, n, 1, (int64_t)rounds * TEST_FAMILIES);
        for (int i = 0; i < (test.quick ? 1 : METHODS - 1); i++) {
            t.options.method = BFLY_METHOD_RBT + turn++ % (METHODS - 1);
            trial_check(&t);
        }
        trial_destroy(&t);
    }
}

/* Without pivoting the anti-identity has a zero pivot. */
static void second_route(bfly_type type) {
    for (int n = next_size(1); n; n = next_size(n)) {
        trial t = trial_create(type, TEST_DOMINANT, n, 2, batch_count(n));
        for (int64_t k = 1; k < t.count; k += 3)
            trial_draw(&t, k, TEST_ANTI_IDENTITY, 0);
        t.options.method = BFLY_METHOD_NOPIV;
        trial_check(&t);
        for (int64_t k = 0; k < t.count; k++)
            CHECK(t.details[k].route ==
                      (k % 3 == 1 ? BFLY_ROUTE_PARTIAL_PIVOTING : BFLY_ROUTE_NOPIV),
                  "system %d took %s", (int)k, bfly_route_name(t.details[k].route));
        trial_destroy(&t);
    }
}

/* Partial pivoting grows the last column of G to 2^(n - 1). Until that passes 1 / eps, refinement
 * may rescue it, so there none is allowed. */
static void last_route(bfly_type type) {
    for (int n = next_size(19); n; n = next_size(n)) {
        trial t = trial_create(type, TEST_GROWTH, n, 2, 3);
        trial_draw(&t, 1, TEST_DOMINANT, 0);
        t.options.method = BFLY_METHOD_PIVOT;
        if (ldexp(test_eps(type), n - 1) < n)
            t.options.max_refinements = 0;
        trial_check(&t);
        for (int k = 0; k < t.count; k++)
            CHECK(t.details[k].route ==
                      (k == 1 ? BFLY_ROUTE_PARTIAL_PIVOTING : BFLY_ROUTE_COMPLETE_PIVOTING),
                  "system %d took %s", k, bfly_route_name(t.details[k].route));
        trial_destroy(&t);
    }
}

/* Rows and columns scaled by powers of two change no digit of the true answer, and must cost few
 * of the computed one. A small eta alone would not show that. */
static void scaling(bfly_type type) {
    enum { MOST_EXPONENT = 26 };
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_POSITIVE, n, 1, batch_count(n));
        trial plain = trial_create(type, TEST_POSITIVE, n, 1, t.count);
        double *scales = test_malloc(t.count * n * sizeof *scales);
        test_random random = {n};
        for (int64_t k = 0; k < t.count * n; k++) {
            int64_t system = k / n;
            int line = (int)(k % n);
            double row = ldexp(1, test_below(&random, 2 * MOST_EXPONENT) - MOST_EXPONENT);
            scales[k] = ldexp(1, test_below(&random, 2 * MOST_EXPONENT) - MOST_EXPONENT);
            test_set(type, t.B, k, test_get(type, t.B, k) * row);
            trial_scale_line(&t, system, true, line, row);
            trial_scale_line(&t, system, false, line, scales[k]);
        }
        t.options.method = BFLY_METHOD_RBT;
        trial_check(&t);
        for (int64_t k = 0; k < t.count * n; k++)
            test_set(type, plain.X, k, test_get(type, t.X, k) * scales[k]);
        for (int k = 0; k < t.count; k++) {
            double eta = trial_error(&plain, k);
            CHECK(t.info[k] != BFLY_SOLVED || eta <= 4 * test_error_bound(type, n),
                  "system %d has eta %.3g eps without its scaling", k, eta / test_eps(type));
        }
        free(scales);
        trial_destroy(&plain);
        trial_destroy(&t);
    }
}

/* A matrix is scaled as a whole if its lines are all of one size. A single row or column that is
 * not must be noticed, or the probe would send the system to the next route. */
static void one_odd_line(bfly_type type) {
    enum { SIDES = 2, SIZES = 2, EXPONENT = 45 };
    static const int orders[] = {13, 16, 22, 32, 37, 203};
    for (size_t i = 0; i < TEST_LENGTH(orders); i++) {
        const int n = orders[i], step = n < 64 ? 1 : (n - 1) / 2;
        if (!test_wants(n))
            continue;
        /* In a dominant matrix a small column also shows in its row, and so proves less. */
        const test_family family = n < 64 ? TEST_GAUSSIAN : TEST_DOMINANT;
        trial t = trial_create(type, family, n, 1, SIDES * SIZES * ((n - 1) / step + 1));
        for (int k = 0; k < t.count; k++) {
            int line = k / (SIDES * SIZES) * step, is_row = k % SIDES;
            double scale = ldexp(1, k / SIDES % SIZES ? EXPONENT : -EXPONENT);
            trial_scale_line(&t, k, is_row, line, scale);
        }
        t.options.method = BFLY_METHOD_RBT;
        trial_check(&t);
        judge_first_route(&t);
        trial_destroy(&t);
    }
}

/* Past the tuned sizes: several panels, the last one partial. */
static void large(bfly_type type) {
    int n = test.quick ? 200 : 523;
    if (!test_wants(n))
        return;
    trial t = trial_create(type, TEST_DOMINANT, n, 2, 4);
    trial_draw(&t, 1, TEST_PERMUTATION, 0);
    trial_draw(&t, 2, TEST_ZERO_COLUMN, 0);
    trial_draw(&t, 3, TEST_GAUSSIAN, 0);
    for (int method = BFLY_METHOD_RBT; method < METHODS; method++) {
        t.options.method = method;
        trial_check(&t);
    }
    trial_destroy(&t);
}

/* More systems than a GPU works on at once, or scans at once for the few that fell back. */
static void long_batch(void) {
    static const struct {
        int n, count, period; /* of the systems that fall back */
    } batches[] = {{3, 600011, 997}, {16, 9001, 997}, {163, 293, 7}};
    for (size_t i = 0; i < TEST_LENGTH(batches); i++) {
        const int n = batches[i].n, period = batches[i].period;
        if (!test_wants(n))
            continue;
        trial t = trial_create(BFLY_C, TEST_DOMINANT, n, 1, test.quick ? period : batches[i].count);
        for (int64_t k = t.count - 1; k >= 0; k -= period)
            trial_draw(&t, k, k % 2 ? TEST_PERMUTATION : TEST_ZERO_COLUMN, k);
        trial_check(&t);
        trial_destroy(&t);
    }
}

/* After ill-conditioned systems a GPU's inverse engine hands some others down untried. None may be
 * lost, and it must take up its work again. */
static void hard_start(bfly_type type) {
    enum { N = 41 };
    if (!test.gpu || !test_wants(N) || !has_rough_inverse(test_letter(type), N)) {
        test_skip("no inverse engine serves");
        return;
    }
    trial t = trial_create(type, TEST_DOMINANT, N, 1, test.quick ? 240 : 8192);
    for (int64_t k = 0; k < t.count / 6; k++)
        trial_draw(&t, k, TEST_HILBERT, k);
    t.options.method = BFLY_METHOD_RBT;
    trial_check(&t);
    const int route = t.details[t.count - 1].route;
    CHECK(route == BFLY_ROUTE_RBT, "the last system took %s", bfly_route_name(route));
    trial_destroy(&t);
}

/* On a GPU the LU then goes in several sections, or panels of cuBLAS. It may divide the columns by
 * L on the way, where refinement would hide a fault: so one solve has none. */
static void many_sections(bfly_type type) {
    const int n = test.quick ? 403 : 1043;
    if (!test_wants(n)) {
        test_skip("too large for this run");
        return;
    }
    for (int mixed = 0; mixed < 2; mixed++) {
        trial t = trial_create(type, TEST_DOMINANT, n, mixed ? 1 : 3, test.quick ? 1 : 2);
        t.options.method = mixed ? BFLY_METHOD_RBT : BFLY_METHOD_NOPIV;
        t.options.max_refinements = mixed ? t.options.max_refinements : 0;
        trial_check(&t);
        judge_first_route(&t);
        trial_destroy(&t);
    }
}

/* An operand, up to BFLY_MAX_N, is the order. */
static void very_large(void) {
    int n = test.operand ? (int)strtol(test.operand, NULL, 10) : test.quick ? 260 : 1100;
    if (!test_wants(n))
        return;
    trial t = trial_create(BFLY_S, TEST_DOMINANT, n, 1, 1);
    t.op = BFLY_TRANS;
    trial_check(&t);
    trial_destroy(&t);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"rbt", .per_type = rbt},
        {"pivot", .per_type = pivot},
        {"nopiv", .per_type = nopiv},
        {"auto", .per_type = automatic},
        {"many_columns", .per_type = many_columns},
        {"second_route", .per_type = second_route},
        {"last_route", .per_type = last_route},
        {"families", .per_type = families},
        {"scaling", .per_type = scaling},
        {"one_odd_line", .per_type = one_odd_line},
        {"large", .per_type = large},
        {"long_batch", .once = long_batch},
        {"hard_start", .per_type = hard_start},
        {"many_sections", .per_type = many_sections},
        {"very_large", .once = very_large},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
