/* Scaling by powers of two: of rows, then columns, then each right-hand side. Vector code does it
 * for all systems. One that it finds to be extreme, with a size outside SAFE_LIMIT, a zero or a
 * NaN, is done again alone, in exponents. */
#ifndef BFLY_CPU_KERNELS_SCALE_H
#define BFLY_CPU_KERNELS_SCALE_H

#include <limits.h>

#include "cpu/kernels/factors.h"

/* The exponents that stand for zero and for NaN or Inf. Sums of real ones come near neither. */
enum { OF_ZERO = INT_MIN / 2, OF_NOT_FINITE = INT_MAX / 2 };

/* The larger of `exponent` and that of a scalar times 2^shift. */
static int raise_exponent(int exponent, scalar z, int shift) {
    if (!isfinite(z.re) || !isfinite(z.im))
        return OF_NOT_FINITE;
    if (z.re == 0 && z.im == 0)
        return exponent;
    int own = ilogb(fmax(fabs(z.re), fabs(z.im))) + shift;
    return own > exponent ? own : exponent;
}

/* ---- Matrices ------------------------------------------------------------------------------- */

/* The scaled matrices R A C of a group, which the residual test needs beside their factors. */
typedef struct {
    vec *a;
    vreal *row_norms;
    vreal *row_peaks; /* the largest entry of each row, if has_peaks */
    bool has_peaks;
    bool half; /* they are Hermitian, and absent from TILE_HEIGHT rows above the diagonal upwards */
    set not_finite, zero_line;
    bool balanced; /* all of the latest group were, so those of the next probably are */
} equations;

/* Scales system l from the caller's matrix, or finds that it cannot be solved. */
OUTLINED void scale_extreme(const outside *from, unsigned l, int n, const factors *f,
                            equations *e) {
    int least_row = OF_NOT_FINITE, largest_col = OF_ZERO;
    clear_padding(n, n, e->a);
    for (int i = 0; i < n; i++) {
        int top = OF_ZERO;
        for (int j = 0; j < n; j++)
            top = raise_exponent(top, outside_entry(from, l, i, j), 0);
        e->not_finite |= (set)(top == OF_NOT_FINITE) << l;
        e->zero_line |= (set)(top == OF_ZERO) << l;
        *whole_at(f->rows.exponent, i, l) = -top;
        least_row = least(least_row, -top);
    }
    for (int j = 0; j < n && !((e->not_finite | e->zero_line) >> l & 1); j++) {
        int top = OF_ZERO;
        for (int i = 0; i < n; i++)
            top = raise_exponent(top, outside_entry(from, l, i, j),
                                 scale_exponent(f, &f->rows, i, l));
        e->zero_line |= (set)(top == OF_ZERO) << l;
        *whole_at(f->cols.exponent, j, l) = -top;
        largest_col = -top > largest_col ? -top : largest_col;
        for (int i = 0; i < n; i++) {
            const scalar z = outside_entry(from, l, i, j);
            EACH_PART (p)
                *part_at(e->a + j * pitch_of(n), i, l, p) =
                    (real)ldexp(p == RE ? z.re : z.im, scale_exponent(f, &f->rows, i, l) - top);
        }
    }
    for (int j = 0; j < n && !((e->not_finite | e->zero_line) >> l & 1); j++) {
        const int row = least(scale_exponent(f, &f->rows, j, l) - least_row, REAL_MAX_EXPONENT - 2);
        *real_at(f->rows.factor, j, l) = (real)ldexp(1, row);
        *real_at(f->cols.factor, j, l) =
            (real)ldexp(1, scale_exponent(f, &f->cols, j, l) - largest_col);
    }
}

/* Finds R in h vectors from v on, or 1 in the balanced lanes. Returns the lanes that are safe. */
INLINE vmask scale_band(int n, const factors *f, const equations *e, vmask balanced, int v, int h) {
    maximum rows[TILE_HEIGHT];
    UNROLLED_FOR (r, h)
        rows[r] = no_maximum();
    for (int j = 0; j < n; j++) {
        UNROLLED_FOR (r, h)
            rows[r] = including(rows[r], magnitude(get(e->a + j * pitch_of(n) + v + r)));
    }
    vmask safe = splat_whole(-1);
    UNROLLED_FOR (r, h) {
        const vreal size =
            ACROSS ? rows[r].largest : blend(rows_of(v + r) < n, rows[r].largest, splat(1));
        safe &= (size >= splat(1 / SAFE_LIMIT)) & (rows[r].sum <= splat(SAFE_LIMIT));
        f->rows.factor[v + r] = blend(balanced, splat(1), unit_scale(size));
        e->row_norms[v + r] = splat(0);
    }
    return safe;
}

/* Finds R. Returns the lanes of extreme rows. */
INLINE vmask scale_rows(int n, const factors *f, const equations *e, vmask balanced) {
    vmask safe = splat_whole(-1);
    int v = 0;
    for (; v + TILE_HEIGHT <= height_of(n); v += TILE_HEIGHT)
        safe &= scale_band(n, f, e, balanced, v, TILE_HEIGHT);
    for (; v < height_of(n); v++)
        safe &= scale_band(n, f, e, balanced, v, 1);
    return ~safe;
}

/* Finds C for w columns from j on, and scales them. Without butterflies, also copies them to the
 * factors and adds them to the norms of the rows. Returns the size of the smallest. */
INLINE vreal scale_strip(int n, const factors *f, const equations *e, vmask balanced, int j,
                         int w) {
    const ptrdiff_t ld = pitch_of(n);
    const vreal *rows = f->rows.factor;
    vec *a = e->a + j * ld, *copy = f->mixed ? NULL : f->lu.a + j * ld;
    vreal col[TILE_WIDTH] = {0}, smallest = splat(1);
    for (int v = 0; v < height_of(n); v++) {
        UNROLLED_FOR (c, w)
            col[c] = larger(col[c], magnitude(get(a + c * ld + v)) * rows[v]);
    }
    UNROLLED_FOR (c, w) {
        smallest = smaller(smallest, largest_row(col[c]));
        col[c] = blend(balanced, splat(1), unit_scale(largest_row(col[c])));
        set_real_entry(f->cols.factor, j + c, col[c]);
    }
    for (int v = 0; v < height_of(n); v++) {
        vreal row = rows[v], norm = e->row_norms[v];
        fetch_ahead(lookahead_of(&f->lu), w);
        UNROLLED_FOR (c, w) {
            const vec z = scaled(scaled(get(a + c * ld + v), row), col[c]);
            put(a + c * ld + v, z);
            if (copy) {
                put(copy + c * ld + v, z);
                norm += magnitude(z);
            }
        }
        e->row_norms[v] = norm;
    }
    return smallest;
}

/* Scales the loaded matrices of the systems that are not balanced. Returns whether that has also
 * started the factors and found the norms of the rows. */
INLINE bool scale_matrices(const outside *from, int n, factors *f, equations *e, set balanced) {
    vmask extreme = scale_rows(n, f, e, mask_of(balanced));
    vreal smallest = splat(1);
    f->cols.factor[height_of(n) - 1] = splat(1);
    int j = 0;
    for (; j + TILE_WIDTH <= n; j += TILE_WIDTH)
        smallest = smaller(smallest, scale_strip(n, f, e, mask_of(balanced), j, TILE_WIDTH));
    for (; j < n; j++)
        smallest = smaller(smallest, scale_strip(n, f, e, mask_of(balanced), j, 1));
    extreme |= smallest < splat(1 / SAFE_LIMIT);
    f->extreme = ACROSS ? where(extreme) : mask_bits(extreme) != 0;
    e->not_finite = e->zero_line = 0;
    EACH_MEMBER (l, f->extreme)
        scale_extreme(from, l, n, f, e);
    return !f->mixed && !f->extreme;
}

INLINE void leave_unscaled(int n, factors *f, equations *e) {
    f->extreme = e->not_finite = e->zero_line = 0;
    for (int v = 0; v < height_of(n); v++)
        f->rows.factor[v] = f->cols.factor[v] = splat(1);
}

/* Scales the columns from `first` to before `end` as the factors say, and adds them to the norms.
 */
INLINE void scale_as_factored(int n, const factors *f, const equations *e, int first, int end,
                              bool transposed) {
    for (int v = 0; v < height_of(n); v++) {
        const vreal row = f->rows.factor[v];
        vreal norm = splat(0);
        fetch_ahead(lookahead_of(&f->lu), 2 * TOGETHER);
        for (int j = first; j < end; j++) {
            vec *a = e->a + j * pitch_of(n) + v;
            const vreal col = real_entry(f->cols.factor, j);
            /* In the order in which they were factored, which cannot overflow. */
            const vec z = scaled(scaled(get(a), transposed ? col : row), transposed ? row : col);
            norm += magnitude(z);
            put(a, z);
        }
        e->row_norms[v] += norm;
    }
}

/* Loads the caller's matrices and scales them as the factors say, unless that is extreme. */
static void load_as_factored(const outside *from, int n, const factors *f, equations *e) {
    e->has_peaks = e->half = false;
    for (int v = 0; v < height_of(n); v++)
        e->row_norms[v] = splat(0);
    if (from->hermitian)
        load_hermitian(from, n, e->a);
    for (int first = 0, end; first < n; first = end) {
        end = n - first < 2 * TOGETHER ? n : first + TOGETHER;
        if (!from->hermitian)
            load(from, n, first, end - first, e->a + first * pitch_of(n));
        if (f->lu.transposed)
            scale_as_factored(n, f, e, first, end, true);
        else
            scale_as_factored(n, f, e, first, end, false);
    }
}

/* ---- Right-hand sides and answers ----------------------------------------------------------- */

/* The power of two by which a column of B was divided, held in the manner of a scaling. */
typedef struct {
    vreal factor;
    set extreme;
    int exponent[SYSTEMS];
} column_scale;

/* The exponent of the largest entry of S x in system l. */
static int top_exponent(const factors *f, const scaling *s, int n, const vec *x, unsigned l) {
    int top = OF_ZERO;
    for (int i = 0; i < n; i++)
        top = raise_exponent(top, (scalar){*part_at(x, i, l, RE), *part_at(x, i, l, IM)},
                             scale_exponent(f, s, i, l));
    return top;
}

/* to = S x 2^shift in system l. */
static void shift_column(const factors *f, const scaling *s, int n, const vec *x, unsigned l,
                         int shift, vec *to) {
    for (int i = 0; i < n; i++)
        EACH_PART (p)
            *part_at(to, i, l, p) =
                (real)ldexp(*part_at(x, i, l, p), scale_exponent(f, s, i, l) + shift);
}

OUTLINED set scale_extreme_rhs(const factors *f, int n, const vec *raw, vec *b, column_scale *s) {
    set not_finite = 0;
    EACH_MEMBER (l, s->extreme) {
        const int top = top_exponent(f, &f->rows, n, raw, l);
        not_finite |= (set)(top == OF_NOT_FINITE) << l;
        s->exponent[l] = top == OF_ZERO || top == OF_NOT_FINITE ? 0 : top;
        shift_column(f, &f->rows, n, raw, l, -s->exponent[l], b);
    }
    clear_padding(n, 1, b);

    return not_finite;
}

/* b = R raw / s, with s in *factor. Returns the systems that are too extreme for that. */
INLINE set scale_plain_rhs(const factors *f, int n, const vec *raw, vec *b, vreal *factor) {
    const vreal *rows = f->rows.factor;
    vreal size = splat(0);
    for (int v = 0; v < height_of(n); v++)
        size = plus_times(size, magnitude(get(raw + v)), rows[v]);
    size = sum_of_rows(size);
    const vreal inverse = unit_scale(size);
    for (int v = 0; v < height_of(n); v++)
        put(b + v, scaled(scaled(get(raw + v), rows[v]), inverse));
    *factor = unit_scale(inverse);
    return where(~bounded(size, SAFE_LIMIT));
}

/* The same for any of the given systems. Returns those in which raw is not finite. */
INLINE set scale_rhs(const factors *f, int n, set members, const vec *raw, vec *b,
                     column_scale *s) {
    s->extreme = members & (f->extreme | scale_plain_rhs(f, n, raw, b, &s->factor));
    return RARELY(s->extreme) ? scale_extreme_rhs(f, n, raw, b, s) : 0;
}

/* The systems whose answer left the range of normal reals. */
typedef struct {
    set not_finite, underflow;
} range_faults;

OUTLINED void unscale_extreme(const factors *f, int n, set members, const vec *y,
                              const column_scale *s, vec *x, range_faults *faults) {
    EACH_MEMBER (l, members) {
        const int shift = s->extreme >> l & 1 ? s->exponent[l] : ilogb(s->factor[l]);
        const int top = top_exponent(f, &f->cols, n, y, l);
        faults->not_finite |= (set)(top + shift > REAL_MAX_EXPONENT) << l;
        faults->underflow |= (set)(top != OF_ZERO && top + shift < 1 - REAL_MAX_EXPONENT) << l;
        shift_column(f, &f->cols, n, y, l, shift, x);
    }
}

/* x = C y factor. Returns the systems that are too extreme for that. */
INLINE set unscale_plain(const factors *f, int n, const vec *y, vreal factor, vec *x) {
    const vreal *cols = f->cols.factor;
    vreal size = splat(0);
    for (int v = 0; v < height_of(n); v++) {
        const vec z = scaled(scaled(get(y + v), cols[v]), factor);
        size += magnitude(z);
        put(x + v, z);
    }
    return where(~bounded(sum_of_rows(size), SAFE_LIMIT));
}

/* x = C y s, in any of the given systems. */
INLINE void unscale(const factors *f, int n, set members, const vec *y, const column_scale *s,
                    vec *x, range_faults *faults) {
    const set extreme = members & (s->extreme | unscale_plain(f, n, y, s->factor, x));
    if (RARELY(extreme))
        unscale_extreme(f, n, extreme, y, s, x, faults);
}

#endif
