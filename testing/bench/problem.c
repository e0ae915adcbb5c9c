/* Makes the batches that are timed, and judges their answers. */
#include "problem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SEED_A = 1, SEED_B, SEED_PERMUTATIONS, SEEDS_PER_DRAW = SEED_PERMUTATIONS };

/* The sample holds as many systems as this many multiplications can judge. */
enum { JUDGING_BUDGET = 1 << 19, MIN_SAMPLED = 4, MAX_SAMPLED = 1 << 14 };

/* Matrices that are repeated anyway are no more than about this many multiplications can make. */
enum { MAKING_BUDGET = 1 << 26 };

static int sampled_systems(const trial *t) {
    const double affordable = JUDGING_BUDGET / ((double)t->n * t->n * t->nrhs);
    return (int)fmin(fmin(fmax(affordable, MIN_SAMPLED), MAX_SAMPLED), t->count);
}

static int sampled_columns(const trial *t) {
    const double affordable = MIN_SAMPLED * JUDGING_BUDGET / ((double)t->n * t->n);
    return (int)fmin(fmin(fmax(affordable, 1), MAX_SAMPLED), t->nrhs);
}

static int distinct_systems(const options *o, const trial *t) {
    int64_t distinct = t->file ? t->file->systems.count : o->distinct ? o->distinct : t->count;
    if (t->kind && t->kind->distinct)
        distinct =
            (int64_t)fmin(t->kind->distinct, fmax(MAKING_BUDGET / pow(t->n, 3), MIN_SAMPLED));
    if (t->permutation_period) /* a whole number of periods */
        distinct +=
            (t->permutation_period - distinct % t->permutation_period) % t->permutation_period;
    return distinct < t->count ? (int)distinct : t->count;
}

static uint64_t seed_for(const trial *t, int purpose) {
    return (uint64_t)t->draw * SEEDS_PER_DRAW + purpose;
}

static void draw_A(const trial *t, void *A, int count) {
    if (t->kind) {
#pragma omp parallel for
        for (int64_t k = 0; k < count; k++) {
            test_random random = test_stream(seed_for(t, SEED_A), k);
            t->kind->make(t->type, t->n, test_at(t->type, A, k * t->n * t->n), &random);
        }
        return;
    }
    test_matrices(t->type, t->family, t->n, A, count, seed_for(t, SEED_A));
    test_random random = test_stream(seed_for(t, SEED_PERMUTATIONS), 0);
    for (int64_t k = 0; t->permutation_period && k < count; k += t->permutation_period)
        test_matrix(t->type, TEST_PERMUTATION, t->n, test_at(t->type, A, k * t->n * t->n), &random);
}

/* The families from applications get the answers of their field, with its zero and tiny entries. */
static void draw_B(const problem *p, const char *A, int matrices, char *B, int count) {
    const trial *t = &p->trial;
    if (t->family < TEST_FAMILIES) {
        test_fill(t->type, B, (int64_t)count * t->n * t->nrhs, seed_for(t, SEED_B));
        return;
    }
#pragma omp parallel for
    for (int64_t column = 0; column < (int64_t)count * t->nrhs; column++) {
        test_random random = test_stream(seed_for(t, SEED_B), column);
        test_product(t->type, t->family, p->op, t->n, A + column / t->nrhs % matrices * p->a_bytes,
                     test_at(t->type, B, column * t->n), &random);
    }
}

/* Fills the batch with copies of its distinct systems. */
static void upload(bench *b, problem *p, job j) {
    const trial *t = &p->trial;
    const int distinct = distinct_systems(b->options, t);
    if (is_gaussian(t) && distinct == t->count && j != JOB_SHARED_A && j != JOB_INVERT) {
        const int64_t rows = (int64_t)t->count * t->n;
        p->A = reserve_gaussian(b, SLOT_GAUSSIAN_A, t->type, rows * t->n, seed_for(t, SEED_A));
        p->B = reserve_gaussian(b, SLOT_GAUSSIAN_B, t->type, rows * t->nrhs, seed_for(t, SEED_B));
        return;
    }
    const int matrices = j == JOB_SHARED_A ? 1 : distinct, sides = j == JOB_INVERT ? 1 : distinct;
    char *A = reserve_staging(b, matrices * p->a_bytes + sides * p->x_bytes);
    char *B = A + matrices * p->a_bytes;
    if (t->file) {
        for (int k = 0; k < distinct; k++)
            test_workload_system(&t->file->systems, k, t->type, A + k * p->a_bytes,
                                 B + k * p->x_bytes);
    } else {
        draw_A(t, A, matrices);
        if (j == JOB_INVERT)
            test_matrix(t->type, TEST_IDENTITY, t->n, B, NULL);
        else
            draw_B(p, A, matrices, B, sides);
    }
    p->A = reserve_filled(b, SLOT_A, t->count * p->a_bytes, A, matrices * p->a_bytes);
    p->B = reserve_filled(b, SLOT_B, t->count * p->x_bytes, B, sides * p->x_bytes);
}

static void *fetch_sample(const bench *b, const problem *p, const void *batch, size_t bytes) {
    return fetch(b, (const char *)batch + (p->trial.count - p->sampled) * bytes,
                 p->sampled * bytes);
}

problem create_problem(bench *b, const trial *given, job j) {
    problem p = {.trial = *given, .op = j == JOB_ROW_MAJOR ? BFLY_TRANS : BFLY_NO_TRANS};
    const trial *t = &p.trial;
    if (j == JOB_INVERT)
        p.trial.nrhs = t->n;
    p.a_bytes = test_size(t->type) * (size_t)t->n * (size_t)t->n;
    p.x_bytes = test_size(t->type) * (size_t)t->n * (size_t)t->nrhs;
    upload(b, &p, j);
    p.X = reserve(b, SLOT_X, t->count * p.x_bytes);
    b->platform->copy(p.X, p.B, t->count * p.x_bytes);
    p.sampled = sampled_systems(t);
    p.sample_A = fetch_sample(b, &p, p.A, p.a_bytes);
    p.sample_B = fetch_sample(b, &p, p.B, p.x_bytes);
    return p;
}

void destroy_problem(problem *p) {
    free(p->sample_A);
    free(p->sample_B);
}

static const char *family_name(const trial *t) {
    if (t->file || t->kind)
        return t->file ? t->file->name : t->kind->name;
    if (t->permutation_period > 1)
        return t->permutation_period < t->count ? "1%permuted" : "1permuted";
    return test_family_name(t->permutation_period ? TEST_PERMUTATION : t->family);
}

row problem_row(const bench *b, const problem *p, const char *job_name) {
    const trial *t = &p->trial;
    row r = blank_row(t->suite, job_name, test_letter(t->type), t->count, threads_in_use(b));
    r.n = t->n;
    r.nrhs = t->nrhs;
    r.method = METHOD_NAMES[t->method];
    r.family = family_name(t);
    return r;
}

/* Passes over the systems whose info, on the host, is not `expected`; over none if it is NULL. */
static double worst_eta_among(const bench *b, const problem *p, const void *X, const int *info,
                              int expected) {
    const trial *t = &p->trial;
    char *answers = fetch_sample(b, p, X, p->x_bytes);
    const int columns = sampled_columns(t); /* the last ones */
    const size_t skipped = p->x_bytes / t->nrhs * (t->nrhs - columns);
    double worst = 0;
#pragma omp parallel for reduction(max : worst)
    for (int k = 0; k < p->sampled; k++) {
        if (info && info[t->count - p->sampled + k] != expected)
            continue;
        const double eta = test_backward_error(
            t->type, p->op, t->n, columns, (char *)p->sample_A + k * p->a_bytes,
            (char *)p->sample_B + k * p->x_bytes + skipped, answers + k * p->x_bytes + skipped);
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
