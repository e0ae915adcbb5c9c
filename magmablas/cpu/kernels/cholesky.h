/* Cholesky's factorization without square roots, A = L D L^H, from the lower triangle. It leaves
 * L and U = D L^H as LU would, so the same solves serve; but U is copied from L, not computed.
 * Past a pivot that is not positive, the factors are of no use. */
#ifndef BFLY_CPU_KERNELS_CHOLESKY_H
#define BFLY_CPU_KERNELS_CHOLESKY_H

#include "cpu/kernels/unpivoted.h"

/* ---- Scaling -------------------------------------------------------------------------------- */

/* The power of two whose square brings a positive x into [1/2, 2), or near if x is extreme. */
INLINE vreal unit_root_scale(vreal x) {
    const vreal whole_way = unit_scale(smaller(larger(x, splat(REAL_MIN)), splat(REAL_MAX / 4)));
    const vwhole mean = ((vwhole)whole_way >> 1) + ((vwhole)splat(1) >> 1);
    return (vreal)(mean & (vwhole)splat((real)INFINITY));
}

/* Replaces the lower triangle of a by that of S A S, whose diagonal is near 1, and copies it. Finds
 * S and the 1-norms of the whole rows. Across systems it also completes a. */
OUTLINED void scale_symmetrically(int n, vec *a, vec *copy, vreal *scales, vreal *norms,
                                  lookahead *ahead) {
    const ptrdiff_t ld = pitch_of(n);
    scales[height_of(n) - 1] = splat(1);
    for (int j = 0; j < n; j++)
        set_real_entry(scales, j, entry(a + j * ld, j).part[RE]);
    for (int v = 0; v < height_of(n); v++) {
        scales[v] = unit_root_scale(scales[v]);
        norms[v] = splat(0);
    }
    for (int j = 0; j < n; j++) {
        const vreal col = real_entry(scales, j);
        const int top = (int)vector_of(j);
        vec *column = a + j * ld, *copied = copy + j * ld;
        const vec first = lower_part(j, scaled(scaled(get(column + top), scales[top]), col));
        put(column + top, first);
        put(copied + top, first);
        vreal sum = magnitude(first);
        for (int v = top + 1; v < height_of(n); v++) {
            const vec z = scaled(scaled(get(column + v), scales[v]), col);
            fetch_ahead(ahead, 2);
            put(column + v, z);
            put(copied + v, z);
            if (ACROSS && copy != a)
                put(a + v * ld + j, conjugate(z));
            norms[v] += magnitude(z);
            sum += magnitude(z);
        }
        norms[top] += blend(rows_of(top) == j, sum_of_rows(sum), magnitude(first));
    }
}

/* ---- Panels --------------------------------------------------------------------------------- */

/* Reads vector v of w columns, and takes from it the terms of the columns from `first` to before
 * `end`. */
INLINE void start_row(vec row[PANEL], const vec *a, ptrdiff_t ld, int j, int w, int v, int first,
                      int end) {
    const vec *panel = a + j * ld, *l = a + first * ld + v;
    UNROLLED_FOR (c, w)
        row[c] = get(panel + c * ld + v);
    for (int k = first; k < end; k++, l += ld) {
        __builtin_prefetch(l + 1); /* for the next row */
        const vec factor = held(get(l));
        UNROLLED_FOR (c, w) {
            const vec u = entry(panel + c * ld, k);
            row[c] = minus_product(row[c], factor, BFLY_COMPLEX ? held(u) : u);
        }
    }
}

/* Finishes vector v of the w columns from j on. It lies below their diagonal or, across systems,
 * ends on it. */
INLINE void finish_row(const triangles *t, ptrdiff_t ld, int j, int w, int v, int first,
                       bool on_diagonal) {
    vec row[PANEL], *panel = t->a + j * ld;
    start_row(row, t->a, ld, j, w, v, first, j);
    UNROLLED_FOR (c, w) {
        if (on_diagonal && c == w - 1) {
            put(panel + c * ld + v, real_part(row[c]));
            put(t->inverse + v, make(1 / row[c].part[RE], splat(0)));
            return;
        }
        if (ACROSS)
            put(t->a + v * ld + j + c, conjugate(row[c]));
        row[c] = scaled(row[c], entry(t->inverse, j + c).part[RE]);
        put(panel + c * ld + v, row[c]);
        UNROLLED_FOR (later, w) {
            if (later > c)
                row[later] = minus_product(row[later], row[c], entry(panel + later * ld, j + c));
        }
    }
}

/* Takes those terms from the rows from j on, in vector v of w columns. */
INLINE void take_row_terms(vec *a, ptrdiff_t ld, int j, int w, int v, int first, int end) {
    vec row[PANEL], *to = a + j * ld + v;
    start_row(row, a, ld, j, w, v, first, end);
    UNROLLED_FOR (c, w)
        put(to + c * ld, ACROSS ? row[c] : choose(rows_of(v) >= end, row[c], get(to + c * ld)));
}

/* Within one system: finishes the vectors that the diagonal of a panel crosses, column by column.
 */
INLINE void finish_corner(int n, const triangles *t, int j, int w, int first) {
    const ptrdiff_t ld = pitch_of(n);
    const int bottom = height_of(j + w);
    for (int v = (int)vector_of(j); v < bottom; v++) {
        if (w == PANEL)
            take_row_terms(t->a, ld, j, PANEL, v, first, j);
        for (int c = j; w < PANEL && c < j + w; c++)
            take_row_terms(t->a, ld, c, 1, v, first, j);
    }
    for (int k = j; k < j + w; k++) {
        vec *column = t->a + k * ld;
        const vec pivot = real_part(entry(column, k));
        const vreal inverse = 1 / pivot.part[RE];
        for (int v = bottom - 1; v >= (int)vector_of(k); v--) {
            const vmask below = rows_of(v) > k, level = rows_of(v) == k;
            const vec l = scaled(get(column + v), inverse);
            for (int c = k + 1; c < j + w; c++) {
                vec *z = t->a + c * ld + v;
                const vec u = conjugate(entry(column, c));
                put(z, choose(below, minus_product(get(z), l, u), choose(level, u, get(z))));
            }
        }
        for (int v = (int)vector_of(k); v < bottom; v++)
            put(column + v, choose(rows_of(v) > k, scaled(get(column + v), inverse),
                                   choose(rows_of(v) == k, pivot, get(column + v))));
        vec *inverses = t->inverse + vector_of(k);
        put(inverses,
            choose(rows_of((int)vector_of(k)) == k, make(inverse, splat(0)), get(inverses)));
    }
}

/* Factors the columns from `first` to before `end`, which have taken the terms of all before. */
OUTLINED void factor_panels(int n, const triangles *lu, int first, int end) {
    const triangles t = *lu;
    const ptrdiff_t ld = pitch_of(n);
    for (int j = first; j < end; j += PANEL) {
        const int w = least(PANEL, end - j);
        int taken = first;
        for (; ACROSS && w == PANEL && j - taken > LONGEST_STRETCH; taken += STRETCH)
            for (int v = j; v < n; v++)
                take_row_terms(t.a, ld, j, PANEL, v, taken, taken + STRETCH);
        if (ACROSS) {
            UNROLLED_FOR (r, PANEL) {
                fetch_ahead(lookahead_of(&t), PANEL);
                if (r < w)
                    finish_row(&t, ld, j, r + 1, j + r, taken, true);
            }
        } else {
            mirror(n, t.a, t.inverse, first, j, j, j + w);
            finish_corner(n, &t, j, w, first);
        }
        for (int v = height_of(j + w); v < height_of(n); v++) {
            fetch_ahead(lookahead_of(&t), 2 * PANEL);
            finish_row(&t, ld, j, PANEL, v, taken, false);
        }
    }
}

/* ---- Blocks --------------------------------------------------------------------------------- */

/* Takes the terms of the columns from `first` to before `end` from the lower triangle, in the
 * columns from `left` to before `right` and the rows before `bottom`. */
static void update_triangle(int n, const triangles *t, int first, int end, int left, int right,
                            int bottom) {
    vec *x = t->a + left * pitch_of(n);
    if (right - left <= BLOCK) {
        enum { STEP = BLOCK / 4 };
        for (int j = left; j < right; j += STEP, x += STEP * pitch_of(n))
            take_terms(n, t->a, first, end, height_of(j), height_of(right), x,
                       least(STEP, right - j), t->tools);
    } else {
        const int middle = middle_of(left, right);
        update_triangle(n, t, first, end, left, middle, right);
        update_triangle(n, t, first, end, middle, right, right);
    }
    if (bottom > right)
        take_terms(n, t->a, first, end, height_of(right), height_of(bottom),
                   t->a + left * pitch_of(n), right - left, t->tools);
}

/* As factor_panels. Large ranges go by halves. */
static void factor_halves(int n, const triangles *t, int first, int end) {
    if (ACROSS || end - first <= BLOCK) {
        factor_panels(n, t, first, end);
        return;
    }
    const int middle = middle_of(first, end);
    factor_halves(n, t, first, middle);
    mirror(n, t->a, t->inverse, first, middle, middle, end);
    update_triangle(n, t, first, middle, middle, end, n);
    factor_halves(n, t, middle, end);
}

INLINE void factor_cholesky(int n, const triangles *t) {
    put(t->inverse + height_of(n) - 1, from_real(0));
    factor_halves(n, t, 0, n);
}

#endif
