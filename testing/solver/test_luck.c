/* No choice of butterflies hides a singular matrix. Now and then one costs the factors most of
 * their digits, and they are then those of a sound matrix; with b = A x, the residual test cannot
 * object.
 *
 * One pool of such systems is solved under many seeds, which tries far more of them in a second
 * than the survey can draw. The operand is the number of entries of A to solve in each type and
 * order: 1e10 suits a GPU. */
#include <stdio.h>

#include "suite.h"

enum { POOL_ENTRIES = 1 << 22, LARGEST_POOL = 1 << 16, LEAST_SEEDS = 4 };

static const test_family families[] = {TEST_DEPENDENT_COLUMN, TEST_LAPLACIAN,
                                       TEST_FEW_SAMPLES,      TEST_EQUAL_ROWS,
                                       TEST_EQUAL_COLUMNS,    TEST_REPEATED_POINT};

/* System k of the trial becomes the one that the survey numbers `number` under this seed. */
static void draw(const trial *t, int64_t k, test_family family, uint64_t seed, int64_t number) {
    test_random for_a = test_stream(seed, number), for_b = test_stream(~seed, number);
    test_matrix(t->type, family, t->n, trial_a(t, k), &for_a);
    test_product(t->type, family, t->op, t->n, trial_a(t, k), trial_b(t, k), &for_b);
}

/* How many of the staged systems are solved under this seed. */
static int64_t count_solved(trial *t, uint64_t seed) {
    bfly_tally tally;
    bfly_plan_destroy(t->staged.plan);
    t->options.seed = seed;
    REQUIRE(bfly_plan_create(&t->staged.plan, t->queue, t->type, t->n, 1, t->count, &t->options));
    REQUIRE(trial_launch(t));
    CHECK(bfly_tally_info(t->queue, t->staged.info.data, t->count, &tally) >= 0, "%s",
          bfly_last_error());
    return tally.count[BFLY_SOLVED];
}

static int64_t check_order(bfly_type type, int n, double entries) {
    const double systems = fmax(entries / n / n, LEAST_SEEDS);
    const int64_t count =
        fmin(fmin(systems / LEAST_SEEDS, LARGEST_POOL), (double)POOL_ENTRIES / n / n);
    trial t = trial_create(type, TEST_IDENTITY, n, 1, count);
    t.options.method = BFLY_METHOD_RBT;
    t.options.caller_workspace = true; /* which every plan shares */
#pragma omp parallel for
    for (int64_t k = 0; k < count; k++)
        draw(&t, k, families[(n + k) % TEST_LENGTH(families)], n, k);
    trial_stage(&t);
    trial_load(&t);
    int64_t tried = 0, solved = 0;
    for (uint64_t seed = 0; tried < systems; seed++, tried += count)
        solved += count_solved(&t, seed);
    CHECK(solved == 0, "n=%d: %lld of %lld singular systems were solved", n, (long long)solved,
          (long long)tried);
    trial_release(&t);
    trial_destroy(&t);
    return tried;
}

static void many_seeds(bfly_type type) {
    const double entries = test.operand ? strtod(test.operand, NULL) : test.quick ? 1e3 : 1e5;
    int64_t tried = 0;
    for (int n = next_sample_size(2); n; n = next_sample_size(n))
        tried += check_order(type, n, entries);
    if (test.operand)
        printf("%c: %lld systems\n", test_letter(type), (long long)tried);
}

/* With these seeds, a block on the diagonal is so ill-conditioned that a GPU's block LU keeps about
 * five digits, and the probe sees a condition number as low as 2e4. */
static void unlucky_seeds(void) {
    static const struct {
        test_family family;
        int n, seed, number;
    } cases[] = {{TEST_DEPENDENT_COLUMN, 48, 1971, 464},
                 {TEST_DEPENDENT_COLUMN, 64, 1973, 372},
                 {TEST_LAPLACIAN, 32, 3649, 2946},
                 {TEST_LAPLACIAN, 64, 3653, 172}};
    for (int i = 0; i < TEST_LENGTH(cases); i++) {
        trial t = trial_create(BFLY_D, cases[i].family, cases[i].n, 1, 1);
        draw(&t, 0, cases[i].family, cases[i].seed, cases[i].number);
        t.options.seed = cases[i].seed;
        t.options.method = BFLY_METHOD_RBT;
        trial_run(&t);
        CHECK(t.info[0] != BFLY_SOLVED, "case %d is singular, but solved", i);
        trial_destroy(&t);
    }
}

/* Without butterflies such a block can be built: two of its rows all but agree. The last column of
 * A is the sum of the rest. */
static void poor_blocks(void) {
    enum { BLOCK = 8, LEAST_BITS = 8, DRAWS = 4, COUNT = 24 * DRAWS };
    for (int n = 3 * BLOCK; n <= 5 * BLOCK; n += BLOCK) {
        trial t = trial_create(BFLY_D, TEST_GAUSSIAN, n, 1, COUNT);
        for (int64_t k = 0; k < t.count; k++) {
            double *a = trial_a(&t, k), *last = a + (ptrdiff_t)(n - 1) * n;
            const double gap = ldexp(1, -(LEAST_BITS + (int)k / DRAWS));
            for (ptrdiff_t j = 0; j < BLOCK; j++)
                a[1 + j * n] = a[j * n] + gap * a[1 + j * n];
            for (int i = 0; i < n; i++) {
                last[i] = 0;
                for (int j = 0; j < n - 1; j++)
                    last[i] += a[i + j * n];
            }
        }
        trial_draw_products(&t, n);
        t.options.method = BFLY_METHOD_NOPIV;
        trial_run(&t);
        for (int64_t k = 0; k < t.count; k++)
            CHECK(t.info[k] != BFLY_SOLVED, "n=%d: system %d is singular, but solved", n, (int)k);
        trial_destroy(&t);
    }
}

int main(int argc, char **argv) {
    static const test_case cases[] = {{"unlucky_seeds", .once = unlucky_seeds},
                                      {"poor_blocks", .once = poor_blocks},
                                      {"many_seeds", .per_type = many_seeds}};
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
