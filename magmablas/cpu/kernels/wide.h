/* A residual summed in twice the precision: of floats in doubles, and of doubles in pairs. */
#ifndef BFLY_CPU_KERNELS_WIDE_H
#define BFLY_CPU_KERNELS_WIDE_H

#include "cpu/kernels/sharing.h"

#if BFLY_DOUBLE

/* The rounded sum, and what rounding took from it. */
typedef struct {
    vreal high, low;
} wide_sum;

INLINE wide_sum widen(vreal x) {
    return (wide_sum){x, splat(0)};
}

INLINE vreal narrow(wide_sum s) {
    return s.high + s.low;
}

/* a b, rounded, where no compiler can fuse it with a sum. */
INLINE vreal rounded_product(vreal a, vreal b) {
    vreal product = a * b;
#ifdef X86
    __asm__("" : "+v"(product));
#else
    __asm__("" : "+m"(product));
#endif
    return product;
}

/* product - a b, for the rounded product. Without a fused instruction, by Dekker's halves. */
INLINE vreal product_excess(vreal product, vreal a, vreal b) {
#if defined(X86) && BFLY_VECTOR_BYTES > 16
    return minus_times(product, a, b);
#else
    const vwhole upper_half = splat_whole(-((whole)1 << 27));
    const vreal a1 = (vreal)((vwhole)a & upper_half), b1 = (vreal)((vwhole)b & upper_half);
    return product - a1 * b1 - a1 * (b - b1) - (a - a1) * b1 - (a - a1) * (b - b1);
#endif
}

/* s - a b, by Knuth's exact sum. */
INLINE wide_sum wide_minus_times(wide_sum s, vreal a, vreal b) {
    const vreal product = rounded_product(a, b), high = s.high - product, taken = s.high - high;
    const vreal lost = (s.high - (high + taken)) + (taken - product);
    return (wide_sum){high, s.low + (lost + product_excess(product, a, b))};
}

#else

typedef float vhalf __attribute__((vector_size(BFLY_VECTOR_BYTES / 2)));
typedef double vdouble __attribute__((vector_size(BFLY_VECTOR_BYTES)));
typedef union {
    vreal all;
    vhalf half[2];
} halves;

typedef struct {
    vdouble half[2];
} wide_sum;

INLINE wide_sum widen(vreal x) {
    const halves h = {x};
    return (wide_sum){
        {__builtin_convertvector(h.half[0], vdouble), __builtin_convertvector(h.half[1], vdouble)}};
}

INLINE vreal narrow(wide_sum s) {
    return (halves){.half = {__builtin_convertvector(s.half[0], vhalf),
                             __builtin_convertvector(s.half[1], vhalf)}}
        .all;
}

INLINE wide_sum wide_minus_times(wide_sum s, vreal a, vreal b) {
    UNROLLED_FOR (h, 2)
        s.half[h] -= widen(a).half[h] * widen(b).half[h];
    return s;
}

#endif

/* r = b - A y in h vectors from v on. */
INLINE void wide_tile(int n, const vec *a, const vec *b, const vec *y, vec *r, int v, int h) {
    wide_sum sums[2][PARTS];
    UNROLLED_FOR (i, h)
        EACH_PART (p)
            sums[i][p] = widen(b[v + i].part[p]);
    for (int k = 0; k < n; k++) {
        const vec known = entry(y, k);
        UNROLLED_FOR (i, h) {
            const vec z = get(a + k * pitch_of(n) + v + i);
            EACH_PART (p)
                sums[i][p] = wide_minus_times(sums[i][p], z.part[p], known.part[RE]);
            if (BFLY_COMPLEX) {
                sums[i][RE] = wide_minus_times(sums[i][RE], z.part[IM], -known.part[IM]);
                sums[i][IM] = wide_minus_times(sums[i][IM], z.part[RE], known.part[IM]);
            }
        }
    }
    UNROLLED_FOR (i, h)
        EACH_PART (p)
            r[v + i].part[p] = narrow(sums[i][p]);
}

typedef struct {
    int n;
    const vec *a, *b, *y;
    vec *r;
} wide_task;

OUTLINED void wide_range(const void *argument, int v, int end, tools *t) {
    const wide_task s = *(const wide_task *)argument;
    (void)t;
    for (; v + 2 <= end; v += 2)
        wide_tile(s.n, s.a, s.b, s.y, s.r, v, 2);
    if (v < end)
        wide_tile(s.n, s.a, s.b, s.y, s.r, v, 1);
}

INLINE void wide_residual(int n, const vec *a, const vec *b, const vec *y, vec *r, tools *t) {
    share(t, height_of(n), grain_for(2 * n * READING), wide_range, &(wide_task){n, a, b, y, r});
}

#endif
