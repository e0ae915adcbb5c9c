/* The promise over very many systems of every family, and a table of backward errors beside
 * LAPACK's. The operand is the number of systems: 1e6 suits a CPU and 1e8 a GPU. */
#include <stdio.h>

#include "suite.h"

enum {
    DEFAULT_SYSTEMS = 20000,
    QUICK_SYSTEMS = 2000,
    MOST_MISSED_ONE_IN = 100000, /* of the singular systems */
    OVERHEAD = 16,               /* the cost of a system beyond its entries, in entries */
    BATCH_COST = 1 << 22,        /* of the systems in one call */
    SAMPLE_COST = 60000          /* of those in each call that LAPACK solves too */
};

static const int orders[] = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 160};

typedef struct {
    int64_t systems, solved;
    double worst, lapack_worst; /* eta / eps; of bfly's solved systems and LAPACK's sample */
} tally;

/* Pinned, and reused, since at this scale allocating and copying would take most of the time. */
typedef struct {
    void *host, *data;
} array;

static array A, B, X, infos;

static int64_t cost(int n) {
    return (int64_t)n * n + OVERHEAD;
}

static void create_array(array *a, size_t bytes) {
    REQUIRE(bfly_malloc_pinned(test.queue, &a->host, bytes));
    REQUIRE(bfly_malloc(test.queue, &a->data, bytes));
}

static void destroy_array(const array *a) {
    bfly_free(test.queue, a->data);
    bfly_free_pinned(test.queue, a->host);
}

/* A trial over the arrays, with a seed and a method of its own. */
static trial solve_batch(bfly_type type, test_family family, int n, int64_t count, uint64_t seed) {
    trial t = {.type = type,
               .n = n,
               .nrhs = 1,
               .count = count,
               .options = BFLY_OPTIONS_INIT,
               .A = A.host,
               .B = B.host,
               .X = X.host,
               .info = infos.host};
    size_t column_bytes = count * n * test_size(type);
    bfly_plan *plan = NULL;
    t.options.seed = seed;
    t.options.method = test_stream(seed, 0).state % METHODS;
    test_matrices(type, family, n, t.A, count, seed);
    test_fill(type, t.B, count * n, seed);
    REQUIRE(bfly_copy(test.queue, A.data, t.A, column_bytes * n));
    REQUIRE(bfly_copy(test.queue, B.data, t.B, column_bytes));
    REQUIRE(bfly_plan_create(&plan, test.queue, type, n, 1, count, &t.options));
    REQUIRE(bfly_solve(plan, t.op, bfly_strided(A.data, 0, (int64_t)n * n),
                       bfly_strided(B.data, 0, n), bfly_strided(X.data, 0, n), infos.data, NULL,
                       count, NULL));
    REQUIRE(bfly_copy(test.queue, t.X, X.data, column_bytes));
    REQUIRE(bfly_copy(test.queue, t.info, infos.data, count * sizeof(int)));
    bfly_plan_destroy(plan);
    return t;
}

static void judge_all(const trial *t, test_family family, tally *sum) {
    int64_t solved = 0;
    double worst = sum->worst, eps = test_eps(t->type);
#pragma omp parallel for reduction(+ : solved) reduction(max : worst) if (t->count * cost(t->n) > SAMPLE_COST)
    for (int64_t k = 0; k < t->count; k++) {
        if (t->info[k] != BFLY_SOLVED && t->info[k] != BFLY_ILL_CONDITIONED)
            continue;
        double eta = trial_error(t, k);
        CHECK(eta <= test_error_bound(t->type, t->n), "%s n=%d seed %d: system %d has eta %g eps",
              test_family_name(family), t->n, (int)t->options.seed, (int)k, eta / eps);
        if (t->info[k] == BFLY_SOLVED) {
            solved++;
            worst = fmax(worst, eta / eps);
        }
    }
    sum->systems += t->count;
    sum->solved += solved;
    sum->worst = worst;
}

/* LAPACK solves the first few systems, and says whether their flags are deserved. Overwrites X. */
static void judge_sample(const trial *t, test_family family, tally *sum) {
    size_t column_bytes = t->n * test_size(t->type);
    void *LU = test_malloc(column_bytes * t->n);
    int *pivots = test_malloc(t->n * sizeof *pivots);
    for (int64_t k = 0; k < t->count && k * cost(t->n) < SAMPLE_COST; k++) {
        bool solved = t->info[k] == BFLY_SOLVED;
        CHECK((solved && test_is_singular(family)) ||
                  outcome_allowed(t->type, family, t->n, trial_a(t, k), t->info[k]),
              "system %d (%s, seed %d) has info %d", (int)k, test_family_name(family),
              (int)t->options.seed, t->info[k]);
        if (!solved)
            continue;
        memcpy(LU, trial_a(t, k), column_bytes * t->n);
        memcpy(trial_x(t, k), trial_b(t, k), column_bytes);
        test_gesv(t->type, t->n, 1, LU, pivots, trial_x(t, k));
        double eta = trial_error(t, k) / test_eps(t->type);
        sum->lapack_worst = isnan(eta) ? INFINITY : fmax(sum->lapack_worst, eta);
    }
    free(pivots);
    free(LU);
}

/* Every order gets the same time, so most systems are small. */
static tally survey_family(bfly_type type, test_family family, double systems) {
    static uint64_t seed;
    tally sum = {0};
    double weights = 0;
    for (int i = 0; i < TEST_LENGTH(orders); i++)
        weights += 1.0 / cost(orders[i]);
    for (int i = 0; i < TEST_LENGTH(orders); i++) {
        int n = orders[i];
        int64_t left = test_wants(n) ? (int64_t)ceil(systems / weights / cost(n)) : 0;
        while (left > 0) {
            int64_t count = left < BATCH_COST / cost(n) ? left : BATCH_COST / cost(n);
            trial t = solve_batch(type, family, n, count, seed++);
            trial_describe(&t);
            judge_all(&t, family, &sum);
            judge_sample(&t, family, &sum);
            left -= count;
        }
    }
    return sum;
}

static void print_errors(tally sums[TEST_FAMILIES][TEST_TYPES]) {
    puts("Worst eta / eps of solved systems, bfly / LAPACK, and the share flagged if any:\n\n"
         "| Family | s | d | c | z |\n|---|---|---|---|---|");
    for (test_family family = 0; family <= TEST_HILBERT; family++) {
        printf("| %s |", test_family_name(family));
        for (const tally *sum = sums[family]; sum < sums[family] + TEST_TYPES; sum++) {
            printf(sum->lapack_worst < 1000 ? " %.1f / %.1f" : " %.1f / %.0e", sum->worst,
                   sum->lapack_worst);
            if (sum->solved < sum->systems)
                printf(" (%.2g%%)", 100.0 * (sum->systems - sum->solved) / sum->systems);
            printf(" |");
        }
        puts("");
    }
    puts("");
}

static void judge_singular(tally sums[TEST_FAMILIES][TEST_TYPES], bfly_type type) {
    long long all = 0, singular = 0, missed = 0;
    for (test_family family = 0; family < TEST_FAMILIES; family++) {
        all += sums[family][type].systems;
        singular += test_is_singular(family) ? sums[family][type].systems : 0;
        missed += test_is_singular(family) ? sums[family][type].solved : 0;
    }
    printf("%c: %lld systems, %lld singular, of which %lld were not flagged\n", test_letter(type),
           all, singular, missed);
    test_context("%c", test_letter(type));
    CHECK(type == BFLY_S || missed * MOST_MISSED_ONE_IN <= singular, "too many were missed");
}

static void survey(void) {
    static tally sums[TEST_FAMILIES][TEST_TYPES];
    array *arrays[] = {&A, &B, &X, &infos};
    double systems = test.operand ? strtod(test.operand, NULL)
                     : test.quick ? QUICK_SYSTEMS
                                  : DEFAULT_SYSTEMS;
    for (int i = 0; i < TEST_LENGTH(arrays); i++)
        create_array(arrays[i], BATCH_COST * sizeof(bfly_cdouble));
    for (test_family family = 0; family < TEST_FAMILIES; family++)
        for (int type = 0; type < TEST_TYPES; type++)
            sums[family][type] = survey_family(type, family, systems / TEST_FAMILIES / TEST_TYPES);
    print_errors(sums);
    for (int type = 0; type < TEST_TYPES; type++)
        judge_singular(sums, type);
    for (int i = 0; i < TEST_LENGTH(arrays); i++)
        destroy_array(arrays[i]);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {{"survey", .once = survey}};
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
