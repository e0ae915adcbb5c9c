/* The random values of the solver: butterflies, the probe, and the right-hand side that tests
 * stored factors. Each is a pure function of its position, so both back ends draw the same ones. */
#ifndef BFLY_DEVICE_RANDOM_H
#define BFLY_DEVICE_RANDOM_H

#include <stdint.h>

#include "bfly/device/portable.h"

typedef struct {
    double re, im;
} bfly_pair;

/* Independent streams of values. A butterfly takes one for each of its two levels. */
enum {
    BFLY_STREAM_U = 0,
    BFLY_STREAM_V = 2,
    BFLY_STREAM_PROBE = 4,
    BFLY_STREAM_TRIAL = 5,
    BFLY_STREAM_COUNT = 6
};

/* SplitMix64's output function. */
BFLY_INLINE uint64_t bfly_scramble(uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* Value i of a stream: uniform in [-1, 1) + i [-1, 1). */
BFLY_INLINE bfly_pair bfly_uniform(uint64_t seed, int stream, int i) {
    const uint64_t golden = 0x9e3779b97f4a7c15U;
    uint64_t position = (uint64_t)i * BFLY_STREAM_COUNT + (uint64_t)stream + 1;
    uint64_t bits = bfly_scramble(bfly_scramble(seed) + position * golden);
    bfly_pair z = {(double)(bits >> 32) * 0x1p-31 - 1, (double)(bits & 0xffffffffU) * 0x1p-31 - 1};
    return z;
}

/* A point (c, s) of the unit circle. The butterfly step on a pair (a, b) is
 *     complex: (a + phi b, a - phi b) with phi = c + i s, so the phase comes before the sum;
 *     real:    (c a + s b, c b - s a), at least 22 degrees from either axis, so that it mixes. */
BFLY_INLINE bfly_pair bfly_phase(uint64_t seed, int stream, int i, int is_complex) {
    bfly_pair u = bfly_uniform(seed, stream, i);
    double t = is_complex ? u.re : 0.43 + 0.23 * u.re; /* the tangent of half the angle */
    double scale = 1 / (1 + t * t);
    bfly_pair phase = {(u.im < 0 ? -scale : scale) * (1 - t * t), 2 * t * scale};
    return phase;
}

/* Entry i of the probe, whatever the seed. Real types take the real part. */
BFLY_INLINE bfly_pair bfly_probe(int i) {
    return bfly_uniform(0, BFLY_STREAM_PROBE, i);
}

/* Entry i of the right-hand side, of the scaled system, on which bfly_factor tests its factors. */
BFLY_INLINE bfly_pair bfly_trial(int i) {
    return bfly_uniform(0, BFLY_STREAM_TRIAL, i);
}

#endif
