/* The short cut of tiny.h for stored factors and one right-hand side, as in an implicit
 * integrator's Newton steps. It takes the systems whose partial pivoting was sound, and whose
 * answers pass at once. */
#ifndef BFLY_CPU_KERNELS_TINY_STORED_H
#define BFLY_CPU_KERNELS_TINY_STORED_H

#include "cpu/kernels/records.h"
#include "cpu/kernels/tiny.h"

INLINE void restore_tiny(int n, const triangles *lu, tiny_factors *t) {
    UNROLLED_FOR (k, n) {
        put(t->inverse + k, get(lu->inverse + k));
        UNROLLED_FOR (i, n) {
            put(t->a + k * n + i, get(lu->a + k * n + i));
            t->larger[k][i] = lu->row_pivots[k] == i;
        }
    }
}

INLINE void fetch_later_factors(const bfly_job *job, int64_t k, int n) {
    if (job->shared_factors || k >= job->count)
        return;
    const char *storage = storage_of(job->factors, n, k);
    UNROLLED_FOR (line, (int)factor_bytes(n) / CACHE_LINE)
        __builtin_prefetch(storage + line * CACHE_LINE);
}

/* a = R A C. */
INLINE void load_tiny_as_factored(const worker *w, const group *g, int n, const factors *f,
                                  vec *a) {
    load_tiny(w, g, n, a);
    UNROLLED_FOR (j, n) {
        UNROLLED_FOR (i, n)
            put(a + j * n + i,
                scaled(scaled(get(a + j * n + i), f->rows.factor[i]), f->cols.factor[j]));
    }
}

INLINE set solve_tiny_stored_order(const worker *w, const group *g, int n) {
    const factors f = carve_factors(&(arena){storage_to_read(w, g), 0}, n);
    set solved = members_of(g) & where((f.labels->route == BFLY_ROUTE_PARTIAL_PIVOTING) &
                                       (f.labels->outcome == BFLY_SOLVED) & ~f.labels->extreme);
    if (!solved)
        return members_of(g);
    const checker c = {.condition = f.labels->condition,
                       .largest_col = largest_factor(n, &f.cols),
                       .rule = w->task->rule,
                       .f = &f,
                       .how = {.pivoted = true, .checked = true}};
    tiny_factors t;
    vec a[TINY * TINY], b[TINY], y[TINY];
    load_tiny_columns(w, g, n, b);
    load_tiny_as_factored(w, g, n, &f, a);
    fetch_later_group(w->job, g->k[0] + TINY_DISTANCE, n);
    fetch_later_factors(w->job, g->k[0] + TINY_DISTANCE, n);
    restore_tiny(n, &f.lu, &t);
    start_tiny_column(n, &f, b, y);
    solve_with_tiny(n, &t, y, 1);

    vreal weights[TINY];
    vec r[TINY];
    const vreal skew = weigh(&c, n, 0, EVERY, b, y, weights);
    findings found = {
        .error = maximum_of(residual_tile(n, a, b, y, weights, r, 0, n, false, no_maximum()))};
    found.estimate = bfly_estimate(c.rule, c.condition, skew, found.error);
    solved &= where(unscale_tiny_column(n, &f, b, y, size_of(&c, n, y).callers_norm)) &
              bfly_accepts(c.rule, c.how, 0, found.error) &
              ~bfly_is_suspect(c.rule, found.estimate);

    store_tiny_columns(w, g, n, solved, b);
    report_tiny(w->job, g, solved, BFLY_ROUTE_PARTIAL_PIVOTING, &found);
    return members_of(g) & ~solved;
}

/* Whether the short cut may be tried on a job with stored factors that is to be checked. */
INLINE bool is_tiny_stored(const worker *w) {
    return ACROSS && w->n <= TINY && w->job->nrhs == 1 && !w->job->transposed &&
           !w->task->spec->hermitian;
}

/* Solves and reports what it can of a group, and returns the other systems. */
STRAIGHT set solve_tiny_stored(const worker *w, const group *g) {
    switch (w->n) {
    case 1:
        return solve_tiny_stored_order(w, g, 1);
    case 2:
        return solve_tiny_stored_order(w, g, 2);
    case 3:
        return solve_tiny_stored_order(w, g, 3);
    default:
        return solve_tiny_stored_order(w, g, TINY);
    }
}

#endif
