/* Gives the peer its best shot: pointer arrays are built, and the inputs that it overwrites are
 * restored, outside the timed region, and the fastest of its routines counts. */
#include "peer.h"

#include <stdlib.h>

typedef struct {
    peer_arrays arrays; /* first, so that a routine can take the whole as its argument */
    const platform *platform;
    const problem *problem;
} peer_call;

static void restore_A(const void *argument) {
    const peer_call *c = argument;
    c->platform->copy(c->arrays.A, c->problem->A, c->problem->a_bytes * (size_t)c->arrays.count);
}

static void restore_B(const void *argument) {
    const peer_call *c = argument;
    c->platform->copy(c->arrays.X, c->problem->B, c->problem->x_bytes * (size_t)c->arrays.count);
}

static void restore_both(const void *argument) {
    restore_A(argument);
    restore_B(argument);
    const peer_call *c = argument;
    if (c->platform->make_way)
        c->platform->make_way(&c->arrays);
}

static void *pointer_array(bench *b, slot s, char *base, size_t stride_bytes, size_t count) {
    const size_t bytes = count * sizeof(char *);
    char **pointers = (char **)test_malloc(bytes);
    for (size_t k = 0; k < count; k++)
        pointers[k] = base + k * stride_bytes;
    void *array = reserve_filled(b, s, bytes, (const void *)pointers, bytes);
    free((void *)pointers);
    return array;
}

static peer_arrays reserve_arrays(bench *b, const problem *p, peer_job j) {
    const trial *t = &p->trial;
    const size_t count = (size_t)t->count;
    peer_arrays a = {.type = t->type,
                     .op = p->op,
                     .source = p->A,
                     .n = t->n,
                     .nrhs = t->nrhs,
                     .count = t->count,
                     .A = reserve(b, SLOT_SPARE, count * p->a_bytes),
                     .X = p->X,
                     .pivots = reserve(b, SLOT_PIVOTS, count * (size_t)t->n * sizeof(int)),
                     .info = reserve(b, SLOT_INFO, count * sizeof(int))};
    if (b->platform->peers_need_pointers) {
        const size_t a_stride = j == PEER_SOLVE_SHARED ? 0 : p->a_bytes;
        a.A_pointers = pointer_array(b, SLOT_A_POINTERS, a.A, a_stride, count);
        a.X_pointers = pointer_array(b, SLOT_X_POINTERS, a.X, p->x_bytes, count);
    }
    return a;
}

static bool serves(const peer_routine *routine, const peer_call *c, peer_job j) {
    return routine->job == j && (!routine->suits || routine->suits(&c->arrays));
}

/* Untimed, to make factors or to judge them. */
static void run_first_routine(const peer_call *c, peer_job j) {
    const peer_routine *routine = c->platform->peers;
    while (!serves(routine, c, j))
        routine++;
    routine->run(c);
}

void measure_peer(bench *b, const problem *p, peer_job j, row *r) {
    if (b->options->peer_repeats == 0 || p->trial.without_peer)
        return;
    const peer_call call = {reserve_arrays(b, p, j), b->platform, p};
    if (j == PEER_SOLVE_FACTORED)
        run_first_routine(&call, PEER_FACTOR);
    action *restore = j == PEER_FACTOR || j == PEER_SOLVE_FACTORED ? restore_B : restore_both;
    for (const peer_routine *routine = b->platform->peers; routine->name; routine++) {
        if (!serves(routine, &call, j))
            continue;
        const double ns =
            median_ns(b, b->options->peer_repeats, restore, routine->run, &call) / p->trial.count;
        if (ns >= r->peer_ns)
            continue;
        r->peer = routine->name;
        r->peer_ns = ns;
        if (j == PEER_FACTOR)
            run_first_routine(&call, PEER_SOLVE_FACTORED);
        r->peer_eta = worst_eta(b, p, routine->answers_in_A ? call.arrays.A : call.arrays.X);
    }
}
