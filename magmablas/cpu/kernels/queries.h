/* The determinant and the condition estimate, from stored factors of any route. Both work on the
 * caller's matrix through exponents, so that no scaling is too large for them. */
#ifndef BFLY_CPU_KERNELS_QUERIES_H
#define BFLY_CPU_KERNELS_QUERIES_H

#include <complex.h>
#include <limits.h>

#include "cpu/kernels/records.h"

INLINE double complex value_at(const vec *column, int i, unsigned l) {
    const double im = BFLY_COMPLEX ? *part_at(column, i, l, IM) : 0;
    return *part_at(column, i, l, RE) + im * I;
}

INLINE void set_value(vec *column, int i, unsigned l, double complex z) {
    *part_at(column, i, l, IM) = (real)cimag(z);
    *part_at(column, i, l, RE) = (real)creal(z);
}

/* Calls `query` on each group that this thread takes, with its stored factors. */
static void run_query(const bfly_solver_task *task, bfly_team *team, void *memory,
                      void (*query)(const worker *, const group *, const factors *)) {
    worker w;
    start_worker(&w, task, team, memory);
    /* The determinant has no workspace. Stored factors share vectors only at small orders. */
    const size_t on_stack = !memory && has_lanes_apart(w.job) ? factor_bytes(w.n) : 0;
    void *room = __builtin_alloca_with_align(on_stack, CHAR_BIT * sizeof(vreal));
    if (on_stack)
        w.gathered = room;
    for (int64_t k, end; bfly_team_take(team, &k, &end);) {
        for (; k < end; k += SYSTEMS) {
            group g;
            start_group(&g, k, end);
            factors f = stored_factors(storage_to_read(&w, &g), w.n, &w.constants, &w.tools);
            query(&w, &g, &f);
        }
    }
}

/* ---- The determinant ------------------------------------------------------------------------ */

/* mantissa 2^exponent. */
typedef struct {
    double complex mantissa;
    int64_t exponent;
} wide;

static void multiply_wide(wide *product, double complex z) {
    int exponent;
    product->mantissa *= z;
    (void)frexp(fmax(fabs(creal(product->mantissa)), fabs(cimag(product->mantissa))), &exponent);
    product->mantissa =
        ldexp(creal(product->mantissa), -exponent) + ldexp(cimag(product->mantissa), -exponent) * I;
    product->exponent += exponent;
}

/* Rotations have determinant 1. */
static void divide_by_butterfly(wide *product, const quad *w, int n) {
    for (const quad *q = w; BFLY_COMPLEX && q < w + quads_of(n); q++)
        for (int s = 0; s < QUAD; s++)
            if (has_member(q, second_member(s)))
                multiply_wide(product, -0.5 / (q->phase[s][0] + q->phase[s][1] * I));
}

static wide determinant(const factors *f, int n, unsigned l) {
    wide product = {1, 0};
    for (int k = 0; k < n; k++) {
        const bool row_swap = f->lu.row_pivots && *whole_at(f->lu.row_pivots, k, l) != k;
        const bool col_swap = f->lu.col_pivots && *whole_at(f->lu.col_pivots, k, l) != k;
        const double complex pivot = value_at(f->lu.a + k * pitch_of(n), k, l);
        multiply_wide(&product, row_swap == col_swap ? pivot : -pivot);
        product.exponent -= scale_exponent(f, &f->rows, k, l) + scale_exponent(f, &f->cols, k, l);
    }
    if (f->mixed >> l & 1) {
        divide_by_butterfly(&product, f->u, n);
        divide_by_butterfly(&product, f->v, n);
    }
    return product;
}

static void logdet_group(const worker *w, const group *g, const factors *f) {
    EACH_MEMBER (l, members_of(g)) {
        const whole outcome = f->labels->outcome[l];
        double log_abs = outcome == BFLY_SINGULAR ? -INFINITY : NAN;
        double complex sign = outcome == BFLY_SINGULAR ? 0 : NAN + NAN * I;
        if (outcome != BFLY_SINGULAR && outcome != BFLY_NOT_FINITE) {
            const wide det = determinant(f, w->n, l);
            sign = w->task->spec->hermitian ? copysign(1, creal(det.mantissa))
                                            : det.mantissa / cabs(det.mantissa);
            log_abs = (log2(cabs(det.mantissa)) + (double)det.exponent) * log(2.0);
        }
        const int64_t s = bfly_job_system(w->job, g->k[l]);
        ((real *)w->task->sign)[s * PARTS + IM] = (real)cimag(sign);
        ((real *)w->task->sign)[s * PARTS + RE] = (real)creal(sign);
        ((real *)w->task->measure)[s] = (real)log_abs;
    }
}

static void run_logdet(const void *task, bfly_team *team, void *memory) {
    run_query(task, team, memory, logdet_group);
}

/* ---- The condition estimate ----------------------------------------------------------------- */

/* The least and the largest exponent of a scaling. */
typedef struct {
    int low, high;
} exponent_range;

/* Sets system l's weights to its scaling, divided by the largest entry. */
static exponent_range normalize(const factors *f, const scaling *s, int n, unsigned l,
                                vreal *weights) {
    exponent_range range = {INT_MAX, INT_MIN};
    for (int i = 0; i < n; i++) {
        const int exponent = scale_exponent(f, s, i, l);
        range.low = least(range.low, exponent);
        range.high = exponent > range.high ? exponent : range.high;
    }
    for (int i = 0; i < n; i++)
        *real_at(weights, i, l) = (real)ldexp(1, scale_exponent(f, s, i, l) - range.high);
    return range;
}

/* The 1-norm of the caller's matrix l times 2^shift, which brings its largest entry near 1. */
static double caller_norm(const outside *a, int n, unsigned l, int shift) {
    const double half = ldexp(1, shift / 2), rest = ldexp(1, shift - shift / 2);
    double norm = 0;
    for (int j = 0; j < n; j++) {
        double sum = 0;
        for (int i = 0; i < n; i++) {
            const scalar z = outside_entry(a, l, i, j);
            const double re = z.re * half * rest, im = z.im * half * rest;
            sum += sqrt(re * re + im * im);
        }
        norm = fmax(norm, sum);
    }
    return norm;
}

/* x = after (R A C)^-1 before x. */
static void apply_weighted(const factors *f, int n, const vreal *before, const vreal *after,
                           vec *x) {
    for (int v = 0; v < height_of(n); v++)
        put(x + v, scaled(get(x + v), before[v]));
    apply_inverse(f, n, x, x, 1, 0);
    for (int v = 0; v < height_of(n); v++)
        put(x + v, scaled(get(x + v), after[v]));
}

/* Raises each estimate to the 1-norm of x, and replaces x by the conjugates of its signs. */
static void take_signs(int n, set members, vec *x, double estimates[SYSTEMS]) {
    EACH_MEMBER (l, members) {
        double norm = 0;
        for (int i = 0; i < n; i++) {
            const double complex z = value_at(x, i, l);
            const double size = cabs(z);
            norm += size;
            set_value(x, i, l, size > 0 ? conj(z) / size : 1);
        }
        estimates[l] = isnan(norm) ? INFINITY : fmax(estimates[l], norm);
    }
}

/* Estimates the 1-norm of cols (R A C)^-1 rows by Hager's method, with Higham's closing test. Every
 * system takes all the rounds, so that its result does not depend on its neighbours. */
static void estimate_inverse_norm(const worker *w, const factors *f, set members,
                                  double estimates[SYSTEMS]) {
    enum { ROUNDS = 5 };
    const int n = w->n;
    const vreal *rows = w->equations.row_norms, *cols = w->equations.row_peaks;
    const factors transposed = transposed_factors(f, n, w->storage);
    vec *x = w->columns.y;
    for (int v = 0; v < height_of(n); v++)
        put(x + v, only(rows_of(v) < n, from_real(1 / (real)n)));
    for (int round = 0; round < ROUNDS; round++) {
        apply_weighted(f, n, rows, cols, x);
        take_signs(n, members, x, estimates);
        apply_weighted(&transposed, n, cols, rows, x);
        vreal size;
        const vwhole steepest = find_pivot(n, x, 0, &size);
        for (int v = 0; v < height_of(n); v++)
            put(x + v, only(rows_of(v) == steepest, from_real(1)));
    }
    for (int i = 0; i < n; i++) {
        const double ramp = (1 + i / fmax(n - 1, 1)) / (1.5 * n);
        set_entry(x, i, from_real((real)(i % 2 ? -ramp : ramp)));
    }
    apply_weighted(f, n, rows, cols, x);
    take_signs(n, members, x, estimates);
}

static void rcond_group(const worker *w, const group *g, const factors *f) {
    const int n = w->n;
    const set singular = where(f->labels->outcome == BFLY_SINGULAR);
    const set sound = members_of(g) & ~singular & where(f->labels->outcome != BFLY_NOT_FINITE);
    vreal *row_weights = w->equations.row_norms, *col_weights = w->equations.row_peaks;
    double norms[SYSTEMS] = {0}, estimates[SYSTEMS] = {0};
    int exponents[SYSTEMS] = {0};
    outside a;
    locate_matrices(&a, w, g);
    for (int v = 0; v < height_of(n); v++)
        row_weights[v] = col_weights[v] = splat(0);
    EACH_MEMBER (l, sound) {
        const exponent_range rows = normalize(f, &f->rows, n, l, row_weights);
        const exponent_range cols = normalize(f, &f->cols, n, l, col_weights);
        const int shift = rows.low + (f->labels->route[l] == BFLY_ROUTE_CHOLESKY ? cols.low : 0);
        norms[l] = caller_norm(&a, n, l, shift);
        exponents[l] = shift - rows.high - cols.high;
    }
    if (sound)
        estimate_inverse_norm(w, f, sound, estimates);
    EACH_MEMBER (l, members_of(g)) {
        double rcond = singular >> l & 1 ? 0 : NAN;
        if (sound >> l & 1)
            rcond = estimates[l] > 0 ? ldexp(1 / norms[l] / estimates[l], exponents[l]) : 0;
        ((real *)w->task->measure)[bfly_job_system(w->job, g->k[l])] = (real)rcond;
    }
}

static void run_rcond(const void *task, bfly_team *team, void *memory) {
    run_query(task, team, memory, rcond_group);
}

#endif
