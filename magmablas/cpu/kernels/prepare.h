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

/* ---- Passes that helpers share. They find the same as those above, in ranges of columns or rows.
 */

typedef struct {
    int n;
    const outside *from;
    const factors *f;
    const equations *e;
} matrix_pass;

/* Loads and copies columns, and leaves their norms where the peaks of the rows will be. */
static void copy_range(const void *argument, int first, int end, tools *t) {
    const matrix_pass *p = argument;
    const ptrdiff_t ld = pitch_of(p->n);
    (void)t;
    for (int j = first; j < end; j++) {
        vreal sum = splat(0);
        if (j % ROWS == 0)
            load(p->from, p->n, j, least(ROWS, end - j), p->e->a + j * ld);
        for (int v = 0; v < height_of(p->n); v++) {
            const vec z = get(p->e->a + j * ld + v);
            put(p->f->lu.a + j * ld + v, z);
            sum += magnitude(z);
        }
        set_real_entry(p->e->row_peaks, j, sum_of_rows(sum));
    }
}

static void measure_rows(const void *argument, int first, int end, tools *t) {
    const matrix_pass *p = argument;
    const vec *column = p->e->a;
    vreal *norms = p->e->row_norms;
    (void)t;
    for (int v = first; v < end; v++)
        norms[v] = splat(0);
    for (int j = 0; j < p->n; j++, column += pitch_of(p->n))
        for (int v = first; v < end; v++)
            norms[v] += magnitude(get(column + v));
}

/* Loads, scales and copies columns of a lower triangle. */
static void copy_lower_range(const void *argument, int first, int end, tools *t) {
    const matrix_pass *p = argument;
    const ptrdiff_t ld = pitch_of(p->n);
    (void)t;
    for (int j = first; j < end; j++) {
        if (j % ROWS == 0) {
            load_lower(p->from, p->n, j, least(j + ROWS, end), p->e->a);
            scale_lower(p->n, p->e->a, p->f->rows.factor, j, least(j + ROWS, end), NULL, NULL);
        }
        for (int v = (int)vector_of(j); v < height_of(p->n); v++)
            put(p->f->lu.a + j * ld + v, get(p->e->a + j * ld + v));
    }
}

/* Completes columns of a Hermitian matrix. Their norms are those of its rows. */
static void mirror_range(const void *argument, int first, int end, tools *t) {
    enum { STEP = 16 };
    const matrix_pass *p = argument;
    (void)t;
    for (int j = first; j < end; j++) {
        const vec *column = p->e->a + j * pitch_of(p->n);
        vreal sum = splat(0);
        if ((j - first) % STEP == 0)
            mirror(p->n, p->e->a, NULL, 0, least(j + STEP, end), j, least(j + STEP, end));
        for (int v = 0; v < height_of(p->n); v++)
            sum += magnitude(get(column + v));
        set_real_entry(p->e->row_norms, j, sum_of_rows(sum));
    }
}

/* Columns are shared in whole vectors of their mirror image. */
INLINE void share_columns(const matrix_pass *p, range_work *work) {
    share(p->f->lu.tools, p->n, 2 * grain_for(2 * height_of(p->n) * READING), work, p);
}

/* As load and route_pass, for a general matrix without butterflies. */
static set share_first_pass(const matrix_pass *p) {
    share_columns(p, copy_range);
    share(p->f->lu.tools, height_of(p->n), grain_for(p->n * READING), measure_rows, p);
    spread columns = no_spread();
    for (int j = 0; j < p->n; j++)
        columns = widened(columns, real_entry(p->e->row_peaks, j));
    return balanced_systems(p->n, p->e->row_norms, columns);
}

/* ---- The whole way -------------------------------------------------------------------------- */

/* Loads and scales the caller's matrices, into the equations and the factors. */
INLINE void load_and_scale(const outside *from, int n, factors *f, equations *e) {
    const bool shared = has_help(f->lu.tools) && !f->mixed && !from->hermitian;
    const bool filled =
        shared || e->balanced; /* in vain, if these matrices turn out to need scaling */
    set balanced = 0;
    if (shared) {
        balanced = share_first_pass(&(matrix_pass){n, from, f, e});
    } else {
        if (from->hermitian)
            load_hermitian(from, n, e->a);
        else
            load(from, n, 0, n, e->a);
        if (is_worth_measuring(n))
            balanced = route_pass(n, f, e, filled);
    }
    e->has_peaks = e->half = false;
    e->balanced = balanced == EVERY;
    if (e->balanced)
        leave_unscaled(n, f, e);
    if (e->balanced ? !filled : !scale_any_order(from, n, f, e, balanced))
        route_pass(n, f, e, true);
}

INLINE void load_definite_across(const outside *from, int n, const factors *f, const equations *e) {
    const ptrdiff_t ld = pitch_of(n);
    load_lower(from, n, 0, n, e->a);
    scale_symmetrically(n, e->a, f->rows.factor, e->row_norms, lookahead_of(&f->lu));
    if (!e->half)
        mirror(n, e->a, NULL, 0, n, 0, n);
    for (int j = 1; e->half && j < n; j++)
        for (int i = j < TILE_HEIGHT ? 0 : j - TILE_HEIGHT + 1; i < j; i++)
            put(e->a + j * ld + i, conjugate(get(e->a + i * ld + j)));
}

INLINE void load_definite_within(const matrix_pass *p) {
    for (int j = 0; j < p->n; j++)
        *real_at(p->f->rows.factor, j, 0) = outside_entry(p->from, 0, j, j).re;
    find_symmetric_scales(p->n, p->f->rows.factor);
    p->e->row_norms[height_of(p->n) - 1] = splat(0);
    share_columns(p, copy_lower_range);
    share_columns(p, mirror_range);
}

/* The same for Cholesky's route, with R = C. Whatever is wrong with a matrix shows in its pivots.
 * For one column it does not pay to complete the equations. */
INLINE void load_and_scale_definite(const outside *from, int n, factors *f, equations *e,
                                    bool one_column) {
    e->half = ACROSS && one_column;
    if (ACROSS)
        load_definite_across(from, n, f, e);
    else
        load_definite_within(&(matrix_pass){n, from, f, e});
    for (int v = 0; v < height_of(n); v++)
        f->cols.factor[v] = f->rows.factor[v];
    f->extreme = e->not_finite = e->zero_line = 0;
    e->has_peaks = e->balanced = false;
}

#endif
