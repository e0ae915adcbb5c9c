/* The measures of common/rule.h, and iterative refinement by them. */
#ifndef BFLY_CPU_KERNELS_CHECK_H
#define BFLY_CPU_KERNELS_CHECK_H

#include "cpu/kernels.h"
#include "cpu/kernels/prepare.h"

INLINE vreal column_norm(int n, const vec *x) {
    maximum norm = no_maximum();
    for (int v = 0; v < height_of(n); v++)
        norm = including(norm, magnitude(get(x + v)));
    return maximum_of(norm);
}

/* What the diagonal of U says. Without pivoting, a pivot outside SQUARE_LIMIT counts as zero or as
 * not finite. */
typedef struct {
    vreal norm, largest; /* ||A|| and max |u_kk|, under butterflies of norm 1 */
    set zero, not_finite;
} diagonal;

INLINE diagonal inspect_diagonal(int n, const factors *f, const equations *e) {
    vreal norm = splat(0), smallest = splat(1);
    for (int v = 0; v < height_of(n); v++)
        norm = larger(norm, e->row_norms[v]);
    norm = largest_row(norm);
    const real shrink = f->mixed ? (real)1 / BUTTERFLY_GAIN : 1;
    maximum pivots = no_maximum();
    for (int k = 0; k < n; k++) {
        const vreal size = magnitude(entry(f->lu.a + k * pitch_of(n), k));
        pivots = including(pivots, size);
        smallest = smaller(size, smallest);
    }
    const vreal largest = maximum_of(pivots);
    const bool pivoted = f->lu.row_pivots;
    return (diagonal){norm, largest * shrink,
                      where(smallest <= splat(pivoted ? 0 : 1 / SQUARE_LIMIT)),

                      where(~(largest <= splat(pivoted ? REAL_MAX : SQUARE_LIMIT)))};
}

INLINE void load_probe(const constants *c, int n, vec *z) {
    put(z + height_of(n) - 1, from_real(0));
    for (int i = 0; i < n; i++)
        set_entry(z, i, make(splat(c->probe[i][0]), splat(c->probe[i][1])));
}

/* ||z|| / ||p|| for the probe's z = (L U)^-1 p, under butterflies of norm 1. */
INLINE vreal probe_gain(const constants *c, int n, bool mixed, const vec *z) {
    return column_norm(n, z) * (*c->inverse_probe_norm * (real)(mixed ? BUTTERFLY_GAIN : 1));
}

/* Columns of the scaled system A y = b, and their residuals. */
typedef struct {
    vec *b, *y, *r;
    vreal *errors; /* one for each column */
} columns_in_work;

/* A residual is summed this many terms at a time. In one long sum of like terms the rounding errors
 * have one sign, and reach n eps / 4. */
enum { RESIDUAL_TERMS = 32 };

/* The vectors of a residual whose sums fit the registers. */
enum { RESIDUAL_HEIGHT = BFLY_COMPLEX && BFLY_VECTOR_BYTES < 64 ? 3 : TILE_HEIGHT };

INLINE vreal error_ratio(vec r, vreal d, vec b) {
    return magnitude(r) / smaller(splat(REAL_MAX), d + (magnitude(b) + REAL_MIN));
}

/* r = b - A y in h vectors from v on; includes their errors, with d = |A| |y|. */
INLINE maximum componentwise_tile(int n, const vec *a, const vec *b, const vec *y, vec *r, int v,
                                  int h, maximum error) {
    vreal d[TILE_HEIGHT] = {0};
    const vec *from = b;
    for (int first = 0; first < n; first += RESIDUAL_TERMS, from = r) {
        vec sum[TILE_HEIGHT];
        UNROLLED_FOR (i, h)
            sum[i] = from_real(0);
        const vec *column = a + first * pitch_of(n) + v;
        for (int k = first; k < least(first + RESIDUAL_TERMS, n); k++, column += pitch_of(n)) {
            const vec known = entry(y, k);
            UNROLLED_FOR (i, h) {
                const vec z = held(get(column + i));
                sum[i] = minus_product(sum[i], z, known);
                d[i] = plus_times(d[i], magnitude(z), magnitude(known));
            }
        }
        UNROLLED_FOR (i, h)
            put(r + v + i, add(get(from + v + i), sum[i]));
    }
    UNROLLED_FOR (i, h)
        error = including(error, error_ratio(get(r + v + i), d[i], get(b + v + i)));
    return error;
}

OUTLINED void componentwise_error(int n, const vec *a, const vec *b, const vec *y, vec *r,
                                  vreal *result) {
    const int h = RESIDUAL_HEIGHT;
    maximum error = no_maximum();
    int v = 0;
    for (; v + h <= height_of(n) && height_of(n) - v != h + 1; v += h)
        error = componentwise_tile(n, a, b, y, r, v, h, error);
    for (; v + 2 <= height_of(n); v += 2)
        error = componentwise_tile(n, a, b, y, r, v, 2, error);
    if (v < height_of(n))
        error = componentwise_tile(n, a, b, y, r, v, 1, error);
    *result = maximum_of(error);
}

/* The error of a given residual, with each weight at its largest, where |A| w follows from the
 * norms of the rows. */
INLINE vreal rowwise_error(int n, const factors *f, const equations *e, const vec *b, const vec *y,
                           const vec *r) {
    vreal norm = splat(0), caller_norm = splat(0);
    for (int v = 0; v < height_of(n); v++) {
        norm = larger(norm, magnitude(get(y + v)));
        caller_norm = larger(caller_norm, magnitude(get(y + v)) * f->cols.factor[v]);
    }
    norm = largest_row(norm);
    caller_norm = smaller(largest_row(caller_norm), splat(REAL_MAX));
    maximum error = no_maximum();
    for (int v = 0; v < height_of(n); v++) {
        vreal d = smaller(e->row_norms[v] * norm, e->caller_norms[v] * caller_norm);
        error = including(error, error_ratio(get(r + v), d, get(b + v)));
    }
    return maximum_of(error);
}

/* Finds the residuals and errors of the columns from `first` to before `end`. */
INLINE void measure(int n, const factors *f, bfly_attempt how, const equations *e,
                    const columns_in_work *c, int first, int end) {
    const ptrdiff_t ld = pitch_of(n);
    const bool rowwise = bfly_slack(how.pivoted) > 0;
    if (rowwise)
        subtract_product(n, e->a, c->y + first * ld, c->b + first * ld, c->r + first * ld,
                         height_of(n), n, end - first, RESIDUAL_TERMS, lookahead_of(&f->lu));
    for (int j = first; j < end; j++) {
        const vec *b = c->b + j * ld, *y = c->y + j * ld;
        vec *r = c->r + j * ld;
        if (rowwise)
            c->errors[j] = rowwise_error(n, f, e, b, y, r);
        else
            componentwise_error(n, e->a, b, y, r, c->errors + j);
    }
}

/* Corrects the columns from `first` to before `end`, each in the systems where it has failed. The
 * others keep their answer, and so its error. */
OUTLINED void correct(int n, const factors *f, const columns_in_work *c, const set *failed,
                      int first, int end) {
    vec *r = c->r + first * pitch_of(n);
    apply_inverse(f, n, r, r, end - first, 0);
    for (int j = first; j < end; j++) {
        vec *y = c->y + j * pitch_of(n), *correction = c->r + j * pitch_of(n);
        const vmask mask = mask_of(failed[j]);
        for (int v = 0; v < height_of(n); v++)
            put(y + v, choose(mask, add(get(y + v), get(correction + v)), get(y + v)));
    }
}

/* Tests and refines the answers of the given systems, and raises *steps to the steps that each
 * took. Returns those with a column that failed. */
INLINE set refine(const bfly_rule *rule, int n, const factors *f, bfly_attempt how,
                  const equations *e, const columns_in_work *c, int columns, set members,
                  vreal *steps) {
    set failed[COLUMNS], open = members, rough = 0;
    for (int j = 0; j < columns; j++)
        failed[j] = members;
    for (int step = 0; open && (step == 0 || bfly_may_refine(rule, step - 1)); step++) {
        if (step > 0)
            *steps = blend(mask_of(open), splat((real)step), *steps);
        open = 0;
        for (int first = 0, end; first < columns; first = end + 1) {
            for (end = first; end < columns && failed[end];)
                end++;
            if (end == first)
                continue;
            if (step > 0)
                correct(n, f, c, failed, first, end);
            measure(n, f, how, e, c, first, end);
            for (int j = first; j < end; j++) {
                failed[j] &= ~bfly_accepts(rule, step, c->errors[j]);
                rough |= failed[j] & bfly_is_too_rough(rule, how, c->errors[j]);
                open |= failed[j];
            }
        }
    }
    return open | rough;
}

#endif
