/* Properties that hold for any input, tried on seeded random ones. An operand is the first seed. */
#include <omp.h>
#include <stdio.h>

#include "suite.h"

enum {
    MOST_COUNT = 70,
    POSITION_FREE_N = 32 /* up to here, a system's bits do not depend on the rest of the call */
};

static bool chance(test_random *random, int one_in) {
    return test_below(random, one_in) == 0;
}

static storage any_storage(test_random *random, bool may_share) {
    storage how = {.layout = test_below(random, 2)};
    how.padding = chance(random, 2) ? test_below(random, 9) : 0;
    how.gap = chance(random, 2) ? test_below(random, 9) : 0;
    how.pointers = chance(random, 3);
    how.shared = may_share && !how.pointers && chance(random, 6);
    return how;
}

static void scale_system(const trial *t, int64_t k, int exponent) {
    for (int64_t i = 0; i < (int64_t)t->n * t->n; i++)
        test_set(t->type, trial_a(t, k), i,
                 test_get(t->type, trial_a(t, k), i) * ldexp(1, exponent));
}

static void draw_systems(trial *t, test_random *random) {
    enum { MOST_EXPONENT = 30 };
    for (int64_t k = 0; k < t->count; k++) {
        test_family family = chance(random, 2) ? TEST_GAUSSIAN : test_below(random, TEST_FAMILIES);
        trial_draw(t, k, family, test_bits(random));
        if (chance(random, 3))
            scale_system(t, k, test_below(random, 2 * MOST_EXPONENT) - MOST_EXPONENT);
    }
}

/* The same seed gives the same trial. `sizes` has room for MOST_COUNT. */
static trial any_trial(bfly_type type, uint64_t seed, int most_n, int *sizes) {
    test_random random = test_stream(seed, type);
    int n = (int)pow(most_n + 1, test_uniform(&random));
    trial_call call = test_below(&random, CALLS);
    int nrhs = call == CALL_INVERT ? n : chance(&random, 2) ? 1 : 1 + test_below(&random, 20);
    int count = 1 + test_below(&random, n <= 32 && !test.quick ? MOST_COUNT : 6);
    trial t = trial_create(type, TEST_IDENTITY, n, nrhs, count);
    t.call = call;
    t.op = call == CALL_INVERT ? BFLY_NO_TRANS : test_below(&random, OPS);
    t.options.method = test_below(&random, METHODS);
    t.options.seed = test_bits(&random);
    t.options.caller_workspace = chance(&random, 3);
    bool mixed = sizes && chance(&random, 6);
    for (int k = 0; k < count && mixed; k++)
        sizes[k] = chance(&random, 3) ? n : test_below(&random, n + 1);
    t.options.sizes = mixed ? sizes : NULL;
    t.in_place = call != CALL_INVERT && chance(&random, 3);
    t.a = any_storage(&random, sizes && !mixed);
    t.b = any_storage(&random, sizes && !mixed && !t.in_place);
    t.x = any_storage(&random, false);
    draw_systems(&t, &random);
    return t;
}

static uint64_t first_seed(void) {
    return test.operand ? strtoull(test.operand, NULL, 10) : 0;
}

static void promise(bfly_type type) {
    int sizes[MOST_COUNT];
    for (int i = 0; i < (test.quick ? 30 : 400); i++) {
        trial t = any_trial(type, first_seed() + i, 150, sizes);
        if (test_wants(t.n))
            trial_check(&t);
        trial_destroy(&t);
    }
}

static void repeatable(bfly_type type) {
    int sizes[MOST_COUNT];
    for (int i = 0; i < (test.quick ? 10 : 60); i++) {
        trial t = any_trial(type, ~first_seed() - i, 150, sizes);
        trial again = any_trial(type, ~first_seed() - i, 150, sizes);
        if (test_wants(t.n)) {
            trial_run(&t);
            trial_run(&again);
            for (int k = 0; k < t.count; k++)
                judge_same_bits(&t, k, &again, k);
        }
        trial_destroy(&again);
        trial_destroy(&t);
    }
}

/* Moves some of t's systems to new places in a longer or shorter batch, among other neighbours. */
static void check_moved(const trial *t, test_random *random) {
    int count = 1 + test_below(random, test.quick ? 20 : 300);
    trial moved = trial_create(t->type, TEST_IDENTITY, t->n, t->nrhs, count);
    int *origins = test_malloc(count * sizeof *origins);
    size_t column_bytes = t->n * test_size(t->type);
    moved.call = t->call;
    moved.op = t->op;
    moved.options = t->options;
    moved.a.layout = t->a.layout;
    for (int k = 0; k < count; k++) {
        origins[k] = test_below(random, (int)t->count);
        memcpy(trial_a(&moved, k), trial_a(t, origins[k]), column_bytes * t->n);
        memcpy(trial_b(&moved, k), trial_b(t, origins[k]), column_bytes * t->nrhs);
        moved.families[k] = t->families[origins[k]];
    }
    int threads = omp_get_max_threads();
    omp_set_num_threads(1 + test_below(random, 3));
    trial_run(&moved);
    omp_set_num_threads(threads);
    for (int k = 0; k < count; k++)
        judge_same_bits(&moved, k, t, origins[k]);
    free(origins);
    trial_destroy(&moved);
}

/* Position, batch size, neighbours and thread count change no bit. */
static void independent(bfly_type type) {
    test_random random = {first_seed()};
    for (int i = 0; i < (test.quick ? 10 : 80); i++) {
        trial t = any_trial(type, test_bits(&random), POSITION_FREE_N, NULL);
        if (test_wants(t.n)) {
            trial_run(&t);
            check_moved(&t, &random);
        }
        trial_destroy(&t);
    }
}

/* Multiplies one row and one column of a system by powers of two. */
static void tilt_system(const trial *t, int64_t k, test_random *random) {
    enum { MOST_EXPONENT = 4 };
    for (int side = 0; side < 2; side++) {
        const int line = test_below(random, t->n);
        const double factor = ldexp(1, test_below(random, 2 * MOST_EXPONENT + 1) - MOST_EXPONENT);
        trial_scale_line(t, k, side, line, factor);
    }
}

/* Systems on both sides of the limits within which scaling may be left out, then plain ones,
 * in a batch long enough for the CPU to give each a lane. */
static void nearly_balanced(bfly_type type) {
    enum { COUNT = 99, RUN = 33, MOST_EXPONENT = 28 };
    test_random random = {first_seed()};
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_GAUSSIAN, n, 1, test.quick ? 9 : COUNT);
        for (int k = 0; k < RUN && k < t.count; k++) {
            tilt_system(&t, k, &random);
            scale_system(&t, k, test_below(&random, 2 * MOST_EXPONENT) - MOST_EXPONENT);
        }
        trial_check(&t);
        if (n <= POSITION_FREE_N)
            check_moved(&t, &random);
        trial_destroy(&t);
    }
}

/* At any n, what the neighbours hold changes no bit. */
static void neighbours(bfly_type type) {
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial good = trial_create(type, TEST_GAUSSIAN, n, 1, test.quick ? 7 : 21);
        trial mixed = trial_create(type, TEST_GAUSSIAN, n, 1, good.count);
        for (int k = 1; k < mixed.count; k += 2)
            trial_draw(&mixed, k, TEST_INFINITY - k / 2, 0);
        good.options.method = mixed.options.method = n % 2 ? BFLY_METHOD_RBT : BFLY_METHOD_AUTO;
        trial_run(&good);
        trial_run(&mixed);
        for (int k = 0; k < good.count; k += 2)
            judge_same_bits(&mixed, k, &good, k);
        trial_destroy(&mixed);
        trial_destroy(&good);
    }
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"promise", .per_type = promise},         {"repeatable", .per_type = repeatable},
        {"independent", .per_type = independent}, {"nearly_balanced", .per_type = nearly_balanced},
        {"neighbours", .per_type = neighbours},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
