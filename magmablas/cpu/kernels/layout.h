/* How a group of systems lies in vectors. The algorithm is written once, over this file, and is
 * compiled for two layouts:
 *     across.c  a vector holds one entry of each of LANES systems;
 *     within.c  a vector holds LANES rows of a column of one system, padded with zeros.
 * A column is an array of vectors. A value that a system has once, such as a norm, is a vector
 * too: in the second layout all its lanes are equal. */
#ifndef BFLY_CPU_KERNELS_LAYOUT_H
#define BFLY_CPU_KERNELS_LAYOUT_H

#include "common/types.h"
#include "cpu/kernels.h"
#include "cpu/kernels/transpose.h"

enum {
    SYSTEMS = ACROSS ? LANES : 1, /* in a group */
    ROWS = LANES / SYSTEMS,       /* in a vector */
    TOGETHER = 8,                 /* columns that stay in the cache through several passes */
    COLUMNS =
        ACROSS ? BFLY_ACROSS_COLUMNS : 64 /* the most right-hand sides that are solved together */
};

/* Some systems of a group: bit l stands for system l. */
typedef unsigned set;
enum { EVERY = (1 << SYSTEMS) - 1 };

#define EACH_MEMBER(l, members)                                                                    \
    for (set rest_ = (members), l; rest_ && ((l) = __builtin_ctz(rest_), 1); rest_ &= rest_ - 1)

INLINE set where(vmask mask) {
    return mask_bits(mask) & EVERY;
}

INLINE vmask mask_of(set members) {
    if (!ACROSS)
        return splat_whole(-(whole)members);
    return (splat_whole((whole)members) & splat_whole(1) << lane_numbers()) != 0;
}

/* The vectors in a column of m rows. */
INLINE int height_of(int m) {
    return (int)((m + ROWS - 1U) / ROWS);
}

/* The vectors from one column to the next: odd, so that a row spreads over the cache's sets. */
INLINE ptrdiff_t pitch_of(int m) {
    return height_of(m) <= (ACROSS ? 12 : 4) ? height_of(m) : height_of(m) | 1;
}

/* The rows that vector v of a column holds. */
INLINE vwhole rows_of(int v) {
    return ACROSS ? splat_whole(v) : lane_numbers() + (whole)v * ROWS;
}

/* Row i of system l is in vector vector_of(i), at lane_of(i, l). */
INLINE unsigned vector_of(int i) {
    return (unsigned)i / ROWS;
}

INLINE unsigned lane_of(int i, unsigned l) {
    return ACROSS ? l : (unsigned)i % ROWS;
}

/* Part p of row i of system l. */
INLINE real *part_at(const vec *column, int i, unsigned l, int p) {
    if (ACROSS)
        return (real *)&column[i].part[p] + l;
    return (real *)column + p * LANES + (i + (BFLY_COMPLEX ? i & -ROWS : 0));
}

INLINE real *real_at(const vreal *column, int i, unsigned l) {
    return (real *)&column[vector_of(i)] + lane_of(i, l);
}

INLINE whole *whole_at(const vwhole *column, int i, unsigned l) {
    return (whole *)&column[vector_of(i)] + lane_of(i, l);
}

/* Row i of every system. */
INLINE vec entry(const vec *column, int i) {
    if (ACROSS)
        return get(column + i);
    return make(splat(*part_at(column, i, 0, RE)), splat(*part_at(column, i, 0, IM)));
}

INLINE vreal real_entry(const vreal *column, int i) {
    return ACROSS ? column[i] : splat(*real_at(column, i, 0));
}

INLINE void set_entry(vec *column, int i, vec z) {
    if (ACROSS)
        put(column + i, z);
    else
        EACH_PART (p)
            *part_at(column, i, 0, p) = z.part[p][0];
}

INLINE void set_real_entry(vreal *column, int i, vreal x) {
    if (ACROSS)
        column[i] = x;
    else
        *real_at(column, i, 0) = x[0];
}

INLINE void set_whole_entry(vwhole *column, int i, vwhole x) {
    if (ACROSS)
        column[i] = x;
    else
        *whole_at(column, i, 0) = x[0];
}

/* The largest, and the sum, over the rows that a vector holds. */
#define FLIP(i, bit) (((i) ^ (bit)) % LANES)
INLINE vreal largest_row(vreal x) {
    x = ROWS > 1 ? larger(x, SHUFFLE(x, x, FLIP, 1)) : x;
    x = ROWS > 2 ? larger(x, SHUFFLE(x, x, FLIP, 2)) : x;
    x = ROWS > 4 ? larger(x, SHUFFLE(x, x, FLIP, 4)) : x;
    return ROWS > 8 ? larger(x, SHUFFLE(x, x, FLIP, 8)) : x;
}

INLINE vreal sum_of_rows(vreal x) {
    x = ROWS > 1 ? x + SHUFFLE(x, x, FLIP, 1) : x;
    x = ROWS > 2 ? x + SHUFFLE(x, x, FLIP, 2) : x;
    x = ROWS > 4 ? x + SHUFFLE(x, x, FLIP, 4) : x;
    return ROWS > 8 ? x + SHUFFLE(x, x, FLIP, 8) : x;
}

/* The largest of values that are not negative, or NaN if one of them is not finite. */
typedef struct {
    vreal largest, sum;
} maximum;

INLINE maximum no_maximum(void) {
    return (maximum){splat(0), splat(0)};
}

INLINE maximum including(maximum m, vreal x) {
    return (maximum){larger(m.largest, x), m.sum + x};
}

INLINE vreal maximum_of(maximum m) {
    return largest_row(m.largest) + sum_of_rows(m.sum) * 0;
}

/* The caller's matrices of a group. Entry (i, j) is i row + j col reals past a start. */
typedef struct {
    real *start[SYSTEMS];
    ptrdiff_t row, col;
    bool hermitian; /* only the lower triangle counts */
} outside;

typedef struct {
    real re, im;
} scalar;

/* Entry (i, j) of matrix l. */
INLINE scalar outside_entry(const outside *o, unsigned l, int i, int j) {
    const bool mirrored = o->hermitian && i < j;
    const real *z = o->start[l] + (mirrored ? j * o->row + i * o->col : i * o->row + j * o->col);
    const real im = BFLY_COMPLEX && !(o->hermitian && i == j) ? z[IM] : 0;
    return (scalar){z[RE], mirrored ? -im : im};
}

INLINE void locate(outside *o, const bfly_view *view, const int64_t systems[SYSTEMS]) {
    const bfly_view copy = *view; /* which the stores below cannot change */
    UNROLLED_FOR (l, SYSTEMS)
        o->start[l] = bfly_view_matrix(&copy, systems[l], sizeof(real) * PARTS);
    o->row = view->row * PARTS;
    o->col = view->col * PARTS;
}

INLINE void clear_padding(int m, int columns, vec *a) {
    const int last = height_of(m) - 1;
    for (a += last; m % ROWS && columns > 0; columns--, a += pitch_of(m))
        put(a, only(rows_of(last) < m, get(a)));
}

/* Columns `first` and on of the identity of order m. */
INLINE void load_identity(int m, int first, int columns, vec *to) {
    for (int j = 0; j < columns; j++)
        for (int v = 0; v < height_of(m); v++)
            put(to + j * pitch_of(m) + v, only(rows_of(v) == first + j, from_real(1)));
}

INLINE void conjugate_if(bool wanted, int m, vec *x, int columns) {
    for (int j = 0; BFLY_COMPLEX && wanted && j < columns; j++, x += pitch_of(m))
        for (int v = 0; v < height_of(m); v++)
            put(x + v, conjugate(get(x + v)));
}

/* What counts of a Hermitian matrix in z, the vector of column j that holds its diagonal entry. */
INLINE vec lower_part(int j, vec z) {
    if (ACROSS)
        return real_part(z);
    const vwhole rows = rows_of((int)vector_of(j));
    return choose(rows > j, z, only(rows == j, real_part(z)));
}

/* Hands out consecutive arrays from one allocation, or only measures them if it has none. */
typedef struct {
    char *memory;
    size_t used;
} arena;

INLINE void *take(arena *from, size_t bytes) {
    from->used += bytes;
    return from->memory ? from->memory + (from->used - bytes) : NULL;
}

INLINE vec *take_columns(arena *from, int m, int columns) {
    return take(from, sizeof(vec) * (size_t)pitch_of(m) * (size_t)columns);
}

/* A column of reals or of wholes. */
INLINE void *take_reals(arena *from, int m) {
    return take(from, sizeof(vreal) * (size_t)height_of(m));
}

/* ---- What each layout does in its own way --------------------------------------------------- */

/* Copy columns `first` and on of matrices with m rows, to and from the pitch of m. */
static inline void load(const outside *from, int m, int first, int columns, vec *to);
static inline void store(const outside *to, set members, int m, int first, int columns,
                         const vec *from);

/* The same for the lower triangles of whole matrices. Loading may bring along some of the upper.
 * Within one system it can be confined to the columns from `first` to before `end`. */
static void load_lower(const outside *from, int n, int first, int end, vec *to);
static void store_lower(const outside *to, set members, int n, const vec *from);

/* a(i, j) = conj(a(j, i)) / divisors(i), for the i < j with top <= i < bottom and first <= j < end.
 * NULL divisors are 1. top starts a vector, and first is a multiple of PIECE. */
static void mirror(int n, vec *a, const vec *divisors, int top, int bottom, int first, int end);

/* to = the transpose of a matrix of order n. */
static void transpose(int n, const vec *from, vec *to);

/* Exchanges rows k and pivots[k] >= k, in columns of m rows. */
INLINE void swap_row(int m, int k, const vwhole *pivots, vec *a, int columns);

/* to = from after all n exchanges, if this layout has a faster way than to make them one by one. */
INLINE bool permute(int n, const vwhole *pivots, const vec *from, vec *to, int columns);

/* Given each lane's largest size and its row, the first row of each system's largest. */
INLINE vwhole first_largest(vreal size, vwhole row);

/* Loads Hermitian matrices whole. */
static void load_hermitian(const outside *from, int n, vec *to) {
    load_lower(from, n, 0, n, to);
    for (int j = 0; BFLY_COMPLEX && j < n; j++)
        set_entry(to + j * pitch_of(n), j, real_part(entry(to + j * pitch_of(n), j)));
    mirror(n, to, NULL, 0, n, 0, n);
}

#endif
