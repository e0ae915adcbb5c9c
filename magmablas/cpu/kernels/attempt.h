/* One group with one set of factors: they are made and judged, and columns are solved and tested.
 */
#ifndef BFLY_CPU_KERNELS_ATTEMPT_H
#define BFLY_CPU_KERNELS_ATTEMPT_H

#include "cpu/kernels/worker.h"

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
    own->f.lu.half = ACROSS && route == BFLY_ROUTE_CHOLESKY && !w->factoring;
    if (route == BFLY_ROUTE_CHOLESKY)
        load_and_scale_definite(&a, n, &own->f, e, w->factoring || w->job->nrhs == 1);
    else
        load_and_scale(&a, n, &own->f, e);
    if (route == BFLY_ROUTE_CHOLESKY)
        factor_cholesky(n, &own->f.lu, e->a);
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

/* Leaves X in place of the residuals. */
INLINE void unscale_answers(const worker *w, int n, attempt *t, set due, int columns) {
    const columns_in_work *c = &w->columns;
    range_faults faults = {0, 0};
    for (int j = 0; j < columns; j++)
        unscale(t->check.f, n, due & t->live, c->y + j * pitch_of(n), c->scales + j,
                c->r + j * pitch_of(n), &faults);
    give_up(t, faults.not_finite, BFLY_NOT_FINITE);
    worsen(t->group, faults.underflow & t->live, BFLY_INACCURATE);
    EACH_MEMBER (l, faults.underflow & t->live)
        t->group->found.estimate[l] = INFINITY;
}

/* Notes the findings in the columns that the given systems have just finished. */
INLINE void record(group *g, set members, const findings *found, int columns) {
    findings most = {g->found.error, g->found.estimate, g->found.steps};
    for (int j = 0; j < columns; j++) {
        most.error = larger(most.error, found[j].error);
        most.estimate =
            larger(most.estimate, smaller(found[j].estimate, splat(INFINITY))); /* not NaN */
        most.steps = larger(most.steps, found[j].steps);
    }
    const vmask mask = mask_of(members);
    g->found.error = blend(mask, most.error, g->found.error);
    g->found.estimate = blend(mask, most.estimate, g->found.estimate);
    g->found.steps = blend(mask, most.steps, g->found.steps);
}

/* Tests and refines some columns, and passes on or flags the systems in which one falls short. */
INLINE void check_columns(worker *w, int n, attempt *t, set due, int columns) {
    checker *c = &t->check;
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

INLINE bool is_probing(const worker *w, const attempt *t) {
    return t->check.f == &w->own.f && !w->own.judged;
}

/* Solves for some columns, in the systems that are due. The probe is solved with the first. */
OUTLINED void solve_columns(worker *w, attempt *t, set due, int first, int columns) {
    const int n = w->n;
    const columns_in_work *c = &w->columns;
    const bool probing = is_probing(w, t);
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
        unscale_answers(w, n, t, due, columns);
    else if (!t->check.how.checked)
        give_up(t, where(~(column_norm(n, c->y) <= splat(REAL_MAX))), BFLY_NOT_FINITE);
    if (t->check.how.checked && due & t->live)
        record(t->group, due & t->live, c->found, columns);
}

#endif
