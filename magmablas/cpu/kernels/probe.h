/* Measures a group's factors for the Rule: their pivots, and the size of their inverse. */
#ifndef BFLY_CPU_KERNELS_PROBE_H
#define BFLY_CPU_KERNELS_PROBE_H

#include "cpu/kernels/prepare.h"

INLINE vreal column_norm(int n, const vec *x) {
    maximum norm = no_maximum();
    for (int v = 0; v < height_of(n); v++)
        norm = including(norm, magnitude(get(x + v)));
    return maximum_of(norm);
}

/* What the diagonal of U says. Without pivoting, a pivot outside SQUARE_LIMIT counts as zero or as
 * not finite, and a negative one of Cholesky's as zero. */
typedef struct {
    vreal norm, smallest, largest; /* ||A||, and of |u_kk| under butterflies of norm 1 */
    set zero, not_finite;
} diagonal;

INLINE diagonal inspect_diagonal(int n, const factors *f, const equations *e) {
    vreal norm = splat(0), smallest = splat(REAL_MAX);
    for (int v = 0; v < height_of(n); v++)
        norm = larger(norm, e->row_norms[v]);
    norm = largest_row(norm);
    const real shrink = f->mixed ? (real)1 / BUTTERFLY_GAIN : 1;
    maximum pivots = no_maximum();
    for (int k = 0; k < n; k++) {
        const vec pivot = entry(f->lu.a + k * pitch_of(n), k);
        const vreal size = f->lu.definite ? pivot.part[RE] : magnitude(pivot);
        pivots = including(pivots, size);
        smallest = smaller(size, smallest);
    }
    const vreal largest = maximum_of(pivots);
    const bool pivoted = f->lu.row_pivots;
    return (diagonal){norm, smallest * shrink, largest * shrink,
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

/* from - a . x, over the rows of vectors `first` to before `end`. */
INLINE vec minus_dot(vec from, const vec *a, const vec *x, int first, int end) {
    vec sum = from_real(0);
    for (int v = first; v < end; v++)
        sum = minus_product(sum, get(a + v), get(x + v));
    EACH_PART (p)
        sum.part[p] = sum_of_rows(sum.part[p]);
    return add(from, sum);
}

/* The 1-norm of the row of (L U)^-1 in which z is largest. That row is w, where U^T u = e_j and
 * L^T w = u. Each is zero where it is not yet known, so a product may run past the diagonal.
 * u takes the place of z. */
OUTLINED vreal inverse_row_norm(int n, const triangles *t, vec *z, vec *w) {
    vreal size, norm = splat(0);
    const vwhole j = find_pivot(n, z, 0, &size);
    vec *u = z;
    if (t->half)
        mirror(n, t->a, t->inverse, 0, n, 0, n);
    for (int v = 0; v < height_of(n); v++) {
        put(u + v, from_real(0));
        put(w + v, from_real(0));
    }
    for (int k = 0; k < n; k++) {
        const vec rest =
            minus_dot(only(j == k, from_real(1)), t->a + k * pitch_of(n), u, 0, height_of(k));
        set_entry(u, k, multiply(rest, entry(t->inverse, k)));
    }
    for (int k = n - 1; k >= 0; k--) {
        set_entry(
            w, k,
            minus_dot(entry(u, k), t->a + k * pitch_of(n), w, (int)vector_of(k + 1), height_of(n)));
        norm += magnitude(entry(w, k));
    }
    return norm;
}

/* The gain by which factors are judged. z and w are overwritten. */
INLINE vreal gain_without_luck(const bfly_rule *rule, bfly_attempt how, int n, const triangles *t,
                               vreal norm, vreal gain, vec *z, vec *w) {
    const set unsure = bfly_may_be_luck(rule, how, norm, gain);
    if (!unsure)
        return gain;
    return blend(mask_of(unsure), bfly_gain_without_luck(rule, gain, inverse_row_norm(n, t, z, w)),
                 gain);
}

#endif
