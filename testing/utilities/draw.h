/* Repeatable random numbers: each is a function of its index alone. */
#ifndef TESTING_UTILITIES_DRAW_H
#define TESTING_UTILITIES_DRAW_H

#include <math.h>
#include <stdint.h>

static inline uint64_t draw_bits(uint64_t index) {
    const uint64_t odd = 0xd6e8feb86659fd93U;
    uint64_t bits = index + odd;
    for (int round = 0; round < 3; round++)
        bits = (bits ^ bits >> 32) * odd;
    return bits ^ bits >> 32;
}

/* From -1 to 1. */
static inline double draw_real(uint64_t index) {
    return (double)(int64_t)draw_bits(index) * 0x1p-63;
}

/* A power of two from 2^least to 2^most. */
static inline double draw_scale(uint64_t index, int least, int most) {
    return ldexp(1, least + (int)(draw_bits(~index) % (uint64_t)(most - least + 1)));
}

#endif
