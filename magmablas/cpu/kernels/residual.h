/* The residual test of bfly/device/rule.h: the weights of an answer, and its error with them. */
#ifndef BFLY_CPU_KERNELS_RESIDUAL_H
#define BFLY_CPU_KERNELS_RESIDUAL_H

#include "cpu/kernels/probe.h"

/* What the tests of all the columns of a group have in common. */
typedef struct {
    vreal condition;
    vreal largest_col; /* ||C|| */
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
    vreal skew;
} answer_size;

/* x / y, with 0 / 0 as 0. */
INLINE vreal ratio(vreal x, vreal y) {
    return x / (y + REAL_MIN);
}

INLINE answer_size size_of(const checker *c, int n, const vec *y) {
    vreal norm = splat(0), callers_norm = splat(0);
    for (int v = 0; v < height_of(n); v++) {
        norm = larger(norm, magnitude(get(y + v)));
        callers_norm = larger(callers_norm, magnitude(get(y + v)) * c->f->cols.factor[v]);
    }
    norm = largest_row(norm);
    callers_norm = smaller(largest_row(callers_norm), splat(REAL_MAX));
    return (answer_size){norm, callers_norm,
                         larger(splat(1), ratio(norm, callers_norm) * c->largest_col)};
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
    return magnitude(r) / smaller(splat(REAL_MAX), d + (magnitude(b) + REAL_MIN));
}

/* r = b - A y in h vectors from v on; includes their errors, with d = |A| w. */
INLINE maximum residual_tile(int n, const vec *a, const vec *b, const vec *y, const vreal *w,
                             vec *r, int v, int h, maximum error) {
    vreal d[TILE_HEIGHT] = {0};
    const vec *from = b;
    for (int first = 0; first < n; first += RESIDUAL_TERMS, from = r) {
        vec sum[TILE_HEIGHT];
        UNROLLED_FOR (i, h)
            sum[i] = from_real(0);
        const vec *column = a + first * pitch_of(n) + v;
        for (int k = first; k < least(first + RESIDUAL_TERMS, n); k++, column += pitch_of(n)) {
            const vec known = entry(y, k);
            const vreal weight = real_entry(w, k);
            UNROLLED_FOR (i, h) {
                const vec z = held(get(column + i));
                sum[i] = minus_product(sum[i], z, known);
                d[i] = plus_times(d[i], magnitude(z), weight);
            }
        }
        UNROLLED_FOR (i, h)
            put(r + v + i, add(get(from + v + i), sum[i]));
    }
    UNROLLED_FOR (i, h)
        error = including(error, error_ratio(get(r + v + i), d[i], get(b + v + i)));
    return error;
}

/* r = b - A y. Returns its error with the weights w. */
INLINE vreal weighted_error(int n, const vec *a, const vec *b, const vec *y, const vreal *w,
                            vec *r) {
    const int h = RESIDUAL_HEIGHT;
    maximum error = no_maximum();
    int v = 0;
    for (; v + h <= height_of(n) && height_of(n) - v != h + 1; v += h)
        error = residual_tile(n, a, b, y, w, r, v, h, error);
    for (; v + 2 <= height_of(n); v += 2)
        error = residual_tile(n, a, b, y, w, r, v, 2, error);
    if (v < height_of(n))
        error = residual_tile(n, a, b, y, w, r, v, 1, error);
    return maximum_of(error);
}

/* ---- A bound on the error, from a residual alone. For any level t,
 *
 *     (|A| w)_i >= t ||row i||_1 - ||row i||_inf sum_j max(t - w_j, 0).
 *
 * That spares the product |A| w wherever the rows are full and few weights are small. */

/* Up to this order the least weight is level enough, and so no weight falls short. */
enum { LEAST_WEIGHT_ORDER = BFLY_COMPLEX ? 32 : 12 };

OUTLINED void find_peaks(int n, equations *e) {
    for (int v = 0; v < height_of(n); v++)
        e->row_peaks[v] = splat(0);
    for (int j = 0; j < n; j++)
        for (int v = 0; v < height_of(n); v++)
            e->row_peaks[v] = larger(e->row_peaks[v], magnitude(get(e->a + j * pitch_of(n) + v)));
    e->has_peaks = true;
}

INLINE vreal error_bound(const checker *c, int n, int step, const answer_size *size, const vec *b,
                         const vec *y, const vec *r) {
    const vreal slack = bfly_slack(c->rule, c->how, step, c->condition, size->skew);
    vreal least = size->norm;
    for (int v = 0; v < height_of(n); v++)
        least = smaller(least, ACROSS ? magnitude(get(y + v))
                                      : blend(rows_of(v) < n, magnitude(get(y + v)), least));
    least = weight_of(c, size, slack, -largest_row(-least), c->largest_col);

    const vreal level = weight_of(c, size, slack, size->norm, c->largest_col) * (real)0.625;
    vreal shortfall = splat(0);
    if (n > LEAST_WEIGHT_ORDER) {
        for (int v = 0; v < height_of(n); v++) {
            const vreal w = weight_of(c, size, slack, magnitude(get(y + v)), c->largest_col);
            shortfall += ACROSS ? larger(level - w, splat(0))
                                : blend((rows_of(v) < n) & (w < level), level - w, splat(0));
        }
        shortfall = sum_of_rows(shortfall);
        if (!c->e->has_peaks)
            find_peaks(n, c->e);
    }
    maximum error = no_maximum();
    for (int v = 0; v < height_of(n); v++) {
        vreal d = least * c->e->row_norms[v];
        if (n > LEAST_WEIGHT_ORDER)
            d = larger(d, minus_times(level * c->e->row_norms[v], shortfall, c->e->row_peaks[v]));
        error = including(error, error_ratio(get(r + v), d, get(b + v)));
    }
    return maximum_of(error);
}

/* ||r|| / (||A|| ||y||). The estimate needs no more, and a bound on the error may be far more. */
INLINE vreal normwise_error(const checker *c, int n, const answer_size *size, const vec *r) {
    vreal norm = splat(0), residual = splat(0);
    for (int v = 0; v < height_of(n); v++) {
        norm = larger(norm, c->e->row_norms[v]);
        residual = larger(residual, magnitude(get(r + v)));
    }
    return ratio(largest_row(residual), largest_row(norm) * size->norm);
}

#endif
