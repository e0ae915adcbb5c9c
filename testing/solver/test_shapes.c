/* Few systems, which a GPU must share out: by their columns, or among the thread blocks of one LU
 * and one solve. */
#include "suite.h"

/* An order for each way of sharing, with columns that make equal parts or leave a narrower one. */
static const struct {
    int n, nrhs;
} shapes[] = {{3, 80}, {5, 67}, {19, 131}, {37, 53}, {131, 47}, {197, 70}};
enum { SHAPES = TEST_LENGTH(shapes), QUICK_SHAPES = SHAPES - 1 };

static int next_shape(int i) {
    while (++i < (test.quick ? QUICK_SHAPES : SHAPES))
        if (test_wants(shapes[i].n))
            return i;
    return -1;
}

/* The turn picks the method, the transpose and the storage. */
static void check_call(bfly_type type, trial_call call, int n, int nrhs, int turn) {
    static const storage storages[] = {
        {0}, {BFLY_ROW_MAJOR, 3, 1, false, false}, {.pointers = true}};
    const bool inverting = call == CALL_INVERT, checked = call != CALL_FACTORS_ONLY;
    trial t = trial_create(type, TEST_GAUSSIAN, n, inverting ? n : nrhs, 1 + turn % 2);
    t.call = call;
    t.options.method = checked && turn / 2 % 2 ? BFLY_METHOD_RBT : BFLY_METHOD_PIVOT;
    t.op = inverting ? BFLY_NO_TRANS : turn % OPS;
    t.a = storages[turn % TEST_LENGTH(storages)];
    t.b = t.x = storages[turn / 2 % TEST_LENGTH(storages)];
    t.in_place = !inverting && turn % 2 == 0;
    t.estimates = call == CALL_SOLVE;
    trial_check(&t);
    if (type != BFLY_S)
        judge_first_route(&t);
    trial_destroy(&t);
}

static void calls(bfly_type type) {
    for (int i = next_shape(-1); i >= 0; i = next_shape(i))
        for (int call = 0; call < CALLS; call++)
            for (int round = 0; round < (test.quick ? 1 : 4); round++)
                check_call(type, call, shapes[i].n, shapes[i].nrhs, (int)type + i + call + round);
}

/* Each part hands itself down, and the system gets one outcome. */
static void families(bfly_type type) {
    static const test_family quick[] = {TEST_PERMUTATION, TEST_GROWTH, TEST_EQUAL_ROWS,
                                        TEST_ZERO_COLUMN, TEST_UNITS};
    for (int i = next_shape(-1); i >= 0; i = next_shape(i)) {
        for (int f = 0; f < (test.quick ? TEST_LENGTH(quick) : TEST_GENERAL_FAMILIES); f++) {
            trial t = trial_create(type, test.quick ? quick[f] : (test_family)f, shapes[i].n,
                                   shapes[i].nrhs, 1);
            t.options.method = (f + i) % 2 ? BFLY_METHOD_PIVOT : BFLY_METHOD_RBT;
            t.estimates = true;
            trial_check(&t);
            trial_destroy(&t);
        }
    }
}

/* One bad column spoils all of its system's, and none of the neighbour's. */
static void one_bad_column(bfly_type type) {
    for (int i = next_shape(-1); i >= 0; i = next_shape(i)) {
        const int n = shapes[i].n, nrhs = shapes[i].nrhs;
        trial t = trial_create(type, TEST_DOMINANT, n, nrhs, 2);
        test_set(type, trial_b(&t, 1), (int64_t)n * (i % 2 ? nrhs - 1 : nrhs / 2), NAN);
        t.in_place = true;
        trial_run(&t);
        judge_outcome(&t, 0, BFLY_SOLVED);
        judge_outcome(&t, 1, BFLY_NOT_FINITE);
        trial_destroy(&t);
    }
}

/* A subnormal column of A takes a scale that no number of its type can hold. */
static void subnormal_column(bfly_type type) {
    for (int i = next_shape(-1); i >= 0; i = next_shape(i)) {
        const int n = shapes[i].n, nrhs = shapes[i].nrhs;
        trial t = trial_create(type, TEST_DOMINANT, n, nrhs, 1);
        trial_scale_line(&t, 0, false, n / 2, test_is_double(type) ? 0x1p-1040 : 0x1p-135);
        test_scale(type, t.B, (int64_t)n * nrhs, 0x1p-50);
        trial_run(&t);
        judge_outcome(&t, 0, BFLY_SOLVED);
        trial_destroy(&t);
    }
}

static void hermitian(bfly_type type) {
    for (int i = next_shape(-1); i >= 0; i = next_shape(i)) {
        trial t = trial_create(type, TEST_DEFINITE, shapes[i].n, shapes[i].nrhs, 2);
        trial_draw(&t, 1, TEST_INDEFINITE, i);
        t.options.structure = BFLY_POSITIVE_DEFINITE;
        t.options.uplo = i % 2 ? BFLY_UPPER : BFLY_LOWER;
        trial_check(&t);
        CHECK(t.details[0].route == BFLY_ROUTE_CHOLESKY, "the definite system was pivoted");
        CHECK(t.details[1].route == BFLY_ROUTE_PARTIAL_PIVOTING, "the other took %s",
              bfly_route_name(t.details[1].route));
        trial_destroy(&t);
    }
}

/* Large enough for a crew of thread blocks. A small tolerance asks it for wide steps too. */
static void one_large_system(bfly_type type) {
    const int n = test.quick ? 531 : 1301;
    if (!test_wants(n))
        return;
    for (int method = BFLY_METHOD_RBT; method <= BFLY_METHOD_PIVOT; method++) {
        const bool pivoted = method == BFLY_METHOD_PIVOT;
        if (test.quick && pivoted != (type % 2 == 0))
            continue;
        trial t = trial_create(type, pivoted ? TEST_SPARSE : TEST_DOMINANT, n, 1 + pivoted, 1);
        t.options.method = method;
        t.options.tolerance = 16 * test_eps(type);
        t.op = pivoted ? BFLY_NO_TRANS : BFLY_TRANS;
        trial_check(&t);
        CHECK(t.info[0] == BFLY_SOLVED, "the outcome is %d", t.info[0]);
        CHECK(t.details[0].route == (pivoted ? BFLY_ROUTE_PARTIAL_PIVOTING : BFLY_ROUTE_RBT),
              "it took %s", bfly_route_name(t.details[0].route));
        trial_destroy(&t);
    }
}

/* Large enough for a crew to share the products, whose last block of rows is not whole. Without A,
 * no other engine can make up for them. */
static void large_with_columns(bfly_type type) {
    static const struct {
        trial_call call;
        bfly_op op;
        bfly_method method;
        int route, nrhs, count;
    } jobs[] = {
        {CALL_FACTORS_ONLY, BFLY_TRANS, BFLY_METHOD_PIVOT, BFLY_ROUTE_PARTIAL_PIVOTING, 9, 1},
        {CALL_SOLVE, BFLY_NO_TRANS, BFLY_METHOD_RBT, BFLY_ROUTE_RBT, 4, 2},
        {CALL_SOLVE, BFLY_NO_TRANS, BFLY_METHOD_AUTO, BFLY_ROUTE_CHOLESKY, 9, 1},
        {CALL_FACTORED, BFLY_CONJ_TRANS, BFLY_METHOD_NOPIV, BFLY_ROUTE_NOPIV, 43, 1}};
    const int n = test.quick ? 531 : 1099;
    for (int i = 0; i < TEST_LENGTH(jobs) && test_wants(n); i++) {
        if (test.quick && i != (int)type)
            continue;
        const bool definite = jobs[i].route == BFLY_ROUTE_CHOLESKY;
        trial t = trial_create(type, definite ? TEST_DEFINITE : TEST_DOMINANT, n, jobs[i].nrhs,
                               jobs[i].count);
        t.call = jobs[i].call;
        t.op = jobs[i].op;
        t.options.method = jobs[i].method;
        t.options.structure = definite ? BFLY_POSITIVE_DEFINITE : BFLY_GENERAL;
        t.in_place = i % 2;
        trial_check(&t);
        CHECK(trial_error(&t, 0) <= test_error_bound(type, n), "eta is %g", trial_error(&t, 0));
        CHECK(t.details[0].route == jobs[i].route ||
                  (type == BFLY_S && jobs[i].route == BFLY_ROUTE_RBT),
              "it took %s", bfly_route_name(t.details[0].route));
        trial_destroy(&t);
    }
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"calls", .per_type = calls},
        {"families", .per_type = families},
        {"one_bad_column", .per_type = one_bad_column},
        {"subnormal_column", .per_type = subnormal_column},
        {"hermitian", .per_type = hermitian},
        {"one_large_system", .per_type = one_large_system},
        {"large_with_columns", .per_type = large_with_columns},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
