/* The many columns of one system, a stretch at a time: threads take different stretches, and across
 * systems so do lanes. A stretch is stored only if it and all before it have passed. The driver
 * goes on from the first that has not, so every bit is as if it had taken all the columns in order.
 */
#ifndef BFLY_CPU_KERNELS_STRETCHES_H
#define BFLY_CPU_KERNELS_STRETCHES_H

#include <limits.h>

#include "cpu/kernels/attempt.h"

/* A round is the columns that a group solves together. */
enum { ROUND = SYSTEMS * COLUMNS };

typedef struct {
    atomic_int turn;   /* the stretch whose verdict is next */
    atomic_int stored; /* where the stretches that have passed end */
    atomic_bool failed;
} progress;

typedef struct {
    const worker *leader;
    const attempt *attempt;
    int first, end; /* of all the columns */
    int rounds;     /* in a stretch */
    progress *progress;
} stretches;

/* Gives a helper's group the columns of the round from `first` on, and returns those of a lane. */
INLINE int start_round(group *g, int first, int end) {
    g->count = ACROSS ? least(SYSTEMS, (end - first) / COLUMNS) : 1;
    return least(COLUMNS, end - first);
}

/* Adds what any lane has found to what is known of the system. */
static void merge_lanes(group *system, const group *lanes) {
    findings *all = &system->found;
    for (int l = 0; l < SYSTEMS; l++) {
        worsen(system, 1, lanes->outcome[l]);
        all->error = larger(all->error, splat(lanes->found.error[l]));
        all->estimate = larger(all->estimate, splat(lanes->found.estimate[l]));
        all->steps = larger(all->steps, splat(lanes->found.steps[l]));
    }
}

/* Waits for the verdicts on the stretches before, and adds this one's. Returns whether to store. */
static bool take_turn(const stretches *s, int stretch, int end, bool passed, const group *lanes) {
    bfly_team_await(&s->progress->turn, stretch);
    passed = passed && !atomic_load(&s->progress->failed);
    if (passed) {
        merge_lanes(s->attempt->group, lanes);
        atomic_store_explicit(&s->progress->stored, end, memory_order_relaxed);
    } else {
        atomic_store(&s->progress->failed, true);
    }
    atomic_store(&s->progress->turn, stretch + 1);
    return passed;
}

static void solve_stretch(const void *argument, int stretch, void *memory) {
    const stretches *s = argument;
    const int n = s->leader->n, first = s->first + stretch * s->rounds * ROUND;
    const int length = least(s->rounds * ROUND, s->end - first), end = first + length;
    const ptrdiff_t round = COLUMNS * pitch_of(n);
    const size_t on_stack =
        ACROSS ? column_bytes(n) + (size_t)((s->rounds - 1) * round) * sizeof(vec) : 0;
    // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): only one layout uses it
    void *room = __builtin_alloca_with_align(on_stack, CHAR_BIT * sizeof(vreal));

    worker w; /* of which only this much is used */
    w.task = s->leader->task;
    w.job = s->leader->job;
    w.n = n;
    w.factoring = false;
    arena from = {ACROSS ? room : memory, 0};
    carve_columns(&w, &from, n);
    w.tools.team = s->leader->tools.team;
    vec *own = w.columns.r,
        *earlier = take(&from, 0); /* the answers of the last round, and of the others */
    factors f = *s->attempt->check.f;
    f.lu.tools = &w.tools;
    group g;
    start_group(&g, s->attempt->group->k[0], s->attempt->group->k[0] + 1);
    g.is_spread = ACROSS;
    attempt t = *s->attempt;
    t.check.f = &f;
    t.group = &g;
    t.live = EVERY;

    bool passed = !atomic_load(&s->progress->failed);
    for (int done = 0; passed && done < length; done += ROUND) {
        const int columns = start_round(&g, first + done, end);
        w.columns.r = done + ROUND < length ? earlier + done / ROUND * round : own;
        solve_columns(&w, &t, members_of(&g), first + done, columns);
        passed = t.live == EVERY;
    }
    if (!take_turn(s, stretch, end, passed, &g))
        return;
    for (int done = 0; done < length; done += ROUND) {
        const int columns = start_round(&g, first + done, end);
        store_columns(&w, n, &g, members_of(&g), first + done, columns,
                      done + ROUND < length ? earlier + done / ROUND * round : own);
    }
}

/* Takes a live system as far as its stretches pass, and returns its first column not stored. */
OUTLINED int solve_in_stretches(worker *w, attempt *t) {
    enum { STRETCH_BYTES = 32 << 10 }; /* of answers, which then outweigh the wait for a turn */
    const int first = t->group->stored[0], nrhs = w->job->nrhs;
    if (is_probing(w, t))
        solve_columns(w, t, 1, first, 0);
    if (!t->live || (!ACROSS && !has_help(&w->tools)))
        return first;
    if (t->check.how.checked && !t->check.e->has_peaks)
        find_peaks(&t->check, w->n);
    const int fitting = ACROSS ? STRETCH_BYTES / (int)(COLUMNS * pitch_of(w->n) * sizeof(vec)) : 1;
    progress so_far = {0, first, false};
    const stretches s = {
        w, t, first, ACROSS ? nrhs - nrhs % COLUMNS : nrhs, fitting > 1 ? fitting : 1, &so_far};
    if (s.first < s.end)
        bfly_team_offer(w->tools.team, (s.end - s.first - 1) / (s.rounds * ROUND) + 1,
                        solve_stretch, &s, w->tools.packed);
    return atomic_load(&so_far.stored);
}

#endif
