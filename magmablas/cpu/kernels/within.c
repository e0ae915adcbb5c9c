/* The kernels for large matrices: a vector holds consecutive rows of one system. */
#define ACROSS 0
#include <string.h>

#include "cpu/isa.h"
#include "cpu/kernels/table.h"

typedef real unaligned __attribute__((vector_size(BFLY_VECTOR_BYTES), aligned(sizeof(real))));

#define EVERY_OTHER(i, first) (2 * (i) + (first))
#define ALTERNATE(i, first) ((first) + (i) / 2 + (i) % 2 * LANES)

/* From and to LANES consecutive scalars. */
INLINE vec split_parts(const real *from) {
    vreal low = *(const unaligned *)from;
    if (!BFLY_COMPLEX)
        return make(low, low);
    vreal high = *(const unaligned *)(from + LANES);
    return make(SHUFFLE(low, high, EVERY_OTHER, 0), SHUFFLE(low, high, EVERY_OTHER, 1));
}

INLINE void join_parts(real *to, vec z) {
    *(unaligned *)to = BFLY_COMPLEX ? SHUFFLE(z.part[RE], z.part[IM], ALTERNATE, 0) : z.part[RE];
    if (BFLY_COMPLEX)
        *(unaligned *)(to + LANES) = SHUFFLE(z.part[RE], z.part[IM], ALTERNATE, LANES / 2);
}

/* The runs of vector v's rows, `step` reals apart; the last of the m rows stands in for padding. */
INLINE void row_runs(const real *start, ptrdiff_t step, int m, int v, real *runs[LANES]) {
    for (int l = 0; l < LANES; l++)
        runs[l] = (real *)start + least(v * ROWS + l, m - 1) * step;
}

/* If `lower`, only the vectors that reach the lower triangle. */
static void load_part(const outside *from, int m, int first, int columns, bool lower, vec *to) {
    const real *start = from->start[0] + first * from->col;
    if (from->row != PARTS) {
        for (int v = lower ? (int)vector_of(first) : 0; v < height_of(m); v++) {
            real *runs[LANES];
            row_runs(start, from->row, m, v, runs);
            gather(runs, 0, lower ? least(columns, (v + 1) * ROWS - first) : columns, to + v,
                   pitch_of(m));
        }
        clear_padding(m, columns, to);
        return;
    }
    const ptrdiff_t full = m / ROWS;
    for (int j = 0; j < columns; j++, to += pitch_of(m)) {
        const real *column = start + j * from->col;
        for (ptrdiff_t v = lower ? vector_of(first + j) : 0; v < full; v++)
            put(to + v, split_parts(column + v * LANES * PARTS));
        if (m % ROWS)
            put(to + full, from_real(0));
        for (int i = m - m % ROWS; i < m; i++)
            EACH_PART (p)
                *part_at(to, i, 0, p) = column[i * PARTS + p];
    }
}

static void load(const outside *from, int m, int first, int columns, vec *to) {
    load_part(from, m, first, columns, false, to);
}

static void load_lower(const outside *from, int n, int first, int end, vec *to) {
    load_part(from, n, first, end - first, true, to + first * pitch_of(n));
}

static void store(const outside *to, set members, int m, int first, int columns, const vec *from) {
    real *start = to->start[0] + first * to->col;
    if (!members)
        return;
    if (to->row != PARTS) {
        for (int v = 0; v < height_of(m); v++) {
            real *runs[LANES];
            row_runs(start, to->row, m, v, runs);
            scatter(runs, mask_bits(rows_of(v) < m), 0, columns, from + v, pitch_of(m));
        }
        return;
    }
    for (int j = 0; j < columns; j++, from += pitch_of(m)) {
        real *column = start + j * to->col;
        for (ptrdiff_t v = 0; v < m / ROWS; v++)
            join_parts(column + v * LANES * PARTS, get(from + v));
        for (int i = m - m % ROWS; i < m; i++)
            EACH_PART (p)
                column[i * PARTS + p] = *part_at(from, i, 0, p);
    }
}

/* Whole vectors below the diagonal, then the scalars that are left. */
static void store_lower(const outside *to, set members, int n, const vec *from) {
    const ptrdiff_t ld = pitch_of(n);
    const int full = n / ROWS;
    if (!members)
        return;
    for (int v = 1; to->row != PARTS && v < full; v++) {
        real *runs[LANES];
        row_runs(to->start[0], to->row, n, v, runs);
        scatter(runs, (1U << LANES) - 1, 0, v * ROWS, from + v, ld);
    }
    for (int j = 0; j < n; j++, from += ld) {
        real *column = to->start[0] + j * to->col;
        const int below = (int)vector_of(j) + 1;
        for (ptrdiff_t v = below; to->row == PARTS && v < full; v++)
            join_parts(column + v * LANES * PARTS, get(from + v));
        for (int i = j; i < n; i = i + 1 == below * ROWS && below < full ? full * ROWS : i + 1)
            EACH_PART (p)
                column[i * to->row + p] = *part_at(from, i, 0, p);
    }
}

static void mirror(int n, vec *a, const vec *divisors, int top, int bottom, int first, int end) {
    const ptrdiff_t ld = pitch_of(n);
    for (int v = (int)vector_of(top); v < height_of(bottom); v++) {
        const vreal factor = divisors ? 1 / divisors[v].part[RE] : splat(1);
        real *runs[LANES];
        row_runs((const real *)a, ld * LANES * PARTS, n, v, runs);
        for (int j = first > v * ROWS ? first : v * ROWS; j < end; j += PIECE) {
            vreal rows[PARTS][PIECE];
            EACH_PART (p)
                gather_piece(runs, part_at(a, j, 0, p) - (const real *)a, rows[p]);
            UNROLLED_FOR (t, PIECE) {
                vec *to = a + (j + t) * ld + v;
                const vec z = scaled(make(rows[RE][t], -rows[IM][t]), factor);
                const int limit = least(bottom, j + t);
                if (j + t < end)
                    put(to, (v + 1) * ROWS <= limit ? z : choose(rows_of(v) < limit, z, get(to)));
            }
        }
    }
}

static void transpose(int n, const vec *from, vec *to) {
    const ptrdiff_t ld = pitch_of(n);
    for (int v = 0; v < height_of(n); v++) {
        real *runs[LANES];
        row_runs((const real *)from, ld * LANES * PARTS, n, v, runs);
        for (int j = 0; j < n; j += PIECE) {
            EACH_PART (p) {
                vreal rows[PIECE];
                gather_piece(runs, part_at(from, j, 0, p) - (const real *)from, rows);
                UNROLLED_FOR (t, PIECE) {
                    if (j + t < n)
                        to[(j + t) * ld + v].part[p] = rows[t];
                }
            }
        }
    }
    clear_padding(n, n, to);
}

/* Moves wholes, because processors store more of them in a cycle than reals. */
INLINE void swap_row(int m, int k, const vwhole *pivots, vec *a, int columns) {
    const int other = (int)*whole_at(pivots, k, 0);
    for (; other != k && columns > 0; columns--, a += pitch_of(m)) {
        EACH_PART (p) {
            whole x, y;
            memcpy(&x, part_at(a, k, 0, p), sizeof x);
            memcpy(&y, part_at(a, other, 0, p), sizeof y);
            memcpy(part_at(a, k, 0, p), &y, sizeof y);
            memcpy(part_at(a, other, 0, p), &x, sizeof x);
        }
    }
}

INLINE bool permute(int n, const vwhole *pivots, const vec *from, vec *to, int columns) {
    (void)n, (void)pivots, (void)from, (void)to, (void)columns;
    return false;
}

INLINE vwhole first_largest(vreal size, vwhole row) {
    whole first = INT32_MAX;
    EACH_MEMBER (l, mask_bits(size == largest_row(size)))
        first = row[l] < first ? row[l] : first;
    return splat_whole(first);
}

const bfly_kernels BFLY_VARIANT_NAME(bfly_within) = KERNEL_TABLE;
