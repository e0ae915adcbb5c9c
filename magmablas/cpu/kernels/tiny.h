/* A short cut for the smallest orders, where loops and bookkeeping cost more than arithmetic. It is
 * partial pivoting with a constant n, so that it becomes straight code. A system whose answers do
 * not all pass at once is left untouched, for the full route. */
#ifndef BFLY_CPU_KERNELS_TINY_H
#define BFLY_CPU_KERNELS_TINY_H

#include "cpu/kernels/worker.h"

enum {
    TINY = BFLY_TINY_ORDER,
    TINY_DISTANCE = 3 * SYSTEMS /* from the systems that are solved to those that are fetched */
};

/* P A = L U. Step k of P exchanges row k with each later row i in turn, where larger[k][i]. */
typedef struct {
    vec a[TINY * TINY], inverse[TINY];
    vmask larger[TINY][TINY];
} tiny_factors;

INLINE vreal squared_size(vec z) {
    const vreal square = z.part[RE] * z.part[RE];
    return BFLY_COMPLEX ? plus_times(square, z.part[IM], z.part[IM]) : square;
}

INLINE void exchange_rows(int n, const tiny_factors *t, int k, vec *column) {
    for (int i = k + 1; i < n; i++) {
        const vec top = get(column + k), other = get(column + i);
        put(column + k, choose(t->larger[k][i], other, top));
        put(column + i, choose(t->larger[k][i], top, other));
    }
}

/* Makes the first `steps` steps of elimination in some columns, of which the first also makes their
 * exchanges. A second is the probe, which meets only the triangles. */
INLINE void forward_tiny(int n, const tiny_factors *t, int steps, vec *x, int columns) {
    UNROLLED_FOR (k, steps)
        exchange_rows(n, t, k, x);
    UNROLLED_FOR (k, steps) {
        UNROLLED_FOR (j, columns) {
            vec *y = x + j * n;
            for (int i = k + 1; i < n; i++)
                put(y + i, minus_product(get(y + i), get(t->a + k * n + i), get(y + k)));
        }
    }
}

/* Column by column, so that one column at a time is in registers. */
INLINE void factor_tiny(int n, const vec *a, tiny_factors *t) {
    UNROLLED_FOR (k, n) {
        vec column[TINY];
        UNROLLED_FOR (i, n)
            put(column + i, get(a + k * n + i));
        forward_tiny(n, t, k, column, 1);
        vreal best = squared_size(get(column + k));
        for (int i = k + 1; i < n; i++) {
            t->larger[k][i] = squared_size(get(column + i)) > best;
            best = larger(squared_size(get(column + i)), best);
        }
        exchange_rows(n, t, k, column);
        UNROLLED_FOR (j, k)
            exchange_rows(n, t, k, t->a + j * n);
        const vec pivot = get(column + k);
        put(t->inverse + k, BFLY_COMPLEX ? scaled(conjugate(pivot), 1 / best) : reciprocal(pivot));
        UNROLLED_FOR (i, n)
            put(t->a + k * n + i,
                i > k ? multiply(get(column + i), get(t->inverse + k)) : get(column + i));
    }
}

INLINE void solve_with_tiny(int n, const tiny_factors *t, vec *x, int columns) {
    forward_tiny(n, t, n, x, columns);
    if (columns > 1)
        raise_probe(n, true, x + n);
    UNROLLED_FOR (done, n) {
        const int k = n - 1 - done;
        UNROLLED_FOR (j, columns) {
            vec *y = x + j * n;
            put(y + k, multiply(get(y + k), get(t->inverse + k)));
            for (int i = k - 1; i >= 0; i--)
                put(y + i, minus_product(get(y + i), get(t->a + k * n + i), get(y + k)));
        }
    }
}

/* Scales a column of B by R, in place and into y. */
INLINE void start_tiny_column(int n, const factors *f, vec *b, vec *y) {
    UNROLLED_FOR (i, n) {
        put(y + i, scaled(get(b + i), f->rows.factor[i]));
        put(b + i, get(y + i));
    }
}

/* Replaces b by x = C y. Returns the systems in which both have a safe size, since nothing else
 * scales them. */
INLINE set unscale_tiny_column(int n, const factors *f, vec *b, const vec *y) {
    vreal b_size = splat(0), x_size = splat(0);
    UNROLLED_FOR (i, n) {
        b_size += magnitude(get(b + i));
        x_size += magnitude(get(y + i)) * f->cols.factor[i];
        put(b + i, scaled(get(y + i), f->cols.factor[i]));
    }
    return where(bounded(b_size, SQUARE_LIMIT) & bounded(x_size, SAFE_LIMIT));
}

/* The same, and raises the findings to x's own. Of those systems, returns the ones in which x is
 * accepted and no suspect. */
INLINE set finish_tiny_column(const checker *c, int n, vec *b, const vec *y, findings *found) {
    const equations *e = c->e;
    vec r[TINY];
    UNROLLED_FOR (i, n) {
        put(r + i, get(b + i));
        UNROLLED_FOR (k, n)
            put(r + i, minus_product(get(r + i), get(e->a + k * n + i), get(y + k)));
    }
    const answer_size size = size_of(c, n, y);
    const vreal error = error_bound(c, n, 0, &size, b, y, r);
    const vreal estimate = bfly_estimate(c->rule, c->condition, size.skew, error);
    found->error = larger(found->error, error);
    found->estimate = larger(found->estimate, estimate);
    return unscale_tiny_column(n, c->f, b, y) & bfly_accepts(c->rule, c->how, 0, error) &
           ~bfly_is_suspect(c->rule, estimate);
}

/* Fetches the group of matrices from number k on, if they are packed. */
INLINE void fetch_group(const bfly_view *view, int64_t k, int scalars) {
    const span all = packed_group(view, k, scalars);
    if (all.next) {
        UNROLLED_FOR (line, (scalars * (int)sizeof(vec) - 1) / CACHE_LINE + 1)
            __builtin_prefetch(all.next + line * CACHE_LINE);
    }
}

INLINE void fetch_later_group(const bfly_job *job, int64_t k, int n) {
    if (job->index || job->count - k < SYSTEMS)
        return;
    fetch_group(&job->a, k, n * n);
    fetch_group(&job->b, k, n);
    fetch_group(&job->x, k, n);
}

/* Loads and scales the matrices. Returns the extreme systems. */
INLINE set load_tiny(worker *w, const group *g, int n, factors *f) {
    equations *e = &w->equations;
    outside o;
    locate_matrices(&o, w, g);
    load(&o, n, 0, n, e->a);
    const set balanced = is_worth_measuring(n) ? pass_matrices(n, f, e, NULL, ONLY_MEASURE) : 0;
    if (balanced == EVERY)
        leave_unscaled(n, f, e);
    else
        scale_matrices(&o, n, f, e, balanced);
    return f->extreme;
}

INLINE void report_tiny(const bfly_job *job, const group *g, set solved, const findings *found) {
    if (solved == EVERY && g->is_run && !job->index && !job->details && !job->errors) {
        UNROLLED_FOR (l, SYSTEMS)
            job->info[g->k[0] + l] = BFLY_SOLVED;
        return;
    }
    EACH_MEMBER (l, solved)
        report_system(job, g->k[l], BFLY_SOLVED,
                      (bfly_detail){(float)found->error[l], BFLY_ROUTE_PARTIAL_PIVOTING, 0},
                      found->estimate[l]);
}

INLINE set solve_tiny_order(worker *w, const group *g, int n) {
    const bfly_job *job = w->job;
    const bfly_rule *rule = w->task->rule;
    equations *e = &w->equations;
    factors *f = &w->own.f;
    tiny_factors t;
    vec *x = w->columns.r, y[2 * TINY], *z = y + n;
    if (job->nrhs == 1) /* a constant, for straight code */
        load_columns(w, n, g, 0, 1, x);
    else
        load_columns(w, n, g, 0, job->nrhs, x);
    set odd = load_tiny(w, g, n, f);
    factor_tiny(n, e->a, &t);
    fetch_later_group(job, g->k[0] + TINY_DISTANCE, n);
    start_tiny_column(n, f, x, y);
    load_probe(&w->constants, n, z);
    solve_with_tiny(n, &t, y, 2);
    const diagonal d = inspect_diagonal(n, &(factors){.lu.a = t.a}, e);
    const bfly_attempt how = {.pivoted = true, .checked = true};
    const vreal gain = probe_gain(&w->constants, n, false, z);
    const bfly_verdict verdict = bfly_judge_factors(rule, how, d.norm, d.smallest, d.largest, gain);
    const checker c = {.condition = bfly_condition(how, d.norm, d.smallest, d.largest, gain),
                       .largest_col = largest_factor(n, &f->cols),
                       .rule = rule,
                       .f = f,
                       .e = e,
                       .how = how};
    odd |= d.zero | d.not_finite | verdict.refused | verdict.doubtful;
    if (odd == EVERY) /* which also keeps compilers from putting off the probe */
        return members_of(g);
    findings found = {0};
    for (int j = 1;; j++) {
        odd |= EVERY & ~finish_tiny_column(&c, n, x + (j - 1) * n, y, &found);
        if (j >= job->nrhs)
            break;
        start_tiny_column(n, f, x + j * n, y);
        solve_with_tiny(n, &t, y, 1);
    }

    if (job->nrhs == 1)
        store_columns(w, n, g, members_of(g) & ~odd, 0, 1, x);
    else
        store_columns(w, n, g, members_of(g) & ~odd, 0, job->nrhs, x);
    report_tiny(job, g, members_of(g) & ~odd, &found);
    return members_of(g) & odd;
}

/* Whether the short cut may be tried on a job that starts on this route. */
INLINE bool is_tiny(const worker *w, int route) {
    return ACROSS && w->n <= TINY && route == BFLY_ROUTE_PARTIAL_PIVOTING && !w->factoring &&
           !w->task->spec->hermitian && w->task->spec->check && w->job->nrhs > 0 &&
           w->job->nrhs <= COLUMNS;
}

/* Solves and reports what it can of a group, and returns the other systems. */
STRAIGHT set solve_tiny(worker *w, const group *g) {
    w->own.route = NO_ROUTE; /* its scaling is overwritten */
    switch (w->n) {
    case 1:
        return solve_tiny_order(w, g, 1);
    case 2:
        return solve_tiny_order(w, g, 2);
    case 3:
        return solve_tiny_order(w, g, 3);
    default:
        return solve_tiny_order(w, g, TINY);
    }
}

#endif
