/* The solver's butterflies at work on rows and columns. */
#ifndef BFLY_CPU_KERNELS_BUTTERFLY_H
#define BFLY_CPU_KERNELS_BUTTERFLY_H

#include "cpu/kernels/lookahead.h"

/* Both halves of a butterfly are split at the same distance, so the positions fall into quads that
 * mix only with each other. U^T x takes each quad through four steps, as bfly_phase defines them,
 * on its members (0, 1), (2, 3), (0, 2) and (1, 3).
 *
 * The last quads may lack members. A step without its second member leaves the first as it is, and
 * an absent member has the position of an earlier one, so it may be read, and written first. */
enum { QUAD = 4, ALL_MEMBERS = (1 << QUAD) - 1 };
typedef struct {
    real phase[QUAD][2];
    int at[QUAD];
    unsigned present; /* bit t stands for member t */
} quad;

INLINE int first_member(int step) {
    return step < 2 ? 2 * step : step - 2;
}

INLINE int second_member(int step) {
    return step < 2 ? 2 * step + 1 : step;
}

INLINE bool has_member(const quad *q, int t) {
    return t == 0 || q->present >> t & 1;
}

/* A butterfly of order n is an array of so many quads. */
INLINE int quads_of(int n) {
    return (n + QUAD - 1) / QUAD;
}

enum { BUTTERFLY_GAIN = BFLY_COMPLEX ? 4 : 1 }; /* of U and V together, at most */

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
INLINE void step_back(vreal c, vreal s, vec *a, vec *b) {
    if (BFLY_COMPLEX) {
        const vec difference = subtract(*a, *b);
        *a = add(*a, *b);
        *b = multiply(difference, make(c, s));
    } else {
        step(c, -s, a, b);
    }
}

/* Takes the members of a quad through its steps, or back. */
INLINE void mix_quad(const quad *q, bool back, vec z[QUAD]) {
    UNROLLED_FOR (done, QUAD) {
        const int s = back ? QUAD - 1 - done : done;
        const vreal re = splat(q->phase[s][0]), im = splat(q->phase[s][1]);
        if (back)
            step_back(re, im, z + first_member(s), z + second_member(s));
        else
            step(re, im, z + first_member(s), z + second_member(s));
    }
}

/* Mixes the rows of a quad in one column, in the given systems. The others are copied. */
INLINE void mix_entries(const quad *q, bool back, set members, const vec *from, vec *to) {
    vec z[QUAD];
    UNROLLED_FOR (t, QUAD)
        z[t] = back && !has_member(q, t) ? from_real(0) : held(entry(from, q->at[t]));
    mix_quad(q, back, z);
    if (members != EVERY) {
        UNROLLED_FOR (t, QUAD)
            z[t] = choose(mask_of(members), z[t], entry(from, q->at[t]));
    }
    UNROLLED_FOR (t, QUAD)
        set_entry(to, q->at[QUAD - 1 - t], z[QUAD - 1 - t]);
}

/* to = W^T from in the given systems, or W from if `back`. */
INLINE void mix_rows(const quad *w, bool back, set members, int n, const vec *from, vec *to,
                     int columns) {
    for (ptrdiff_t at = 0; at < columns * pitch_of(n); at += pitch_of(n))
        for (const quad *q = w; q < w + quads_of(n); q++)
            mix_entries(q, back, members, from + at, to + at);
}

/* Multiplies the columns of a quad of V by U^T. */
OUTLINED void mix_down_columns(const quad *u, const quad *columns, int n, vec *a,
                               lookahead *ahead) {
    vec *x[QUAD];
    UNROLLED_FOR (t, QUAD)
        x[t] = a + columns->at[t] * pitch_of(n);
    for (const quad *q = u; q < u + quads_of(n); q++) {
        fetch_ahead(ahead, 2 * QUAD);
        UNROLLED_FOR (t, QUAD) {
            if (has_member(columns, t))
                mix_entries(q, false, EVERY, x[t], x[t]);
        }
    }
}

#endif
