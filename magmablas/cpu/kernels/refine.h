/* Tests answers and refines them, as the Rule decides: all for their backward error, and suspects
 * for their forward error too. */
#ifndef BFLY_CPU_KERNELS_REFINE_H
#define BFLY_CPU_KERNELS_REFINE_H

#include "cpu/kernels/residual.h"
#include "cpu/kernels/wide.h"

/* What is known of a column, or the largest of that among several. */
typedef struct {
    vreal error, estimate, steps;
} findings;

/* Columns of the scaled system A y = b, and their residuals. */
typedef struct {
    vec *b, *y, *r;
    column_scale *scales;
    findings *found; /* for each column */
    vreal *weights;  /* of one column */
} columns_in_work;

/* Adds the corrections in r to column j of the given systems. */
INLINE void add_correction(int n, const columns_in_work *s, int j, set members) {
    vec *y = s->y + j * pitch_of(n), *correction = s->r + j * pitch_of(n);
    const vmask mask = mask_of(members);
    for (int v = 0; v < height_of(n); v++)
        put(y + v, choose(mask, add(get(y + v), get(correction + v)), get(y + v)));
    s->found[j].steps += blend(mask, splat(1), splat(0));
}

/* The residual test of column j in the given systems. Returns those that fail. If `bounding`, the
 * residual is at hand, and a bound on the error may be enough. */
INLINE set test_column(const checker *c, int n, const columns_in_work *s, int j, int step,
                       set members, bool bounding) {
    const vec *b = s->b + j * pitch_of(n), *y = s->y + j * pitch_of(n);
    vec *r = s->r + j * pitch_of(n);
    findings *found = s->found + j;
    vreal error = splat(INFINITY), estimate = error;
    set open = members;
    if (bounding) {
        const answer_size size = size_of(c, n, y);
        bound known = error_bound(c, n, c->least_slack, &size, b, y, r);
        open &= ~bfly_accepts(c->rule, c->how, step, known.error);
        if (RARELY(open)) {
            bound slackened = known;
            add_slack(c, n, step, open, b, y, r, &slackened);
            known = slackened;
            open &= ~bfly_accepts(c->rule, c->how, step, known.error);
        }
        error = known.error;
        estimate = bfly_estimate(c->rule, c->condition, size.skew, known.for_estimate);
    }
    if (open) {
        const set wanting =
            c->how.pivoted
                ? open
                : open & bfly_wants_slack(c->rule, c->how, step, step > 0 ? found->error : error);
        const vreal skew = weigh(c, n, step, wanting, b, y, s->weights);
        const vreal weighted = weighted_error(c, n, b, y, s->weights, r);
        const vreal from_weighted = bfly_estimate(c->rule, c->condition, skew, weighted);
        error = bounding ? blend(mask_of(open), weighted, error) : weighted;
        estimate = bounding ? blend(mask_of(open), from_weighted, estimate) : from_weighted;
    }
    found->error = step == 0 ? error : blend(mask_of(members), error, found->error);
    found->estimate = step == 0 ? estimate : blend(mask_of(members), estimate, found->estimate);
    return open & ~bfly_accepts(c->rule, c->how, step, error);
}

/* Takes the columns from `first` to before `end` through a step, each in the systems where it has
 * failed so far. */
INLINE void take_step(const checker *c, int n, const columns_in_work *s, int step, set *failed,
                      int first, int end, bool bounding) {
    const ptrdiff_t at = first * pitch_of(n);
    if (step > 0)
        apply_inverse(c->f, n, s->r + at, s->r + at, end - first, false);
    for (int j = first; step > 0 && j < end; j++)
        add_correction(n, s, j, failed[j]);
    if (bounding)
        share_product(&(product_task){c->e->a, s->y + at, s->b + at, s->r + at, n, n, end - first,
                                      RESIDUAL_TERMS},
                      height_of(n), c->f->lu.tools);
    for (int j = first; j < end; j++)
        failed[j] = test_column(c, n, s, j, step, failed[j], bounding);
}

/* Tests and refines the answers of the given systems. Returns those with a column that failed. */
INLINE set refine(checker *c, int n, const columns_in_work *s, int columns, set members) {
    /* The residuals of several columns are one matrix product, and pivoted weights suit a bound. */
    const bool bounding = c->how.pivoted && columns > 1;
    set failed[COLUMNS], open = members, rough = 0;
    if (bounding)
        c->least_slack = least_slack(c, n);
    for (int j = 0; j < columns; j++) {
        failed[j] = members;
        s->found[j].steps = splat(0);
    }
    for (int step = 0; open && (step == 0 || bfly_may_refine(c->rule, step - 1)); step++) {
        open = 0;
        for (int first = 0, end; first < columns; first = end + 1) {
            for (end = first; end < columns && failed[end];)
                end++;
            if (end > first)
                take_step(c, n, s, step, failed, first, end, bounding);
            for (int j = first; j < end; j++) {
                rough |= failed[j] & bfly_is_too_rough(c->rule, c->how, s->found[j].error);
                open |= failed[j];
            }
        }
    }
    return open | rough;
}

/* ||C e|| / ||C y|| for the Rule's rowwise estimate. */
OUTLINED vreal rowwise_noise(const checker *c, int n, const columns_in_work *s, int j) {
    const vec *b = s->b + j * pitch_of(n), *y = s->y + j * pitch_of(n);
    vec *e = s->r + j * pitch_of(n);
    /* What underflows under the scaling of the rows is then magnified by that of A's columns, or
     * b's. */
    const vreal of_a = largest_factor(n, c->f->lu.transposed ? &c->f->rows : &c->f->cols);
    const vreal of_b = blend(mask_of(s->scales[j].extreme), splat(1), 1 / s->scales[j].factor);
    const vreal underflow = (of_a * column_norm(n, y) + of_b + 1024) * REAL_MIN;
    wide_residual(n, c->e->a, b, y, e, c->f->lu.tools);
    for (int v = 0; v < height_of(n); v++) {
        vreal sum = magnitude(get(b + v));
        for (int k = 0; k < n; k++)
            sum += magnitude(get(c->e->a + k * pitch_of(n) + v)) * magnitude(entry(y, k));
        put(e + v, make(magnitude(get(e + v)) + sum * c->rule->eps + underflow, splat(0)));
    }
    clear_padding(n, 1, e);
    for (int i = 0; i < n; i++)
        set_entry(e, i,
                  multiply(entry(e, i),
                           make(splat((real)bfly_probe(i).re), splat((real)bfly_probe(i).im))));
    apply_inverse(c->f, n, e, e, 1, false);
    return ratio(size_of(c, n, e).callers_norm, size_of(c, n, y).callers_norm) +
           column_norm(n, e) * 0;
}

/* Measures and mends the forward error of column j, which is accepted in the given systems. Returns
 * those in which it no longer is. */
OUTLINED set take_wide_steps(const checker *c, int n, const columns_in_work *s, int j,
                             set members) {
    const vec *b = s->b + j * pitch_of(n), *y = s->y + j * pitch_of(n);
    vec *d = s->r + j * pitch_of(n);
    vreal previous = splat(INFINITY), callers_change = splat(0), *found = &s->found[j].estimate;
    set failed = 0, open = members;
    if (c->e->half)
        mirror(n, c->e->a, NULL, 0, n, 0, n);
    for (int steps = 0; open; steps++) {
        wide_residual(n, c->e->a, b, y, d, c->f->lu.tools);
        apply_inverse(c->f, n, d, d, 1, false);
        /* A system that is done keeps its y, and so finds the same again. */
        const answer_size size = size_of(c, n, y);
        callers_change = ratio(size_of(c, n, d).callers_norm, size.callers_norm);
        const vreal estimate =
            bfly_wide_estimate(c->rule, c->how, c->condition, size.skew, callers_change,
                               ratio(column_norm(n, d), size.norm));
        const vreal progress = estimate / size.skew;
        open &= bfly_goes_on(c->rule, steps, ~failed, estimate, progress, previous);
        previous = progress;
        if (open) {
            add_correction(n, s, j, open);
            failed = (failed & ~open) | test_column(c, n, s, j, BFLY_AFTER_WIDE_STEP, open, false);
        }
        *found = blend(mask_of(members), estimate, *found);
    }
    const set blurred =
        members & bfly_needs_rowwise_estimate(c->rule, c->how, *found, callers_change);
    if (RARELY(blurred))
        *found = blend(mask_of(blurred),
                       smaller(callers_change + rowwise_noise(c, n, s, j), *found), *found);
    return failed;
}

#endif
