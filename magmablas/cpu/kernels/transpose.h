/* Moves data between LANES runs of memory and vectors that hold one lane from each run. */
#ifndef BFLY_CPU_KERNELS_TRANSPOSE_H
#define BFLY_CPU_KERNELS_TRANSPOSE_H

#include "cpu/kernels/simd.h"

/* Shuffles are cheapest inside 16 bytes, so loads and stores of that size do the rest. */
enum { PIECE = 16 / sizeof(real), PIECES = LANES / PIECE };
typedef real piece __attribute__((vector_size(16), aligned(sizeof(real))));

#define ZIP(i, upper) ((i) / PIECE * PIECE + (upper)*PIECE / 2 + (i) % PIECE / 2 + (i) % 2 * LANES)
#define HALVES(i, upper) ((i) / 4 * 4 + (upper)*2 + (i) % 2 + (i) % 4 / 2 * LANES)

/* Transposes each square that the vectors' pieces form. */
INLINE void transpose_pieces(vreal v[PIECE]) {
    vreal low = SHUFFLE(v[0], v[1], ZIP, 0), high = SHUFFLE(v[0], v[1], ZIP, 1);
#if BFLY_DOUBLE
    v[0] = low;
    v[1] = high;
#else
    vreal next_low = SHUFFLE(v[2], v[3], ZIP, 0), next_high = SHUFFLE(v[2], v[3], ZIP, 1);
    v[0] = SHUFFLE(low, next_low, HALVES, 0);
    v[1] = SHUFFLE(low, next_low, HALVES, 1);
    v[2] = SHUFFLE(high, next_high, HALVES, 0);
    v[3] = SHUFFLE(high, next_high, HALVES, 1);
#endif
}

/* The vector whose piece q is at runs[q PIECE] + at. */
INLINE vreal load_pieces(real *const *runs, ptrdiff_t at) {
    piece p[PIECES];
    UNROLLED_FOR (q, PIECES)
        p[q] = *(const piece *)(runs[q * PIECE] + at);
#if BFLY_VECTOR_BYTES == 16
    return p[0];
#elif BFLY_VECTOR_BYTES == 32
    return X86(insertf128)((vreal)_mm256_castps128_ps256((__m128)p[0]), p[1], 1);
#else
    __m512 v = _mm512_insertf32x4(_mm512_castps128_ps512((__m128)p[0]), (__m128)p[1], 1);
    return (vreal)_mm512_insertf32x4(_mm512_insertf32x4(v, (__m128)p[2], 2), (__m128)p[3], 3);
#endif
}

/* Its inverse, for the runs whose bits are set. */
INLINE void store_pieces(real *const *runs, unsigned wanted, ptrdiff_t at, vreal v) {
    const union {
        vreal whole;
        piece p[PIECES];
    } split = {v};
    UNROLLED_FOR (q, PIECES) {
        if (wanted >> q * PIECE & 1)
            *(piece *)(runs[q * PIECE] + at) = split.p[q];
    }
}

/* Lane l of v[t] becomes runs[l][at + t]. */
INLINE void gather_piece(real *const *runs, ptrdiff_t at, vreal v[PIECE]) {
    UNROLLED_FOR (t, PIECE)
        v[t] = load_pieces(runs + t, at);
    transpose_pieces(v);
}

enum { PIECE_SCALARS = PIECE / PARTS };

/* The last piece overlaps the one before, so that nothing past a run is touched. */
INLINE ptrdiff_t piece_start(ptrdiff_t next, int length) {
    return PIECE_SCALARS > 1 && next > length - PIECE_SCALARS ? length - PIECE_SCALARS : next;
}

/* Gathers the piece that starts at scalar i. */
INLINE void gather_scalars(real *const *runs, ptrdiff_t at, ptrdiff_t i, vec *to, ptrdiff_t step) {
    vreal v[PIECE];
    gather_piece(runs, at + i * PARTS, v);
    UNROLLED_FOR (t, PIECE)
        to[(i + t / PARTS) * step].part[t % PARTS] = v[t];
}

/* Lane l of to[i step] becomes scalar i from runs[l] + at, for i < length. */
INLINE void gather(real *const *runs, ptrdiff_t at, int length, vec *to, ptrdiff_t step) {
    if (length < PIECE_SCALARS) {
        for (int t = 0; t < length * PARTS; t++) {
            vreal v = {0};
            UNROLLED_FOR (l, LANES)
                v[l] = runs[l][at + t];
            to[t / PARTS * step].part[t % PARTS] = v;
        }
        return;
    }
    enum { UNROLLED = 4 };
    const int unrolled = step == 1 ? length & -(UNROLLED * PIECE_SCALARS) : 0;
    for (ptrdiff_t next = 0; next < unrolled; next += UNROLLED * PIECE_SCALARS) {
        UNROLLED_FOR (u, UNROLLED)
            gather_scalars(runs, at, next + u * PIECE_SCALARS, to, step);
    }
    for (ptrdiff_t next = unrolled; next < length; next += PIECE_SCALARS)
        gather_scalars(runs, at, piece_start(next, length), to, step);
}

/* The inverse of gather, for the runs whose bits are set. */
INLINE void scatter(real *const *runs, unsigned wanted, ptrdiff_t at, int length, const vec *from,
                    ptrdiff_t step) {
    if (length < PIECE_SCALARS) {
        for (int l = 0; l < LANES; l++)
            for (int t = 0; wanted >> l & 1 && t < length * PARTS; t++)
                runs[l][at + t] = from[t / PARTS * step].part[t % PARTS][l];
        return;
    }
    for (ptrdiff_t next = 0; next < length; next += PIECE_SCALARS) {
        const ptrdiff_t i = piece_start(next, length);
        vreal v[PIECE];
        UNROLLED_FOR (t, PIECE)
            v[t] = from[(i + t / PARTS) * step].part[t % PARTS];
        transpose_pieces(v);
        UNROLLED_FOR (t, PIECE)
            store_pieces(runs + t, wanted >> t, at + i * PARTS, v[t]);
    }
}

#endif
