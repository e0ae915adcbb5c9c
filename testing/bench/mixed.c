/* Times systems of several sizes in one call. The sizes take turns in bfly's batch, while the peer
 * gets each size as a batch of its own. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "peer.h"

enum { ARRAY_A, ARRAY_B, ARRAY_X, ARRAYS };

/* The systems of one size, in memory of their own. */
typedef struct {
    problem problem;
    void *arrays[ARRAYS];
} group;

typedef struct {
    bfly_plan *plan;
    bfly_batch batches[ARRAYS];
    int *info;
    int count;
} mixed_call;

static void solve(const void *argument) {
    const mixed_call *c = argument;
    require(bfly_solve(c->plan, BFLY_NO_TRANS, c->batches[ARRAY_A], c->batches[ARRAY_B],
                       c->batches[ARRAY_X], c->info, NULL, c->count, NULL));
}

static size_t matrix_bytes(const group *g, int array) {
    return array == ARRAY_A ? g->problem.a_bytes : g->problem.x_bytes;
}

static group create_group(bench *b, const trial *t) {
    group g = {.problem = create_problem(b, t, JOB_SOLVE)};
    for (int array = 0; array < ARRAYS; array++) {
        const size_t bytes = matrix_bytes(&g, array) * (size_t)t->count;
        require(bfly_malloc(b->queue, &g.arrays[array], bytes));
        b->platform->copy(g.arrays[array], array == ARRAY_A ? g.problem.A : g.problem.B, bytes);
    }
    return g;
}

static bfly_plan *plan_for(const bench *b, const trial *t, int count, const int *sizes) {
    bfly_plan *plan = NULL;
    bfly_options plan_options = BFLY_OPTIONS_INIT;
    plan_options.method = t->method;
    plan_options.sizes = sizes;
    require(bfly_plan_create(&plan, b->queue, t->type, t->n, t->nrhs, count, &plan_options));
    return plan;
}

static mixed_call create_call(bench *b, const trial *t, const group *groups, int group_count) {
    static const slot SLOTS[ARRAYS] = {SLOT_A_POINTERS, SLOT_SPARE, SLOT_X_POINTERS};
    mixed_call call = {.count = t->count * group_count};
    const size_t count = (size_t)call.count;
    call.info = reserve(b, SLOT_INFO, count * sizeof(int));

    char **pointers = (char **)test_malloc(count * sizeof *pointers);
    for (int array = 0; array < ARRAYS; array++) {
        for (size_t k = 0; k < count; k++) {
            const group *g = &groups[k % group_count];
            pointers[k] = (char *)g->arrays[array] + k / group_count * matrix_bytes(g, array);
        }
        const size_t bytes = count * sizeof *pointers;
        call.batches[array] =
            bfly_pointers(reserve_filled(b, SLOTS[array], bytes, (void *)pointers, bytes), 0);
    }
    free((void *)pointers);

    int *sizes = test_malloc(count * sizeof *sizes);
    for (size_t k = 0; k < count; k++)
        sizes[k] = groups[k % group_count].problem.trial.n;
    call.plan = plan_for(b, t, call.count, sizes);
    free(sizes);
    return call;
}

static void judge_groups(bench *b, const mixed_call *call, const group *groups, int group_count,
                         row *r) {
    int *info = fetch(b, call->info, (size_t)call->count * sizeof *info);
    int *own_info = test_malloc((size_t)(call->count / group_count) * sizeof *own_info);
    r->flagged = 0;
    for (int i = 0; i < group_count; i++) {
        for (int k = i; k < call->count; k += group_count)
            own_info[k / group_count] = info[k];
        row part = *r;
        judge(b, &groups[i].problem, groups[i].arrays[ARRAY_X], own_info, BFLY_SOLVED, &part);
        r->eta = fmax(r->eta, part.eta);
        r->flagged += part.flagged;
    }
    free(info);
    free(own_info);
}

row measure_mixed_sizes(bench *b, const trial *t) {
    const int group_count = t->sizes->length;
    if (t->count > INT_MAX / group_count)
        die("--count: %d of each size is too many", t->count);
    group *groups = test_malloc((size_t)group_count * sizeof *groups);
    row r = problem_row(b, &(problem){.trial = *t}, "mixed-sizes");
    r.peer_ns = 0;
    for (int i = 0; i < group_count; i++) {
        trial one_size = *t;
        one_size.n = t->sizes->items[i];
        groups[i] = create_group(b, &one_size);
        row part = problem_row(b, &groups[i].problem, r.job);
        measure_peer(b, &groups[i].problem, PEER_SOLVE, &part);
        r.peer = part.peer;
        r.peer_ns += part.peer_ns / group_count;
        r.peer_eta = fmax(r.peer_eta, part.peer_eta);
    }

    const mixed_call call = create_call(b, t, groups, group_count);
    r.count = call.count;
    r.ns = median_ns(b, b->options->repeats, NULL, solve, &call) / call.count;
    judge_groups(b, &call, groups, group_count, &r);

    bfly_plan_destroy(call.plan);
    for (int i = 0; i < group_count; i++) {
        for (int array = 0; array < ARRAYS; array++)
            bfly_free(b->queue, groups[i].arrays[array]);
        destroy_problem(&groups[i].problem);
    }
    free(groups);
    return r;
}

/* ---- Every order up to n, each system in the corner of one of that order -------------------- */

/* Makes the sample what a padded system would be. X starts as B, which solves the padding. */
static void pad_sample(const problem *p, const int *sizes) {
    const trial *t = &p->trial;
    for (int64_t k = 0; k < p->sampled; k++)
        for (int64_t j = 0; j < t->n; j++) {
            const int order = sizes[t->count - p->sampled + k];
            for (int i = j < order ? order : 0; i < t->n; i++)
                test_set(t->type, p->sample_A, i + (j + k * t->n) * t->n, i == j);
        }
}

void report_every_size(bench *b, const trial *t) {
    const row padded = measure_solver(b, t, JOB_SOLVE);
    problem p = create_problem(b, t, JOB_SOLVE);
    int *sizes = test_malloc((size_t)t->count * sizeof *sizes);
    test_random random = {0};
    for (int k = 0; k < t->count; k++)
        sizes[k] = 1 + test_below(&random, t->n);
    pad_sample(&p, sizes);
    mixed_call call = {.batches = {bfly_strided(p.A, t->n, (int64_t)t->n * t->n),
                                   bfly_strided(p.B, t->n, (int64_t)t->n * t->nrhs),
                                   bfly_strided(p.X, t->n, (int64_t)t->n * t->nrhs)},
                       .info = reserve(b, SLOT_INFO, (size_t)t->count * sizeof(int)),
                       .count = t->count};
    call.plan = plan_for(b, t, t->count, sizes);
    row r = problem_row(b, &p, "mixed-sizes");
    r.ns = median_ns(b, b->options->repeats, NULL, solve, &call) / t->count;
    judge(b, &p, p.X, call.info, BFLY_SOLVED, &r);
    r.peer = padded.peer;
    r.peer_ns = padded.peer_ns;
    print_row(&b->report, &r);
    r.peer = "bfly, padded";
    r.peer_ns = padded.ns;
    print_row(&b->report, &r);
    bfly_plan_destroy(call.plan);
    free(sizes);
    destroy_problem(&p);
}
