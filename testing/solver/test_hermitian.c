/* Plans for Hermitian systems keep the whole promise, from one triangle. A trial fills the other,
 * and the imaginary parts of the diagonal, with NaN. */
#include "suite.h"

enum { CHECKED_CALLS = CALL_INVERT + 1 };

/* A trial of definite matrices. Turns go through the triangles, layouts and transposes. */
static trial create(bfly_type type, int n, int nrhs, int64_t count, trial_call call, int turn) {
    trial t = trial_create(type, TEST_DEFINITE, n, call == CALL_INVERT ? n : nrhs, count);
    t.options.structure = BFLY_POSITIVE_DEFINITE;
    t.options.uplo = turn % 2;
    t.a.layout = turn / 2 % 2;
    t.call = call;
    t.op = call == CALL_INVERT ? BFLY_NO_TRANS : (turn + turn / 12) % OPS;
    t.estimates = true;
    return t;
}

/* Route tells the definite from the others, wherever rounding leaves no doubt. */
static void judge_routes(const trial *t) {
    for (int64_t k = 0; k < t->count; k++) {
        const test_family family = t->families[k];
        const int n = trial_order(t, k);
        const bool cholesky = t->details[k].route == BFLY_ROUTE_CHOLESKY;
        const bool is = family == TEST_DEFINITE || family == TEST_IDENTITY || family == TEST_KALMAN;
        const bool is_not = family == TEST_INDEFINITE || family == TEST_LAST_PIVOT_NEGATIVE ||
                            (n > 1 && (family == TEST_SIGNS || family == TEST_ANTI_IDENTITY));
        CHECK(n == 0 || (cholesky ? !is_not : !is || t->options.method == BFLY_METHOD_PIVOT),
              "system %d (%s) took %s", (int)k, test_family_name(family),
              bfly_route_name(t->details[k].route));
    }
}

static void check(trial *t) {
    trial_check(t);
    judge_routes(t);
}

/* Every kernel, with one column and with several. */
static void sizes(bfly_type type) {
    static const int columns[] = {14, 2, 3, 5};
    int turn = type;
    for (int n = next_size(0); n; n = next_size(n)) {
        for (int i = 0; i < (test.quick ? 2 : 4); i++, turn++) {
            const int nrhs = i % 2 ? columns[turn / 2 % TEST_LENGTH(columns)] : 1;
            trial t = create(type, n, nrhs, batch_count(n), CALL_SOLVE, turn + turn / 4);
            t.options.method = turn % 7 == 3 ? BFLY_METHOD_NOPIV : BFLY_METHOD_AUTO;
            t.estimates = turn % 3;
            trial_draw(&t, 1, TEST_LAST_PIVOT_NEGATIVE, turn);
            check(&t);
            trial_destroy(&t);
        }
    }
}

static void calls(bfly_type type) {
    int turn = type;
    for (int n = next_size(0); n; n = next_size(n)) {
        for (int i = 0; i < (test.quick ? 1 : CALLS - 1); i++, turn++) {
            const trial_call call = CALL_FACTORED + turn % (CALLS - 1);
            trial t = create(type, n, 1 + n % 3, n > 32 ? 3 : batch_count(n), call, turn);
            t.x.layout = turn / 4 % 2;
            trial_draw(&t, 1, TEST_INDEFINITE, turn);
            check(&t);
            if (call == CALL_FACTORS_ONLY)
                CHECK(trial_error(&t, 0) <= 4 * test_error_bound(type, n), "eta is %g",
                      trial_error(&t, 0));
            trial_destroy(&t);
        }
    }
}

static void storages(bfly_type type) {
    static const storage ways[] = {
        {.padding = 3}, {.pointers = true}, {.gap = 1}, {.shared = true}, {.padding = 1, .gap = 5}};
    int turn = type;
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        for (int i = 0; i < (test.quick ? 2 : 2 * TEST_LENGTH(ways)); i++, turn++) {
            const trial_call call = turn / 3 % 2 ? CALL_FACTORED : CALL_SOLVE;
            trial t = create(type, n, 1 + turn % 3, batch_count(n), call, turn);
            t.a = ways[turn % TEST_LENGTH(ways)];
            t.a.layout = turn / 2 % 2;
            t.b = (storage){.layout = turn / 4 % 2, .padding = turn % 3, .pointers = turn % 7 == 0};
            t.in_place = turn % 3 == 1;
            t.options.caller_workspace = turn % 2;
            trial_draw(&t, turn / TEST_LENGTH(ways) % 2, TEST_INDEFINITE, turn);
            check(&t);
            trial_destroy(&t);
        }
    }
}

/* Definite, indefinite and singular matrices side by side, judged by their forward error. */
static void families(bfly_type type) {
    int turn = type;
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        const int ways = test.quick ? (n <= 16 ? 2 : 1) : n <= 13 ? 24 : n <= 40 ? 12 : 3;
        const int64_t count = test_hermitian_count * (n <= 13 && !test.quick ? 4 : 1);
        for (int i = 0; i < ways; i++, turn++) {
            const bool few_columns = test.quick && n > 64;
            trial t = create(type, n, 1 + turn % 5 / 3, count, turn % (CHECKED_CALLS - few_columns),
                             turn + turn / 3);
            t.options.method = turn % 5 == 4 ? BFLY_METHOD_PIVOT : BFLY_METHOD_AUTO;
            for (int64_t k = 0; k < count; k++)
                trial_draw(&t, k, test_hermitian_families[(k + turn) % test_hermitian_count],
                           (uint64_t)turn * BFLY_MAX_N + n);
            if (turn / 2 % 2)
                trial_draw_products(&t, turn);
            check(&t);
            judge_digits(&t);
            trial_destroy(&t);
        }
    }
}

/* The least tolerance is met by all matrices but the nearly singular. */
static void full_accuracy(bfly_type type) {
    int turn = type;
    for (int n = next_sample_size(0); n; n = next_sample_size(n), turn++) {
        trial t =
            create(type, n, 2, batch_count(n), turn % 2 ? CALL_FACTORED : CALL_SOLVE, turn / 2);
        t.options.tolerance = 4 * test_eps(type);
        for (int64_t k = 1; k < t.count; k += 2)
            trial_draw(&t, k, TEST_MICROPHONES, turn);
        trial_check(&t);
        for (int64_t k = 0; k < t.count; k++)
            CHECK(t.info[k] == BFLY_SOLVED ? digits_of(&t, k).error <= t.options.tolerance
                                           : !is_regular(&t, k),
                  "system %d has info %d, and an error of %.3g eps", (int)k, t.info[k],
                  digits_of(&t, k).error / test_eps(type));
        trial_destroy(&t);
    }
}

/* NaN or Inf in the triangle that counts, on its diagonal or off it, or in B. */
static void not_finite(bfly_type type) {
    enum { IN_B = 4, SYSTEMS };
    int turn = type;
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        for (int i = 0; i < (test.quick ? 1 : 4); i++, turn++) {
            trial t = create(type, n, 2, SYSTEMS + 1, CALL_SOLVE, turn);
            t.options.skip_check = turn % 3 == 2;
            for (int k = 0; k < IN_B; k++) {
                const int64_t row = n - 1, col = k / 2 ? row : n / 3;
                test_set(type, trial_a(&t, k), row + col * n, k % 2 ? INFINITY : NAN);
                test_set(type, trial_a(&t, k), col + row * n, k % 2 ? INFINITY : NAN);
            }
            test_set(type, trial_b(&t, IN_B), n, NAN);
            for (int k = 0; k < SYSTEMS; k++)
                t.families[k] = TEST_NAN;
            check(&t);
            trial_destroy(&t);
        }
    }
}

/* Without a check, the route still tells which matrices are definite. */
static void unchecked(bfly_type type) {
    int turn = type;
    for (int n = next_sample_size(0); n; n = next_sample_size(n), turn++) {
        trial t = create(type, n, 1 + turn % 2, batch_count(n), turn % CHECKED_CALLS, turn);
        t.options.skip_check = 1;
        trial_draw(&t, 1, TEST_LAST_PIVOT_NEGATIVE, turn);
        check(&t);
        CHECK(trial_error(&t, 0) <= 4 * test_error_bound(type, n), "eta is %g", trial_error(&t, 0));
        trial_destroy(&t);
    }
}

static void mixed_sizes(bfly_type type) {
    enum { LARGEST = 140 };
    static const int sizes[] = {1, 3, 8, 33, LARGEST, 0, 8, 3, 3, 33, 1, 8, 17, 0, 70, 8, 2};
    for (int turn = 0; test_wants(LARGEST) && turn < (test.quick ? 1 : 2) * CALLS; turn++) {
        trial t =
            create(type, LARGEST, 2, TEST_LENGTH(sizes), turn % CALLS, turn + turn / CALLS + type);
        t.options.sizes = sizes;
        for (int k = 0; k < t.count; k++)
            trial_draw(&t, k,
                       k == 6   ? TEST_UNUSED_VARIABLE
                       : k == 9 ? TEST_INDEFINITE
                                : TEST_DEFINITE,
                       turn);
        if (t.call == CALL_FACTORS_ONLY)
            trial_draw(&t, 6, TEST_DEFINITE, turn);
        t.a.padding = turn / 2 % 2;
        t.a.pointers = turn % 3 == 0;
        check(&t);
        trial_destroy(&t);
    }
}

/* Orders at which products are cut into blocks. */
static void large(bfly_type type) {
    static const int orders[] = {257, 600};
    for (int i = 0; i < (test.quick ? 1 : TEST_LENGTH(orders)) && test_wants(orders[i]); i++) {
        trial t =
            create(type, orders[i], 2, 2, (type + i) % 2 ? CALL_FACTORED : CALL_SOLVE, type + i);
        trial_draw(&t, 1, TEST_LAST_PIVOT_NEGATIVE, 0);
        check(&t);
        trial_destroy(&t);
    }
}

/* Up to n = 32 a system's bits do not depend on its place or its company. */
static void same_bits(bfly_type type) {
    for (int n = next_sample_size(0); n && n <= 32; n = next_sample_size(n)) {
        trial all = create(type, n, 1 + n % 2, test_hermitian_count, CALL_SOLVE, n);
        trial one = create(type, n, all.nrhs, 1, CALL_SOLVE, n);
        for (int k = 0; k < all.count; k++)
            trial_draw(&all, k, test_hermitian_families[k], n);
        trial_run(&all);
        for (int k = 0; k < all.count; k += test.quick ? 3 : 1) {
            memcpy(one.A, trial_a(&all, k), (size_t)n * n * test_size(type));
            memcpy(one.B, trial_b(&all, k), (size_t)n * all.nrhs * test_size(type));
            trial_run(&one);
            judge_same_bits(&all, k, &one, 0);
        }
        trial_destroy(&one);
        trial_destroy(&all);
    }
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"sizes", .per_type = sizes},
        {"calls", .per_type = calls},
        {"storages", .per_type = storages},
        {"families", .per_type = families},
        {"full_accuracy", .per_type = full_accuracy},
        {"not_finite", .per_type = not_finite},
        {"unchecked", .per_type = unchecked},
        {"mixed", .per_type = mixed_sizes},
        {"large", .per_type = large},
        {"same_bits", .per_type = same_bits},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
