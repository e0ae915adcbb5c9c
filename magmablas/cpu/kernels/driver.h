/* The checked solver. A group of systems takes a route: it is scaled, factored, probed, solved,
 * tested and refined. Only columns that pass are stored. A system that fails waits, with others,
 * for the next route, which goes on from its first column not yet stored. */
#ifndef BFLY_CPU_KERNELS_DRIVER_H
#define BFLY_CPU_KERNELS_DRIVER_H

#include <string.h>

#include "cpu/kernels/records.h"
#include "cpu/kernels/tiny_stored.h"

/* A group on its way along a route. */
typedef struct {
    checker check;
    group *group;
    set live;     /* still on their way */
    set passed;   /* handed on to the next route */
    set trusted;  /* those for which these factors prove that there is no good answer */
    set singular; /* to working precision */
} attempt;

/* Field by field, since clearing the whole is slow. The condition and the trust are still to be
 * set. */
INLINE void start_attempt(attempt *t, worker *w, group *g, set members, const factors *f,
                          bfly_attempt how) {
    t->check.rule = w->task->rule;
    t->check.f = f;
    t->check.e = &w->equations;
    t->check.how = how;
    t->check.unscaled = f == &w->own.f && w->equations.balanced;
    t->check.largest_col =
        t->check.unscaled || !how.checked ? splat(1) : largest_factor(w->n, &f->cols);
    t->group = g;
    t->live = members;
    t->passed = 0;
}

/* The given systems have no answer by these factors. */
INLINE void give_up(attempt *t, set members, int outcome) {
    members &= t->live;
    worsen(t->group, members & t->trusted, outcome);
    t->passed |= members & ~t->trusted;
    t->live &= ~members;
}

INLINE void pass_on(attempt *t, set members) {
    t->passed |= members & t->live;
    t->live &= ~members;
}

/* ---- The matrix ----------------------------------------------------------------------------- */

/* Whether every system has the same A, which then is factored once. */
INLINE bool shares_matrix(const bfly_job *job) {
    return !job->a.pointers && job->a.stride == 0;
}

INLINE void factorize(worker *w, int n, const group *g, int route, void *storage) {
    factorization *own = &w->own;
    equations *e = &w->equations;
    if (own->route != route || own->f.lu.a != storage)
        own->f = factors_in(storage, n, &w->constants, &w->tools, splat_whole(route));
    own->route = route;
    own->judged = false;
    own->refused = own->singular = 0;
    own->condition = splat(0);
    outside a;
    locate_matrices(&a, w, g);
    if (route == BFLY_ROUTE_CHOLESKY)
        load_and_scale_definite(&a, n, &own->f, e);
    else
        load_and_scale(&a, n, &own->f, e);
    if (route == BFLY_ROUTE_CHOLESKY)
        factor_cholesky(n, &own->f.lu);
    else if (route == BFLY_ROUTE_COMPLETE_PIVOTING)
        factor_completely(n, &own->f.lu);
    else if (ACROSS && route != BFLY_ROUTE_PARTIAL_PIVOTING)
        factor_unpivoted(n, &own->f.lu);
    else if (ACROSS || !(e->not_finite | e->zero_line))
        factor_lu(n, n, &own->f.lu);
    own->diagonal = inspect_diagonal(n, &own->f, e);
}

INLINE void heed_verdict(const factorization *own, attempt *t) {
    pass_on(t, own->refused);
    worsen(t->group, own->singular & t->live, BFLY_ILL_CONDITIONED);
    t->singular = own->singular;
    t->check.condition = own->condition;
}

/* z is the answer to the probe, or NULL if nothing is checked. */
INLINE void judge_factors(worker *w, int n, const attempt *t, vec *z) {
    factorization *own = &w->own;
    const diagonal *d = &own->diagonal;
    const checker *c = &t->check;
    vreal gain = z ? probe_gain(&w->constants, n, own->f.mixed, z) : splat(0);
    if (z)
        gain = gain_without_luck(c->rule, c->how, n, &own->f.lu, d->norm, gain, z, w->columns.r);
    const bfly_verdict verdict =
        bfly_judge_factors(c->rule, c->how, d->norm, d->smallest, d->largest, gain);
    const set doubtful = verdict.doubtful & ~verdict.refused & ~(d->zero | d->not_finite);
    if (RARELY(z && doubtful))
        gain = blend(mask_of(doubtful),
                     larger(gain, inverse_row_norm(n, &own->f.lu, z, w->columns.r)), gain);
    own->condition = bfly_condition(c->how, d->norm, d->smallest, d->largest, gain);
    own->singular = doubtful & bfly_is_singular(c->rule, own->condition);
    own->refused = verdict.refused | (own->singular & ~t->trusted);
    own->judged = true;
}

/* ---- Columns -------------------------------------------------------------------------------- */

static void load_trial(int n, vec *b) {
    put(b + height_of(n) - 1, from_real(0));
    for (int i = 0; i < n; i++)
        set_entry(b, i, make(splat((real)bfly_trial(i).re), splat((real)bfly_trial(i).im)));
}

INLINE void load_rhs(const worker *w, int n, attempt *t, set due, int first, int columns) {
    const columns_in_work *c = &w->columns;
    load_columns(w, n, t->group, first, columns, c->r);
    set not_finite = 0;
    for (int j = 0; j < columns; j++) {
        const ptrdiff_t at = j * pitch_of(n);
        not_finite |= scale_rhs(t->check.f, n, due, c->r + at, c->b + at, c->scales + j);
    }
    give_up(t, not_finite, BFLY_NOT_FINITE);
}

INLINE void store_answers(const worker *w, int n, attempt *t, set due, int first, int columns) {
    const columns_in_work *c = &w->columns;
    range_faults faults = {0, 0};
    for (int j = 0; j < columns; j++)
        unscale(t->check.f, n, due & t->live, c->y + j * pitch_of(n), c->scales + j,
                c->r + j * pitch_of(n), &faults);
    give_up(t, faults.not_finite, BFLY_NOT_FINITE);
    worsen(t->group, faults.underflow & t->live, BFLY_INACCURATE);
    EACH_MEMBER (l, faults.underflow & t->live)
        t->group->found.estimate[l] = INFINITY;
    store_columns(w, n, t->group, due & t->live, first, columns, c->r);
}

/* Notes the findings in the columns that the given systems have just finished. */
INLINE void record(group *g, set members, const findings *found, int columns) {
    const vmask mask = mask_of(members);
    findings *all = &g->found;
    for (int j = 0; j < columns; j++) {
        const vreal estimate = smaller(found[j].estimate, splat(INFINITY)); /* never NaN */
        all->error = blend(mask, larger(all->error, found[j].error), all->error);
        all->estimate = blend(mask, larger(all->estimate, estimate), all->estimate);
        all->steps = blend(mask, larger(all->steps, found[j].steps), all->steps);
    }
}

/* Tests and refines some columns, and passes on or flags the systems in which one falls short. */
INLINE void check_columns(worker *w, int n, attempt *t, set due, int columns) {
    const checker *c = &t->check;
    const findings *found = w->columns.found;
    set failed = refine(c, n, &w->columns, columns, due), inexact = 0;
    for (int j = 0; j < columns && !w->factoring; j++) {
        const set suspects =
            due & ~failed & ~t->singular & bfly_is_suspect(c->rule, found[j].estimate);
        if (RARELY(suspects)) {
            failed |= take_wide_steps(c, n, &w->columns, j, suspects);
            inexact |= suspects & ~bfly_is_accurate(c->rule, found[j].estimate);
        }
    }
    if (c->how.last)
        worsen(t->group, failed, BFLY_INACCURATE);
    else
        pass_on(t, failed | (inexact & ~t->trusted));
    worsen(t->group, inexact & t->live, BFLY_ILL_CONDITIONED);
}

/* Solves for some columns, in the systems that are due. The probe is solved with the first. */
INLINE void solve_columns(worker *w, int n, attempt *t, set due, int first, int columns) {
    const columns_in_work *c = &w->columns;
    const bool probing = t->check.f == &w->own.f && !w->own.judged;
    vec *z = c->y + columns * pitch_of(n);
    if (w->factoring)
        load_trial(n, c->b);
    else
        load_rhs(w, n, t, due, first, columns);

    if (probing)
        load_probe(&w->constants, n, z);
    apply_inverse(t->check.f, n, c->b, c->y, columns, probing);
    if (probing) {
        catch_up(&w->tools.ahead);
        judge_factors(w, n, t, z);
        heed_verdict(&w->own, t);
    }
    if (t->check.how.checked && due & t->live)
        check_columns(w, n, t, due & t->live, columns);
    if (!w->factoring)
        store_answers(w, n, t, due, first, columns);
    else if (!t->check.how.checked)
        give_up(t, where(~(column_norm(n, c->y) <= splat(REAL_MAX))), BFLY_NOT_FINITE);
    if (t->check.how.checked && due & t->live)
        record(t->group, due & t->live, c->found, columns);
}

INLINE void solve_all_columns(worker *w, int n, attempt *t) {
    group *g = t->group;
    const int nrhs = w->factoring ? 1 : w->job->nrhs;
    for (int first = 0, columns; first < nrhs && t->live; first += columns) {
        columns = least(COLUMNS, nrhs - first);
        set due = t->live;
        EACH_MEMBER (l, g->resumed)
            due &= ~((set)(g->stored[l] > first) << l);
        if (due)
            solve_columns(w, n, t, due, first, columns);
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
        if (w->waiting[1].count == SYSTEMS)
            take_fallback(w, 1);
    }
}

static void await_partial_pivoting(worker *w, const group *g, set members) {
    EACH_MEMBER (l, members) {
        join_group(&w->waiting[0], g, l);
        if (w->waiting[0].count == SYSTEMS)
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

static void run_routes(const bfly_solver_task *task, bfly_team *team, void *memory,
                       bool factoring) {
    worker w;
    start_worker(&w, task, memory);
    w.factoring = factoring;
    int route = task->route;
    const bool tiny = is_tiny(&w, route);
    if (tiny)
        w.own.f = factors_in(w.storage, w.n, &w.constants, &w.tools, splat_whole(route));
    for (int64_t k, end; bfly_team_take(team, &k, &end);) {
        for (; k < end; k += SYSTEMS) {
            group g;
            start_group(&g, k, end);
            if (tiny) {
                const set left = solve_tiny(&w, &g);
                if (RARELY(left))
                    await_partial_pivoting(&w, &g, left);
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
    start_worker(&w, task, memory);
    const bfly_job *job = w.job;
    const bool checked = bfly_view_present(&job->a) && w.task->spec->check;
    const bool tiny = checked && is_tiny_stored(&w);
    factors f;
    /* Whether f, and the equations of a shared matrix, are as the last group left them. */
    bool ready = false;
    for (int64_t k, end; bfly_team_take(team, &k, &end);) {
        for (; k < end; k += SYSTEMS) {
            group g;
            start_group(&g, k, end);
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
