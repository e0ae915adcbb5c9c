/* A solved system has its digits right, a singular one is never solved, and a flag is deserved. */
#include "suite.h"

enum { CHECKED_CALLS = CALL_INVERT + 1, WAYS = METHODS * CHECKED_CALLS * OPS * 2 };

/* A trial, made in one of the WAYS to choose a method, a call, a transpose, and whether B is random
 * or a product. Consecutive ways differ in most of them. */
static trial create_in_way(bfly_type type, int n, int64_t count, int way) {
    const trial_call call = way % CHECKED_CALLS;
    trial t =
        trial_create(type, TEST_IDENTITY, n, call == CALL_INVERT ? n : 1 + way % 5 / 3, count);
    t.call = call;
    t.options.method = way % METHODS;
    t.op = call == CALL_INVERT ? BFLY_NO_TRANS : (way / CHECKED_CALLS + way / (WAYS / 2)) % OPS;
    t.estimates = true;
    return t;
}

/* Fills a trial with the families from `first` to before `end` in turn, and judges it. */
static void check_mixture(trial *t, test_family first, test_family end, int way) {
    for (int64_t k = 0; k < t->count; k++)
        trial_draw(t, k, first + (k + way) % (end - first), (uint64_t)way * BFLY_MAX_N + t->n);
    if ((way / METHODS + way / (WAYS / 2)) % 2)
        trial_draw_products(t, way);
    trial_check(t);
    judge_digits(t);
}

/* Small orders are taken in every way, and the others in a few each. */
static int ways_at(int n) {
    return test.quick ? (n <= 16 ? 4 : n <= 64 ? 2 : 1) : n <= 13 ? WAYS : n <= 40 ? 24 : 6;
}

static void check_families(bfly_type type, test_family first, test_family end) {
    int way = type * METHODS;
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        for (int i = 0; i < ways_at(n); i++, way++) {
            trial t =
                create_in_way(type, n, test.quick || n > 13 ? batch_count(n) : 70, way % WAYS);
            check_mixture(&t, first, end, way % WAYS);
            trial_destroy(&t);
        }
    }
}

static void applications(bfly_type type) {
    check_families(type, TEST_UNITS, TEST_LAPLACIAN);
}

static void singular(bfly_type type) {
    check_families(type, TEST_LAPLACIAN, TEST_GENERAL_FAMILIES);
}

static void badly_scaled(bfly_type type) {
    if (test.quick) {
        test_skip("reaches no kernel that the applications do not");
        return;
    }
    check_families(type, TEST_SCALED, TEST_GROWTH);
}

/* The least tolerance is met by all matrices but the nearly singular, if their unknowns are in like
 * units. Unrefined, these would miss it by up to 2^-6 / eps. */
static void full_accuracy(bfly_type type) {
    int way = type;
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        for (int i = 0; i < (ways_at(n) + 3) / 4; i++, way += 5) {
            trial t = create_in_way(type, n, batch_count(n), way % WAYS);
            t.options.tolerance = 4 * test_eps(type);
            t.options.max_refinements = i % 3 == 2 ? 0 : t.options.max_refinements;
            for (int64_t k = 0; k < t.count; k++)
                trial_draw(&t, k, k % 2 ? TEST_MICROPHONES : TEST_GAUSSIAN, way);
            trial_check(&t);
            for (int64_t k = 0; k < t.count; k++) {
                const bool solved = t.info[k] == BFLY_SOLVED;
                CHECK(solved ? digits_of(&t, k).error <= t.options.tolerance : !is_regular(&t, k),
                      "system %d has info %d after %d steps, and an error of %.3g eps", (int)k,
                      t.info[k], t.details[k].refinements, digits_of(&t, k).error / test_eps(type));
            }
            trial_destroy(&t);
        }
    }
}

/* Estimates follow the errors: they are seldom far too small, and not far too large as a rule.
 * Every method has its share, since pivoted answers are often better than any estimate can know. */
static void estimates(bfly_type type) {
    int all = 0, small = 0, large = 0;
    for (int n = next_sample_size(2); n && n <= 64; n = next_sample_size(n)) {
        for (int method = 0; method < METHODS; method++) {
            trial t = create_in_way(type, n, batch_count(n), n % 4 * CHECKED_CALLS + n % 2);
            t.options.method = method;
            check_mixture(&t, TEST_MICROPHONES, TEST_MICROPHONES + 1, 0);
            for (int64_t k = 0; k < t.count; k++) {
                if (t.info[k] != BFLY_SOLVED)
                    continue;
                const double error = digits_of(&t, k).error;
                all++;
                small += t.errors[k] < error / 2;
                large += t.errors[k] > error * 1000;
            }
            trial_destroy(&t);
        }
    }
    CHECK(small <= 1 + all / 50 && large <= 1 + all / 10,
          "of %d, %d are too small and %d too large", all, small, large);
}

/* ---- Known answers -------------------------------------------------------------------------- */

enum { MOST_N = 4 };
typedef enum { IS_FLAGGED, IS_RIGHT, IS_RIGHT_OR_FLAGGED } expectation;

typedef struct {
    double A[MOST_N][MOST_N], b[MOST_N], x[MOST_N]; /* A by rows */
    int n;
    bfly_type precision;
    expectation expected;
} known_system;

static void check_known(bfly_type type, const known_system *system, int way) {
    trial t = trial_create(type, TEST_IDENTITY, system->n, 1, 1);
    t.options.method = way % METHODS;
    t.families[0] = system->expected == IS_FLAGGED ? TEST_RANK_ONE : TEST_UNITS;
    t.call = way / METHODS % 2 ? CALL_FACTORED : CALL_SOLVE;
    t.op = way / METHODS / 2 ? BFLY_TRANS : BFLY_NO_TRANS;
    t.estimates = true;
    for (int i = 0; i < t.n; i++) {
        test_set(type, t.B, i, system->b[i]);
        for (int j = 0; j < t.n; j++)
            test_set(type, t.A, t.op == BFLY_TRANS ? j + i * t.n : i + j * t.n, system->A[i][j]);
    }
    trial_run(&t);
    double error = 0, norm = 0;
    for (int i = 0; i < t.n; i++) {
        error = fmax(error, cabs(test_get(type, t.X, i) - system->x[i]));
        norm = fmax(norm, fabs(system->x[i]));
    }
    const bool right = system->expected != IS_FLAGGED && error <= trial_tolerance(&t) * norm;
    CHECK(t.info[0] == BFLY_SOLVED ? right : system->expected != IS_RIGHT,
          "with a[0][0] = %g, info is %d, and x is off by %g in %g", system->A[0][0], t.info[0],
          error, norm);
    judge_outcome(&t, 0, t.info[0]);
    trial_destroy(&t);
}

static void known_systems(bfly_type type) {
    static const known_system systems[] = {
        {{{3, 1, 3}, {2, 6, 2}, {1, 9, 1}}, {1}, {0}, 3, BFLY_S, IS_FLAGGED},
        {{{5, -1, 1}, {-1, 10, -3}, {1, -3, 1}}, {1}, {0}, 3, BFLY_S, IS_FLAGGED},
        {{{11, -1, -7, -3}, {-1, 3, -1, -1}, {-7, -1, 9, -1}, {-3, -1, -1, 5}},
         {1},
         {0},
         4,
         BFLY_S,
         IS_FLAGGED},
        {{{1e-10}, {0, 1e-30, 1e20}, {0, 0, 1}},
         {1e15, 1, 0},
         {1e25, 1e30, 0},
         3,
         BFLY_S,
         IS_RIGHT_OR_FLAGGED},
        {{{0.3, 0.7e-17}, {0.9, 0.2e-17}}, {0.3, 0.9}, {1, 0}, 2, BFLY_D, IS_RIGHT_OR_FLAGGED},
        {{{1, 1}, {1, 1 + 0x1p-33}}, {2, 2 + 0x1p-33}, {1, 1}, 2, BFLY_D, IS_RIGHT},
        /* x_1, and then x_3, is lost even to a wide residual. */
        {{{0.7e-25, 0.3}, {0.2e-25, 0.9}}, {0.3, 0.9}, {0, 1}, 2, BFLY_S, IS_RIGHT_OR_FLAGGED},
        {{{1}, {0, 1}, {1, 1, 0x1p-100}},
         {0x1p-80, 1, 1},
         {0x1p-80, 1, -0x1p20},
         3,
         BFLY_S,
         IS_RIGHT_OR_FLAGGED},
        /* The units of the second block do the first no harm. */
        {{{3}, {0, 1, 1e-40}, {0, 1, -1e-40}}, {1}, {1 / 3.0}, 3, BFLY_D, IS_RIGHT},
    };
    for (int i = 0; i < TEST_LENGTH(systems); i++)
        for (int way = 0; way < 4 * METHODS && systems[i].precision == test_real_type(type);
             way += test.quick ? 3 : 1)
            check_known(type, &systems[i], way);
}

/* Two entries of the probe, 90 and 159, nearly agree. */
static void repeated_point(bfly_type type) {
    enum { N = 160, FIRST = 90, SECOND = 159, AXES = 3 };
    if (!test_wants(N))
        return;
    trial t = trial_create(type, TEST_REPEATED_POINT, N, 1, test.quick ? 1 : 16);
    for (int64_t k = 0; k < t.count; k++) {
        test_random random = test_stream(N, k);
        double points[N][AXES];
        for (int i = 0; i < N; i++)
            for (int axis = 0; axis < AXES; axis++)
                points[i][axis] = i == SECOND ? points[FIRST][axis] : test_uniform(&random);
        for (int i = 0; i < N * N; i++) {
            const double *p = points[i % N], *q = points[i / N];
            test_set(type, trial_a(&t, k), i,
                     exp(-20 * hypot(hypot(p[0] - q[0], p[1] - q[1]), p[2] - q[2])));
        }
    }
    for (int method = test.quick ? BFLY_METHOD_NOPIV : 0; method < METHODS; method++) {
        t.options.method = method;
        trial_check(&t);
    }
    trial_destroy(&t);
}

/* With b = A x, only the factors can show that A is singular. Each seed gives the probe another
 * chance to miss that, which it would about once in 5,000 times. */
static void unlucky_probes(void) {
    enum { N = 64, SYSTEMS = 500, SEEDS = 60 };
    if (test.quick || test.gpu || !test_wants(N)) {
        test_skip("a long run, on the CPU");
        return;
    }
    trial t = trial_create(BFLY_S, TEST_EQUAL_COLUMNS, N, 1, SYSTEMS);
    trial_draw_products(&t, 0);
    t.options.method = BFLY_METHOD_RBT;
    for (; t.options.seed < SEEDS; t.options.seed++) {
        trial_run(&t);
        for (int k = 0; k < t.count; k++)
            CHECK(t.info[k] != BFLY_SOLVED, "system %d is solved with seed %d", k,
                  (int)t.options.seed);
    }
    trial_destroy(&t);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"known_systems", .per_type = known_systems},
        {"applications", .per_type = applications},
        {"singular", .per_type = singular},
        {"badly_scaled", .per_type = badly_scaled},
        {"repeated_point", .per_type = repeated_point},
        {"unlucky_probes", .once = unlucky_probes},
        {"full_accuracy", .per_type = full_accuracy},
        {"estimates", .per_type = estimates},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
