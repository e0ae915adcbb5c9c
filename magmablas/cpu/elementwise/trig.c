/* Sines and cosines to 1 ulp: a vector at a time from SLEEF, or else one at a time from libm. */
#include <stdbool.h>
#include <string.h>

#include "kernels.h"

#ifdef BFLY_HAVE_SLEEF
#include <sleef.h>

typedef real vector __attribute__((vector_size(BFLY_VECTOR_BYTES)));
enum { LANES = BFLY_VECTOR_BYTES / sizeof(real) };

/* SLEEF's names hold the type and the number of lanes. */
#if BFLY_VECTOR_BYTES == 64
#define SLEEF_s(name) Sleef_##name##f16_u10
#define SLEEF_d(name) Sleef_##name##d8_u10
#elif BFLY_VECTOR_BYTES == 32
#define SLEEF_s(name) Sleef_##name##f8_u10
#define SLEEF_d(name) Sleef_##name##d4_u10
#else
#define SLEEF_s(name) Sleef_##name##f4_u10
#define SLEEF_d(name) Sleef_##name##d2_u10
#endif
#if BFLY_DOUBLE
#define MATH SLEEF_d
#else
#define MATH SLEEF_s
#endif

static inline void sine_and_cosine(vector x, vector *s, vector *c) {
    __auto_type both = MATH(sincos)(x);
    *s = both.x;
    *c = both.y;
}

#else
#include <tgmath.h>

typedef real vector;
enum { LANES = 1 };
#define MATH(name) libm_##name

/* glibc reduces a large double with too few bits: its cos(0x1.6ac5b262ca1ffp849) is 8 ulps off. */
static inline bool needs_long_double(real x) {
    const real large = 0x1p26F;
    return BFLY_DOUBLE && fabs(x) > large;
}

static inline real libm_sin(real x) {
    return needs_long_double(x) ? (real)sinl(x) : sin(x);
}

static inline real libm_cos(real x) {
    return needs_long_double(x) ? (real)cosl(x) : cos(x);
}

/* Compilers make one call of the two. */
static inline void sine_and_cosine(real x, real *s, real *c) {
    *s = libm_sin(x);
    *c = libm_cos(x);
}
#endif

/* Up to a vector of elements, from the i-th on. */
static inline void trig_lanes(int64_t i, int64_t lanes, const real *x, real *s, real *c) {
    size_t bytes = (size_t)lanes * sizeof(real);
    vector angle = {0}, sine = {0}, cosine = {0};
    memcpy(&angle, x + i, bytes);
    if (s && c)
        sine_and_cosine(angle, &sine, &cosine);
    else if (s)
        sine = MATH(sin)(angle);
    else
        cosine = MATH(cos)(angle);
    if (s)
        memcpy(s + i, &sine, bytes);
    if (c)
        memcpy(c + i, &cosine, bytes);
}

void BFLY_VARIANT_NAME(bfly_trig)(int64_t first, int64_t end, const void *x, void *s, void *c) {
    int64_t i = first;
    for (; i + LANES <= end; i += LANES)
        trig_lanes(i, LANES, x, s, c);
    if (i < end)
        trig_lanes(i, end - i, x, s, c);
}
