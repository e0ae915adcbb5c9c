/* LU factorization in place, with no, partial or complete pivoting, and solves with its result. */
#ifndef BFLY_CPU_KERNELS_LU_H
#define BFLY_CPU_KERNELS_LU_H

#include "cpu/kernels/blocked.h"

/* P A Q = L U. Step k exchanges row or column k with its pivot; NULL pivots exchange nothing. */
typedef struct {
    vec *a;
    vec *inverse; /* of the diagonal */
    vwhole *row_pivots, *col_pivots;
    bool transposed; /* the diagonal belongs to the lower triangle, not to the upper */
    tools *tools;
    bool definite; /* they are Cholesky's: stable without pivoting, if every pivot is positive */
    bool half;     /* and U is absent: its place is scratch, and L^H serves. Only across systems */
} triangles;

INLINE lookahead *lookahead_of(const triangles *t) {
    return t->tools ? &t->tools->ahead : NULL;
}

/* Exchanges the rows of steps `first` to before `end` in a pair of columns, and meanwhile fetches
 * the next pair in order, which memory serves faster than the order of the pivots. */
INLINE void swap_tall_pair(int m, const vwhole *pivots, int first, int end, vec *a) {
    const ptrdiff_t ld = pitch_of(m);
    for (int k = first, v = (int)vector_of(first); k < end; k++, v++) {
        if (v < height_of(m)) {
            __builtin_prefetch(a + 2 * ld + v);
            __builtin_prefetch(a + 3 * ld + v);
        }
        swap_row(m, k, pivots, a, 2);
    }
}

/* Exchanges the rows of steps `first` to before `end`, in columns of m rows. */
OUTLINED void swap_rows(int m, const vwhole *pivots, int first, int end, vec *a, int columns) {
    enum { TALL_BYTES = 6 << 10 }; /* of a column, from which TOGETHER overflow the first cache */
    const bool tall = !ACROSS && height_of(m) * sizeof(vec) >= TALL_BYTES && end - first >= BLOCK;
    int j = 0;
    for (; tall && j + 4 <= columns; j += 2)
        swap_tall_pair(m, pivots, first, end, a + j * pitch_of(m));
    for (; j < columns; j += TOGETHER)
        for (int k = first; k < end; k++)
            swap_row(m, k, pivots, a + j * pitch_of(m), least(TOGETHER, columns - j));
}

OUTLINED void unswap_rows(int n, const vwhole *pivots, vec *a, int columns) {
    for (int k = n - 1; k >= 0; k--)
        swap_row(n, k, pivots, a, columns);
}

/* The first of the largest entries of a column, from row k on. *size receives its magnitude. */
INLINE vwhole find_pivot(int m, const vec *column, int k, vreal *size) {
    vreal best = splat(-1);
    vwhole row = splat_whole(k);
    for (int v = (int)vector_of(k); v < height_of(m); v++) {
        vreal candidate = magnitude(get(column + v));
        if (!ACROSS)
            candidate = blend((rows_of(v) >= k) & (rows_of(v) < m), candidate, splat(-1));
        row = blend_whole(candidate > best, rows_of(v), row);
        best = larger(candidate, best);
    }
    *size = largest_row(best);
    return first_largest(best, row);
}

/* The power of two that makes z safe to square: 1 if it is safe already, or zero. */
INLINE vreal squaring_scale(vec z) {
    const vreal size = magnitude(z);
    return blend(bounded(size, SQUARE_LIMIT) | (size == 0), splat(1), unit_scale(invertible(size)));
}

INLINE vec careful_reciprocal(vec z) {
    const vreal scale = squaring_scale(z);
    return scaled(reciprocal(scaled(z, scale)), scale);
}

/* For a pivot near the ends of the range: scales the entries below it, and returns the factor that
 * completes their division. Below a zero pivot they stay as they are, as in LAPACK. */
OUTLINED void prepare_extreme(int m, vec *column, int k, vec *factor, vec *inverse) {
    const vec pivot = entry(column, k);
    const vreal scale = squaring_scale(pivot);
    for (int v = (int)vector_of(k); v < height_of(m); v++)
        put(column + v, scaled(get(column + v), blend(rows_of(v) > k, scale, splat(1))));
    put(factor, choose(magnitude(pivot) == 0, from_real(1), reciprocal(scaled(pivot, scale))));
    set_entry(inverse, k, careful_reciprocal(pivot));
}

/* Step k: divides the column below its pivot, and eliminates from `more` columns after it. */
INLINE void eliminate(int m, vec *column, int k, vec *inverse, int more) {
    const ptrdiff_t ld = pitch_of(m);
    const vec pivot = entry(column, k);
    vec factor = reciprocal(pivot), u[TILE_WIDTH];
    set_entry(inverse, k, factor);
    if (RARELY(where(~bounded(magnitude(pivot), SQUARE_LIMIT)))) {
        vec careful;
        prepare_extreme(m, column, k, &careful, inverse);
        factor = get(&careful);
    }
    UNROLLED_FOR (c, more)
        u[c] = entry(column + (c + 1) * ld, k);
    for (int v = (int)vector_of(k + 1); v < height_of(m); v++) {
        vec l = multiply(get(column + v), factor);
        if (!ACROSS && v * ROWS <= k) {
            put(column + v, choose(rows_of(v) > k, l, get(column + v)));
            l = only(rows_of(v) > k, l);
        } else {
            put(column + v, l);
        }
        UNROLLED_FOR (c, more) {
            vec *z = column + (c + 1) * ld + v;
            put(z, minus_product(get(z), l, u[c]));
        }
    }
}

/* Factors w columns from j on, to which the earlier steps have been applied. */
INLINE void factor_panel(int m, const triangles *t, int j, int w) {
    const ptrdiff_t ld = pitch_of(m);
    for (int k = j; k < least(j + w, m); k++) {
        vec *column = t->a + k * ld;
        fetch_ahead(lookahead_of(t), TILE_WIDTH);
        if (t->row_pivots) {
            vreal size;
            set_whole_entry(t->row_pivots, k, find_pivot(m, column, k, &size));
            swap_row(m, k, t->row_pivots, t->a + j * ld, w);
        }
        UNROLLED_FOR (more, TILE_WIDTH) {
            if (more == j + w - 1 - k)
                eliminate(m, column, k, t->inverse, more);
        }
    }
}

/* Applies the steps from `first` to before `end` to some columns from j on. */
INLINE void apply_steps(int m, const triangles *t, int first, int end, int j, int columns) {
    vec *x = t->a + j * pitch_of(m);
    if (first >= least(end, m))
        return;
    if (t->row_pivots)
        swap_rows(m, t->row_pivots, first, least(end, m), x, columns);
    forward(m, t->a, NULL, first, least(end, m), x, columns, t->tools);
}

OUTLINED void apply_to_columns(int m, const triangles *t, int first, int end, int j, int columns) {
    apply_steps(m, t, first, end, j, columns);
}

/* Makes the row exchanges of the steps from j to before `end` in the columns from `first` to j. */
INLINE void swap_behind(int m, const triangles *t, int first, int j, int end) {
    if (t->row_pivots && j > first)
        swap_rows(m, t->row_pivots, j, least(end, m), t->a + first * pitch_of(m), j - first);
}

/* Factors the columns from `first` to before `end`, to which the earlier steps have been applied.
 * Large ranges go by halves; inside a block, each panel first receives the steps before it. */
OUTLINED void factor_columns(int m, const triangles *t, int first, int end) {
    if (!ACROSS && end - first > BLOCK) {
        const int middle = middle_of(first, end);
        factor_columns(m, t, first, middle);
        apply_to_columns(m, t, first, middle, middle, end - middle);
        factor_columns(m, t, middle, end);
        swap_behind(m, t, first, middle, end);
        return;
    }
    for (int j = first; j < end; j += TILE_WIDTH) {
        const int w = least(TILE_WIDTH, end - j);
        apply_steps(m, t, first, j, j, w);
        factor_panel(m, t, j, w);
        swap_behind(m, t, first, j, j + w);
    }
}

/* ---- Large matrices, panel by panel. While the rest of the matrix takes a panel's steps, one
 * thread goes ahead and factors the next panel. */

/* Narrow panels keep that thread's way short, and wide ones the passes over the matrix few. */
INLINE int panel_width(int m) {
    return m <= 1024 ? BLOCK : m <= 4096 ? 2 * BLOCK : 4 * BLOCK;
}

typedef struct {
    void (*factor)(int m, const triangles *t, int first, int end);
    void (*apply)(int m, const triangles *t, int first, int end, int j, int columns);
    const triangles *t;
    int m, n;
    int first; /* of the columns in the latest panel */
} panels;

/* Applies the latest panel to a range of the columns after it. */
static void follow_panel(const void *argument, int left, int right, tools *own) {
    const panels *p = argument;
    const int width = panel_width(p->m), end = p->first + width;
    triangles t = *p->t;
    t.tools = own;
    if (left == 0) {
        left = least(width, right);
        p->apply(p->m, &t, p->first, end, end, left);
        p->factor(p->m, &t, end, end + left);
    }
    if (left < right)
        p->apply(p->m, &t, p->first, end, end + left, right - left);
}

static void factor_by_panels(panels *p) {
    const int width = panel_width(p->m);
    p->factor(p->m, p->t, 0, least(width, p->n));
    for (p->first = 0; p->first + width < p->n; p->first += width)
        share(p->t->tools, p->n - p->first - width, width, follow_panel, p);
}

/* Gives a range of the columns the row exchanges of the panels after their own. */
static void swap_late(const void *argument, int left, int right, tools *own) {
    const panels *p = argument;
    const int width = panel_width(p->m);
    (void)own;
    for (int j = left; j < right; j += BLOCK) {
        const int later = (j / width + 1) * width;
        if (later < least(p->m, p->n))
            swap_rows(p->m, p->t->row_pivots, later, least(p->m, p->n),
                      p->t->a + j * pitch_of(p->m), BLOCK);
    }
}

/* Factors m x n matrices, with partial pivoting if there is room for row pivots. */
INLINE void factor_lu(int m, int n, const triangles *t) {
    put(t->inverse + height_of(least(m, n)) - 1, from_real(0));
    if (ACROSS) {
        factor_columns(m, t, 0, n);
        return;
    }
    panels p = {factor_columns, apply_to_columns, t, m, n, 0};
    factor_by_panels(&p);
    if (t->row_pivots)
        share(t->tools, n, BLOCK, swap_late, &p);
}

/* Brings the largest entry of the remaining square to (k, k). */
static void pivot_completely(int n, const triangles *t, int k) {
    const ptrdiff_t ld = pitch_of(n);
    vreal best = splat(-1), size;
    vwhole row = splat_whole(k), col = row;
    for (int j = k; j < n; j++) {
        vwhole candidate = find_pivot(n, t->a + j * ld, k, &size);
        row = blend_whole(size > best, candidate, row);
        col = blend_whole(size > best, splat_whole(j), col);
        best = larger(size, best);
    }
    set_whole_entry(t->row_pivots, k, row);
    set_whole_entry(t->col_pivots, k, col);
    swap_rows(n, t->row_pivots, k, k + 1, t->a, n);
    for (int j = k + 1; j < n; j++) {
        for (int v = 0; where(col == j) && v < height_of(n); v++) {
            vec here = get(t->a + k * ld + v), there = get(t->a + j * ld + v);
            put(t->a + k * ld + v, choose(col == j, there, here));
            put(t->a + j * ld + v, choose(col == j, here, there));
        }
    }
}

OUTLINED void factor_completely(int n, const triangles *t) {
    put(t->inverse + height_of(n) - 1, from_real(0));
    for (int k = 0; k < n; k++) {
        vec *column = t->a + k * pitch_of(n);
        pivot_completely(n, t, k);
        eliminate(n, column, k, t->inverse, 0);
        for (int j = k + 1; j < n; j++) {
            vec *x = t->a + j * pitch_of(n), u = entry(x, k);
            for (int v = (int)vector_of(k + 1); v < height_of(n); v++)
                put(x + v, minus_product(get(x + v), only(rows_of(v) > k, get(column + v)), u));
        }
    }
}

/* x = L^-1 x and x = U^-1 x, without the pivots. */
INLINE void solve_lower(int n, const triangles *t, vec *x, int columns) {
    forward(n, t->a, t->transposed ? t->inverse : NULL, 0, n, x, columns, t->tools);
}

INLINE void solve_upper(int n, const triangles *t, vec *x, int columns) {
    if (ACROSS && t->half)
        sweep_adjoint(t->a, t->inverse, x, pitch_of(n), n, columns, &t->tools->ahead);
    else
        backward(n, t->a, t->transposed ? NULL : t->inverse, x, columns, t->tools);
}

/* The triangles of the transposed matrix, given `a`, the transpose of t's. */
INLINE triangles transposed_triangles(const triangles *t, vec *a) {
    return (triangles){a,        t->inverse,  t->col_pivots, t->row_pivots, !t->transposed,
                       t->tools, t->definite, false};
}

#endif
