/* Products and triangular solves of any size, cut into blocks for the cache.
 * Vectors across systems are for small matrices, which need no blocks. */
#ifndef BFLY_CPU_KERNELS_BLOCKED_H
#define BFLY_CPU_KERNELS_BLOCKED_H

#include "cpu/kernels/sharing.h"
#include "cpu/kernels/sweep.h"

enum {
    BLOCK = 64, /* the most columns of a that one sweep takes */
    BAND = 32,  /* and the most vectors of them */
    SLAB = 256, /* the most columns of a that are packed at a time */
    /* and the most vectors of them: half of a small L2 cache */
    SLAB_HEIGHT = (256 << 10) / SLAB / sizeof(vec)
};

/* Whether m rows are so many that products gain by packing a. */
INLINE bool is_large(int m) {
    enum { MOST_UNPACKED_ROWS = 512 };
    return !ACROSS && m > MOST_UNPACKED_ROWS;
}

/* For matrices of m rows. */
INLINE tools take_tools(arena *from, int m) {
    return (tools){.packed = take(from, is_large(m) ? sizeof(vec) * SLAB * SLAB_HEIGHT : 0)};
}

/* to = from - a x, with `most` terms summed at a time. a has `height` vectors and `depth` columns.
 */
INLINE void subtract_product(int m, const vec *a, const vec *x, const vec *from, vec *to,
                             int height, int depth, int columns, int most, lookahead *ahead) {
    const ptrdiff_t ld = pitch_of(m);
    const int band = ACROSS ? height : BAND;
    for (int k = 0; k < depth; k += most, from = to)
        for (int v = 0; v < height; v += band)
            sweep_product(a + k * ld + v, x + vector_of(k), from + v, to + v, ld,
                          least(band, height - v), least(most, depth - k), columns, ahead);
}

/* Those arguments. If `most` is SLAB, then a is packed, and `from` is `to`. */
typedef struct {
    const vec *a, *x, *from;
    vec *to;
    int m, depth, columns, most;
} product_task;

/* c = c - a x, for one slab of a. Whole tiles read a packed copy of it, and the edges a itself. */
static void subtract_slab(int m, const vec *a, const vec *x, vec *c, int height, int depth,
                          int columns, const tools *t) {
    const ptrdiff_t ld = pitch_of(m);
    const int tall = height - height % WIDE_TILE_HEIGHT, wide = columns - columns % WIDE_TILE;
    for (int k = 0; k < depth; k++)
        for (int v = 0; v < tall; v += WIDE_TILE_HEIGHT)
            UNROLLED_FOR (r, WIDE_TILE_HEIGHT)
                put(t->packed + v * depth + k * WIDE_TILE_HEIGHT + r, get(a + k * ld + v + r));
    sweep_product(a, x + wide * ld, c + wide * ld, c + wide * ld, ld, tall, depth, columns - wide,
                  NULL);
    sweep_packed(t->packed, x, c, ld, tall, depth, wide);
    sweep_product(a + tall, x, c + tall, c + tall, ld, height - tall, depth, columns, NULL);
}

/* The vectors from `top` to before `bottom` of a product. */
static void subtract_rows(const void *argument, int top, int bottom, tools *t) {
    const product_task *p = argument;
    if (p->most < SLAB) {
        subtract_product(p->m, p->a + top, p->x, p->from + top, p->to + top, bottom - top, p->depth,
                         p->columns, p->most, &t->ahead);
        return;
    }
    for (int k = 0; k < p->depth; k += SLAB)
        for (int v = top; v < bottom; v += SLAB_HEIGHT)
            subtract_slab(p->m, p->a + k * pitch_of(p->m) + v, p->x + vector_of(k), p->to + v,
                          least(SLAB_HEIGHT, bottom - v), least(SLAB, p->depth - k), p->columns, t);
}

INLINE void share_product(const product_task *p, int height, tools *t) {
    if (ACROSS)
        subtract_product(p->m, p->a, p->x, p->from, p->to, height, p->depth, p->columns, p->most,
                         &t->ahead);
    else
        share(t, height, has_help(t) ? grain_for(p->depth * (p->columns + READING)) : height,
              subtract_rows, p);
}

/* Takes from vectors `top` to before `bottom` of x the terms of its rows `first` to before `end`.
 * Its sums are the same for any number of columns from BLOCK on. */
static void take_terms(int m, const vec *a, int first, int end, int top, int bottom, vec *x,
                       int columns, tools *t) {
    const bool packing = is_large(m) && columns >= BLOCK && end - first > BLOCK;
    if (top < bottom)
        share_product(&(product_task){a + first * pitch_of(m) + top, x + vector_of(first), x + top,
                                      x + top, m, end - first, columns, packing ? SLAB : BLOCK},
                      bottom - top, t);
}

/* Where to cut the range from `first` to before `end` in two, between blocks. */
INLINE int middle_of(int first, int end) {
    return first + (end - first + BLOCK - 1) / BLOCK / 2 * BLOCK;
}

/* Solves for rows `first` to before `end` of x with that part of a's lower or upper triangle. */
static void solve_rows(sweep_kind kind, int m, const vec *a, const vec *inverse, int first, int end,
                       vec *x, int columns, tools *t) {
    const int v = height_of(first), middle = middle_of(first, end);
    if (end - first <= BLOCK) {

        const vec *corner = a + first * pitch_of(m) + v, *own = inverse ? inverse + v : NULL;
        if (kind == LOWER)
            sweep_lower(corner, own, x + v, pitch_of(m), height_of(end) - v, end - first, columns,
                        &t->ahead);
        else
            sweep_upper(corner, own, x + v, pitch_of(m), end - first, columns, &t->ahead);
    } else if (kind == LOWER) {
        solve_rows(kind, m, a, inverse, first, middle, x, columns, t);
        take_terms(m, a, first, middle, height_of(middle), height_of(end), x, columns, t);
        solve_rows(kind, m, a, inverse, middle, end, x, columns, t);
    } else {
        solve_rows(kind, m, a, inverse, middle, end, x, columns, t);
        take_terms(m, a, middle, end, v, height_of(middle), x, columns, t);
        solve_rows(kind, m, a, inverse, first, middle, x, columns, t);
    }
}

/* Applies to x the steps from `first` to before `end` of elimination by a's lower triangle. */
INLINE void forward(int m, const vec *a, const vec *inverse, int first, int end, vec *x,
                    int columns, tools *t) {
    const int v = height_of(first);
    if (ACROSS || (end - first <= BLOCK && columns <= TILE_WIDTH)) {
        sweep_lower(a + first * pitch_of(m) + v, inverse ? inverse + v : NULL, x + v, pitch_of(m),
                    height_of(m) - v, end - first, columns, &t->ahead);
        return;
    }
    solve_rows(LOWER, m, a, inverse, first, end, x, columns, t);
    take_terms(m, a, first, end, height_of(end), height_of(m), x, columns, t);
}

/* Solves for x with a's upper triangle. */
INLINE void backward(int n, const vec *a, const vec *inverse, vec *x, int columns, tools *t) {
    if (ACROSS)
        sweep_upper(a, inverse, x, pitch_of(n), n, columns, &t->ahead);
    else
        solve_rows(UPPER, n, a, inverse, 0, n, x, columns, t);
}

#endif
