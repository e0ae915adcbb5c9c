/* LU without pivoting, across systems. With no pivot to wait for, a row of a panel is read once,
 * finished in registers and written once. A pivot outside SQUARE_LIMIT spoils its system. */
#ifndef BFLY_CPU_KERNELS_UNPIVOTED_H
#define BFLY_CPU_KERNELS_UNPIVOTED_H

#include "cpu/kernels/lu.h"

enum { PANEL = 8 / PARTS }; /* the columns of a panel: a row of it fills half the registers */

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

/* Finishes row i of the panel of w columns from j on. It takes `terms` terms from the columns
 * before the panel, and `steps` of its entries belong to L. */
INLINE void finish_row(const triangles *t, ptrdiff_t ld, ptrdiff_t j, int w, ptrdiff_t i,
                       ptrdiff_t terms, int steps, bool on_diagonal) {
    vec row[PANEL], *panel = t->a + j * ld;
    UNROLLED_FOR (c, w)
        row[c] = get(panel + c * ld + i);
    const vec *l = t->a + i;
    for (const vec *u = panel; u != panel + terms; u++, l += ld) {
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

INLINE void finish_panel(int n, const triangles *t, ptrdiff_t j, int w) {
    const ptrdiff_t ld = pitch_of(n);
    for (ptrdiff_t i = 1; i < j; i++) {
        fetch_ahead(lookahead_of(t), PANEL);
        finish_row(t, ld, j, w, i, i, 0, false);
    }
    UNROLLED_FOR (r, w) {
        fetch_ahead(lookahead_of(t), PANEL);
        finish_row(t, ld, j, w, j + r, j, r, true);
    }
    for (ptrdiff_t i = j + w; i < n; i++) {
        fetch_ahead(lookahead_of(t), PANEL);
        finish_row(t, ld, j, w, i, j, w, false);
    }
}

/* The narrow panel comes first, where it has no terms to take. */
OUTLINED void factor_unpivoted(int n, const triangles *lu) {
    const triangles t = *lu;
    UNROLLED_FOR (w, PANEL) {
        if (w > 0 && w == n % PANEL)
            finish_panel(n, &t, 0, w);
    }
    for (int j = n % PANEL; j < n; j += PANEL)
        finish_panel(n, &t, j, PANEL);
}

#endif
