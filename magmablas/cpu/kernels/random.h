/* The solver's random values, drawn once for a plan, and its butterflies at work. */
#ifndef BFLY_CPU_KERNELS_RANDOM_H
#define BFLY_CPU_KERNELS_RANDOM_H

#include "common/random.h"
#include "cpu/kernels/lookahead.h"
#include "cpu/pairs.h"

/* U^T x is the steps applied to x in order, each as bfly_phase defines it. Complex steps lengthen
 * a vector by sqrt(2), so a position without a partner is multiplied by 1 + phi = sqrt(2).
 *
 * Both halves are split at the same distance, so that the positions fall into sets of up to four
 * that mix only with each other. The full sets come first, with QUAD steps each. */
enum { QUAD = 4 };
typedef struct {
    const bfly_positions *pairs;
    const real (*phases)[2];
    int count;
    int in_quads; /* the steps of the full sets */
} butterfly;
enum { BUTTERFLY_GAIN = BFLY_COMPLEX ? 4 : 1 }; /* of U and V together */

typedef struct {
    int *pair_count, *in_quads;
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
    c.in_quads = take(from, sizeof *c.in_quads);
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

static void list_steps(int n, const constants *c) {
    const int half = (n + 1) / 2, quarter = (half + 1) / 2;
    int count = 0;
    *c->in_quads = 0;
    for (int i = 0; i < quarter; i++) {
        const int j = i + quarter < half ? i + quarter : n;
        const int steps[QUAD][2] = {{i, j}, {i + half, j + half}, {i, i + half}, {j, j + half}};
        for (int s = 0; s < QUAD; s++) {
            const int a = steps[s][0], b = steps[s][1],
                      level = s < 2 ? BFLY_INNER_LEVEL : BFLY_OUTER_LEVEL;
            if (a < n)
                c->pairs[count++] = (bfly_positions){a, b < n ? b : a, level};
        }
        if (j + half < n)
            *c->in_quads = count;
    }
    *c->pair_count = count;
}

static void draw_constants(int n, uint64_t seed, void *memory) {
    const constants c = carve_constants(&(arena){memory, 0}, n);
    const bfly_pair alone = {BFLY_COMPLEX ? sqrt(2.0) - 1 : 1, 0};
    list_steps(n, &c);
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
    return (butterfly){c->pairs, (const real(*)[2])phases, *c->pair_count, *c->in_quads};
}

/* One step on a pair. Without a partner a and b are the same, and a is the result. */
INLINE void step(vreal c, vreal s, vec *a, vec *b) {
    const vec x = *a, y = *b;
    if (BFLY_COMPLEX) {
        *b = minus_product(x, y, make(c, s));
        EACH_PART (p)
            a->part[p] = plus_times(-b->part[p], x.part[p], splat(2));
    } else {
        a->part[RE] = plus_times(c * x.part[RE], s, y.part[RE]);
        b->part[RE] = minus_times(c * y.part[RE], s, x.part[RE]);
    }
}

/* The transposed step. */
INLINE void step_back(vreal c, vreal s, bool paired, vec *a, vec *b) {
    if (BFLY_COMPLEX && paired) {
        const vec difference = subtract(*a, *b);
        *a = add(*a, *b);
        *b = multiply(difference, make(c, s));
    } else {
        step(c, -s, a, b);
    }
}

/* Steps k to k + size - 1, with their phases and the positions that they touch: size is 1, for a
 * pair, or QUAD. */
typedef struct {
    vreal c[QUAD], s[QUAD];
    int at[QUAD];
} stage;

INLINE stage stage_at(const butterfly *w, int k, int size) {
    stage g;
    UNROLLED_FOR (t, size) {
        g.c[t] = splat(w->phases[k + t][0]);
        g.s[t] = splat(w->phases[k + t][1]);
    }
    UNROLLED_FOR (t, (size + 1) / 2) {
        g.at[2 * t] = w->pairs[k + t].i;
        g.at[2 * t + 1] = w->pairs[k + t].j;
    }
    return g;
}

INLINE int positions_of(int size) {
    return size == QUAD ? QUAD : 2;
}

INLINE void apply_stage(const stage *g, int size, bool back, vec z[QUAD]) {
    UNROLLED_FOR (done, size) {
        const int t = back ? size - 1 - done : done;
        vec *a = z + (t < 2 ? 2 * t : t - 2), *b = a + (t < 2 ? 1 : 2);
        if (back)
            step_back(g->c[t], g->s[t], size == QUAD || g->at[0] != g->at[1], a, b);
        else
            step(g->c[t], g->s[t], a, b);
    }
}

/* Applies a stage to the rows of some columns, `apart` vectors from each other. */
INLINE void mix_stage(const butterfly *w, int k, int size, bool back, set members, vec *x,
                      ptrdiff_t apart, int columns) {
    const stage g = stage_at(w, k, size);
    for (; columns > 0; columns--, x += apart) {
        vec z[QUAD];
        UNROLLED_FOR (t, positions_of(size))
            z[t] = entry(x, g.at[t]);
        apply_stage(&g, size, back, z);
        if (members != EVERY) {
            UNROLLED_FOR (t, positions_of(size))
                z[t] = choose(mask_of(members), z[t], entry(x, g.at[t]));
        }
        UNROLLED_FOR (t, positions_of(size))
            set_entry(x, g.at[positions_of(size) - 1 - t], z[positions_of(size) - 1 - t]);
    }
}

/* x = W^T x in the given systems. */
INLINE void mix_rows(const butterfly *w, set members, int n, vec *x, int columns) {
    for (int k = 0; k < w->in_quads; k += QUAD)
        mix_stage(w, k, QUAD, false, members, x, pitch_of(n), columns);
    for (int k = w->in_quads; k < w->count; k++)
        mix_stage(w, k, 1, false, members, x, pitch_of(n), columns);
}

/* x = W x in the given systems. */
INLINE void unmix_rows(const butterfly *w, set members, int n, vec *x, int columns) {
    for (int k = 0; k < w->in_quads; k += QUAD)
        mix_stage(w, k, QUAD, true, members, x, pitch_of(n), columns);
    for (int k = w->count - 1; k >= w->in_quads; k--)
        mix_stage(w, k, 1, true, members, x, pitch_of(n), columns);
}

/* Applies a stage to the columns of `from`, and writes them to `to`. */
INLINE void mix_columns(const butterfly *w, int k, int size, int n, const vec *from, vec *to,
                        lookahead *ahead) {
    const stage g = stage_at(w, k, size);
    for (int v = 0; v < height_of(n); v++) {
        fetch_ahead(ahead, 2);
        vec z[QUAD];
        UNROLLED_FOR (t, positions_of(size))
            z[t] = get(from + g.at[t] * pitch_of(n) + v);
        apply_stage(&g, size, false, z);
        UNROLLED_FOR (t, positions_of(size))
            put(to + g.at[positions_of(size) - 1 - t] * pitch_of(n) + v,
                z[positions_of(size) - 1 - t]);
    }
}

/* to = U^T from V. A position's inner step is its first, so that step reads `from`. */
OUTLINED void mix_matrix(const butterfly *u, const butterfly *v, int n, const vec *from, vec *to,
                         lookahead *ahead) {

    for (int k = 0; k < v->in_quads; k += QUAD)
        mix_columns(v, k, QUAD, n, from, to, ahead);
    for (int k = v->in_quads; k < v->count; k++)
        mix_columns(v, k, 1, n, v->pairs[k].level == BFLY_INNER_LEVEL ? from : to, to, ahead);
    for (int j = 0; j < n; j += TOGETHER)
        mix_rows(u, EVERY, n, to + j * pitch_of(n), least(TOGETHER, n - j));
}

#endif
