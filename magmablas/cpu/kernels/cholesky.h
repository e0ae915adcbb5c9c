/* Cholesky's factorization without square roots, A = L D L^H, from the lower triangle. It leaves
 * L and U = D L^H as LU would, so the same solves serve; but U is copied from L, not computed.
 * Past a pivot that is not positive, the factors are of no use. */
#ifndef BFLY_CPU_KERNELS_CHOLESKY_H
#define BFLY_CPU_KERNELS_CHOLESKY_H

#include "cpu/kernels/unpivoted.h"

/* ---- Scaling -------------------------------------------------------------------------------- */

/* The power of two whose square brings a positive x into [1/2, 2), or near if x is extreme. */
INLINE vreal unit_root_scale(vreal x) {
    const vreal whole_way = unit_scale(invertible(x));
    const vwhole mean = ((vwhole)whole_way >> 1) + ((vwhole)splat(1) >> 1);
    return (vreal)(mean & (vwhole)splat((real)INFINITY));
}

/* Finds the S that brings the diagonal of S A S near 1, in place of A's diagonal. */
INLINE void find_symmetric_scales(int n, vreal *scales) {
    for (int v = 0; v < height_of(n); v++)
        scales[v] =
            unit_root_scale(ACROSS ? scales[v] : blend(rows_of(v) < n, scales[v], splat(1)));
}

/* Replaces the lower triangle of a by that of S A S, in the columns from `first` to before `end`.
 * Across systems it can add them to the 1-norms of the whole rows. */
OUTLINED void scale_lower(int n, vec *a, const vreal *scales, int first, int end, vreal *norms,
                          lookahead *ahead) {
    for (int j = first; j < end; j++) {
        const vreal col = real_entry(scales, j);
        const int top = (int)vector_of(j);
        vec *column = a + j * pitch_of(n);
        put(column + top, lower_part(j, scaled(scaled(get(column + top), scales[top]), col)));
        vreal sum = {0};
        for (int v = top + 1; v < height_of(n); v++) {
            const vec z = scaled(scaled(get(column + v), scales[v]), col);
            if (ACROSS && v % 4 == 0)
                fetch_ahead(ahead, 4);
            put(column + v, z);
            if (ACROSS && norms) {
                norms[v] += magnitude(z);
                sum += magnitude(z);
            }
        }
        if (ACROSS && norms)
            norms[j] += sum + magnitude(get(column + top));
    }
}

/* Finds S, and scales the whole triangle. */
INLINE void scale_symmetrically(int n, vec *a, vreal *scales, vreal *norms, lookahead *ahead) {
    const vreal zero = held(from_real(0)).part[RE]; /* or the loop becomes a slow memset */
    for (int j = 0; j < n; j++) {
        set_real_entry(scales, j, entry(a + j * pitch_of(n), j).part[RE]);
        if (norms)
            norms[j] = zero;
    }
    find_symmetric_scales(n, scales);
    scale_lower(n, a, scales, 0, n, norms, ahead);
}

/* ---- Panels --------------------------------------------------------------------------------- */

/* The vectors of a panel's columns that are finished together, and the columns of those that the
 * registers hold. */
enum {
    PANEL_HEIGHT = BFLY_VECTOR_BYTES == 64 || !BFLY_COMPLEX ? 2 : 1,
    PANEL_PART = BFLY_VECTOR_BYTES == 64 ? PANEL : PANEL / PANEL_HEIGHT
};

/* Some columns from j on, of the factors in a. They have taken the terms before column `first`. */
typedef struct {
    vec *a, *inverse;
    const vec *from; /* the matrix that has their entries so far */
    vec *u;          /* their columns of U, or room for them */
    ptrdiff_t ld;
    int j, first;
} panel;

typedef vec panel_tile[PANEL_HEIGHT][PANEL];

/* Reads h vectors from v on, of w columns from the `left`-th on, and takes the terms of the columns
 * before `end`. */
INLINE void start_part(panel_tile t, const panel *p, int h, int left, int w, int v, int end) {
    EACH_CELL (r, h, c, w)
        t[r][left + c] = get(p->from + (p->j + left + c) * p->ld + v + r);
    const vec *l = p->a + p->first * p->ld + v;
    for (int k = p->first; k < end; k++, l += p->ld) {
        vec factor[PANEL_HEIGHT];
        UNROLLED_FOR (r, h) {
            __builtin_prefetch(l + h + r); /* for the next tile */
            factor[r] = held(get(l + r));
        }
        UNROLLED_FOR (c, w) {
            vec u = entry(p->u + (left + c) * p->ld, k);
            if (BFLY_COMPLEX || h > 1)
                u = held(u);
            UNROLLED_FOR (r, h)
                t[r][left + c] = minus_product(t[r][left + c], factor[r], u);
        }
    }
}

INLINE void start_tile(panel_tile t, const panel *p, int h, int w, int v, int end) {
    const int part = h > 1 && w > PANEL_PART ? PANEL_PART : w;
    start_part(t, p, h, 0, part, v, end);
    if (part < w)
        start_part(t, p, h, part, w - part, v, end);
}

/* Finishes the first `steps` entries of vector v, whose w are in `row`. Across systems, those of a
 * row that `crosses` the diagonal also complete U's column. */
INLINE void finish_entries(vec row[PANEL], const panel *p, int w, int steps, int v, bool crosses) {
    UNROLLED_FOR (c, steps) {
        if (crosses)
            put(p->u + steps * p->ld + p->j + c, conjugate(row[c]));
        row[c] = scaled(row[c], entry(p->inverse, p->j + c).part[RE]);
        put(p->a + (p->j + c) * p->ld + v, row[c]);
        UNROLLED_FOR (later, w) {
            if (later > c)
                row[later] =
                    minus_product(row[later], row[c], entry(p->u + later * p->ld, p->j + c));
        }
    }
}

/* Finishes h vectors from v on, below the diagonal. */
INLINE void finish_tile(const panel *p, int h, int v) {
    panel_tile t;
    start_tile(t, p, h, PANEL, v, p->j);
    UNROLLED_FOR (r, h)
        finish_entries(t[r], p, PANEL, PANEL, v + r, false);
}

/* Across systems: finishes h of the panel's rows from its `top`-th on, which end on the diagonal.
 */
INLINE void finish_diagonal(const panel *p, int h, int top) {
    panel_tile t;
    start_tile(t, p, h, top + h, p->j + top, p->j);
    UNROLLED_FOR (r, h) {
        const int c = top + r, k = p->j + c;
        finish_entries(t[r], p, c + 1, c, k, true);
        put(p->a + k * p->ld + k, real_part(t[r][c]));
        put(p->inverse + k, make(1 / t[r][c].part[RE], splat(0)));
    }
}

/* Takes the terms before column `end` from h vectors of w columns, in the rows from `end` on. */
INLINE void take_tile_terms(const panel *p, int h, int w, int v, int end) {
    panel_tile t;
    start_tile(t, p, h, w, v, end);
    EACH_CELL (r, h, c, w) {
        vec *to = p->a + (p->j + c) * p->ld + v + r;
        put(to, ACROSS ? t[r][c] : choose(rows_of(v + r) >= end, t[r][c], get(to)));
    }
}

/* Within one system: finishes the vectors that the diagonal of a panel crosses, column by column.
 */
INLINE void finish_corner(const panel *t, int w) {
    const ptrdiff_t ld = t->ld;
    const int j = t->j, bottom = height_of(j + w);
    for (int v = (int)vector_of(j); v < bottom; v++) {
        if (w == PANEL)
            take_tile_terms(t, 1, PANEL, v, j);
        for (int c = 0; w < PANEL && c < w; c++) {
            panel column = *t;
            column.j += c;
            column.u += c * ld;
            take_tile_terms(&column, 1, 1, v, j);
        }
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

/* Across systems: makes the w columns of U above the panel, from its rows of L. */
INLINE void start_columns(const panel *p, int w) {
    for (int k = 0; k < p->j; k++) {
        const vec *column = p->a + k * p->ld;
        const vreal pivot = column[k].part[RE];
        UNROLLED_FOR (c, PANEL) {
            if (c < w)
                put(p->u + c * p->ld + k, scaled(conjugate(get(column + p->j + c)), pivot));
        }
    }
}

/* Across systems: takes a panel of w columns as far as the end of its diagonal. */
INLINE void start_panel(panel *p, int n, int w, lookahead *ahead) {
    start_columns(p, w);
    for (; w == PANEL && p->j - p->first > LONGEST_STRETCH; p->first += STRETCH) {
        for (int v = p->j; v < n; v++)
            take_tile_terms(p, 1, PANEL, v, p->first + STRETCH);
        p->from = p->a;
    }
    UNROLLED_FOR (r, PANEL) {
        fetch_ahead(ahead, PANEL);
        if (r % PANEL_HEIGHT == 0 && r + PANEL_HEIGHT <= w)
            finish_diagonal(p, PANEL_HEIGHT, r);
        else if (r % PANEL_HEIGHT == 0 && r < w)
            finish_diagonal(p, 1, r);
    }
}

/* Factors the columns from `first` to before `end`, which have taken the terms of all before. Their
 * entries are in `from`. */
OUTLINED void factor_panels(int n, const triangles *t, const vec *from, int first, int end) {
    const ptrdiff_t ld = pitch_of(n);
    lookahead *ahead = lookahead_of(t);
    for (int j = first; j < end; j += PANEL) {
        const int w = least(PANEL, end - j);
        /* If U is not kept, the last columns have room for every panel's, and stay in the cache. */
        vec *u = t->a + (t->half && j < n - PANEL ? n - PANEL : j) * ld;
        panel p = {t->a, t->inverse, from, u, ld, j, first};
        if (ACROSS) {
            start_panel(&p, n, w, ahead);
        } else {
            mirror(n, t->a, t->inverse, first, j, j, j + w);
            finish_corner(&p, w);
        }
        int v = height_of(j + w);
        for (; v + PANEL_HEIGHT <= height_of(n); v += PANEL_HEIGHT) {
            fetch_ahead(ahead, 2 * PANEL * PANEL_HEIGHT);
            finish_tile(&p, PANEL_HEIGHT, v);
        }
        if (PANEL_HEIGHT > 1 && v < height_of(n))
            finish_tile(&p, 1, v);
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

/* Gives some columns from j on their rows of U from `first` to before `end`, and those terms. */
static void update_columns(int n, const triangles *t, int first, int end, int j, int columns) {
    mirror(n, t->a, t->inverse, first, end, j, j + columns);
    update_triangle(n, t, first, end, j, j + columns, n);
}

/* As factor_panels. Large ranges go by halves. */
static void factor_halves(int n, const triangles *t, int first, int end) {
    if (end - first <= BLOCK) {
        factor_panels(n, t, t->a, first, end);
        return;
    }
    const int middle = middle_of(first, end);
    factor_halves(n, t, first, middle);
    update_columns(n, t, first, middle, middle, end - middle);
    factor_halves(n, t, middle, end);
}

/* Across systems the matrices are read from a; within one, they must be in the factors' place. */
INLINE void factor_cholesky(int n, const triangles *t, const vec *a) {
    put(t->inverse + height_of(n) - 1, from_real(0));
    if (ACROSS)
        factor_panels(n, t, a, 0, n);
    else
        factor_by_panels(&(panels){factor_halves, update_columns, t, n, n, 0});
}

#endif
