/* Matrix products and triangular solves, where nearly all the arithmetic is. All are one kernel:
 * a tile of the result stays in registers while a sum of products is taken from it. Each entry
 * takes its terms in an order that does not depend on the tile's shape. */
#ifndef BFLY_CPU_KERNELS_SWEEP_H
#define BFLY_CPU_KERNELS_SWEEP_H

#include "cpu/kernels/lookahead.h"

enum {
    TILE_WIDTH = 4,
    WIDE_TILE = 6, /* for products of large blocks */
    TILE_HEIGHT = 4,
    /* The scalars of a tile. They leave a quarter of the registers, or more, to the operands. */
    TILE_SIZE = (BFLY_VECTOR_BYTES == 64 ? 2 : 1) * (ACROSS ? 8 : 12) / PARTS,
    WIDE_TILE_HEIGHT = ACROSS ? 1 : TILE_SIZE / WIDE_TILE
};

typedef enum {
    PRODUCT, /* to = from - a x, with `depth` columns of a */
    LOWER,   /* applies to x the first `depth` steps of elimination by a's lower triangle */
    UPPER,   /* solves for x with a's upper triangle, of order `depth` */
    ADJOINT  /* the same with D L^H, from the L in a's lower triangle. Only across systems */
} sweep_kind;

typedef struct {
    const vec *a;
    const vec *inverse; /* of a triangle's diagonal; NULL if that is 1 */
    const vec *x, *from;
    vec *to;            /* for a triangle, x, from and to are the same */
    ptrdiff_t a_ld, ld; /* of a, and of all the others */
    int height;         /* of the result, in vectors */
    int depth;
    lookahead *ahead;
} sweep;

typedef vec tile[TILE_HEIGHT][WIDE_TILE];

#define EACH_CELL(r, h, c, w)                                                                      \
    UNROLLED_FOR (c, (w))                                                                          \
        UNROLLED_FOR (r, (h))

INLINE bool goes_up(sweep_kind kind) {
    return kind == UPPER || kind == ADJOINT;
}

/* Vector v of the matrix's column k. */
INLINE vec operand(const sweep *s, sweep_kind kind, int v, int k) {
    return kind == ADJOINT ? conjugate(get(s->a + v * s->a_ld + k)) : get(s->a + k * s->a_ld + v);
}

/* Takes column k of a, times row k of x, from the tile of h x w that starts at vector v. */
INLINE void take_term(const sweep *s, sweep_kind kind, tile t, int h, int w, int v, int k) {
    vec a[TILE_HEIGHT];
    UNROLLED_FOR (r, h)
        a[r] = operand(s, kind, v + r, k);
    UNROLLED_FOR (c, w) {
        const vec x = held(entry(s->x + c * s->ld, k));
        UNROLLED_FOR (r, h) {
            a[r] = held(a[r]);
            t[r][c] = minus_product(t[r][c], a[r], x);
        }
    }
}

INLINE vec divided(const sweep *s, int v, vec z) {
    return s->inverse ? multiply(z, get(s->inverse + v)) : z;
}

/* Finishes the rows in vector r of a tile, and takes their terms from the rest of the tile. */
INLINE void solve_vector(const sweep *s, sweep_kind kind, tile t, int h, int w, int v, int r) {
    const int top = (v + r) * ROWS, steps = least(s->depth - top, ROWS);
    vec *x = s->to + v + r;
    for (int step = 0; step < steps; step++) {
        const int k = kind == LOWER ? top + step : top + steps - 1 - step;
        UNROLLED_FOR (c, w) {
            vec known = kind == ADJOINT ? t[r][c] : divided(s, v + r, t[r][c]);
            put(x + c * s->ld, known);
            if (!ACROSS) {
                const vmask open = kind == LOWER ? rows_of(v + r) > k : rows_of(v + r) < k;
                known = entry(s->to + c * s->ld, k);
                t[r][c] = minus_product(t[r][c], only(open, operand(s, kind, v + r, k)), known);
            }
            UNROLLED_FOR (q, h) {
                if (kind == LOWER ? q > r : q < r)
                    t[q][c] = minus_product(t[q][c], operand(s, kind, v + q, k), known);
            }
        }
    }
    if (kind == LOWER && steps < ROWS) {
        UNROLLED_FOR (c, w)
            put(x + c * s->ld, divided(s, v + r, t[r][c]));
    }
}

INLINE void sweep_tile(const sweep *s, sweep_kind kind, int h, int w, int v) {
    tile t;
    EACH_CELL (r, h, c, w)
        t[r][c] = kind == PRODUCT ? from_real(0) : get(s->from + c * s->ld + v + r);
    if (kind == ADJOINT) {
        EACH_CELL (r, h, c, w)
            t[r][c] = scaled(t[r][c], s->inverse[v + r].part[RE]);
    }
    fetch_ahead(s->ahead, h * w);
    if (!ACROSS && kind == PRODUCT) {
        EACH_CELL (r, h, c, w)
            __builtin_prefetch(s->from + c * s->ld + v + r);
    }
    if (goes_up(kind)) {
        for (int k = s->depth - 1; k >= (v + h) * ROWS; k--)
            take_term(s, kind, t, h, w, v, k);
    } else {
        const int terms = kind == LOWER ? least(s->depth, v * ROWS) : s->depth;
        for (int k = 0; k < terms; k++)
            take_term(s, kind, t, h, w, v, k);
    }
    if (kind == PRODUCT) {
        EACH_CELL (r, h, c, w)
            put(s->to + c * s->ld + v + r, add(get(s->from + c * s->ld + v + r), t[r][c]));
    } else {
        UNROLLED_FOR (r, h)
            solve_vector(s, kind, t, h, w, v, kind == LOWER ? r : h - 1 - r);
    }
}

/* Sweeps w columns, and moves on to the next. */
INLINE void sweep_strip(sweep *s, sweep_kind kind, int w) {
    const int h = least(TILE_SIZE / w, TILE_HEIGHT);
    int done = 0;
    for (; done + h <= s->height; done += h)
        sweep_tile(s, kind, h, w, goes_up(kind) ? s->height - done - h : done);
    for (; h > 1 && done < s->height; done++)
        sweep_tile(s, kind, 1, w, goes_up(kind) ? s->height - done - 1 : done);
    s->x += w * s->ld;
    s->from += w * s->ld;
    s->to += w * s->ld;
}

INLINE void sweep_columns(sweep s, sweep_kind kind, int columns) {
    while (!ACROSS && kind == PRODUCT &&
           (columns == WIDE_TILE || columns >= WIDE_TILE + TILE_WIDTH)) {
        sweep_strip(&s, kind, WIDE_TILE);
        columns -= WIDE_TILE;
    }
    for (; columns >= TILE_WIDTH; columns -= TILE_WIDTH)
        sweep_strip(&s, kind, TILE_WIDTH);
    if (columns & 2)
        sweep_strip(&s, kind, 2);
    if (columns & 1)
        sweep_strip(&s, kind, 1);
}

OUTLINED void sweep_product(const vec *a, const vec *x, const vec *from, vec *to, ptrdiff_t ld,
                            int height, int depth, int columns, lookahead *ahead) {
    sweep_columns((sweep){a, NULL, x, from, to, ld, ld, height, depth, ahead}, PRODUCT, columns);
}

/* to = to - a x, in whole wide tiles. a is packed: the `depth` columns of the first tile's rows lie
 * one after another, then those of the second tile's, so that it is read as one stream. */
OUTLINED void sweep_packed(const vec *a, const vec *x, vec *to, ptrdiff_t ld, int height, int depth,
                           int columns) {
    for (int j = 0; j < columns; j += WIDE_TILE)
        for (int v = 0; v < height; v += WIDE_TILE_HEIGHT) {
            vec *corner = to + j * ld + v;
            const sweep s = {.a = a + v * depth,
                             .x = x + j * ld,
                             .from = corner,
                             .to = corner,
                             .a_ld = WIDE_TILE_HEIGHT,
                             .ld = ld,
                             .depth = depth};
            sweep_tile(&s, PRODUCT, WIDE_TILE_HEIGHT, WIDE_TILE, 0);
        }
}

OUTLINED void sweep_lower(const vec *a, const vec *inverse, vec *x, ptrdiff_t ld, int height,
                          int depth, int columns, lookahead *ahead) {
    sweep_columns((sweep){a, inverse, x, x, x, ld, ld, height, depth, ahead}, LOWER, columns);
}

OUTLINED void sweep_upper(const vec *a, const vec *inverse, vec *x, ptrdiff_t ld, int order,
                          int columns, lookahead *ahead) {
    sweep_columns((sweep){a, inverse, x, x, x, ld, ld, height_of(order), order, ahead}, UPPER,
                  columns);
}

OUTLINED void sweep_adjoint(const vec *a, const vec *inverse, vec *x, ptrdiff_t ld, int order,
                            int columns, lookahead *ahead) {
    sweep_columns((sweep){a, inverse, x, x, x, ld, ld, order, order, ahead}, ADJOINT, columns);
}

#endif
