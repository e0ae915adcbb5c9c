/* Vectors of reals and of scalars, in GCC's vector extensions. An x86 intrinsic stands in only
 * where they cannot name the instruction. No operation mixes lanes, unless it says so. */
#ifndef BFLY_CPU_KERNELS_SIMD_H
#define BFLY_CPU_KERNELS_SIMD_H

#include <math.h>
#include <stdbool.h>

#include "cpu/kernels/real.h"

#define LANES (BFLY_VECTOR_BYTES / (BFLY_DOUBLE ? 8 : 4))

typedef real vreal __attribute__((vector_size(BFLY_VECTOR_BYTES)));
typedef whole vwhole __attribute__((vector_size(BFLY_VECTOR_BYTES)));
typedef vwhole vmask; /* each lane is 0 or -1 */

/* The list f(0, x), f(1, x), ... with one item per lane. */
#define LIST_2(f, x, i) f(i, x), f((i) + 1, x)
#define LIST_4(f, x, i) LIST_2(f, x, i), LIST_2(f, x, (i) + 2)
#define LIST_8(f, x, i) LIST_4(f, x, i), LIST_4(f, x, (i) + 4)
#if LANES == 2
#define EACH_LANE(f, x) LIST_2(f, x, 0)
#elif LANES == 4
#define EACH_LANE(f, x) LIST_4(f, x, 0)
#elif LANES == 8
#define EACH_LANE(f, x) LIST_8(f, x, 0)
#else
#define EACH_LANE(f, x) LIST_8(f, x, 0), LIST_8(f, x, 8)
#endif
#define SAME(i, x) (x)
#define COUNT_FROM(i, x) ((x) + (i))

/* Lane i of the result is lane f(i, x) of a, followed by b. */
#ifdef __clang__
#define SHUFFLE(a, b, f, x) __builtin_shufflevector(a, b, EACH_LANE(f, x))
#else
#define SHUFFLE(a, b, f, x) __builtin_shuffle(a, b, (vwhole){EACH_LANE(f, x)})
#endif

#if BFLY_DOUBLE
#define X86_TYPED(name) name##_pd
#else
#define X86_TYPED(name) name##_ps
#endif
#if BFLY_VECTOR_BYTES == 64 && defined(__AVX512DQ__)
#include <immintrin.h>
#define X86(name) X86_TYPED(_mm512_##name)
#elif BFLY_VECTOR_BYTES == 32 && defined(__AVX2__)
#include <immintrin.h>
#define X86(name) X86_TYPED(_mm256_##name)
#elif BFLY_VECTOR_BYTES == 16 && defined(__SSE2__)
#include <emmintrin.h>
#define X86(name) X86_TYPED(_mm_##name)
#endif

/* ---- Reals ---------------------------------------------------------------------------------- */

INLINE vreal splat(real x) {
    return (vreal){EACH_LANE(SAME, x)};
}

INLINE vwhole splat_whole(whole x) {
    return (vwhole){EACH_LANE(SAME, x)};
}

INLINE vwhole lane_numbers(void) {
    return (vwhole){EACH_LANE(COUNT_FROM, 0)};
}

/* a where the mask is set, else b. */
INLINE vreal blend(vmask mask, vreal a, vreal b) {
#if defined(X86) && BFLY_VECTOR_BYTES == 32
    return X86(blendv)(b, a, (vreal)mask);
#else
    return (vreal)((mask & (vmask)a) | (~mask & (vmask)b));
#endif
}

INLINE vwhole blend_whole(vmask mask, vwhole a, vwhole b) {
    return (vwhole)blend(mask, (vreal)a, (vreal)b);
}

/* Bit l is set if lane l is. */
INLINE unsigned mask_bits(vmask mask) {
#if defined(X86) && BFLY_VECTOR_BYTES == 64
    return BFLY_DOUBLE ? _mm512_movepi64_mask((__m512i)mask) : _mm512_movepi32_mask((__m512i)mask);
#elif defined(X86)
    return (unsigned)X86(movemask)((vreal)mask);
#else
    unsigned bits = 0;
    for (int l = 0; l < LANES; l++)
        bits |= (unsigned)(mask[l] & 1) << l;
    return bits;
#endif
}

/* Both give b if either is NaN. */
INLINE vreal larger(vreal a, vreal b) {
#ifdef X86
    return X86(max)(a, b);
#else
    return blend(a > b, a, b);
#endif
}

INLINE vreal smaller(vreal a, vreal b) {
#ifdef X86
    return X86(min)(a, b);
#else
    return blend(a < b, a, b);
#endif
}

/* c + a b and c - a b. Naming the fused product makes every copy of a formula round alike. */
INLINE vreal plus_times(vreal c, vreal a, vreal b) {
#if defined(X86) && BFLY_VECTOR_BYTES > 16
    return X86(fmadd)(a, b, c);
#else
    return c + a * b;
#endif
}

INLINE vreal minus_times(vreal c, vreal a, vreal b) {
#if defined(X86) && BFLY_VECTOR_BYTES > 16
    return X86(fnmadd)(a, b, c);
#else
    return c - a * b;
#endif
}

INLINE vreal square_root(vreal x) {
#ifdef X86
    return X86(sqrt)(x);
#else
    for (int l = 0; l < LANES; l++)
        x[l] = (real)sqrt(x[l]);
    return x;
#endif
}

INLINE vreal absolute(vreal x) {
    return (vreal)((vwhole)x & ~(vwhole)splat((real)-0.0));
}

/* The power of two that brings a normal x below REAL_MAX / 2 into [1, 2). */
INLINE vreal unit_scale(vreal x) {
    const vwhole exponent_bits = (vwhole)splat((real)INFINITY);
    return (vreal)(exponent_bits - (vwhole)splat(REAL_MIN) - ((vwhole)x & exponent_bits));
}

/* Bounds on 1 / x from above, which take a fraction of a division's time. They hold for x up to
 * REAL_MAX; one below REAL_MIN, or NaN, counts as REAL_MIN. */
INLINE vreal invertible(vreal x) {
    return smaller(larger(x, splat(REAL_MIN)), splat(REAL_MAX / 4));
}

/* At most an eighth too large: the straight lines between the reciprocals of powers of two. */
INLINE vreal rough_reciprocal(vreal x) {
    return (vreal)((vwhole)splat(1) * 2 - (vwhole)invertible(x));
}

/* At most 0.4% too large: it divides that excess out, by the chord of 1 / t from 1 to 9/8. */
INLINE vreal close_reciprocal(vreal x) {
    const vreal rough = rough_reciprocal(x);
    return rough * minus_times(splat((real)17 / 9), splat((real)8 / 9), rough * invertible(x));
}

/* Whether 1 / limit <= x <= limit. */
INLINE vmask bounded(vreal x, real limit) {
    return (x >= splat(1 / limit)) & (x <= splat(limit));
}

/* ---- Scalars, with real and imaginary parts in separate vectors ----------------------------- */

typedef struct {
    vreal part[PARTS];
} vec;
enum { RE = 0, IM = PARTS - 1 };

#define EACH_PART(p) UNROLLED_FOR (p, PARTS)

/* Part by part, because compilers copy a structure in pieces narrower than a vector. */
INLINE vec get(const vec *from) {
    vec z;
    EACH_PART (p)
        z.part[p] = from->part[p];
    return z;
}

INLINE void put(vec *to, vec z) {
    EACH_PART (p)
        to->part[p] = z.part[p];
}

/* z, held in registers: compilers would rather load it again for each product. */
INLINE vec held(vec z) {
#ifdef X86
    EACH_PART (p)
        __asm__("" : "+v"(z.part[p]));
#endif
    return z;
}

/* Real types drop im. */
INLINE vec make(vreal re, vreal im) {
    vec z;
    z.part[IM] = im;
    z.part[RE] = re;
    return z;
}

INLINE vec from_real(real x) {
    return make(splat(x), splat(0));
}

INLINE vec choose(vmask mask, vec a, vec b) {
    EACH_PART (p)
        a.part[p] = blend(mask, a.part[p], b.part[p]);
    return a;
}

/* z where the mask is set, else 0. */
INLINE vec only(vmask mask, vec z) {
    EACH_PART (p)
        z.part[p] = (vreal)(mask & (vmask)z.part[p]);
    return z;
}

INLINE vec add(vec a, vec b) {
    EACH_PART (p)
        a.part[p] += b.part[p];
    return a;
}

INLINE vec subtract(vec a, vec b) {
    EACH_PART (p)
        a.part[p] -= b.part[p];
    return a;
}

INLINE vec scaled(vec z, vreal factor) {
    EACH_PART (p)
        z.part[p] *= factor;
    return z;
}

INLINE vec conjugate(vec z) {
    return make(z.part[RE], -z.part[IM]);
}

INLINE vec real_part(vec z) {
    return make(z.part[RE], splat(0));
}

/* |re z| + |im z|. */
INLINE vreal magnitude(vec z) {
    return BFLY_COMPLEX ? absolute(z.part[RE]) + absolute(z.part[IM]) : absolute(z.part[RE]);
}

INLINE vec multiply(vec a, vec b) {
    vec z = scaled(a, b.part[RE]);
    if (!BFLY_COMPLEX)
        return z;
    return make(minus_times(z.part[RE], a.part[IM], b.part[IM]),
                plus_times(z.part[IM], a.part[RE], b.part[IM]));
}

/* c - a b. */
INLINE vec minus_product(vec c, vec a, vec b) {
    EACH_PART (p)
        c.part[p] = minus_times(c.part[p], a.part[p], b.part[RE]);
    if (!BFLY_COMPLEX)
        return c;
    return make(plus_times(c.part[RE], a.part[IM], b.part[IM]),
                minus_times(c.part[IM], a.part[RE], b.part[IM]));
}

/* 1 / z, for a magnitude bounded by SQUARE_LIMIT. */
INLINE vec reciprocal(vec z) {
    if (!BFLY_COMPLEX)
        return make(1 / z.part[RE], splat(0));
    return scaled(conjugate(z), 1 / plus_times(z.part[RE] * z.part[RE], z.part[IM], z.part[IM]));
}

#endif
