/* The limits by which both back ends accept an answer, refine it, or take the next route.
 * docs/accuracy.md gives the algorithm and the reason for each. Test as `value <= limit`, so that
 * NaN fails.
 *
 * On the scaled system A y = b, with r = b - A y, the residual test measures
 *     error = max_i |r_i| / (d_i + |b_i|), with 0 / 0 as 0.
 * Without pivoting d_i = (|A| |y|)_i. Pivoted factors may instead use
 *     d_i = min(||row i of A||_1 ||y||, ||row i of A C^-1||_1 ||C y||),
 * with C the column scaling; the second term is what makes the error bound the caller's eta.
 *
 * With z the solution for the probe p, and U the upper factor under butterflies of norm 1,
 *     suspicion = eps max(||A||, max_k |u_kk|) ||z|| / ||p||. */
#ifndef BFLY_COMMON_RULE_H
#define BFLY_COMMON_RULE_H

#include <math.h>

#include "common/types.h"

typedef struct {
    double eps;
    double first_error;     /* accepts an answer as it first comes */
    double refined_error;   /* accepts an answer after a step of refinement */
    double stored_error;    /* above it, an unrefined answer keeps its factors from being stored */
    double fast_suspicion;  /* above it, factors made without pivoting are not trusted */
    double final_suspicion; /* above it, pivoted factors mean BFLY_ILL_CONDITIONED */
    double growth;          /* max_k |u_kk| / ||A|| above which partial pivoting proves nothing */
} bfly_rule;

BFLY_INLINE bfly_rule bfly_rule_for(bfly_type type, int n) {
    bfly_rule rule;
    rule.eps = bfly_is_double(type) ? 0x1p-53 : 0x1p-24;
    rule.first_error = 8 * rule.eps;
    /* Rounding in the residual alone reaches about 0.55 sqrt(n) eps. */
    rule.refined_error = fmax(8.0, 2 * sqrt((double)n)) * rule.eps;
    rule.stored_error = bfly_is_double(type) ? 0x1p-27 : 0x1p-12;
    rule.fast_suspicion = bfly_is_double(type) ? 0x1p-20 : 0x1p-10;
    /* In real single precision sound matrices often exceed 2^-10, and singular ones sometimes stay
     * under it, so only what is certainly near singular is flagged. */
    rule.final_suspicion = type == BFLY_S ? 0x1p-4 : rule.fast_suspicion;
    rule.growth = 16;
    return rule;
}

#endif
