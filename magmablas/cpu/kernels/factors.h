/* The factors of a group of systems: P U^T (R A C) V Q = L U, with the scaling R and C, the
 * butterflies U and V, and the pivots P and Q. Each route leaves some of them the identity, so one
 * solve serves a group whose systems took different routes. */
#ifndef BFLY_CPU_KERNELS_FACTORS_H
#define BFLY_CPU_KERNELS_FACTORS_H

#include "cpu/kernels/cholesky.h"
#include "cpu/kernels/constants.h"
#include "cpu/kernels/decisions.h"

/* A diagonal of powers of two. An extreme system's may lie outside the range of reals: then
 * `exponent` holds them, and `factor` their ratios to the least of R, or to the largest of C. */
typedef struct {
    vreal *factor;
    vwhole *exponent;
} scaling;

typedef struct {
    vwhole route, outcome;
    vmask extreme;
    vreal condition;
} labels;

/* Pointers into a group's storage. That consists of vectors only, in a workspace and in a
 * bfly_factors alike. */
typedef struct {
    labels *labels;
    triangles lu;
    scaling rows, cols;
    const quad *u, *v;
    set mixed, extreme; /* the systems with butterflies, and with an extreme scaling */
} factors;

INLINE factors carve_factors(arena *from, int n) {
    factors f = {0};
    f.lu.a = take_columns(from, n, n);
    f.lu.inverse = take_columns(from, n, 1);
    f.lu.row_pivots = take_reals(from, n);
    f.lu.col_pivots = take_reals(from, n);
    f.rows = (scaling){take_reals(from, n), take_reals(from, n)};
    f.cols = (scaling){take_reals(from, n), take_reals(from, n)};
    f.labels = take(from, sizeof *f.labels);
    return f;
}

static size_t factor_bytes(int n) {
    arena measure = {0};
    carve_factors(&measure, n);
    return (measure.used + sizeof(vec) - 1) / sizeof(vec) * sizeof(vec);
}

/* The systems whose route needs no luck to be stable, and so counts as pivoted for the Rule. */
INLINE set stable_routes(vwhole routes) {
    return where((routes != BFLY_ROUTE_RBT) & (routes != BFLY_ROUTE_NOPIV));
}

/* The factors in some storage, for systems that took the given routes. */
INLINE factors factors_in(void *storage, int n, const constants *c, tools *t, vwhole routes) {
    factors f = carve_factors(&(arena){storage, 0}, n);
    f.lu.tools = t;
    f.u = c->u;
    f.v = c->v;
    f.mixed = where(routes == BFLY_ROUTE_RBT);
    f.lu.definite = where(routes == BFLY_ROUTE_CHOLESKY) == EVERY;
    if (!where((routes == BFLY_ROUTE_PARTIAL_PIVOTING) | (routes == BFLY_ROUTE_COMPLETE_PIVOTING)))
        f.lu.row_pivots = NULL;
    if (!where(routes == BFLY_ROUTE_COMPLETE_PIVOTING))
        f.lu.col_pivots = NULL;
    return f;
}

/* The storage that holds system k of stored factors. */
INLINE void *storage_of(void *stored, int n, int64_t k) {
    return (char *)stored + (size_t)(k / SYSTEMS) * factor_bytes(n);
}

static factors stored_factors(void *storage, int n, const constants *c, tools *t) {
    const labels *stored = carve_factors(&(arena){storage, 0}, n).labels;
    factors f = factors_in(storage, n, c, t, stored->route);
    f.extreme = where(stored->extreme);
    return f;
}

/* Makes a group's storage complete in itself, once its systems have their outcomes. */
static void label_factors(const factors *f, int n, int route, vreal condition, const int *outcomes,
                          int count) {
    const triangles all = carve_factors(&(arena){(char *)f->lu.a, 0}, n).lu;
    for (int v = 0; v < height_of(n); v++) {
        if (!f->lu.row_pivots)
            all.row_pivots[v] = rows_of(v);
        if (!f->lu.col_pivots)
            all.col_pivots[v] = rows_of(v);
    }
    f->labels->route = splat_whole(route);
    f->labels->condition = condition;
    f->labels->extreme = mask_of(f->extreme);
    for (int l = 0; l < LANES; l++)
        f->labels->outcome[l] = outcomes[least(l, count - 1)];
}

/* Copies the factors of system l of one group to the given systems of another. */
static void copy_factors(int n, const void *from, unsigned l, void *to, set members) {
    const vwhole *source = from;
    vwhole *target = to;

    for (size_t v = 0; v < factor_bytes(n) / sizeof *source; v++)
        target[v] = ACROSS ? blend_whole(mask_of(members), splat_whole(source[v][l]), target[v])
                           : source[v];
}

/* The factors of the transposed matrices. Their triangles are written to `room`. */
static factors transposed_factors(const factors *f, int n, vec *room) {
    transpose(n, f->lu.a, room);
    return (factors){
        f->labels, transposed_triangles(&f->lu, room), f->cols, f->rows, f->v, f->u, f->mixed,
        f->extreme};
}

/* The exponent of entry i of system l's scaling. */
INLINE int scale_exponent(const factors *f, const scaling *s, int i, unsigned l) {
    return f->extreme >> l & 1 ? (int)*whole_at(s->exponent, i, l)
                               : ilogb(*real_at(s->factor, i, l));
}

/* Readies L^-1 p for U^-1, as the Rule asks. */
INLINE void raise_probe(int n, bool pivoted, vec *z) {
    if (BFLY_COMPLEX)
        return;
    const int first = pivoted ? 0 : n - 1;
    for (int v = (int)vector_of(first); v < height_of(n); v++) {
        const vreal old = z[v].part[RE],
                    size = larger(splat(BFLY_LEAST_PROBE_ENTRY), absolute(old));
        const vreal raised = (vreal)((vwhole)size | ((vwhole)old ^ (vwhole)absolute(old)));
        z[v].part[RE] =
            ACROSS ? raised : blend((rows_of(v) >= first) & (rows_of(v) < n), raised, old);
    }
}

INLINE void solve_with_probe(int n, const triangles *t, vec *x, int columns, bool probing) {
    solve_lower(n, t, x, columns + probing);
    if (probing)
        raise_probe(n, t->row_pivots || t->definite, x + columns * pitch_of(n));
    solve_upper(n, t, x, columns + probing);
}

/* x = (R A C)^-1 b, where b may be x. If `probing`, the probe follows the columns of x, and meets
 * only the triangles. No system has both butterflies and pivots, so their order is free. */
OUTLINED void apply_inverse(const factors *f, int n, const vec *b, vec *x, int columns,
                            bool probing) {
    const vwhole *pivots = f->lu.row_pivots;
    if (ACROSS && f->mixed == EVERY) {
        mix_rows(f->u, false, EVERY, n, b, x, columns);
        solve_with_probe(n, &f->lu, x, columns, probing);
        mix_rows(f->v, true, EVERY, n, x, x, columns);
        return;
    }
    if (b == x || !pivots || !permute(n, pivots, b, x, columns)) {
        for (int j = 0; b != x && j < columns; j++)
            for (int v = 0; v < height_of(n); v++)
                put(x + j * pitch_of(n) + v, get(b + j * pitch_of(n) + v));
        if (pivots)
            swap_rows(n, pivots, 0, n, x, columns);
    }
    if (f->mixed)
        mix_rows(f->u, false, f->mixed, n, x, x, columns);
    solve_with_probe(n, &f->lu, x, columns, probing);
    if (f->lu.col_pivots)
        unswap_rows(n, f->lu.col_pivots, x, columns);
    if (f->mixed)
        mix_rows(f->v, true, f->mixed, n, x, x, columns);
}

#endif
