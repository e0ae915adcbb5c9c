/* LU without pivoting, across systems. With no pivot to wait for, a row of a panel is read once,
 * finished in registers and written once. A pivot outside SQUARE_LIMIT spoils its system. */
#ifndef BFLY_CPU_KERNELS_UNPIVOTED_H
#define BFLY_CPU_KERNELS_UNPIVOTED_H

#include "cpu/kernels/lu.h"

enum { PANEL = 8 / PARTS }; /* the columns of a panel: a row of it fills half the registers */

/* So many rows of a panel's U leave room in the first cache for L. Panels with many more take their
 * terms a stretch at a time. */
enum { STRETCH = 48, LONGEST_STRETCH = 60 };

/* Takes l times a row of U from a row of a panel, in the columns from `first` to before w. */
INLINE void take_row(vec row[PANEL], int first, int w, vec l, const vec *u, ptrdiff_t ld) {
    l = held(l);
    UNROLLED_FOR (c, w) {
        if (c < first)
            continue;
        const vec factor = get(u + c * ld);
        row[c] = minus_product(row[c], l, BFLY_COMPLEX ? held(factor) : factor);
    }
}

/* Brings forward row i of the panel of w columns from j on. It takes the terms of the columns from
 * `first` to before `end`, and then `steps` of its entries belong to L. */
INLINE void advance_row(const triangles *t, ptrdiff_t ld, ptrdiff_t j, int w, ptrdiff_t i,
                        ptrdiff_t first, ptrdiff_t end, int steps, bool on_diagonal) {
    vec row[PANEL], *panel = t->a + j * ld;
    UNROLLED_FOR (c, w)
        row[c] = get(panel + c * ld + i);
    const vec *l = t->a + first * ld + i;
    for (const vec *u = panel + first; u != panel + end; u++, l += ld) {
        __builtin_prefetch(l + 1); /* for the next row */
        take_row(row, 0, w, get(l), u, ld);
    }
    UNROLLED_FOR (c, w) {
        if (c < steps) {
            row[c] = multiply(row[c], get(t->inverse + j + c));
            take_row(row, c + 1, w, row[c], panel + j + c, ld);
        } else if (c == steps && on_diagonal) {
            put(t->inverse + i, reciprocal(row[c]));
        }
        put(panel + c * ld + i, row[c]);
    }
}

/* Finishes a panel that has taken the terms of the columns before `first`. */
INLINE void finish_panel(int n, const triangles *t, ptrdiff_t j, int w, ptrdiff_t first) {
    const ptrdiff_t ld = pitch_of(n);
    for (ptrdiff_t i = first + 1; i < j; i++) {
        fetch_ahead(lookahead_of(t), PANEL);
        advance_row(t, ld, j, w, i, first, i, 0, false);
    }
    UNROLLED_FOR (r, w) {
        fetch_ahead(lookahead_of(t), PANEL);
        advance_row(t, ld, j, w, j + r, first, j, r, true);
    }
    for (ptrdiff_t i = j + w; i < n; i++) {
        fetch_ahead(lookahead_of(t), PANEL);
        advance_row(t, ld, j, w, i, first, j, w, false);
    }
}

/* Finishes the panels from j on. */
OUTLINED void finish_deep_panels(int n, const triangles *lu, int j) {
    const triangles t = *lu;
    for (; j < n; j += PANEL) {
        int first = 0;
        for (; j - first > LONGEST_STRETCH; first += STRETCH)
            for (int i = first + 1; i < n; i++)
                advance_row(&t, pitch_of(n), j, PANEL, i, first, least(i, first + STRETCH), 0,
                            false);
        finish_panel(n, &t, j, PANEL, first);
    }
}

/* The narrow panel comes first, where it has no terms to take. */
OUTLINED void factor_unpivoted(int n, const triangles *lu) {
    const triangles t = *lu;
    UNROLLED_FOR (w, PANEL) {
        if (w > 0 && w == n % PANEL)
            finish_panel(n, &t, 0, w, 0);
    }
    int j = n % PANEL;
    for (; j < least(n, LONGEST_STRETCH); j += PANEL)
        finish_panel(n, &t, j, PANEL, 0);
    if (j < n)
        finish_deep_panels(n, lu, j);
}

#endif
