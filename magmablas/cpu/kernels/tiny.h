/* A short cut for the smallest orders, where loops and bookkeeping cost more than arithmetic. It is
 * partial pivoting, or for definite matrices none, with a constant n, so that it becomes straight
 * code on registers. A system whose answers do not all pass at once is left untouched, for the full
 * route. */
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
INLINE void factor_tiny(int n, const vec *a, vmask pivoting, tiny_factors *t) {
    UNROLLED_FOR (k, n) {
        vec column[TINY];
        UNROLLED_FOR (i, n)
            put(column + i, get(a + k * n + i));
        forward_tiny(n, t, k, column, 1);
        vreal best = squared_size(get(column + k));
        for (int i = k + 1; i < n; i++) {
            const vreal rival = (vreal)(pivoting & (vmask)squared_size(get(column + i)));
            t->larger[k][i] = rival > best;
            best = larger(rival, best);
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

/* Replaces b by x = C y, whose norm is given. Returns where both have a safe size, since nothing
 * else scales them. */
INLINE vmask unscale_tiny_column(int n, const factors *f, vec *b, const vec *y, vreal x_size) {
    vreal b_size = magnitude(get(b));
    UNROLLED_FOR (i, n) {
        b_size = i ? b_size + magnitude(get(b + i)) : b_size;
        put(b + i, scaled(get(y + i), f->cols.factor[i]));
    }
    return bounded(b_size, SQUARE_LIMIT) & bounded(x_size, SAFE_LIMIT);
}

/* The worst in a system's columns. */
typedef struct {
    vreal error; /* infinite if it is NaN, or a size is not safe */
    vreal skew;  /* but for ||C|| */
} tiny_worst;

/* Tests y, and then does the same. */
INLINE void finish_tiny_column(const checker *c, int n, vec *b, const vec *y, tiny_worst *worst) {
    const equations *e = c->e;
    vec r[TINY];
    UNROLLED_FOR (i, n) {
        put(r + i, get(b + i));
        UNROLLED_FOR (k, n)
            put(r + i, minus_product(get(r + i), get(e->a + k * n + i), get(y + k)));
    }
    const answer_size size = size_of(c, n, y);
    const vreal skew = size.norm * rough_reciprocal(size.callers_norm);
    vreal error = error_bound(c, n, c->least_slack, &size, b, y, r).error;
    const set wanting = EVERY & ~bfly_accepts(c->rule, c->how, 0, error);
    if (RARELY(wanting)) {
        const vreal slack = bfly_slack(c->rule, c->how, 0, c->condition, skew * c->largest_col);
        error = blend(mask_of(wanting), error_bound(c, n, slack, &size, b, y, r).error, error);
        error = smaller(error, splat(INFINITY));
    }
    const vmask safe = unscale_tiny_column(n, c->f, b, y, size.callers_norm);
    worst->error = blend(safe, larger(worst->error, error), splat(INFINITY));
    worst->skew = larger(worst->skew, skew);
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

/* Whether a group's matrices of so many scalars lie end to end, in either layout. Their places are
 * then constants past the first, which spares more time than anything else. */
INLINE bool lies_packed(const bfly_job *job, const bfly_view *view, const group *g, int rows,
                        int columns) {
    return g->is_run && !job->index && view->data && view->stride == rows * columns &&
           (columns == 1 ? view->row == 1 : view->row * view->col == rows);
}

INLINE void packed_runs(const bfly_view *view, const group *g, int scalars, real *runs[LANES]) {
    real *start = (real *)view->data + g->k[0] * scalars * PARTS;
    UNROLLED_FOR (l, LANES)
        runs[l] = start + l * scalars * PARTS;
}

OUTLINED void load_any_matrices(const worker *w, const group *g, vec *a) {
    outside o;
    locate_group(&o, w->job, &w->job->a, g);
    load(&o, w->n, 0, w->n, a);
}

OUTLINED void load_any_columns(const worker *w, const group *g, vec *x) {
    load_columns(w, w->n, g, 0, w->job->nrhs, x);
}

OUTLINED void store_any_columns(const worker *w, const group *g, set members, vec *x) {
    store_columns(w, w->n, g, members, 0, w->job->nrhs, x);
}

/* Loads the matrices, whole. */
INLINE void load_tiny(const worker *w, const group *g, int n, vec *a) {
    const bfly_view *view = &w->job->a;
    const bool packed = lies_packed(w->job, view, g, n, n);
    if (packed) {
        real *runs[LANES];
        packed_runs(view, g, n * n, runs);
        gather(runs, 0, n * n, a, 1);
    } else {
        vec loaded[TINY * TINY]; /* so that `a` can be registers */
        load_any_matrices(w, g, loaded);
        UNROLLED_FOR (i, n * n)
            put(a + i, get(loaded + i));
    }
    for (int j = 0; packed && view->row != 1 && j < n; j++) {
        for (int i = 0; i < j; i++) {
            const vec upper = get(a + j * n + i);
            put(a + j * n + i, get(a + i * n + j));
            put(a + i * n + j, upper);
        }
    }
    for (int j = 0; w->task->spec->hermitian && j < n; j++) {
        put(a + j * n + j, real_part(get(a + j * n + j)));
        for (int i = 0; i < j; i++)
            put(a + j * n + i, conjugate(get(a + i * n + j)));
    }
}

INLINE bool is_plain_column(const bfly_job *job, const bfly_view *view, const group *g, int n) {
    return job->nrhs == 1 && !job->conjugate && lies_packed(job, view, g, n, 1);
}

INLINE void load_tiny_columns(const worker *w, const group *g, int n, vec *x) {
    real *runs[LANES];
    if (is_plain_column(w->job, &w->job->b, g, n)) {
        packed_runs(&w->job->b, g, n, runs);
        gather(runs, 0, n, x, 1);
    } else if (w->job->nrhs == n && !bfly_view_present(&w->job->b)) {
        load_identity(n, 0, n, x);
    } else {
        load_any_columns(w, g, x);
    }
}

INLINE void store_tiny_columns(const worker *w, const group *g, int n, set members, vec *x) {
    real *runs[LANES];
    if (members == EVERY && is_plain_column(w->job, &w->job->x, g, n)) {
        packed_runs(&w->job->x, g, n, runs);
        scatter(runs, EVERY, 0, n, x, 1);
    } else {
        store_any_columns(w, g, members, x);
    }
}

/* Scales them as scale.h would, without asking whether they need it, which costs as much. Returns
 * the extreme systems. */
INLINE set scale_tiny(int n, const vec *a, const factors *f, const equations *e) {
    vreal total = splat(0), smallest = splat(1), sizes[TINY * TINY];
    UNROLLED_FOR (i, n) {
        vreal size = sizes[i] = magnitude(get(a + i));
        total += size;
        for (int j = 1; j < n; j++) {
            total += sizes[j * n + i] = magnitude(get(a + j * n + i));
            size = larger(size, sizes[j * n + i]);
        }
        smallest = smaller(smallest, size);
        f->rows.factor[i] = unit_scale(size);
    }
    UNROLLED_FOR (j, n) {
        vreal size = splat(0), by_row[TINY];
        UNROLLED_FOR (i, n)
            size = larger(size, by_row[i] = sizes[j * n + i] * f->rows.factor[i]);
        smallest = smaller(smallest, size);
        const vreal factor = f->cols.factor[j] = unit_scale(size);
        UNROLLED_FOR (i, n) { /* a product of scales that overflows fails every later test */
            put(e->a + j * n + i, scaled(get(a + j * n + i), f->rows.factor[i] * factor));
            e->row_norms[i] =
                j ? plus_times(e->row_norms[i], by_row[i], factor) : by_row[i] * factor;
        }
    }
    return where(~((smallest >= splat(1 / SAFE_LIMIT)) & (total <= splat(SAFE_LIMIT))));
}

INLINE void report_tiny(const bfly_job *job, const group *g, set solved, int route,
                        const findings *found) {
    if (solved == EVERY && wants_only_info(job, g)) {
        UNROLLED_FOR (l, SYSTEMS)
            job->info[g->k[0] + l] = BFLY_SOLVED;
        return;
    }
    EACH_MEMBER (l, solved)
        report_system(job, g->k[l], BFLY_SOLVED,
                      (bfly_detail){(float)found->error[l], (int16_t)route, 0}, found->estimate[l]);
}

INLINE set solve_tiny_order(const worker *w, const group *g, int n) {
    const bfly_job *job = w->job;
    const bfly_rule *rule = w->task->rule;
    const bool definite = w->task->route == BFLY_ROUTE_CHOLESKY;
    vec a[TINY * TINY], given[TINY * TINY];
    vreal rows[TINY], cols[TINY], norms[TINY];
    equations *e = &(equations){.a = a, .row_norms = norms};
    const factors *f = &(factors){.rows.factor = rows, .cols.factor = cols};
    tiny_factors t;
    vec *x = w->columns.r, y[2 * TINY], *z = y + n;
    load_tiny_columns(w, g, n, x);
    load_tiny(w, g, n, given);
    set odd = scale_tiny(n, given, f, e);
    factor_tiny(n, a, splat_whole(definite ? 0 : -1), &t);
    for (int k = 0; definite && k < n; k++)
        odd |= where(~(t.a[k * n + k].part[RE] > 0));
    fetch_later_group(job, g->k[0] + TINY_DISTANCE, n);
    start_tiny_column(n, f, x, y);
    load_probe(&w->constants, n, z);
    solve_with_tiny(n, &t, y, 2);
    const diagonal d = inspect_diagonal(n, &(factors){.lu.a = t.a}, e);
    const bfly_attempt how = {.pivoted = true, .checked = true};
    const vreal gain = probe_gain(&w->constants, n, false, z);
    const bfly_verdict verdict = bfly_judge_factors(rule, how, d.norm, d.smallest, d.largest, gain);
    checker c = {.condition = bfly_condition(how, d.norm, d.smallest, d.largest, gain),
                 .largest_col = largest_factor(n, &f->cols),
                 .rule = rule,
                 .f = f,
                 .e = e,
                 .how = how};
    c.least_slack = least_slack(&c, n);
    odd |= d.zero | d.not_finite | verdict.refused | verdict.doubtful;
    if (odd == EVERY) /* which also keeps compilers from putting off the probe */
        return members_of(g);
    tiny_worst worst = {0};
    for (int j = 1;; j++) {
        finish_tiny_column(&c, n, x + (j - 1) * n, y, &worst);
        if (j >= job->nrhs)
            break;
        start_tiny_column(n, f, x + j * n, y);
        solve_with_tiny(n, &t, y, 1);
    }
    const findings found = {
        .error = worst.error,
        .estimate = bfly_estimate(rule, c.condition, worst.skew * c.largest_col, worst.error)};
    odd |= ~bfly_accepts(rule, how, 0, found.error) | bfly_is_suspect(rule, found.estimate);
    store_tiny_columns(w, g, n, members_of(g) & ~odd, x);
    report_tiny(job, g, members_of(g) & ~odd, w->task->route, &found);
    return members_of(g) & odd;
}

/* Whether the short cut may be tried on a job. */
INLINE bool is_tiny(const worker *w) {
    return ACROSS && w->n <= TINY && stable_routes(splat_whole(w->task->route)) && !w->factoring &&
           w->task->spec->check && w->job->nrhs > 0 && w->job->nrhs <= COLUMNS;
}

/* Solves and reports what it can of a group, and returns the other systems. */
STRAIGHT set solve_tiny(const worker *w, const group *g) {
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
