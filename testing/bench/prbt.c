/* Times the two-sided butterfly transform, which reads and writes A once, as a copy does. */
#include <stdlib.h>

#include "problem.h"

enum { SEED = 1 };

typedef struct {
    const bench *bench;
    const problem *problem;
    void *A;
    const void *u, *v;
} prbt_call;

/* The transform grows A, which would overflow after enough repeats. */
static void restore(const void *argument) {
    const prbt_call *c = argument;
    c->bench->platform->copy(c->A, c->problem->A,
                             c->problem->a_bytes * (size_t)c->problem->trial.count);
}

static void transform(const void *argument) {
    const prbt_call *c = argument;
    const trial *t = &c->problem->trial;
    bfly_queue *queue = c->bench->queue;
    const bfly_batch A = bfly_strided(c->A, 0, (int64_t)t->n * t->n);
    require(t->type == BFLY_S   ? bfly_sprbt_batched(queue, t->n, A, c->u, c->v, t->count)
            : t->type == BFLY_D ? bfly_dprbt_batched(queue, t->n, A, c->u, c->v, t->count)
            : t->type == BFLY_C ? bfly_cprbt_batched(queue, t->n, A, c->u, c->v, t->count)
                                : bfly_zprbt_batched(queue, t->n, A, c->u, c->v, t->count));
}

/* u and then v, each of `bytes`, in the queue's memory. */
static const char *reserve_butterflies(bench *b, const trial *t, size_t bytes) {
    void *u = test_malloc(2 * bytes);
    void *v = (char *)u + bytes;
    require(t->type == BFLY_S   ? bfly_sprbt_generate(t->n, SEED, u, v)
            : t->type == BFLY_D ? bfly_dprbt_generate(t->n, SEED, u, v)
            : t->type == BFLY_C ? bfly_cprbt_generate(t->n, SEED, u, v)
                                : bfly_zprbt_generate(t->n, SEED, u, v));
    const char *both = reserve_filled(b, SLOT_PIVOTS, 2 * bytes, u, 2 * bytes);
    free(u);
    return both;
}

row measure_prbt(bench *b, const trial *t) {
    problem p = create_problem(b, t, JOB_SOLVE);
    const size_t bytes = p.a_bytes * (size_t)t->count;
    const size_t butterfly_bytes = 2 * (size_t)t->n * test_size(t->type);
    const char *u = reserve_butterflies(b, t, butterfly_bytes);
    const prbt_call call = {b, &p, reserve(b, SLOT_SPARE, bytes), u, u + butterfly_bytes};

    row r = problem_row(b, &p, "prbt");
    r.nrhs = 0;
    r.method = "-";
    r.bytes = 2.0 * (double)p.a_bytes;
    r.ns = median_ns(b, b->options->repeats, restore, transform, &call) / t->count;
    r.launches = b->platform->count_launches(transform, &call);
    r.peer = "copy";
    r.peer_ns = copy_ns(b, call.A, p.A, bytes) / t->count;
    destroy_problem(&p);
    return r;
}
