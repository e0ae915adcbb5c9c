/* The kernels for small matrices: each lane of a vector belongs to another system. */
#define ACROSS 1
#include "cpu/isa.h"
#include "cpu/kernels/table.h"

OUTLINED void load_strided(const outside *from, int m, int first, int columns, vec *to) {
    const ptrdiff_t ld = pitch_of(m), at = first * from->col;
    if (from->row != PARTS) {
        for (int i = 0; i < m; i++)
            gather(from->start, at + i * from->row, columns, to + i, ld);
    } else {
        for (int j = 0; j < columns; j++)
            gather(from->start, at + j * from->col, m, to + j * ld, 1);
    }
}

OUTLINED void store_strided(const outside *to, set members, int m, int first, int columns,
                            const vec *from) {
    const ptrdiff_t ld = pitch_of(m), at = first * to->col;
    if (to->row != PARTS) {
        for (int i = 0; i < m; i++)
            scatter(to->start, members, at + i * to->row, columns, from + i, ld);
    } else if (members == EVERY) {
        for (int j = 0; j < columns; j++)
            scatter(to->start, EVERY, at + j * to->col, m, from + j * ld, 1);
    } else {
        for (int j = 0; j < columns; j++)
            scatter(to->start, members, at + j * to->col, m, from + j * ld, 1);
    }
}

/* Whether the caller's columns and their vectors each form one run. */
INLINE bool is_run(const outside *o, int m, int columns) {
    return o->row == PARTS && (columns == 1 || (o->col == m * PARTS && pitch_of(m) == m));
}

OUTLINED void load_run(const outside *from, ptrdiff_t at, int length, vec *to) {
    gather(from->start, at, length, to, 1);
}

OUTLINED void store_run(const outside *to, ptrdiff_t at, int length, const vec *from) {
    scatter(to->start, EVERY, at, length, from, 1);
}

INLINE void load(const outside *from, int m, int first, int columns, vec *to) {
    if (!is_run(from, m, columns))
        load_strided(from, m, first, columns, to);
    else
        load_run(from, first * from->col, m * columns, to);
}

INLINE void store(const outside *to, set members, int m, int first, int columns, const vec *from) {
    if (members != EVERY || !is_run(to, m, columns))
        store_strided(to, members, m, first, columns, from);
    else
        store_run(to, first * to->col, m * columns, from);
}

static void load_lower(const outside *from, int n, int first, int end, vec *to) {
    const ptrdiff_t ld = pitch_of(n);
    const int shortest = least(n, PIECE_SCALARS); /* of the runs that are gathered quickly */
    for (int k = first; k < end; k++) {
        const int top = least(k, n - shortest);
        if (from->row == PARTS)
            load_run(from, k * from->col + top * PARTS, n - top, to + k * ld + top);
        else
            gather(from->start, k * from->row, k < shortest ? shortest : k + 1, to + k, ld);
    }
}

static void store_lower(const outside *to, set members, int n, const vec *from) {
    const ptrdiff_t ld = pitch_of(n);
    const bool down = to->row == PARTS;
    for (int k = 0; k < n; k++)
        scatter(to->start, members, k * to->row + (down ? k * to->col : 0), down ? n - k : k + 1,
                from + k + (down ? k * ld : 0), down ? 1 : ld);
}

static void mirror(int n, vec *a, const vec *divisors, int top, int bottom, int first, int end) {
    const ptrdiff_t ld = pitch_of(n);
    for (int i = top; i < bottom; i++) {
        const vreal factor = divisors ? 1 / divisors[i].part[RE] : splat(1);
        for (int j = first > i ? first : i + 1; j < end; j++)
            put(a + j * ld + i, scaled(conjugate(get(a + i * ld + j)), factor));
    }
}

static void transpose(int n, const vec *from, vec *to) {
    const ptrdiff_t ld = pitch_of(n);
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            put(to + j * ld + i, get(from + i * ld + j));
}

/* Where the mask is set, puts `old` in *other and returns what was there; elsewhere, `kept`. */
INLINE vec exchange(vmask mask, vec old, vec kept, vec *other) {
    vec z = get(other);
    put(other, choose(mask, old, z));
    return choose(mask, z, kept);
}

/* Visits each row below k or each lane's pivot row, whichever are fewer. Neither branches on the
 * pivots, which are as good as random. */
INLINE void swap_row(int m, int k, const vwhole *pivots, vec *a, int columns) {
    const vwhole pivot = pivots[k];
    const bool few_rows = m - k <= LANES;
    for (; columns > 0; columns--, a += pitch_of(m)) {
        vec old = get(a + k), z = old;
        if (few_rows) {
            for (int i = k + 1; i < m; i++)
                z = exchange(pivot == i, old, z, a + i);
        } else {
            UNROLLED_FOR (l, LANES)
                z = exchange(lane_numbers() == l, old, z, a + pivot[l]);
        }
        put(a + k, z);
    }
}

/* Works out where each row comes from, which pays from a few columns on. */
INLINE bool permute(int n, const vwhole *pivots, const vec *from, vec *to, int columns) {
    if (columns < TILE_WIDTH)
        return false;
    int source[BFLY_ACROSS_LIMIT][LANES];
    for (int i = 0; i < n; i++)
        for (int l = 0; l < LANES; l++)
            source[i][l] = i;
    for (int i = 0; i < n; i++) {
        const vec *rows[LANES];
        UNROLLED_FOR (l, LANES) {
            int *other = &source[*whole_at(pivots, i, l)][l];
            rows[l] = from + *other;
            *other = source[i][l];
        }
        for (ptrdiff_t at = 0; at < columns * pitch_of(n); at += pitch_of(n)) {
            vec z = get(rows[0] + at);
            UNROLLED_FOR (l, LANES - 1)
                z = choose(lane_numbers() == l + 1, get(rows[l + 1] + at), z);
            put(to + at + i, z);
        }
    }
    return true;
}

INLINE vwhole first_largest(vreal size, vwhole row) {
    (void)size;
    return row;
}

const bfly_kernels BFLY_VARIANT_NAME(bfly_across) = KERNEL_TABLE;
