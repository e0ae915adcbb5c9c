/* The Rule: every decision of the checked solver, for both back ends. Their drivers measure, and
 * ask here what follows. docs/accuracy.md gives the algorithm and the reason for each step.
 *
 * Everything is measured on the scaled system A y = b, where A = R A0 C for the caller's A0, whose
 * answer is C y. Norms are infinity norms. Tests read `value <= limit`, so that NaN fails.
 *
 * A GPU thread decides for one system, and the CPU for a vector of them. So a decision takes
 * measures, which are reals or vectors of reals, and returns the set of systems for which it holds,
 * with a bit for each. Vector code defines the five macros below before it includes this file. */
#ifndef BFLY_COMMON_RULE_H
#define BFLY_COMMON_RULE_H

#include <float.h>
#include <math.h>

#include "common/types.h"

#ifndef BFLY_MEASURE
#define BFLY_MEASURE float
#define BFLY_WHERE(comparison) ((bfly_set)(comparison))
#define BFLY_UNLESS(comparison) ((bfly_set) !(comparison))
#define BFLY_LARGER fmax
#define BFLY_SMALLER fmin
#endif
#ifdef __cplusplus
#define BFLY_DECISION template <class bfly_measure> BFLY_INLINE
#else
#define BFLY_DECISION BFLY_INLINE
typedef BFLY_MEASURE bfly_measure;
#endif
typedef unsigned bfly_set;

/* ---- Limits --------------------------------------------------------------------------------- */

typedef struct bfly_rule {
    int max_refinements;
    float eps;
    float first_error;     /* accepts an answer as it first comes */
    float refined_error;   /* accepts an answer after a step of refinement */
    float stored_error;    /* above it, an unrefined answer keeps its factors from being stored */
    float fast_suspicion;  /* above it, factors made without pivoting are not trusted */
    float final_suspicion; /* above it, pivoted factors mean BFLY_ILL_CONDITIONED */
} bfly_rule;

/* With `double_factors`, single precision is factored in double. */
static inline bfly_rule bfly_rule_for(const bfly_spec *spec, bool double_factors) {
    const bool is_double = bfly_is_double(spec->type);
    bfly_rule rule;
    rule.max_refinements = spec->max_refinements;
    rule.eps = bfly_eps(spec->type);
    /* Rounding in the residual alone reaches about 0.55 sqrt(n) eps. */
    rule.refined_error = fmaxf(8, 2 * sqrtf((float)spec->n)) * rule.eps;
    rule.first_error = spec->max_refinements > 0 ? 8 * rule.eps : rule.refined_error;
    rule.stored_error = is_double ? 0x1p-27F : 0x1p-12F;
    const float suspicion = is_double ? 0x1p-20F : 0x1p-10F;
    /* In real single precision sound matrices often exceed 2^-10, and singular ones sometimes stay
     * under it, so only what is certainly near singular is flagged. */
    rule.final_suspicion = spec->type == BFLY_S ? 0x1p-4F : suspicion;
    rule.fast_suspicion = double_factors ? rule.final_suspicion : suspicion;
    return rule;
}

/* What a driver is doing with one set of factors. */
typedef struct {
    bool pivoted;
    bool last;    /* no route follows, so nothing can be handed down */
    bool checked; /* there is a probe, and there are residuals */
    bool storing; /* the factors are kept, and may be used where nothing can refine */
} bfly_attempt;

/* ---- Scaling -------------------------------------------------------------------------------- */

/* A matrix is balanced, and may keep one scale for all its entries, if no row is smaller than this
 * beside the largest row, and no column beside the largest column, in whichever norm is at hand. */
BFLY_DECISION bfly_measure bfly_least_balanced(bfly_measure largest) {
    return largest / 8;
}

/* ---- Factors -------------------------------------------------------------------------------- */

enum { BFLY_MOST_GROWTH = 16 };

/* Whether the largest pivot is so far past ||A|| that partial pivoting proves nothing. */
BFLY_DECISION bfly_set bfly_has_grown(bfly_measure norm, bfly_measure largest_pivot) {
    return BFLY_UNLESS(largest_pivot <= norm * (float)BFLY_MOST_GROWTH);
}

typedef struct {
    bfly_set refused; /* handed down to the next route */
    bfly_set flagged; /* if not refused, BFLY_ILL_CONDITIONED at best */
} bfly_verdict;

/* Pivots are those under butterflies of norm 1. The gain is ||z|| / ||p||, where A z = p for the
 * probe p, and 0 if the attempt is not checked. The suspicion estimates eps times A's condition. */
BFLY_DECISION bfly_verdict bfly_judge_factors(const bfly_rule *rule, bfly_attempt attempt,
                                              bfly_measure norm, bfly_measure largest_pivot,
                                              bfly_measure gain) {
    const bfly_measure suspicion = BFLY_LARGER(norm, largest_pivot) * gain * rule->eps;
    const float limit = attempt.pivoted ? rule->final_suspicion : rule->fast_suspicion;
    const bfly_set unsound = BFLY_UNLESS(suspicion <= limit);
    bfly_verdict verdict = {attempt.last ? 0 : unsound, unsound};
    if (attempt.pivoted && !attempt.last) {
        /* Growth can make a sound matrix look singular, and only refinement makes up for it. */
        const bfly_set grown = bfly_has_grown(norm, largest_pivot);
        verdict.refused = (attempt.storing || !attempt.checked ? grown : grown & unsound) |
                          BFLY_UNLESS(suspicion <= FLT_MAX);
    }
    return verdict;
}

/* ---- Columns. With r = b - A y, the residual test measures
 *
 *     error = max_i |r_i| / (|A| w + |b|)_i, with 0 / 0 as 0,
 *     w_j = max(|y_j|, slack min(||y||, ||C y|| / c_j)).
 *
 * For any slack up to 1 that bounds the caller's eta. At 0 it is the componentwise error. */

BFLY_INLINE float bfly_slack(bool pivoted) {
    return pivoted ? 1 : 0;
}

/* w_j from its three terms, all in any one unit. */
BFLY_DECISION bfly_measure bfly_weight(float slack, bfly_measure entry, bfly_measure by_norm,
                                       bfly_measure by_callers_norm) {
    return BFLY_LARGER(entry, BFLY_SMALLER(by_norm, by_callers_norm) * slack);
}

/* Whether a column is good after `step` steps of refinement. */
BFLY_DECISION bfly_set bfly_accepts(const bfly_rule *rule, int step, bfly_measure error) {
    return BFLY_WHERE(error <= (step == 0 ? rule->first_error : rule->refined_error));
}

BFLY_INLINE bool bfly_may_refine(const bfly_rule *rule, int step) {
    return step < rule->max_refinements;
}

/* Whether factors that give this error are too rough to store, however it refines. */
BFLY_DECISION bfly_set bfly_is_too_rough(const bfly_rule *rule, bfly_attempt attempt,
                                         bfly_measure error) {
    return attempt.storing && !attempt.last ? BFLY_UNLESS(error <= rule->stored_error) : 0;
}

/* ---- Outcomes ------------------------------------------------------------------------------- */

/* Outcomes are numbered from good to bad, and a system keeps its worst. So NaN or Inf anywhere in A
 * or B outranks a singular A. */
BFLY_INLINE int bfly_worse(int outcome, int other) {
    return other > outcome ? other : outcome;
}

/* Without an answer a system has no factors either, and its X is NaN. */
BFLY_INLINE bool bfly_has_answer(int outcome) {
    return outcome != BFLY_SINGULAR && outcome != BFLY_NOT_FINITE;
}

/* The outcome of a system whose columns have all been stored. */
BFLY_INLINE int bfly_final_outcome(bool checked, int outcome) {
    return checked || outcome > BFLY_ILL_CONDITIONED ? outcome : BFLY_UNCHECKED;
}

/* The outcome that a solve with stored factors starts from. */
BFLY_INLINE int bfly_inherited_outcome(int stored_outcome) {
    const bool stays = stored_outcome == BFLY_ILL_CONDITIONED || !bfly_has_answer(stored_outcome);
    return stays ? stored_outcome : BFLY_SOLVED;
}

/* Whether factors that were stored with this outcome can serve: a checked solve needs ones that
 * were checked themselves. */
BFLY_INLINE bool bfly_can_reuse(bool checked, int stored_outcome) {
    return checked ? stored_outcome <= BFLY_ILL_CONDITIONED : bfly_has_answer(stored_outcome);
}

#endif
