/* The checked solver. A group of systems takes a route: it is scaled, factored, probed, solved,
 * tested and refined. Only columns that pass are stored. A system that fails waits, with others,
 * for the next route, which goes on from its first column not yet stored. */
#ifndef BFLY_CPU_KERNELS_DRIVER_H
#define BFLY_CPU_KERNELS_DRIVER_H

#include <string.h>

#include "cpu/kernels/records.h"
#include "cpu/kernels/stretches.h"
#include "cpu/kernels/tiny_stored.h"

/* ---- Columns -------------------------------------------------------------------------------- */

INLINE void solve_all_columns(worker *w, int n, attempt *t) {
    group *g = t->group;
    const int nrhs = w->factoring ? 1 : w->job->nrhs;
    const bool in_stretches = ACROSS ? w->task->singly : nrhs > COLUMNS;
    int first = RARELY(in_stretches) && t->live ? solve_in_stretches(w, t) : 0;
    for (int columns; first < nrhs && t->live; first += columns) {
        columns = least(COLUMNS, nrhs - first);
        set due = t->live;
        EACH_MEMBER (l, g->resumed)
            due &= ~((set)(g->stored[l] > first) << l);
        if (due)
            solve_columns(w, t, due, first, columns);
        if (due && !w->factoring)
            store_columns(w, n, g, due & t->live, first, columns, w->columns.r);
        EACH_MEMBER (l, due & t->passed)
            g->stored[l] = first;
    }
}

/* ---- Outcomes ------------------------------------------------------------------------------- */

/* Fills with NaN the X of systems that have no answer. Their B, which no solve may have read, can
 * still worsen their outcome. */
OUTLINED void store_nan(const worker *w, group *g, set members) {
    vec *column = w->columns.r;
    outside x;
    locate_group(&x, w->job, &w->job->x, g);
    for (int j = 0; j < w->job->nrhs; j++) {
        vreal zero = splat(0); /* until it meets NaN or Inf */
        load_columns(w, w->n, g, j, 1, column);
        for (int v = 0; v < height_of(w->n); v++) {
            zero += magnitude(scaled(get(column + v), splat(0)));
            put(column + v, make(splat(NAN), splat(NAN)));
        }
        worsen(g, members & where(sum_of_rows(zero) != 0), BFLY_NOT_FINITE);
        store(&x, members, w->n, j, 1, column);
    }
}

/* Takes the live systems through all their columns. Of the given ones, reports those that the
 * attempt does not pass on. */
OUTLINED void finish_attempt(worker *w, attempt *t, set members, const vwhole *routes) {
    group *g = t->group;
    solve_all_columns(w, w->n, t);
    const set finished = members & ~t->passed;
    if (RARELY(finished & ~t->live) && !w->factoring)
        store_nan(w, g, finished & ~t->live);
    if (t->check.how.checked && finished == EVERY && wants_only_info(w->job, g)) {
        memcpy(w->job->info + g->k[0], g->outcome, sizeof g->outcome);
        return;
    }
    const set measured = t->check.how.checked ? t->live : 0;
    EACH_MEMBER (l, finished) {
        g->outcome[l] = bfly_final_outcome(t->check.how.checked, g->outcome[l]);
        const bool is_measured = measured >> l & 1;
        const bfly_detail detail = {is_measured ? (float)g->found.error[l] : NAN,
                                    (int16_t)(*routes)[l], (int16_t)g->found.steps[l]};
        report_system(w->job, g->k[l], g->outcome[l], detail,
                      is_measured && !w->factoring ? g->found.estimate[l] : NAN);
    }
}

/* ---- Routes --------------------------------------------------------------------------------- */

/* Takes a group along a route, with its factors in `storage`. Returns the systems passed on. */
OUTLINED set take_route(worker *w, group *g, int route, void *storage) {
    const factorization *own = &w->own;
    const vwhole routes = splat_whole(route);
    if (w->factoring && w->job->records) /* the caller sees the padding too */
        memset(storage, 0, factor_bytes(w->n));
    if (own->route != route || !shares_matrix(w->job) || w->factoring)
        factorize(w, w->n, g, route, storage);
    const bfly_attempt how = {.pivoted = stable_routes(routes),
                              .last = route == BFLY_ROUTE_COMPLETE_PIVOTING,
                              .checked = w->task->spec->check,
                              .storing = w->factoring};
    attempt t;
    start_attempt(&t, w, g, members_of(g), &own->f, how);
    t.trusted = own->f.lu.row_pivots ? EVERY : 0;
    give_up(&t, w->equations.not_finite, BFLY_NOT_FINITE);
    give_up(&t, w->equations.zero_line, BFLY_SINGULAR);
    if (!how.last)
        t.trusted &= ~bfly_has_grown(own->diagonal.norm, own->diagonal.largest);
    give_up(&t, own->diagonal.zero, BFLY_SINGULAR);
    give_up(&t, own->diagonal.not_finite, BFLY_NOT_FINITE);
    if (!how.checked)
        judge_factors(w, w->n, &t, NULL);
    heed_verdict(own, &t);
    finish_attempt(w, &t, members_of(g), &routes);
    if (w->factoring)
        label_factors(&own->f, w->n, route, own->condition, g->outcome, g->count);
    if (w->factoring && has_lanes_apart(w->job) && members_of(g) & ~t.passed)
        move_records(w, g, storage, members_of(g) & ~t.passed);
    return t.passed;
}

/* Takes the systems that wait for fallback i along it, and returns those passed on. */
static set take_fallback(worker *w, int i) {
    group *g = &w->waiting[i];
    const set passed = take_route(w, g, BFLY_ROUTE_PARTIAL_PIVOTING + i, w->storage);
    EACH_MEMBER (l, w->factoring && !has_lanes_apart(w->job) ? members_of(g) & ~passed : 0) {
        /* The last system also fills the idle lanes after it, so that one matrix can serve all. */
        const int lane = (int)(g->k[l] % SYSTEMS);
        const set place = (g->k[l] == w->job->count - 1 ? EVERY : 1U) << lane & EVERY;
        copy_factors(w->n, w->storage, l, storage_of(w->job->factors, w->n, g->k[l]), place);
    }
    g->count = 0;
    return passed;
}

static void await_complete_pivoting(worker *w, const group *g, set members) {
    EACH_MEMBER (l, members) {
        join_group(&w->waiting[1], g, l);
        if (w->waiting[1].count == group_size(w))
            take_fallback(w, 1);
    }
}

static void await_partial_pivoting(worker *w, const group *g, set members) {
    EACH_MEMBER (l, members) {
        join_group(&w->waiting[0], g, l);
        if (w->waiting[0].count == group_size(w))
            await_complete_pivoting(w, &w->waiting[0], take_fallback(w, 0));
    }
}

static void finish_waiting(worker *w) {
    if (w->waiting[0].count)
        await_complete_pivoting(w, &w->waiting[0], take_fallback(w, 0));
    if (w->waiting[1].count)
        take_fallback(w, 1);
}

/* Starts a group on a route. Returns the route for the next group: a later one, if all have the
 * same matrix and this route has refused it. */
static int begin_route(worker *w, group *g, int route, void *storage) {
    const set passed = take_route(w, g, route, storage);
    if (!passed)
        return route;
    const diagonal *d = &w->own.diagonal;
    const bool refused = shares_matrix(w->job) && !w->factoring &&
                         passed & (d->zero | d->not_finite | w->own.refused);
    if (route == BFLY_ROUTE_PARTIAL_PIVOTING) {
        await_complete_pivoting(w, g, passed);
        return refused ? BFLY_ROUTE_COMPLETE_PIVOTING : route;
    }
    await_partial_pivoting(w, g, passed);
    return refused ? BFLY_ROUTE_PARTIAL_PIVOTING : route;
}

/* Gives the systems that the short cut has left the whole of its route. */
static void follow_tiny(worker *w, const group *g, set members) {
    if (w->task->route != BFLY_ROUTE_CHOLESKY) {
        await_partial_pivoting(w, g, members);
        return;
    }
    group left;
    left.count = 0;
    EACH_MEMBER (l, members)
        join_group(&left, g, l);
    begin_route(w, &left, BFLY_ROUTE_CHOLESKY, w->storage);
}

static void run_routes(const bfly_solver_task *task, bfly_team *team, void *memory,
                       bool factoring) {
    worker w;
    start_worker(&w, task, team, memory);
    w.factoring = factoring;
    int route = task->route;
    const bool tiny = is_tiny(&w);
    for (int64_t k, end; bfly_team_take(team, &k, &end);) {
        for (; k < end; k += group_size(&w)) {
            group g;
            start_group(&g, k, w.task->singly ? k + 1 : end);
            if (tiny) {
                const set left = solve_tiny(&w, &g);
                if (RARELY(left))
                    follow_tiny(&w, &g, left);
                continue;
            }
            expect_group(&w, k + SYSTEMS, end);
            route = begin_route(&w, &g, route, factoring ? storage_to_fill(&w, k) : w.storage);
        }
    }
    finish_waiting(&w);
}

static void run_solve(const void *task, bfly_team *team, void *memory) {
    run_routes(task, team, memory, false);
}

static void run_factor(const void *task, bfly_team *team, void *memory) {
    run_routes(task, team, memory, true);
}

/* ---- Stored factors ------------------------------------------------------------------------- */

/* Solves the given systems with stored factors, and returns those that must be factored again. */
static set use_factors(worker *w, group *g, const factors *f, set members, bool pivoted) {
    const bool has_matrix = bfly_view_present(&w->job->a);
    attempt t;
    start_attempt(
        &t, w, g, members, f,
        (bfly_attempt){.pivoted = pivoted, .checked = has_matrix && w->task->spec->check});
    t.check.condition = f->labels->condition;
    t.trusted = has_matrix ? 0 : EVERY;
    t.singular = where(f->labels->outcome == BFLY_ILL_CONDITIONED);
    EACH_MEMBER (l, members & where(f->labels->outcome != BFLY_SOLVED)) {
        const int stored = (int)f->labels->outcome[l];
        g->outcome[l] = bfly_inherited_outcome(stored);
        if (!bfly_has_answer(stored))
            t.live &= ~(1U << l);
        else if (!bfly_can_reuse(t.check.how.checked, stored))
            pass_on(&t, 1U << l);
    }
    if (t.check.how.checked) /* their scaling is beyond the vector code */
        pass_on(&t, f->extreme);
    finish_attempt(w, &t, members, &f->labels->route);
    return t.passed;
}

/* The Rule is not the same for pivoted factors as for others, so each kind takes its turn. */
INLINE set use_each_kind(worker *w, group *g, const factors *f, set members) {
    const set pivoted = members & stable_routes(f->labels->route);
    const set others = members & ~pivoted;
    return (pivoted ? use_factors(w, g, f, pivoted, true) : 0) |
           (others ? use_factors(w, g, f, others, false) : 0);
}

static void run_solve_factored(const void *task, bfly_team *team, void *memory) {
    worker w;
    start_worker(&w, task, team, memory);
    const bfly_job *job = w.job;
    const bool checked = bfly_view_present(&job->a) && w.task->spec->check;
    const bool tiny = checked && is_tiny_stored(&w);
    factors f;
    /* Whether f, and the equations of a shared matrix, are as the last group left them. */
    bool ready = false;
    for (int64_t k, end; bfly_team_take(team, &k, &end);) {
        for (; k < end; k += group_size(&w)) {
            group g;
            start_group(&g, k, w.task->singly ? k + 1 : end);
            const set left = tiny ? solve_tiny_stored(&w, &g) : members_of(&g);
            if (!left)
                continue;
            expect_group(&w, k + SYSTEMS, end);
            if (!ready) {
                void *storage = storage_to_read(&w, &g);
                look_at_bytes(&w.tools.ahead, storage, (int64_t)factor_bytes(w.n));
                if (!checked || job->transposed)
                    catch_up(&w.tools.ahead);
                f = stored_factors(storage, w.n, &w.constants, &w.tools);
                if (job->transposed)
                    f = transposed_factors(&f, w.n, w.storage);
            }
            if (checked && !(ready && shares_matrix(job))) {
                outside a;
                locate_matrices(&a, &w, &g);
                load_as_factored(&a, w.n, &f, &w.equations);
            }
            w.own.route = NO_ROUTE;
            await_partial_pivoting(&w, &g, use_each_kind(&w, &g, &f, left));
            ready = job->shared_factors && w.own.route == NO_ROUTE;
        }
    }
    finish_waiting(&w);
}

#endif
