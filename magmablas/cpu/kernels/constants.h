/* The solver's random values, drawn once for a plan: two butterflies and the probe. */
#ifndef BFLY_CPU_KERNELS_CONSTANTS_H
#define BFLY_CPU_KERNELS_CONSTANTS_H

#include "bfly/device/random.h"
#include "cpu/kernels/butterfly.h"
#include "cpu/pairs.h"

typedef struct {
    quad *u, *v;
    real *inverse_probe_norm;
    real (*probe)[2];
} constants;

INLINE constants carve_constants(arena *from, int n) {
    constants c;
    c.u = take(from, (size_t)quads_of(n) * sizeof *c.u);
    c.v = take(from, (size_t)quads_of(n) * sizeof *c.v);
    c.probe = take(from, (size_t)n * sizeof *c.probe);
    c.inverse_probe_norm = take(from, sizeof *c.inverse_probe_norm);
    return c;
}

static size_t constant_bytes(int n) {
    arena measure = {0};
    carve_constants(&measure, n);
    return measure.used;
}

INLINE void set_pair(real to[2], bfly_pair z) {
    to[0] = (real)z.re;
    to[1] = (real)z.im;
}

/* Quad i of a butterfly of order n. */
static quad draw_quad(int n, int i, uint64_t seed, int stream) {
    const bfly_pair idle = {BFLY_COMPLEX ? 0 : 1, 0};
    const int half = (n + 1) / 2, j = i + quads_of(n) < half ? i + quads_of(n) : n;
    quad q = {.at = {i, j, i + half, j + half}};
    for (int t = 0; t < QUAD; t++) {
        q.present |= (unsigned)(q.at[t] < n) << t;
        q.at[t] = q.at[t] < n ? q.at[t] : i;
    }
    for (int s = 0; s < QUAD; s++) {
        const int level = s < 2 ? BFLY_INNER_LEVEL : BFLY_OUTER_LEVEL;
        set_pair(q.phase[s],
                 has_member(&q, second_member(s))
                     ? bfly_phase(seed, stream + level, q.at[first_member(s)], BFLY_COMPLEX)
                     : idle);
    }
    return q;
}

static void draw_constants(int n, uint64_t seed, void *memory) {
    const constants c = carve_constants(&(arena){memory, 0}, n);
    for (int i = 0; i < quads_of(n); i++) {
        c.u[i] = draw_quad(n, i, seed, BFLY_STREAM_U);
        c.v[i] = draw_quad(n, i, seed, BFLY_STREAM_V);
    }
    real norm = 0;
    for (int i = 0; i < n; i++) {
        const bfly_pair p = bfly_probe(i);
        const real size = (real)(fabs(p.re) + (BFLY_COMPLEX ? fabs(p.im) : 0));
        set_pair(c.probe[i], p);
        norm = size > norm ? size : norm;
    }
    *c.inverse_probe_norm = 1 / norm;
}

#endif
