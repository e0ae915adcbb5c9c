/* The CPU and a GPU, given the same systems, come to the same outcomes. */
#include "suite.h"

enum { CPU, GPU, BACK_ENDS };

typedef struct {
    trial on[BACK_ENDS];
} pair;

static const char *const NAMES[BACK_ENDS] = {"CPU", "GPU"};

/* Runs the trial, which then belongs to the pair, and a copy of it on the CPU. */
static pair run_both(trial t) {
    const size_t column_bytes = t.count * t.n * test_size(t.type);
    const trial room = trial_create(t.type, TEST_IDENTITY, t.n, t.nrhs, t.count);
    pair p = {{room, t}};
    trial *copy = &p.on[CPU];
    memcpy(copy->A, t.A, column_bytes * t.n);
    memcpy(copy->B, t.B, column_bytes * t.nrhs);
    memcpy(copy->families, t.families, t.count * sizeof *t.families);
    copy->queue = NULL;
    copy->call = t.call;
    copy->options = t.options;
    copy->a = t.a;
    for (int side = 0; side < BACK_ENDS; side++)
        trial_run(&p.on[side]);
    return p;
}

static void pair_destroy(pair *p) {
    for (int side = 0; side < BACK_ENDS; side++)
        trial_destroy(&p->on[side]);
}

/* Rounding decides whether a singular matrix meets a pivot of exactly zero. With one it has no
 * answer, and without one an answer that is flagged, if anything is checked. */
static bool agree(const pair *p, int k) {
    const trial *t = &p->on[GPU];
    const int cpu = p->on[CPU].info[k], gpu = t->info[k];
    const test_family family = t->families[k];
    if (cpu == gpu || !test_is_singular(family) || family >= TEST_ZERO_ROW)
        return cpu == gpu;
    return cpu != BFLY_SOLVED && gpu != BFLY_SOLVED;
}

static void check_outcomes(const pair *p) {
    for (int k = 0; k < p->on[GPU].count; k++)
        CHECK(agree(p, k), "system %d (%s) is %s on the CPU, but %s on the GPU", k,
              test_family_name(p->on[GPU].families[k]), bfly_info_name(p->on[CPU].info[k]),
              bfly_info_name(p->on[GPU].info[k]));
}

static void check_route(const pair *p, int k, int route) {
    for (int side = 0; side < BACK_ENDS; side++)
        CHECK(p->on[side].details[k].route == route, "system %d took %s on the %s", k,
              bfly_route_name(p->on[side].details[k].route), NAMES[side]);
}

/* Families that are far from every limit. Near one, rounding may rightly tip either way. */
static void clear_families(bfly_type type) {
    static const test_family families[] = {TEST_DOMINANT,    TEST_ANTI_IDENTITY, TEST_FOURIER,
                                           TEST_SPARSE,      TEST_GROWTH,        TEST_BLOCK_GROWTH,
                                           TEST_EQUAL_ROWS,  TEST_RANK_ONE,      TEST_ZERO_ROW,
                                           TEST_ZERO_COLUMN, TEST_NAN,           TEST_INFINITY};
    int turn = 0;
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        for (trial_call call = 0; call < CALLS; call++, turn++) {
            if (call == CALL_INVERT && n > 32)
                continue;
            trial t = trial_create(type, TEST_IDENTITY, n, call == CALL_INVERT ? n : 1,
                                   TEST_LENGTH(families));
            for (int k = 0; k < t.count; k++)
                trial_draw(&t, k, families[k], turn);
            t.call = call;
            t.options.method = (turn + turn / CALLS) % METHODS;
            pair p = run_both(t);
            check_outcomes(&p);
            pair_destroy(&p);
        }
    }
}

/* With no residual to show it, growth in partial pivoting must be seen in the pivots. */
static void unchecked_growth(bfly_type type) {
    static const int orders[] = {20, 60, 100, 140};
    static const trial_call calls[] = {CALL_SOLVE, CALL_FACTORED, CALL_FACTORS_ONLY};
    for (int i = 0; i < TEST_LENGTH(orders); i++) {
        for (int c = 0; c < TEST_LENGTH(calls) && test_wants(orders[i]); c++) {
            trial t = trial_create(type, TEST_GROWTH, orders[i], 1, 2);
            t.call = calls[c];
            t.options.method = BFLY_METHOD_PIVOT;
            t.options.skip_check = 1;
            pair p = run_both(t);
            check_outcomes(&p);
            for (int k = 0; k < t.count; k++) {
                check_route(&p, k, BFLY_ROUTE_COMPLETE_PIVOTING);
                for (int side = 0; side < BACK_ENDS; side++) {
                    const double eta = trial_error(&p.on[side], k);
                    CHECK(eta <= test_error_bound(type, t.n), "eta is %.3g on the %s", eta,
                          NAMES[side]);
                }
            }
            pair_destroy(&p);
        }
    }
}

/* A is all ones, or else zero but for its first entry. Of three systems the first has a NaN in its
 * first column of B, the second in its last, and the third none. */
static trial singular_with_nan(bfly_type type, int n, bool ones) {
    enum { NRHS = 5 };
    trial t = trial_create(type, TEST_RANK_ONE, n, NRHS, 3);
    for (int64_t i = 0; i < t.count * n * n; i++)
        test_set(type, t.A, i, ones || i % ((int64_t)n * n) == 0);
    test_set(type, trial_b(&t, 0), 0, NAN);
    test_set(type, trial_b(&t, 1), (int64_t)n * NRHS - 1, NAN);
    return t;
}

static void not_finite_outranks_singular(bfly_type type) {
    static const trial_call calls[] = {CALL_SOLVE, CALL_FACTORED, CALL_FACTORS_ONLY};
    int turn = 0;
    for (int n = 2; n; n = next_sample_size(n)) {
        for (int way = 0; way < 4 * TEST_LENGTH(calls) && test_wants(n); way++, turn++) {
            trial t = singular_with_nan(type, n, way % 2);
            t.a.shared = way / 2 % 2;
            t.call = calls[way / 4];
            t.options.method = turn % 5 % METHODS;
            t.options.skip_check = turn % 7 < 2;
            pair p = run_both(t);
            check_outcomes(&p);
            for (int side = 0; side < BACK_ENDS; side++)
                for (int k = 0; k < 2; k++)
                    judge_outcome(&p.on[side], k, BFLY_NOT_FINITE);
            pair_destroy(&p);
        }
    }
}

/* Many of these first answers lie between the limit for one that could be refined, and the wider
 * limit for one that cannot. */
static void no_refinement(bfly_type type) {
    enum { N = 100 };
    if (!test_wants(N))
        return;
    trial t = trial_create(type, TEST_DOMINANT, N, 1, 12);
    t.options.method = BFLY_METHOD_NOPIV;
    t.options.max_refinements = 0;
    pair p = run_both(t);
    check_outcomes(&p);
    for (int k = 0; k < t.count; k++)
        check_route(&p, k, BFLY_ROUTE_NOPIV);
    pair_destroy(&p);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"clear_families", .per_type = clear_families},
        {"unchecked_growth", .per_type = unchecked_growth},
        {"not_finite_outranks_singular", .per_type = not_finite_outranks_singular},
        {"no_refinement", .per_type = no_refinement},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
