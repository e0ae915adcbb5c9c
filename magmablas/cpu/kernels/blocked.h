/* Products and triangular solves of any size, cut into blocks for the cache and for OpenBLAS.
 * Vectors across systems are for small matrices, which need no blocks. */
#ifndef BFLY_CPU_KERNELS_BLOCKED_H
#define BFLY_CPU_KERNELS_BLOCKED_H

#include "cpu/blas.h"
#include "cpu/kernels/sweep.h"

enum {
    BLOCK = 64, /* the most columns of a that one sweep takes */
    BAND = 32,  /* and the most vectors of them */
    SLAB = 256  /* the columns of a in one product by OpenBLAS */
};

/* Whether OpenBLAS is the faster for m rows. Complex blocks must be copied for it. */
INLINE bool is_large(int m) {
    return !ACROSS && m > BFLY_BLAS_ORDER * PARTS;
}

/* What a thread brings to this work. */
typedef struct {
    lookahead ahead;
    vec *rotated; /* room for i times a slab of a */
    real *parts;  /* and for the real and the imaginary part of a slab of x */
} tools;

/* For matrices of m rows and up to n columns. */
INLINE tools take_tools(arena *from, int m, int n) {
    const int slab = BFLY_COMPLEX && is_large(m) ? SLAB : 0;
    tools t = {0};
    t.rotated = take_columns(from, m, slab);
    t.parts = take(from, sizeof(real) * PARTS * (size_t)slab * (size_t)(n > COLUMNS ? n : COLUMNS));
    return t;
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

/* c = c - a x, by OpenBLAS. A column of complex vectors is also a real column of twice the length,
 * and a x = a re(x) + (i a) im(x). */
static void subtract_slab(int m, const vec *a, const vec *x, vec *c, int height, int depth,
                          int columns, const tools *t) {
    const ptrdiff_t ld = pitch_of(m);
    const int rows = height * LANES * PARTS, real_ld = (int)ld * LANES * PARTS;
    if (!BFLY_COMPLEX) {
        bfly_blas_subtract_product(BFLY_DOUBLE, rows, columns, depth, a, real_ld, x, real_ld, c,
                                   real_ld);
        return;
    }
    const int tall = height_of(depth);
    vreal *parts = (vreal *)t->parts;
    for (int j = 0; j < columns; j++)
        for (int v = 0; v < tall; v++)
            EACH_PART (p)
                parts[(p * columns + j) * tall + v] = x[j * ld + v].part[p];
    for (int k = 0; k < depth; k++)
        for (int v = 0; v < height; v++)
            put(t->rotated + k * height + v, make(-a[k * ld + v].part[IM], a[k * ld + v].part[RE]));
    bfly_blas_subtract_product(BFLY_DOUBLE, rows, columns, depth, a, real_ld, parts, tall * LANES,
                               c, real_ld);
    bfly_blas_subtract_product(BFLY_DOUBLE, rows, columns, depth, t->rotated, rows,
                               parts + columns * tall, tall * LANES, c, real_ld);
}

/* Takes from vectors `top` to before `bottom` of x the terms of its rows `first` to before `end`.
 */
static void take_terms(int m, const vec *a, int first, int end, int top, int bottom, vec *x,
                       int columns, tools *t) {

    const ptrdiff_t ld = pitch_of(m);
    if (!is_large(m) || columns < BLOCK || end - first <= BLOCK || top == bottom) {
        subtract_product(m, a + first * ld + top, x + vector_of(first), x + top, x + top,
                         bottom - top, end - first, columns, BLOCK, &t->ahead);
        return;
    }
    for (int k = first; k < end; k += SLAB)
        subtract_slab(m, a + k * ld + top, x + vector_of(k), x + top, bottom - top,
                      least(SLAB, end - k), columns, t);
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
