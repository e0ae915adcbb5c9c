/* Data as it lies: transposes, row-major, padding, pointers, stride 0, in place, mixed sizes. */
#include "suite.h"

/* Gaussian systems, of which one falls back and one is singular. */
static trial create_mixture(bfly_type type, int n, int nrhs) {
    trial t = trial_create(type, TEST_GAUSSIAN, n, nrhs, batch_count(n));
    trial_draw(&t, 1, TEST_BLOCK_GROWTH, 0);
    trial_draw(&t, 2, TEST_ZERO_ROW, 0);
    return t;
}

static void transposes(bfly_type type) {
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_GAUSSIAN, n, 2, batch_count(n));
        for (int i = 0; i < OPS * 2; i++) {
            t.op = i % OPS;
            t.a.layout = i / OPS;
            t.options.method = i % 2 ? BFLY_METHOD_PIVOT : BFLY_METHOD_RBT;
            trial_check(&t);
            judge_first_route(&t);
        }
        trial_destroy(&t);
    }
}

/* Every kernel loads and stores for itself. A, B and X each take every storage in turn. */
static void storages(bfly_type type) {
    static const storage ways[] = {
        {.padding = 3},
        {.layout = BFLY_ROW_MAJOR},
        {.pointers = true},
        {.gap = 1},
        {.layout = BFLY_ROW_MAJOR, .padding = 1, .gap = 5, .pointers = true},
    };
    int turn = 0;
    for (int n = next_size(0); n; n = next_size(n)) {
        trial t = create_mixture(type, n, n % 2 ? 1 : 3);
        for (int i = 0; i < (test.quick ? 1 : TEST_LENGTH(ways)); i++, turn++) {
            t.a = ways[turn % TEST_LENGTH(ways)];
            t.b = ways[(turn + 1) % TEST_LENGTH(ways)];
            t.x = ways[(turn + 2) % TEST_LENGTH(ways)];
            t.op = turn % OPS;
            t.options.method = turn % 2 ? BFLY_METHOD_PIVOT : BFLY_METHOD_RBT;
            trial_check(&t);
        }
        trial_destroy(&t);
    }
}

static void shared_a(bfly_type type) {
    static const test_family kinds[] = {TEST_GAUSSIAN, TEST_BLOCK_GROWTH, TEST_ZERO_COLUMN,
                                        TEST_EQUAL_ROWS, TEST_NAN};
    int turn = 0;
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_GAUSSIAN, n, 2, batch_count(n));
        t.a.shared = true;
        for (int i = 0; i < TEST_LENGTH(kinds); i++, turn++) {
            trial_draw(&t, 0, kinds[i], n);
            t.op = turn % OPS;
            t.options.method = turn % METHODS;
            t.in_place = turn / 2 % 2;
            trial_check(&t);
        }
        trial_destroy(&t);
    }
}

/* With one A for all, a bad right-hand side still spoils only its own system. */
static void shared_a_bad_b(bfly_type type) {
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_DOMINANT, n, 2, batch_count(n));
        t.a.shared = true;
        test_set(type, trial_b(&t, 1), n, NAN);
        trial_run(&t);
        for (int k = 0; k < t.count; k++)
            judge_outcome(&t, k, k == 1 ? BFLY_NOT_FINITE : BFLY_SOLVED);
        trial_destroy(&t);
    }
}

static void shared_b(bfly_type type) {
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial t = create_mixture(type, n, 2);
        t.b.shared = true;
        trial_check(&t);
        trial_destroy(&t);
    }
}

static void in_place(bfly_type type) {
    int turn = 0;
    for (int n = next_size(0); n; n = next_size(n), turn++) {
        trial t = create_mixture(type, n, turn % 2 ? 1 : 5);
        t.in_place = true;
        t.b = (storage){.layout = turn / 2 % 2, .padding = turn % 3};
        t.options.method = turn % 3 ? BFLY_METHOD_RBT : BFLY_METHOD_PIVOT;
        trial_check(&t);
        trial_destroy(&t);
    }
}

/* In place, the last of many columns alone fails on the first route, so the fallback needs B when
 * every other column has been solved. Its exact answer has zeros, which the componentwise test of
 * a sparse A demands and butterflies do not give. */
static void late_fallback(bfly_type type) {
    int nrhs = test.quick ? 37 : 133;
    for (int n = next_sample_size(3); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_SIGNS, n, nrhs, 3);
        for (int i = 1; i < n; i++)
            test_set(type, trial_b(&t, 1), (int64_t)(nrhs - 1) * n + i, 0);
        t.in_place = true;
        t.options.method = BFLY_METHOD_RBT;
        for (t.call = CALL_SOLVE; t.call <= CALL_FACTORED; t.call++)
            trial_check(&t);
        t.call = CALL_SOLVE;
        test_set(type, trial_b(&t, 1), (int64_t)nrhs * n - 1, INFINITY);
        trial_run(&t);
        for (int k = 0; k < t.count; k++)
            judge_outcome(&t, k, k == 1 ? BFLY_NOT_FINITE : BFLY_SOLVED);
        trial_destroy(&t);
    }
}

static void mixed_sizes(bfly_type type) {
    enum { LARGEST = 200 };
    static const int sizes[] = {1, 3, 8, 33, LARGEST, 0, 8, 3, 3, 33, 1, 8, 17, 0, 70, 8, 2};
    if (!test_wants(LARGEST))
        return;
    for (int i = 0; i < (test.quick ? CALLS : 2 * CALLS); i++) {
        trial_call call = i % CALLS;
        int nrhs = call == CALL_INVERT ? LARGEST : 2;
        trial t = trial_create(type, TEST_IDENTITY, LARGEST, nrhs, TEST_LENGTH(sizes));
        t.options.sizes = sizes;
        for (int k = 0; k < t.count; k++)
            trial_draw(&t, k,
                       k == 6   ? TEST_ZERO_ROW
                       : k == 9 ? TEST_PERMUTATION
                                : TEST_GAUSSIAN,
                       i);
        t.call = call;
        t.op = call == CALL_INVERT ? BFLY_NO_TRANS : i % OPS;
        t.a = (storage){.layout = i % 2, .padding = i / CALLS, .pointers = i % 3 == 0};
        t.b = t.x = (storage){.layout = i / CALLS, .padding = i % 2, .pointers = i % 3 == 1};
        trial_check(&t);
        trial_destroy(&t);
    }
}

/* Each family at an order of its own, which a GPU pads to a few common ones. Its plan has room for
 * only some of their inverses at a time. */
static void many_sizes(bfly_type type) {
    enum { EXPONENT = 30, COUNT = TEST_GENERAL_FAMILIES };
    int sizes[COUNT];
    for (int i = 0; i < (test.quick ? 2 : 2 * METHODS * OPS); i++) {
        const bool invert = i % 5 == 1;
        const int largest = i % 7 == 5 ? 140 : 36, nrhs = invert ? largest : 1 + i / 2 % 3;
        if (!test_wants(largest))
            continue;
        trial t = trial_create(type, TEST_IDENTITY, largest, nrhs, COUNT);
        test_random random = test_stream(i, type);
        t.options.sizes = sizes;
        for (int k = 0; k < COUNT; k++) {
            sizes[k] = 1 + test_below(&random, largest);
            trial_draw(&t, k, k, i);
            for (int row = 0; row < sizes[k] && k < TEST_FAMILIES; row++)
                trial_scale_line(&t, k, true, row, ldexp(1, ((k + i) % 3 - 1) * EXPONENT));
        }
        t.call = invert ? CALL_INVERT : CALL_SOLVE;
        t.op = invert ? BFLY_NO_TRANS : i % OPS;
        t.options.method = i % METHODS;
        t.estimates = true;
        t.in_place = !invert && i / METHODS % 2;
        t.a = (storage){.layout = i % 2, .padding = i / 2 % 2, .pointers = i % 3 == 0};
        t.b = t.x = (storage){.layout = i / 2 % 2, .padding = i / 3 % 2, .pointers = i % 3 == 1};
        trial_check(&t);
        trial_destroy(&t);
    }
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"transposes", .per_type = transposes},
        {"storages", .per_type = storages},
        {"shared_a", .per_type = shared_a},
        {"shared_a_bad_b", .per_type = shared_a_bad_b},
        {"shared_b", .per_type = shared_b},
        {"in_place", .per_type = in_place},
        {"late_fallback", .per_type = late_fallback},
        {"mixed_sizes", .per_type = mixed_sizes},
        {"many_sizes", .per_type = many_sizes},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
