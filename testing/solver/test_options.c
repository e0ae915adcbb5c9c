/* What a plan's options and optional arguments do. */
#include "suite.h"

static bool took_butterflies(bfly_detail detail, bool refined) {
    return detail.route == BFLY_ROUTE_RBT && (detail.refinements > 0) == refined;
}

/* From n = 32 on, most Gaussian systems need a step of refinement after the butterflies, unless a
 * GPU sums single precision in double. The others keep their route with no step allowed. */
static void refinement(bfly_type type) {
    for (int n = next_sample_size(31); n; n = next_sample_size(n)) {
        const bool may_need_none =
            test.gpu && (test_real_type(type) == BFLY_S || has_rough_inverse(test_letter(type), n));
        trial t = trial_create(type, TEST_GAUSSIAN, n, 1, batch_count(n));
        trial rough = trial_create(type, TEST_GAUSSIAN, n, 1, t.count);
        t.options.method = rough.options.method = BFLY_METHOD_RBT;
        t.options.max_refinements = BFLY_MAX_REFINEMENTS;
        rough.options.max_refinements = 0;
        trial_check(&t);
        trial_run(&rough);
        int refined = 0;
        for (int k = 0; k < t.count; k++) { /* with no step, the bound may be out of reach */
            int info = rough.info[k];
            judge_outcome(&rough, k, info <= BFLY_INACCURATE ? info : BFLY_SOLVED);
            refined += took_butterflies(t.details[k], true);
            CHECK(!took_butterflies(t.details[k], false) ||
                      took_butterflies(rough.details[k], false),
                  "system %d took %s with no step allowed", k,
                  bfly_route_name(rough.details[k].route));
        }
        CHECK(may_need_none || refined >= t.count / 3, "only %d were refined", refined);
        trial_destroy(&rough);
        trial_destroy(&t);
    }
}

/* Unrefined butterflies promise no bound, but a wrong answer has eta near 1. Their growth reaches
 * 1e6 by chance, which in real single precision leaves a rare answer no better than that. */
static void judge_unchecked_errors(const trial *t) {
    bool mixed = t->options.method == BFLY_METHOD_RBT;
    double bound = mixed ? cbrt(test_eps(t->type)) : test_error_bound(t->type, t->n);
    int64_t rough = 0, most = mixed && t->type == BFLY_S ? 1 : 0;
    for (int k = 0; k < t->count; k += 2)
        rough += !(trial_error(t, k) <= bound);
    CHECK(rough <= most, "%d systems have eta above %g", (int)rough, bound);
}

static void skip_check(bfly_type type) {
    int turn = 0;
    for (int n = next_size(0); n; n = next_size(n), turn++) {
        trial t = trial_create(type, TEST_DOMINANT, n, 1 + turn % 2, batch_count(n) + 2);
        trial_draw(&t, 1, TEST_ZERO_COLUMN, 0);
        trial_draw(&t, 3, TEST_NAN, 0);
        t.options.skip_check = 1;
        for (int method = BFLY_METHOD_RBT; method < METHODS; method++) {
            t.options.method = method;
            t.call = (turn + method) % 2 ? CALL_FACTORED : CALL_SOLVE;
            trial_check(&t);
            judge_unchecked_errors(&t);
        }
        trial_destroy(&t);
    }
}

/* Where real single is factored in double, most answers round alike whatever the seed, so it takes
 * many systems to show one that does not. */
static void seed(bfly_type type) {
    const int batches = type == BFLY_S ? 32 : 1;
    for (int n = next_sample_size(3); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_GAUSSIAN, n, 1, batches * batch_count(n));
        trial other = trial_create(type, TEST_GAUSSIAN, n, 1, t.count);
        t.options.method = other.options.method = BFLY_METHOD_RBT;
        other.options.seed = (uint64_t)1 << 63;
        trial_run(&t);
        trial_check(&other);
        CHECK(test_distance(type, t.count * n, t.X, other.X) > 0, "the seed changes no bit");
        trial_destroy(&other);
        trial_destroy(&t);
    }
}

/* A workspace of garbage, and then of an earlier run's remains, gives what the plan's own does. */
static void caller_workspace(bfly_type type) {
    int turn = 0;
    for (int n = next_sample_size(0); n; n = next_sample_size(n), turn++) {
        trial own = trial_create(type, EVERY_FAMILY, n, 2, TEST_FAMILIES);
        trial t = trial_create(type, EVERY_FAMILY, n, 2, TEST_FAMILIES);
        t.call = own.call = turn % 2 ? CALL_FACTORED : CALL_SOLVE;
        t.options.method = own.options.method = BFLY_METHOD_RBT;
        t.options.caller_workspace = 1;
        trial_run(&own);
        trial_stage(&t);
        for (int run = 0; run < 2; run++) {
            REQUIRE(trial_launch(&t));
            trial_collect(&t);
            for (int k = 0; k < t.count; k++)
                judge_same_bits(&t, k, &own, k);
        }
        trial_release(&t);
        trial_destroy(&t);
        trial_destroy(&own);
    }
}

/* A plan runs fewer systems than it was made for, without details, and writes nothing further. */
static void short_run(bfly_type type) {
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_GAUSSIAN, n, 1, batch_count(n));
        int64_t some = t.count - 2;
        const trial_staging *s = &t.staged;
        trial_stage(&t);
        REQUIRE(bfly_solve(s->plan, t.op, s->a.batch, s->b.batch, s->x.batch, s->info.data, NULL,
                           some, NULL));
        trial_collect(&t);
        double eta = test_worst_error(type, t.op, n, 1, t.A, t.B, t.X, some);
        CHECK(eta <= test_error_bound(type, n), "eta is %g", eta);
        CHECK(test_is_garbage(trial_x(&t, some), (size_t)2 * n * test_size(type)) &&
                  test_is_garbage(t.info + some, 2 * sizeof(int)),
              "systems past the count were written");
        trial_release(&t);
        trial_destroy(&t);
    }
}

static void workspace_limit(bfly_type type) {
    const size_t limit = (size_t)1 << 30;
    const int64_t count = (int64_t)1 << 32;
    bfly_options options = BFLY_OPTIONS_INIT;
    options.caller_workspace = 1;
    for (int n = 2; n <= 2048; n *= 4) {
        bfly_plan *plan = NULL;
        REQUIRE(bfly_plan_create(&plan, test.queue, type, n, n, count, &options));
        size_t bytes = bfly_plan_workspace_size(plan);
        CHECK(bytes <= limit, "n = %d needs %zu bytes", n, bytes);
        bfly_plan_destroy(plan);
    }
}

/* Solves `rounds` copies of a trial in one call, through pointers to its few matrices. */
static void check_copies(trial *t, int64_t rounds) {
    const trial_staging *s = &t->staged;
    int64_t count = rounds * t->count;
    size_t round_bytes = t->count * t->n * test_size(t->type);
    test_buffer pointers = test_buffer_create(t->queue, NULL, count * sizeof(void *));
    test_buffer X = test_buffer_create(t->queue, NULL, rounds * round_bytes);
    test_buffer info = test_buffer_create(t->queue, NULL, count * sizeof(int));
    bfly_plan *plan = NULL;
    for (int64_t k = 0; k < count; k++)
        ((void **)pointers.host)[k] =
            test_at(t->type, s->a.batch.data, k % t->count * s->a.batch.stride);
    test_upload(&pointers);
    REQUIRE(bfly_plan_create(&plan, t->queue, t->type, t->n, 1, count, &t->options));
    REQUIRE(bfly_solve(plan, t->op, bfly_pointers(pointers.data, 0), s->b.batch,
                       bfly_strided(X.data, 0, t->n), info.data, NULL, count, NULL));
    const int *infos = test_download(&info);
    test_download(&X);
    for (int64_t k = 0; k < count; k++) {
        int64_t twin = k % t->count;
        double distance =
            test_distance(t->type, t->n, test_at(t->type, X.host, k * t->n), trial_x(t, twin));
        CHECK(infos[k] == t->info[twin] &&
                  (infos[k] != BFLY_SOLVED || distance <= sqrt(test_eps(t->type))),
              "system %lld of %lld has info %d, and is %g from its twin", (long long)k,
              (long long)count, infos[k], distance);
    }
    bfly_plan_destroy(plan);
    test_buffer_destroy(&info);
    test_buffer_destroy(&X);
    test_buffer_destroy(&pointers);
}

/* On a GPU, more matrices than the largest workspace holds, and very many that fall back. */
static void past_the_workspace(void) {
    static const test_family kinds[] = {TEST_DOMINANT, TEST_ANTI_IDENTITY, TEST_GAUSSIAN,
                                        TEST_ZERO_ROW, TEST_GAUSSIAN,      TEST_PERMUTATION,
                                        TEST_DEFINITE};
    const int64_t bytes = (int64_t)(test.quick ? 1 : test.gpu ? 1200 : 16) << 20;
    for (int n = next_sample_size(31); n; n = next_sample_size(n)) {
        trial t = trial_create(BFLY_Z, TEST_IDENTITY, n, 1, TEST_LENGTH(kinds));
        for (int k = 0; k < t.count; k++)
            trial_draw(&t, k, kinds[k], 0);
        t.b.shared = true;
        t.options.method = BFLY_METHOD_RBT;
        trial_check(&t);
        trial_stage(&t);
        check_copies(&t, 1 + bytes / (t.count * n * n * (int64_t)test_size(t.type)));
        trial_release(&t);
        trial_destroy(&t);
    }
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"refinement", .per_type = refinement},
        {"skip_check", .per_type = skip_check},
        {"seed", .per_type = seed},
        {"caller_workspace", .per_type = caller_workspace},
        {"short_run", .per_type = short_run},
        {"workspace_limit", .per_type = workspace_limit},
        {"past_the_workspace", .once = past_the_workspace},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
