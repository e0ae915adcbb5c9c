/* The promise over very many systems of every family, with tables that set bfly beside LAPACK. The
 * operand is the number of systems in each case: 1e6 suits a CPU and 1e8 a GPU.
 *
 * Every solved system is judged by its backward and forward error. What costs an inverse, and all
 * that LAPACK does, is done on the first few systems of each call. */
#include <stdio.h>

#include "suite.h"

enum {
    DEFAULT_SYSTEMS = 20000,
    QUICK_SYSTEMS = 2000,
    OVERHEAD = 16,        /* the cost of a system beyond its entries, in entries */
    BATCH_COST = 1 << 22, /* of the systems in one call */
    SAMPLE_COST = 100000, /* of those in each call that are in the sample */
    PARALLEL_COST = 5000
};

static const int orders[] = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 160};

enum { BFLY, GESV, GESVX, GESVX_FERR, SOLVERS };

/* What one solver made of some systems. */
typedef struct {
    int64_t singular, missed; /* singular matrices, and those of them that it called solved */
    int64_t regular, wrong;   /* other systems, and those solved with over 10 times the tolerance */
    int64_t flagged, false_alarms;
    double eta, error,
        unstable; /* the worst solved, over eps, the tolerance, and eps times Skeel's */
} score;

typedef struct {
    score all, sample[SOLVERS];
} tally;

/* Pinned, and reused, since at this scale allocating and copying would take most of the time. */
typedef struct {
    void *host, *data;
} array;

static array A, B, X, infos;
static bfly_structure structure; /* of the survey that is under way */
static test_family families[BATCH_COST / OVERHEAD];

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

static void add_score(score *sum, const score *s) {
    sum->singular += s->singular;
    sum->missed += s->missed;
    sum->regular += s->regular;
    sum->wrong += s->wrong;
    sum->flagged += s->flagged;
    sum->false_alarms += s->false_alarms;
    sum->eta = fmax(sum->eta, s->eta);
    sum->error = fmax(sum->error, s->error);
    sum->unstable = fmax(sum->unstable, s->unstable);
}

static void add_tally(tally *sum, const tally *t) {
    add_score(&sum->all, &t->all);
    for (int solver = 0; solver < SOLVERS; solver++)
        add_score(sum->sample + solver, t->sample + solver);
}

/* ---- One call ------------------------------------------------------------------------------- */

/* A trial over the arrays, with a seed and a method of its own. Every other b is a product A x. */
static trial draw_batch(bfly_type type, test_family family, int n, int64_t count, uint64_t seed) {
    trial t = {.type = type,
               .n = n,
               .nrhs = 1,
               .count = count,
               .options = BFLY_OPTIONS_INIT,
               .A = A.host,
               .B = B.host,
               .families = families,
               .X = X.host,
               .info = infos.host};
    t.options.seed = seed;
    t.options.method = test_stream(seed, 0).state % METHODS;
    t.options.structure = structure;
    t.options.uplo = seed / 2 % 2;
    if (structure != BFLY_GENERAL && t.options.method == BFLY_METHOD_RBT)
        t.options.method = BFLY_METHOD_AUTO;
#pragma omp parallel for if (count * cost(n) > PARALLEL_COST)
    for (int64_t k = 0; k < count; k++) {
        test_random random = test_stream(~seed, k);
        trial_draw(&t, k, family, seed);
        if ((seed + k) % 2)
            test_product(type, family, t.op, n, trial_a(&t, k), trial_b(&t, k), &random);
        else
            for (int i = 0; i < n; i++)
                test_set(type, trial_b(&t, k), i, test_gaussian(&random));
    }
    return t;
}

static void solve_batch(const trial *t) {
    const int64_t n = t->n;
    const size_t column_bytes = t->count * n * test_size(t->type);
    bfly_plan *plan = NULL;
    REQUIRE(bfly_copy(test.queue, A.data, t->A, column_bytes * n));
    REQUIRE(bfly_copy(test.queue, B.data, t->B, column_bytes));
    REQUIRE(bfly_plan_create(&plan, test.queue, t->type, t->n, 1, t->count, &t->options));
    REQUIRE(bfly_solve(plan, t->op, bfly_strided(A.data, 0, n * n), bfly_strided(B.data, 0, n),
                       bfly_strided(X.data, 0, n), infos.data, NULL, t->count, NULL));
    REQUIRE(bfly_copy(test.queue, t->X, X.data, column_bytes));
    REQUIRE(bfly_copy(test.queue, t->info, infos.data, t->count * sizeof(int)));
    bfly_plan_destroy(plan);
}

/* ---- One system ----------------------------------------------------------------------------- */

/* The exact solution of a system; NULL if there is none to be had. */
static test_exact *exact_solution(const trial *t, int64_t k) {
    if (test_is_singular(t->families[k]))
        return NULL;
    test_exact *exact = test_exact_create(t->type, t->op, t->n, trial_a(t, k));
    if (test_exact_solve(exact, trial_b(t, k), trial_tolerance(t) / 1000))
        return exact;
    test_exact_destroy(exact);
    return NULL;
}

/* The score of an answer x, or of a flag if x is NULL. */
static score score_of(const trial *t, int64_t k, const test_exact *exact, const void *x) {
    if (test_is_singular(t->families[k]))
        return (score){.singular = 1, .missed = x != NULL};
    if (!x)
        return (score){.regular = 1, .flagged = 1};
    const double eta =
        test_backward_error(t->type, t->op, t->n, 1, trial_a(t, k), trial_b(t, k), x);
    const double error = exact ? test_exact_error(exact, x) / trial_tolerance(t) : INFINITY;
    return (score){.regular = 1,
                   .wrong = error > 10,
                   .eta = isnan(eta) ? INFINITY : eta / test_eps(t->type),
                   .error = error};
}

static void score_lapack(const trial *t, int64_t k, const test_exact *exact,
                         score scores[SOLVERS]) {
    const size_t bytes = t->n * test_size(t->type);
    void *LU = memcpy(test_malloc(bytes * t->n), trial_a(t, k), bytes * t->n);
    void *x = memcpy(test_malloc(bytes), trial_b(t, k), bytes);
    int *pivots = test_malloc(t->n * sizeof *pivots);
    double bound = 0;
    scores[GESV] = score_of(t, k, exact, test_gesv(t->type, t->n, 1, LU, pivots, x) ? NULL : x);
    const int info = test_gesvx(t->type, t->op, t->n, trial_a(t, k), trial_b(t, k), x, &bound);
    scores[GESVX] = score_of(t, k, exact, info ? NULL : x);
    scores[GESVX_FERR] = bound <= trial_tolerance(t) ? scores[GESVX] : score_of(t, k, exact, NULL);
    free(pivots);
    free(x);
    free(LU);
}

static void judge_sampled(const trial *t, int64_t k, const test_exact *exact, tally *found) {
    score *scores = found->sample;
    scores[BFLY] = found->all;
    score_lapack(t, k, exact, scores);
    bool flagged = false;
    for (int solver = 0; solver < SOLVERS; solver++)
        flagged = flagged || scores[solver].flagged;
    const bool promised = flagged && must_be_solved(t, k);
    for (int solver = 0; solver < SOLVERS; solver++)
        scores[solver].false_alarms = promised && scores[solver].flagged;
    if (t->info[k] == BFLY_SOLVED && exact)
        scores[BFLY].unstable = digits_of(t, k).unstable;
    CHECK(scores[BFLY].unstable <= 100 || outruns_refinement(t, k),
          "system %d has %.3g eps times Skeel's number", (int)k, scores[BFLY].unstable);
    CHECK(outcome_allowed(t, k), "system %d has info %d", (int)k, t->info[k]);
}

static tally judge_system(const trial *t, int64_t k) {
    const bool solved = t->info[k] == BFLY_SOLVED, sampled = k * cost(t->n) < SAMPLE_COST;
    const double eps = test_eps(t->type);
    tally found = {0};
    if (t->families[k] == TEST_NAN || t->families[k] == TEST_INFINITY) {
        CHECK(t->info[k] == BFLY_NOT_FINITE, "system %d has info %d", (int)k, t->info[k]);
        return found;
    }
    test_exact *exact = solved || sampled ? exact_solution(t, k) : NULL;
    found.all = score_of(t, k, exact, solved ? trial_x(t, k) : NULL);
    const double eta = t->info[k] == BFLY_ILL_CONDITIONED ? trial_error(t, k) : found.all.eta * eps;
    CHECK(eta <= test_error_bound(t->type, t->n), "system %d has eta %.3g eps", (int)k, eta / eps);
    CHECK(!found.all.missed, "system %d is singular, but solved", (int)k);
    CHECK(!found.all.wrong, "system %d is solved, with %.3g times the tolerance", (int)k,
          found.all.error);
    if (sampled)
        judge_sampled(t, k, exact, &found);
    if (exact)
        test_exact_destroy(exact);
    return found;
}

/* ---- The survey ----------------------------------------------------------------------------- */

static void judge_batch(const trial *t, tally *sum) {
#pragma omp parallel if (t->count * cost(t->n) > PARALLEL_COST)
    {
        tally own = {0};
        test_context("%c %s n=%d seed %d method %d", test_letter(t->type),
                     test_family_name(t->families[0]), t->n, (int)t->options.seed,
                     (int)t->options.method);
#pragma omp for schedule(dynamic, 1 + 1000 / cost(t->n)) nowait
        for (int64_t k = 0; k < t->count; k++) {
            const tally found = judge_system(t, k);
            add_tally(&own, &found);
        }
#pragma omp critical
        add_tally(sum, &own);
    }
}

/* Every order gets about the same time, so most systems are small. */
static tally survey_family(bfly_type type, test_family family, double systems) {
    static uint64_t seed;
    tally sum = {0};
    double weights = 0;
    for (int i = 0; i < TEST_LENGTH(orders); i++)
        weights += 1.0 / cost(orders[i]);
    for (int i = 0; i < TEST_LENGTH(orders); i++) {
        const int n = orders[i];
        /* A share of less than one system is rounded by chance. */
        test_random random = test_stream(seed++, n);
        int64_t left =
            test_wants(n) ? (int64_t)(systems / weights / cost(n) + test_uniform(&random)) : 0;
        while (left > 0) {
            const int64_t count = left < BATCH_COST / cost(n) ? left : BATCH_COST / cost(n);
            const trial t = draw_batch(type, family, n, count, seed++);
            solve_batch(&t);
            judge_batch(&t, &sum);
            left -= count;
        }
    }
    return sum;
}

static void print_totals(const tally *total) {
    static const char *const names[] = {"bfly", "`gesv`", "`gesvx`",
                                        "`gesvx`, flagging on FERR too"};
    const score *all = &total->all, *sample = total->sample;
    printf("Of %lld singular matrices, %lld were solved. Of %lld other finite systems, %lld were "
           "solved "
           "with over 10 times the tolerance.\nThe worst solved had %.2g times the tolerance, and "
           "eta %.1f eps.\n\n",
           (long long)all->singular, (long long)all->missed, (long long)all->regular,
           (long long)all->wrong, all->error, all->eta);
    printf("In the sample of %lld singular and %lld other systems, the worst solved had %.1f eps "
           "times Skeel's number.\n\n"
           "| | Singular, not flagged | Solved, over 10 times the tolerance | False alarms "
           "|\n|---|---|---|---|\n",
           (long long)sample->singular, (long long)sample->regular, sample->unstable);
    for (int solver = 0; solver < SOLVERS; solver++)
        printf("| %s | %lld | %lld | %lld |\n", names[solver], (long long)sample[solver].missed,
               (long long)sample[solver].wrong, (long long)sample[solver].false_alarms);
}

static double percent(int64_t part, int64_t whole) {
    return whole > 0 ? 100.0 * (double)part / (double)whole : 0;
}

static void print_family(test_family family, const tally *t) {
    const score *s = t->sample;
    printf("| %s | %.1f | %.2g | %.1f%% | %.1f%% | %.1f%% |\n", test_family_name(family),
           t->all.eta, t->all.error, percent(s[BFLY].flagged, s->regular),
           percent(s[GESV].wrong, s->regular), percent(s[GESVX].wrong, s->regular));
}

static void survey(const test_family *list, int length) {
    array *arrays[] = {&A, &B, &X, &infos};
    const double systems = test.operand ? strtod(test.operand, NULL)
                           : test.quick ? QUICK_SYSTEMS
                                        : DEFAULT_SYSTEMS;
    tally total = {0};
    for (int i = 0; i < TEST_LENGTH(arrays); i++)
        create_array(arrays[i], BATCH_COST * sizeof(bfly_cdouble));
    puts("| Family | Worst eta / eps | Worst error / tolerance | Flagged | `gesv` wrong | `gesvx` "
         "wrong |\n|---|---|---|---|---|---|");
    for (int i = 0; i < length; i++) {
        const test_family family = list ? list[i] : (test_family)i;
        tally sum = {0};
        for (int type = 0; type < TEST_TYPES; type++) {
            const tally part = survey_family(type, family, systems / length / TEST_TYPES);
            add_tally(&sum, &part);
        }
        if (sum.all.regular > 0)
            print_family(family, &sum);
        add_tally(&total, &sum);
    }
    puts("");
    print_totals(&total);
    for (int i = 0; i < TEST_LENGTH(arrays); i++)
        destroy_array(arrays[i]);
}

static void general(void) {
    structure = BFLY_GENERAL;
    survey(NULL, TEST_GENERAL_FAMILIES);
}

static void hermitian(void) {
    structure = BFLY_POSITIVE_DEFINITE;
    survey(test_hermitian_families, test_hermitian_count);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {{"general", .once = general},
                                      {"hermitian", .once = hermitian}};
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
