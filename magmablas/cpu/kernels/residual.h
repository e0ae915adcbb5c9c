/* The residual test of bfly/device/rule.h: the weights of an answer, and its error with them. */
#ifndef BFLY_CPU_KERNELS_RESIDUAL_H
#define BFLY_CPU_KERNELS_RESIDUAL_H

#include "cpu/kernels/probe.h"

/* What the tests of all the columns of a group have in common. */
typedef struct {
    vreal condition;
    vreal largest_col; /* ||C|| */
    vreal least_slack; /* that any column has, where errors are bounded */
    const bfly_rule *rule;
    const factors *f;
    equations *e;
    bfly_attempt how;
    bool unscaled; /* C is known to be I, so every skew is 1 */
} checker;

INLINE vreal largest_factor(int n, const scaling *s) {
    vreal largest = splat(0);
    for (int v = 0; v < height_of(n); v++)
        largest =
            larger(largest, ACROSS ? s->factor[v] : blend(rows_of(v) < n, s->factor[v], largest));
    return largest_row(largest);
}

typedef struct {
    vreal norm, callers_norm; /* ||y|| and ||C y|| */
    vreal least;              /* of the |y_j| */
    vreal skew;
} answer_size;

/* x / y, with 0 / 0 as 0. */
INLINE vreal ratio(vreal x, vreal y) {
    return x / (y + REAL_MIN);
}

INLINE answer_size size_of(const checker *c, int n, const vec *y) {
    vreal norm = splat(0), callers_norm = splat(0), least = splat(INFINITY);
    for (int v = 0; v < height_of(n); v++) {
        const vreal size = magnitude(get(y + v));
        norm = larger(norm, size);
        least = smaller(least, ACROSS ? size : blend(rows_of(v) < n, size, least));
        callers_norm = larger(callers_norm, size * c->f->cols.factor[v]);
    }
    norm = largest_row(norm);
    callers_norm = smaller(largest_row(callers_norm), splat(REAL_MAX));
    return (answer_size){
        norm, callers_norm, -largest_row(-least),
        c->unscaled ? splat(1) : larger(splat(1), ratio(norm, callers_norm) * c->largest_col)};
}

/* The weight of an entry of y whose column is scaled by `col`, a power of two. */
INLINE vreal weight_of(const checker *c, const answer_size *size, vreal slack, vreal entry,
                       vreal col) {
    return bfly_weight(c->how, slack, entry, size->norm, size->callers_norm * unit_scale(col));
}

/* ||R^-1|| ||b|| / ||R^-1 b||. */
INLINE vreal row_skew(const factors *f, int n, const vec *b) {
    vreal largest = splat(0), norm = splat(0), callers_norm = splat(0);
    for (int v = 0; v < height_of(n); v++) {
        const vreal unit = unit_scale(f->rows.factor[v]);
        largest = larger(largest, ACROSS ? unit : blend(rows_of(v) < n, unit, largest));
        norm = larger(norm, magnitude(get(b + v)));
        callers_norm = larger(callers_norm, magnitude(get(b + v)) * unit);
    }
    return ratio(largest_row(norm), largest_row(callers_norm)) * largest_row(largest);
}

/* The weights, with slack in the systems that want it, as pivoted ones must. Returns the skew. */
INLINE vreal weigh(const checker *c, int n, int step, set wanting, const vec *b, const vec *y,
                   vreal *w) {
    if (!wanting) {
        for (int v = 0; v < height_of(n); v++)
            w[v] = magnitude(get(y + v));
        return c->unscaled ? splat(1) : size_of(c, n, y).skew;
    }
    const answer_size size = size_of(c, n, y);
    const vreal skew = c->how.pivoted ? size.skew : size.skew * row_skew(c->f, n, b);
    const vreal slack = bfly_slack(c->rule, c->how, step, c->condition, skew);
    const vreal given = blend(mask_of(wanting), slack, splat(0));
    for (int v = 0; v < height_of(n); v++)
        w[v] = weight_of(c, &size, given, magnitude(get(y + v)), c->f->cols.factor[v]);
    return size.skew;
}

/* ---- The error itself ----------------------------------------------------------------------- */

/* A residual is summed this many terms at a time. In one long sum of like terms the rounding errors
 * have one sign, and reach n eps / 4. */
enum { RESIDUAL_TERMS = 32 };

/* The vectors of a residual whose sums fit the registers. */
enum { RESIDUAL_HEIGHT = BFLY_COMPLEX && BFLY_VECTOR_BYTES < 64 ? 3 : TILE_HEIGHT };

INLINE vreal error_ratio(vec r, vreal d, vec b) {
    return magnitude(r) * close_reciprocal(d + magnitude(b));
}

/* Adds entry k of y to a tile's sums, with the entries of A that lie `step` apart. */
INLINE void add_terms(vec *sum, vreal *d, int h, const vec *a, ptrdiff_t step, bool mirrored,
                      vec known, vreal weight) {
    UNROLLED_FOR (i, h) {
        const vec z = held(get(a + i * step));
        sum[i] = minus_product(sum[i], mirrored ? conjugate(z) : z, known);
        d[i] = plus_times(d[i], magnitude(z), weight);
    }
}

/* r = b - A y in h vectors from v on; includes their errors, with d = |A| w. */
INLINE maximum residual_tile(int n, const vec *a, const vec *b, const vec *y, const vreal *w,
                             vec *r, int v, int h, bool half, maximum error) {
    vreal d[TILE_HEIGHT] = {0};
    const vec *from = b;
    for (int first = 0; first < n; first += RESIDUAL_TERMS, from = r) {
        vec sum[TILE_HEIGHT];
        UNROLLED_FOR (i, h)
            sum[i] = from_real(0);
        const ptrdiff_t ld = pitch_of(n);
        const int end = least(first + RESIDUAL_TERMS, n), direct = half ? least(v + h, end) : end;
        int k = first;
        for (; k < direct; k++)
            add_terms(sum, d, h, a + k * ld + v, 1, false, entry(y, k), real_entry(w, k));
        for (; half && k < end; k++)
            add_terms(sum, d, h, a + v * ld + k, ld, true, entry(y, k), real_entry(w, k));
        UNROLLED_FOR (i, h)
            put(r + v + i, add(get(from + v + i), sum[i]));
    }
    UNROLLED_FOR (i, h)
        error = including(error, error_ratio(get(r + v + i), d[i], get(b + v + i)));
    return error;
}

/* The same in the vectors from v to before `end`. Returns their error. */
INLINE vreal residual_rows(int n, const equations *e, const vec *b, const vec *y, const vreal *w,
                           vec *r, int v, int end) {
    const vec *a = e->a;
    const bool half = ACROSS && e->half;
    const int h = RESIDUAL_HEIGHT;
    maximum error = no_maximum();
    for (; v + h <= end && end - v != h + 1; v += h)
        error = residual_tile(n, a, b, y, w, r, v, h, half, error);
    for (; v + 2 <= end; v += 2)
        error = residual_tile(n, a, b, y, w, r, v, 2, half, error);
    if (v < end)
        error = residual_tile(n, a, b, y, w, r, v, 1, half, error);
    return maximum_of(error);
}

typedef struct {
    const equations *e;
    const vec *b, *y;
    const vreal *w;
    vec *r;
    int n, grain;
    real *errors; /* one for each grain, of which a range sets its first */
} residual_task;

static void residual_range(const void *argument, int first, int end, tools *t) {
    const residual_task *s = argument;
    (void)t;
    s->errors[first / s->grain] = residual_rows(s->n, s->e, s->b, s->y, s->w, s->r, first, end)[0];
}

/* r = b - A y. Returns its error with the weights w. */
INLINE vreal weighted_error(const checker *c, int n, const vec *b, const vec *y, const vreal *w,
                            vec *r) {
    if (ACROSS)
        return residual_rows(n, c->e, b, y, w, r, 0, n);
    real errors[BFLY_MAX_N / ROWS / LEAST_GRAIN];
    const int grain = grain_for(n * READING), grains = (height_of(n) - 1) / grain + 1;
    for (int i = 0; i < grains; i++)
        errors[i] = 0;
    share(c->f->lu.tools, height_of(n), grain, residual_range,
          &(residual_task){c->e, b, y, w, r, n, grain, errors});
    maximum error = no_maximum();
    for (int i = 0; i < grains; i++)
        error = including(error, splat(errors[i]));
    return maximum_of(error);
}

/* ---- A bound on the error, from a residual alone. For any level t,
 *
 *     (|A| w)_i >= t ||row i||_1 - ||row i||_inf sum_j max(t - w_j, 0).
 *
 * That spares the product |A| w wherever the rows are full and few weights are small. */

/* Up to this order the least weight is level enough, and so no weight falls short. */
enum { LEAST_WEIGHT_ORDER = BFLY_COMPLEX ? 32 : 12 };

static void find_peaks_in_range(const void *argument, int first, int end, tools *t) {
    const matrix_pass *p = argument;
    const vec *column = p->e->a;
    vreal *peaks = p->e->row_peaks;
    (void)t;
    for (int v = first; v < end; v++)
        peaks[v] = splat(0);
    for (int j = 0; j < p->n; j++, column += pitch_of(p->n))
        for (int v = first; v < end; v++)
            peaks[v] = larger(peaks[v], magnitude(get(column + v)));
}

OUTLINED void find_peaks(const checker *c, int n) {
    share(c->f->lu.tools, height_of(n), grain_for(n * READING), find_peaks_in_range,
          &(matrix_pass){.n = n, .e = c->e});
    c->e->has_peaks = true;
}

typedef struct {
    vreal error;
    vreal for_estimate; /* which needs no more than ||r|| / (||A|| ||y||), if that is much less */
} bound;

/* No skew is larger than the spread of C. */
INLINE vreal least_slack(const checker *c, int n) {
    vreal inverse = splat(0);
    for (int v = 0; !c->unscaled && v < height_of(n); v++) {
        const vreal own = unit_scale(c->f->cols.factor[v]);
        inverse = larger(inverse, ACROSS ? own : blend(rows_of(v) < n, own, inverse));
    }
    const vreal widest = c->unscaled ? splat(1) : largest_row(inverse) * c->largest_col;
    return bfly_slack(c->rule, c->how, 0, c->condition, widest);
}

INLINE vreal ratio_bound(vec r, vreal d, vec b) {
    return magnitude(r) * rough_reciprocal(d + magnitude(b));
}

INLINE bound error_bound(const checker *c, int n, vreal slack, const answer_size *size,
                         const vec *b, const vec *y, const vec *r) {
    const vreal least = weight_of(c, size, slack, size->least, c->largest_col);
    const vreal level = weight_of(c, size, slack, size->norm, c->largest_col) * (real)0.625;
    const vreal *norms = c->e->row_norms;
    maximum error = no_maximum();
    if (n <= LEAST_WEIGHT_ORDER) {
        for (int v = 0; v < height_of(n); v++)
            error = including(error, ratio_bound(get(r + v), least * norms[v], get(b + v)));
        return (bound){maximum_of(error), maximum_of(error)};
    }
    vreal shortfall = splat(0), norm = splat(0), residual = splat(0);
    for (int v = 0; v < height_of(n); v++) {
        const vreal w = weight_of(c, size, slack, magnitude(get(y + v)), c->largest_col);
        shortfall += ACROSS ? larger(level - w, splat(0))
                            : blend((rows_of(v) < n) & (w < level), level - w, splat(0));
    }
    shortfall = sum_of_rows(shortfall);
    if (!c->e->has_peaks)
        find_peaks(c, n);
    for (int v = 0; v < height_of(n); v++) {
        const vreal d = minus_times(level * norms[v], shortfall, c->e->row_peaks[v]);
        error = including(error, ratio_bound(get(r + v), larger(least * norms[v], d), get(b + v)));
        norm = larger(norm, norms[v]);
        residual = larger(residual, magnitude(get(r + v)));
    }
    return (bound){maximum_of(error), ratio(largest_row(residual), largest_row(norm) * size->norm)};
}

OUTLINED void add_slack(const checker *c, int n, int step, set wanting, const vec *b, const vec *y,
                        const vec *r, bound *found) {
    const answer_size size = size_of(c, n, y);
    const vreal slack = bfly_slack(c->rule, c->how, step, c->condition, size.skew);
    const bound looser = error_bound(c, n, slack, &size, b, y, r);
    found->error = blend(mask_of(wanting), looser.error, found->error);
    found->for_estimate = blend(mask_of(wanting), looser.for_estimate, found->for_estimate);
}

#endif
