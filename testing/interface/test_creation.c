/* The error exits of making plans and factors, options of other versions, and empty work. */
#include "refusal.h"
#include "suite.h"

enum { N = 4, COUNT = 3 };

static bfly_status create_with(bfly_plan **plan, bfly_options options) {
    return bfly_plan_create(plan, test.queue, BFLY_D, N, 1, COUNT, &options);
}

static void bad_sizes(bfly_type type) {
    bfly_queue *queue = test.queue;
    bfly_plan *plan = NULL;
    INVALID(bfly_plan_create(NULL, queue, type, N, 1, COUNT, NULL), "plan");
    INVALID(bfly_plan_create(&plan, queue, (bfly_type)TEST_TYPES, N, 1, COUNT, NULL), "type");
    INVALID(bfly_plan_create(&plan, queue, type, -1, 1, COUNT, NULL), "n");
    INVALID(bfly_plan_create(&plan, queue, type, N, -1, COUNT, NULL), "nrhs");
    INVALID(bfly_plan_create(&plan, queue, type, N, 1, -1, NULL), "count");
    REFUSED(bfly_plan_create(&plan, queue, type, BFLY_MAX_N + 1, 1, 1, NULL), BFLY_ERROR_LIMIT,
            "n");
    REFUSED(bfly_plan_create(&plan, queue, type, N, 1, INT64_MAX, NULL), BFLY_ERROR_LIMIT, "count");
    REFUSED(bfly_plan_create(&plan, queue, type, N, INT32_MAX, INT32_MAX, NULL), BFLY_ERROR_LIMIT,
            "overflows");
    CHECK(!plan, "a refused call wrote the plan");
}

static void bad_options(void) {
    const size_t size = sizeof(bfly_options);
    bfly_plan *plan = NULL;
    INVALID(create_with(&plan, (bfly_options){0}), "size");
    INVALID(create_with(&plan, (bfly_options){.size = SIZE_MAX}), "size");
    INVALID(create_with(&plan, (bfly_options){size, .method = (bfly_method)METHODS}), "method");
    INVALID(create_with(&plan, (bfly_options){size, .structure = (bfly_structure)2}), "structure");
    INVALID(create_with(&plan, (bfly_options){size, .uplo = (bfly_uplo)'U'}), "uplo");
    INVALID(create_with(&plan, (bfly_options){size, .method = BFLY_METHOD_RBT,
                                              .structure = BFLY_POSITIVE_DEFINITE}),
            "method");
    INVALID(create_with(&plan, (bfly_options){size, .max_refinements = -1}), "max_refinements");
    INVALID(create_with(&plan, (bfly_options){size, .max_refinements = BFLY_MAX_REFINEMENTS + 1}),
            "max_refinements");
    INVALID(create_with(&plan, (bfly_options){size, .sizes = (int[]){1, -1, 2}}), "sizes[1]");
    INVALID(create_with(&plan, (bfly_options){size, .sizes = (int[]){1, 2, N + 1}}), "sizes[2]");
    CHECK(!plan, "a refused call wrote the plan");
}

static void bad_tolerance(bfly_type type) {
    const double least = 4 * test_eps(type), bad[] = {-1e-3, NAN, -INFINITY, 0.99 * least};
    bfly_options options = BFLY_OPTIONS_INIT;
    bfly_plan *plan = NULL;
    for (int i = 0; i < TEST_LENGTH(bad); i++) {
        options.tolerance = bad[i];
        INVALID(bfly_plan_create(&plan, test.queue, type, N, 1, COUNT, &options), "tolerance");
    }
    CHECK(!plan, "a refused call wrote the plan");
    options.size = offsetof(bfly_options, tolerance); /* the first release's */
    REQUIRE(bfly_plan_create(&plan, test.queue, type, N, 1, COUNT, &options));
    bfly_plan_destroy(plan);
    options.size = sizeof options;
    options.tolerance = least;
    REQUIRE(bfly_plan_create(&plan, test.queue, type, N, 1, COUNT, &options));
    bfly_plan_destroy(plan);
}

static void options_of_other_versions(void) {
    trial t = trial_create(BFLY_D, TEST_GAUSSIAN, N, 1, COUNT);
    t.options.size = offsetof(bfly_options, skip_check);
    t.options.skip_check = 1; /* lies past the end of the older struct */
    trial_run(&t);
    CHECK(t.info[0] == BFLY_SOLVED, "a field past options.size was read");
    trial_destroy(&t);

    struct {
        bfly_options known;
        int64_t later;
    } newer = {BFLY_OPTIONS_INIT, 1};
    bfly_plan *plan = NULL;
    newer.known.size = sizeof newer;
    INVALID(bfly_plan_create(&plan, test.queue, BFLY_D, N, 1, COUNT, &newer.known), "size");
    newer.later = 0;
    REQUIRE(bfly_plan_create(&plan, test.queue, BFLY_D, N, 1, COUNT, &newer.known));
    bfly_plan_destroy(plan);
}

static void sizes_are_copied(void) {
    int sizes[COUNT] = {2, N, 1}, kept[COUNT];
    trial t = trial_create(BFLY_D, TEST_IDENTITY, N, 1, COUNT);
    t.options.sizes = sizes;
    for (int k = 0; k < COUNT; k++)
        trial_draw(&t, k, TEST_GAUSSIAN, 0);
    trial_stage(&t);
    memcpy(kept, sizes, sizeof kept);
    memset(sizes, TEST_GARBAGE, sizeof sizes);
    REQUIRE(trial_launch(&t));
    memcpy(sizes, kept, sizeof kept);
    trial_collect(&t);
    trial_judge(&t);
    trial_release(&t);
    trial_destroy(&t);
}

static void bad_factors(void) {
    bfly_plan *plan = NULL;
    bfly_factors *factors = NULL;
    REQUIRE(create_with(&plan, (bfly_options){sizeof(bfly_options), .sizes = (int[]){1, 2, 3}}));
    INVALID(bfly_factors_create(NULL, plan, COUNT), "factors");
    INVALID(bfly_factors_create(&factors, NULL, COUNT), "plan");
    INVALID(bfly_factors_create(&factors, plan, -1), "count");
    INVALID(bfly_factors_create(&factors, plan, COUNT + 1), "count");
    INVALID(bfly_factors_create(&factors, plan, COUNT - 1), "mixed");
    CHECK(!factors, "a refused call wrote the factors");
    bfly_plan_destroy(plan);
}

static void largest_order(bfly_type type) {
    bfly_plan *plan = NULL;
    bfly_options options = BFLY_OPTIONS_INIT;
    options.caller_workspace = 1;
    REQUIRE(bfly_plan_create(&plan, test.queue, type, BFLY_MAX_N, 1, 1, &options));
    CHECK(bfly_plan_workspace_size(plan) >= (size_t)BFLY_MAX_N * BFLY_MAX_N * test_size(type),
          "the workspace cannot hold the factors");
    bfly_plan_destroy(plan);
}

static void check_empty(bfly_type type, int n, int nrhs, int count) {
    const bfly_batch none = bfly_no_batch();
    bfly_plan *plan = NULL;
    bfly_factors *factors = NULL;
    int info[COUNT];
    test_context("n=%d nrhs=%d count=%d", n, nrhs, count);
    memset(info, TEST_GARBAGE, sizeof info);
    REQUIRE(test_gesv_batched(test.queue, type, n, nrhs, NULL, NULL, NULL, info, count));
    CHECK(test_is_garbage(info, sizeof info), "info was written");
    REQUIRE(bfly_plan_create(&plan, test.queue, type, n, nrhs, count, NULL));
    REQUIRE(bfly_factors_create(&factors, plan, count));
    REQUIRE(bfly_solve(plan, BFLY_NO_TRANS, none, none, none, NULL, NULL, count, NULL));
    if (nrhs > 0) {
        REQUIRE(bfly_invert(plan, none, none, NULL, NULL, count, NULL));
        REQUIRE(bfly_factor(plan, none, factors, NULL, NULL, NULL));
        REQUIRE(bfly_logdet(plan, factors, NULL, NULL));
        REQUIRE(bfly_rcond(plan, factors, none, NULL, NULL));
    }
    REQUIRE(
        bfly_solve_factored(plan, BFLY_TRANS, factors, none, none, none, NULL, NULL, count, NULL));
    bfly_factors_destroy(factors);
    bfly_plan_destroy(plan);
}

static void empty_work(bfly_type type) {
    check_empty(type, 0, 1, COUNT);
    check_empty(type, N, 0, COUNT);
    check_empty(type, N, 1, 0);
}

static void unknown_card(void) {
    static const char name[] = "BFLY_SCHEDULE_AS";
    bfly_plan *plan = NULL;
    if (!test.gpu || getenv(name)) {
        test_skip("needs a GPU that makes its own choices");
        return;
    }
    setenv(name, "v100", 1);
    INVALID(bfly_plan_create(&plan, test.queue, BFLY_D, N, 1, COUNT, NULL), name);
    unsetenv(name);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"bad_sizes", .per_type = bad_sizes},
        {"bad_options", .once = bad_options},
        {"bad_tolerance", .per_type = bad_tolerance},
        {"options_of_other_versions", .once = options_of_other_versions},
        {"sizes_are_copied", .once = sizes_are_copied},
        {"bad_factors", .once = bad_factors},
        {"largest_order", .per_type = largest_order},
        {"empty_work", .per_type = empty_work},
        {"unknown_card", .once = unknown_card},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
