/* Makes the batches that are timed, and judges their answers. */
#include "problem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SEED_A = 1, SEED_B, SEED_PERMUTATIONS };

/* By default the pool holds as many systems as this many multiplications can judge. */
enum { JUDGING_BUDGET = 1 << 19, MIN_DISTINCT = 4, MAX_DISTINCT = 1 << 14 };

static int distinct_systems(const options *o, const trial *t) {
    const double affordable = JUDGING_BUDGET / ((double)t->n * t->n * t->nrhs);
    int64_t distinct =
        o->distinct ? o->distinct : (int)fmin(fmax(affordable, MIN_DISTINCT), MAX_DISTINCT);
    if (t->permutation_period) /* a whole number of periods */
        distinct +=
            (t->permutation_period - distinct % t->permutation_period) % t->permutation_period;
    return distinct < t->count ? (int)distinct : t->count;
}

static void fill_A(const problem *p) {
    const trial *t = &p->trial;
    test_matrices(t->type, t->family, t->n, p->pool_A, p->distinct, SEED_A);
    if (t->permutation_period == 0)
        return;
    test_random random = test_stream(SEED_PERMUTATIONS, 0);
    for (size_t k = 0; k < (size_t)p->distinct; k += (size_t)t->permutation_period)
        test_matrix(t->type, TEST_PERMUTATION, t->n, (char *)p->pool_A + k * p->a_bytes, &random);
}

static void fill_B(const problem *p, bool identity) {
    const trial *t = &p->trial;
    if (identity)
        test_matrices(t->type, TEST_IDENTITY, t->n, p->pool_B, p->distinct, SEED_B);
    else
        test_fill(t->type, p->pool_B, (int64_t)p->distinct * t->n * t->nrhs, SEED_B);
}

problem create_problem(bench *b, const trial *t, job j) {
    problem p = {.trial = *t, .op = j == JOB_ROW_MAJOR ? BFLY_TRANS : BFLY_NO_TRANS};
    if (j == JOB_INVERT)
        p.trial.nrhs = t->n;
    p.a_bytes = test_size(t->type) * (size_t)t->n * (size_t)t->n;
    p.x_bytes = test_size(t->type) * (size_t)t->n * (size_t)p.trial.nrhs;
    p.distinct = distinct_systems(b->options, &p.trial);
    const size_t distinct = (size_t)p.distinct;
    const size_t count = (size_t)t->count;

    p.pool_A = test_malloc(distinct * p.a_bytes);
    p.pool_B = test_malloc(distinct * p.x_bytes);
    fill_A(&p);
    for (size_t k = 1; j == JOB_SHARED_A && k < distinct; k++)
        memcpy((char *)p.pool_A + k * p.a_bytes, p.pool_A, p.a_bytes);
    fill_B(&p, j == JOB_INVERT);
    p.A = reserve_filled(b, SLOT_A, count * p.a_bytes, p.pool_A, distinct * p.a_bytes);
    p.B = reserve_filled(b, SLOT_B, count * p.x_bytes, p.pool_B, distinct * p.x_bytes);
    p.X = reserve(b, SLOT_X, count * p.x_bytes);
    b->platform->copy(p.X, p.B, count * p.x_bytes);
    return p;
}

void destroy_problem(problem *p) {
    free(p->pool_A);
    free(p->pool_B);
}

row problem_row(const bench *b, const problem *p, const char *job_name) {
    const trial *t = &p->trial;
    row r = blank_row(t->suite, job_name, test_letter(t->type), t->count, threads_in_use(b));
    r.n = t->n;
    r.nrhs = t->nrhs;
    r.method = METHOD_NAMES[t->method];
    r.family = t->permutation_period > 1
                   ? "1%permuted"
                   : test_family_name(t->permutation_period ? TEST_PERMUTATION : t->family);
    return r;
}

/* Passes over the systems whose info, on the host, is not `expected`; over none if it is NULL. */
static double worst_eta_among(const bench *b, const problem *p, const void *X, const int *info,
                              int expected) {
    const trial *t = &p->trial;
    const size_t distinct = (size_t)p->distinct;
    const size_t first = ((size_t)t->count / distinct - 1) * distinct;
    char *answers = fetch(b, (const char *)X + first * p->x_bytes, distinct * p->x_bytes);
    double worst = 0;
#pragma omp parallel for reduction(max : worst)
    for (size_t k = 0; k < distinct; k++) {
        if (info && info[first + k] != expected)
            continue;
        const double eta =
            test_backward_error(t->type, p->op, t->n, t->nrhs, (char *)p->pool_A + k * p->a_bytes,
                                (char *)p->pool_B + k * p->x_bytes, answers + k * p->x_bytes);
        worst = isnan(eta) ? INFINITY : fmax(worst, eta);
    }
    free(answers);
    return worst / test_eps(t->type);
}

double worst_eta(const bench *b, const problem *p, const void *X) {
    return worst_eta_among(b, p, X, NULL, 0);
}

void judge(bench *b, const problem *p, const void *X, const int *info, int expected, row *r) {
    const trial *t = &p->trial;
    int *outcomes = fetch(b, info, (size_t)t->count * sizeof *outcomes);
    int flagged = 0;
    for (int k = 0; k < t->count; k++)
        flagged += outcomes[k] != expected;
    r->flagged = flagged;
    r->eta = flagged == t->count ? NAN : worst_eta_among(b, p, X, outcomes, expected);
    free(outcomes);
    if (expected == BFLY_SOLVED && r->eta * test_eps(t->type) > test_error_bound(t->type, t->n)) {
        fprintf(stderr, "bfly_bench: WRONG ANSWER, not flagged: %s, type %c, n = %d, nrhs = %d\n",
                r->job, r->type, t->n, t->nrhs);
        b->failed = true;
    }
}
