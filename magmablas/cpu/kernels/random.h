/* The solver's random values, drawn once for a plan, and its butterflies at work. */
#ifndef BFLY_CPU_KERNELS_RANDOM_H
#define BFLY_CPU_KERNELS_RANDOM_H

#include "common/random.h"
#include "cpu/kernels/layout.h"
#include "cpu/pairs.h"

/* U^T x is the steps applied to x in order, each as bfly_phase defines it. Complex steps lengthen
 * a vector by sqrt(2), so a position without a partner is multiplied by 1 + phi = sqrt(2). */
typedef struct {
    const bfly_positions *pairs;
    const real (*phases)[2];
    int count;
} butterfly;
enum { BUTTERFLY_GAIN = BFLY_COMPLEX ? 4 : 1 }; /* of U and V together */

typedef struct {
    int *pair_count;
    real *probe_norm;
    real (*u)[2], (*v)[2], (*probe)[2];
    bfly_positions *pairs;
} constants;

INLINE constants carve_constants(arena *from, int n) {
    const size_t most = (size_t)bfly_most_pairs(n);
    constants c;
    c.u = take(from, most * sizeof *c.u);
    c.v = take(from, most * sizeof *c.v);
    c.probe = take(from, (size_t)n * sizeof *c.probe);
    c.probe_norm = take(from, sizeof *c.probe_norm);
    c.pairs = take(from, most * sizeof *c.pairs);
    c.pair_count = take(from, sizeof *c.pair_count);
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

static void draw_constants(int n, uint64_t seed, void *memory) {
    const constants c = carve_constants(&(arena){memory, 0}, n);
    const bfly_pair alone = {BFLY_COMPLEX ? sqrt(2.0) - 1 : 1, 0};
    *c.pair_count = bfly_list_pairs(n, c.pairs);
    for (int k = 0; k < *c.pair_count; k++) {
        const bfly_positions at = c.pairs[k];
        const bool paired = at.i != at.j;
        set_pair(c.u[k],
                 paired ? bfly_phase(seed, BFLY_STREAM_U + at.level, at.i, BFLY_COMPLEX) : alone);
        set_pair(c.v[k],
                 paired ? bfly_phase(seed, BFLY_STREAM_V + at.level, at.i, BFLY_COMPLEX) : alone);
    }
    *c.probe_norm = 0;
    for (int i = 0; i < n; i++) {
        const bfly_pair p = bfly_probe(i);
        const real size = (real)(fabs(p.re) + (BFLY_COMPLEX ? fabs(p.im) : 0));
        set_pair(c.probe[i], p);
        *c.probe_norm = size > *c.probe_norm ? size : *c.probe_norm;
    }
}

INLINE butterfly butterfly_of(const constants *c, real (*phases)[2]) {
    return (butterfly){c->pairs, (const real(*)[2])phases, *c->pair_count};
}

/* One step on a pair. Without a partner a and b are the same, and a is the result. */
INLINE void step(vreal c, vreal s, vec *a, vec *b) {
    const vec x = *a, y = *b;
    if (BFLY_COMPLEX) {
        *a = minus_product(x, y, make(-c, -s));
        EACH_PART (p)
            b->part[p] = plus_times(-a->part[p], x.part[p], splat(2));
    } else {
        a->part[RE] = plus_times(c * x.part[RE], s, y.part[RE]);
        b->part[RE] = minus_times(c * y.part[RE], s, x.part[RE]);
    }
}

/* The transposed step. */
INLINE void step_back(vreal c, vreal s, bool paired, vec *a, vec *b) {
    const vec x = *a, y = *b;
    if (BFLY_COMPLEX && paired) {
        *a = add(x, y);
        *b = multiply(subtract(x, y), make(c, s));
    } else {
        step(c, -s, a, b);
    }
}

/* x = W^T x, or x = W x if `back`, in the given systems. */
INLINE void mix_rows(const butterfly *w, bool back, set members, int n, vec *x, int columns) {
    const vmask mask = mask_of(members);
    for (int done = 0; done < w->count; done++) {
        const int k = back ? w->count - 1 - done : done, i = w->pairs[k].i, j = w->pairs[k].j;
        const vreal c = splat(w->phases[k][0]), s = splat(w->phases[k][1]);
        for (vec *column = x; column < x + columns * pitch_of(n); column += pitch_of(n)) {
            vec a = entry(column, i), b = entry(column, j);
            if (back)
                step_back(c, s, i != j, &a, &b);
            else
                step(c, s, &a, &b);
            if (members != EVERY) {
                a = choose(mask, a, entry(column, i));
                b = choose(mask, b, entry(column, j));
            }
            set_entry(column, j, b);
            set_entry(column, i, a);
        }
    }
}

/* a = a W. */
INLINE void mix_columns(const butterfly *w, int n, vec *a) {
    for (int k = 0; k < w->count; k++) {
        const vreal c = splat(w->phases[k][0]), s = splat(w->phases[k][1]);
        vec *left = a + w->pairs[k].i * pitch_of(n), *right = a + w->pairs[k].j * pitch_of(n);
        for (int v = 0; v < height_of(n); v++) {
            vec x = get(left + v), y = get(right + v);
            step(c, s, &x, &y);
            put(right + v, y);
            put(left + v, x);
        }
    }
}

/* a = U^T a V. */
OUTLINED void mix_matrix(const butterfly *u, const butterfly *v, int n, vec *a) {
    mix_columns(v, n, a);
    mix_rows(u, false, EVERY, n, a, n);
}

#endif
