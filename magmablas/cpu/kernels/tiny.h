/* A short cut for the smallest orders, where loops and bookkeeping cost more than arithmetic. It is
 * the steps of partial pivoting with a constant n, so that they become straight code, and it gives
 * the same bits. Unless every answer of the group passes at once, it writes nothing. */
#ifndef BFLY_CPU_KERNELS_TINY_H
#define BFLY_CPU_KERNELS_TINY_H

#include "cpu/kernels/worker.h"

/* Solves for one column with factors of a single panel. */
INLINE void solve_panel(int n, const triangles *t, vec *y) {
    sweep_tile(&(sweep){t->a, NULL, y, y, y, n, n, n, NULL}, LOWER, n, 1, 0);
    sweep_tile(&(sweep){t->a, t->inverse, y, y, y, n, n, n, NULL}, UPPER, n, 1, 0);
}

/* Takes a column of B to the column of X. Returns its error, and marks the extreme systems. */
INLINE vreal solve_tiny_column(int n, const factors *f, const equations *e, vec *column, set *odd) {
    vec b[BFLY_TINY_ORDER], y[BFLY_TINY_ORDER], r[BFLY_TINY_ORDER];
    vreal factor;
    *odd |= scale_plain_rhs(f, n, column, b, &factor);
    for (int i = 0; i < n; i++)
        put(y + i, get(b + i));
    for (int k = 0; k < n - 1; k++)
        swap_row(n, k, f->lu.row_pivots, y, 1);
    solve_panel(n, &f->lu, y);
    sweep_tile(&(sweep){e->a, NULL, y, b, r, n, n, n, NULL}, PRODUCT, n, 1, 0);
    *odd |= unscale_plain(f, n, y, factor, column);
    return rowwise_error(n, f, e, b, y, r);
}

INLINE bool solve_tiny_order(worker *w, const group *g, int n) {
    enum { N = BFLY_TINY_ORDER };
    const bfly_job *job = w->job;
    vec a[N * N], lu[N * N], inverse[N], z[N], *x = w->columns.r;
    vreal rows[N], cols[N], row_norms[N], caller_norms[N];
    vwhole pivots[N];
    const factors f = {.lu = {.a = lu, .inverse = inverse, .row_pivots = pivots},
                       .rows.factor = rows,
                       .cols.factor = cols};
    const equations e = {a, row_norms, caller_norms, 0, 0};
    outside o;
    locate_group(&o, job, &job->a, g);

    load_columns(w, n, g, 0, job->nrhs, x);
    set odd = where(load_rows(&o, n, &f, &e));
    fetch_ahead(&w->tools.ahead, n * n);
    odd |= where(scale_columns(n, &f, &e));
    factor_panel(n, &f.lu, 0, n);
    fetch_ahead(&w->tools.ahead, n * n);
    const diagonal d = inspect_diagonal(w->task->rule, n, &f, &e);
    load_probe(&w->constants, n, z);
    solve_panel(n, &f.lu, z);
    odd |= d.zero | d.not_finite | suspects(w->task->rule, &w->constants, n, true, &d, z);

    catch_up(&w->tools.ahead);
    maximum errors = no_maximum();
    for (int j = 0; j < job->nrhs; j++)
        errors = including(errors, solve_tiny_column(n, &f, &e, x + j * n, &odd));
    if (odd | where(~(maximum_of(errors) <= splat((real)w->task->rule->first_error))))
        return false;

    store_columns(w, n, g, members_of(g), 0, job->nrhs, x);
    for (int l = 0; l < g->count; l++)
        report_system(job, g->k[l], BFLY_SOLVED, errors.largest[l], BFLY_ROUTE_PARTIAL_PIVOTING, 0);
    return true;
}

/* Whether the short cut may be tried on a job that starts on this route. */
INLINE bool is_tiny(const worker *w, int route) {
    return ACROSS && w->n <= BFLY_TINY_ORDER && route == BFLY_ROUTE_PARTIAL_PIVOTING &&
           !w->factoring && w->task->spec->check && w->job->nrhs <= COLUMNS;
}

/* Returns whether the group is solved and reported. */
static bool solve_tiny(worker *w, const group *g) {
    switch (w->n) {
    case 1:
        return solve_tiny_order(w, g, 1);
    case 2:
        return solve_tiny_order(w, g, 2);
    case 3:
        return solve_tiny_order(w, g, 3);
    default:
        return solve_tiny_order(w, g, BFLY_TINY_ORDER);
    }
}

#endif
