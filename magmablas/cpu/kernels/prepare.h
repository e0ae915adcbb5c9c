/* Takes the caller's matrices to the start of their factorization. The pass that copies or mixes
 * them also measures them, and only those that it finds unbalanced are scaled and passed again. */
#ifndef BFLY_CPU_KERNELS_PREPARE_H
#define BFLY_CPU_KERNELS_PREPARE_H

#include "cpu/kernels/decisions.h"
#include "cpu/kernels/scale.h"

/* A matrix is balanced if the Rule finds the 1-norms of its rows and columns so, and their sum is
 * bounded by this. */
enum { MODERATE_LIMIT = 1 << 24 };

/* Among so many small matrices as a group of real single has, one is nearly always unbalanced. */
INLINE bool is_worth_measuring(int n) {
    return BFLY_COMPLEX || BFLY_DOUBLE || n >= 8;
}

/* The least and the largest of some norms. */
typedef struct {
    vreal least, largest;
} spread;

INLINE spread no_spread(void) {
    return (spread){splat(INFINITY), splat(0)};
}

INLINE spread widened(spread s, vreal norm) {
    return (spread){smaller(s.least, norm), larger(s.largest, norm)};
}

INLINE vmask is_narrow(spread s) {
    return s.least >= bfly_least_balanced(largest_row(s.largest));
}

INLINE set balanced_systems(int n, const vreal *row_norms, spread columns) {
    spread rows = no_spread();
    vreal total = splat(0); /* which, unlike a spread, keeps a NaN */
    for (int v = 0; v < height_of(n); v++) {
        const vreal norm = row_norms[v];
        rows = widened(rows, ACROSS ? norm : blend(rows_of(v) < n, norm, real_entry(row_norms, 0)));
        total += norm;
    }
    const vmask balanced =
        is_narrow(rows) & is_narrow(columns) & bounded(sum_of_rows(total), MODERATE_LIMIT);
    return ACROSS ? where(balanced) : !mask_bits(~balanced);
}

/* What the factors receive in a pass: nothing, A, or U^T A V. */
typedef enum { ONLY_MEASURE, COPY, MIX } handling;

/* Passes over the first w columns of a quad, of which those `present` count. Adds them to the norms
 * of the rows, and takes their own norms into a spread. */
INLINE spread pass_columns(int n, const factors *f, const equations *e, const quad *q, int w,
                           unsigned present, handling how, spread columns) {
    vreal sums[QUAD] = {0}, *norms = e->row_norms;
    const vec *a = e->a;
    vec *to = f->lu.a;
    lookahead *ahead = how == ONLY_MEASURE ? NULL : lookahead_of(&f->lu);
    ptrdiff_t at[QUAD];
    UNROLLED_FOR (t, w)
        at[t] = q->at[t] * pitch_of(n);
    for (int v = 0; v < height_of(n); v++, a++, to++) {
        vec z[QUAD];
        vreal norm = norms[v];
        fetch_ahead(ahead, 2);
        UNROLLED_FOR (t, w) {
            z[t] = held(get(a + at[t]));
            sums[t] += magnitude(z[t]);
            if (t == 0 || present >> t & 1)
                norm += magnitude(z[t]);
        }
        norms[v] = norm;
        if (how == MIX)
            mix_quad(q, false, z);
        if (how != ONLY_MEASURE) {
            UNROLLED_FOR (t, w)
                put(to + at[w - 1 - t], z[w - 1 - t]);
        }
    }
    if (how == MIX)
        mix_down_columns(f->u, q, n, f->lu.a, ahead);
    UNROLLED_FOR (t, w)
        columns = widened(columns, sum_of_rows(sums[t]));
    return columns;
}

/* Finds the norms of the equations' rows, and returns the balanced systems. It takes the columns in
 * the quads of a butterfly, or in order if that is NULL. */
INLINE set pass_matrices(int n, const factors *f, const equations *e, const quad *butterfly,
                         handling how) {
    spread columns = no_spread();
    const vreal zero = held(from_real(0)).part[RE]; /* or the loop becomes a slow memset */
    for (int v = 0; v < height_of(n); v++)
        e->row_norms[v] = zero;
    if (butterfly) {
        for (const quad *q = butterfly; q < butterfly + quads_of(n); q++)
            columns = how == MIX && q->present == ALL_MEMBERS
                          ? pass_columns(n, f, e, q, QUAD, ALL_MEMBERS, MIX, columns)
                          : pass_columns(n, f, e, q, QUAD, q->present, how, columns);
    } else {
        int j = 0;
        for (; j + QUAD <= n; j += QUAD)
            columns = pass_columns(n, f, e, &(quad){.at = {j, j + 1, j + 2, j + 3}}, QUAD,
                                   ALL_MEMBERS, how, columns);
        for (; j < n; j++)
            columns = pass_columns(n, f, e, &(quad){.at = {j}}, 1, 1, how, columns);
    }
    return balanced_systems(n, e->row_norms, columns);
}

/* The pass of the factors' route. Unless `fill`, they receive nothing. */
OUTLINED set route_pass(int n, const factors *f, const equations *e, bool fill) {
    if (f->mixed && f->v)
        return pass_matrices(n, f, e, f->v, fill ? MIX : ONLY_MEASURE);
    return fill ? pass_matrices(n, f, e, NULL, COPY) : pass_matrices(n, f, e, NULL, ONLY_MEASURE);
}

OUTLINED bool scale_any_order(const outside *from, int n, factors *f, equations *e, set balanced) {
    return scale_matrices(from, n, f, e, balanced);
}

/* Loads and scales the caller's matrices, into the equations and the factors. */
INLINE void load_and_scale(const outside *from, int n, factors *f, equations *e) {
    const bool filled = e->balanced; /* in vain, if these matrices turn out to need scaling */
    if (from->hermitian)
        load_hermitian(from, n, e->a);
    else
        load(from, n, 0, n, e->a);
    e->has_peaks = false;
    const set balanced = is_worth_measuring(n) ? route_pass(n, f, e, filled) : 0;
    e->balanced = balanced == EVERY;
    if (e->balanced)
        leave_unscaled(n, f, e);
    if (e->balanced ? !filled : !scale_any_order(from, n, f, e, balanced))
        route_pass(n, f, e, true);
}

/* The same for Cholesky's route, with R = C. Whatever is wrong with a matrix shows in its pivots.
 */
INLINE void load_and_scale_definite(const outside *from, int n, factors *f, equations *e) {
    load_lower(from, n, e->a);
    scale_symmetrically(n, e->a, f->lu.a, f->rows.factor, e->row_norms, lookahead_of(&f->lu));
    if (!ACROSS)
        mirror(n, e->a, NULL, 0, n, 0, n);
    for (int v = 0; v < height_of(n); v++)
        f->cols.factor[v] = f->rows.factor[v];
    f->extreme = e->not_finite = e->zero_line = 0;
    e->has_peaks = e->balanced = false;
}

#endif
