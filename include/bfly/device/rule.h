/* The Rule: every decision of the checked solver, for both back ends. Their drivers measure, and
 * ask here what follows. docs/accuracy.md gives the algorithm and the reason for each step.
 *
 * Everything is measured on the scaled system A y = b, where A = R A0 C for the caller's A0, whose
 * answer is C y. Norms are infinity norms. Tests read `value <= limit`, so that NaN fails.
 *
 * A GPU thread decides for one system, and the CPU for a vector of them. So a decision takes
 * measures, which are reals or vectors of reals, and returns the set of systems for which it holds,
 * with a bit for each. Vector code defines the six macros below before it includes this file. */
#ifndef BFLY_DEVICE_RULE_H
#define BFLY_DEVICE_RULE_H

#include <float.h>
#include <math.h>

#include "bfly/device/precision.h"

#ifndef BFLY_MEASURE
#define BFLY_MEASURE float
#define BFLY_WHERE(comparison) ((bfly_set)(comparison))
#define BFLY_UNLESS(comparison) ((bfly_set) !(comparison))
#define BFLY_CONSTANT(value) ((bfly_measure)(value))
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
    bool double_factors; /* single precision is factored in double, where it is not pivoted */
    float eps;
    float first_error;     /* accepts an answer as it first comes without pivoting */
    float refined_error;   /* accepts any other answer */
    float stored_error;    /* above it, an unrefined answer keeps its factors from being stored */
    float pivoted_doubt;   /* eps times a condition number, above which factors are in doubt */
    float unpivoted_doubt; /* likewise */
    float small_pivot;     /* likewise without pivoting, for ||A|| over the smallest pivot */
    float unpivoted_noise; /* the relative error of a correction, where there are no pivots */
    float singular;        /* likewise, above which A is singular to working precision */
    float probe_residual;  /* beside ||p||, above which the probe vouches for nothing */
    float plainly_sound;   /* a condition number, up to which no gain can be a matter of luck */
    float row_to_gain;     /* what the 1-norm of a row of the inverse gives a typical probe */
    float suspect_error;   /* an estimate above it is not believed: the error is measured */
    float tolerance;
} bfly_rule;

enum { BFLY_MOST_WIDE_STEPS = 10 };

/* max_refinements and tolerance are those of bfly_options. */
BFLY_INLINE bfly_rule bfly_rule_for(bfly_type type, int n, int max_refinements, double tolerance,
                                    bool double_factors) {
    const bool is_double = bfly_is_double(type);
    bfly_rule rule;
    rule.max_refinements = max_refinements;
    rule.double_factors = double_factors;
    rule.eps = bfly_eps(type);
    /* Rounding in the residual alone reaches about 0.55 sqrt(n) eps. */
    rule.refined_error = fmaxf(8, 2 * sqrtf((float)n)) * rule.eps;
    rule.first_error = max_refinements > 0 ? 8 * rule.eps : rule.refined_error;
    rule.stored_error = is_double ? 0x1p-27F : 0x1p-12F;
    rule.pivoted_doubt = rule.unpivoted_doubt = is_double ? 0x1p-20F : 0x1p-10F;
    /* Without pivoting a singular matrix escapes doubt with a chance of about this limit squared,
     * or to the fourth power if it is complex. So real single gets the least that spares nearly all
     * Gaussian matrices. */
    rule.small_pivot = rule.unpivoted_doubt;
    if (type == BFLY_S) {
        const float by_order = fminf((float)n * 0x1p-15F, 0x1p-5F);
        rule.unpivoted_doubt = fminf(by_order, double_factors ? 0x1p-7F : 0x1p-10F);
        rule.small_pivot = double_factors ? 8 * rule.unpivoted_doubt : by_order;
    }
    rule.unpivoted_noise = rule.unpivoted_doubt;
    rule.plainly_sound = type == BFLY_S && !double_factors ? (float)n : INFINITY;
    rule.probe_residual = is_double || double_factors ? 0x1p-14F : INFINITY;
    rule.row_to_gain = 0.5F / sqrtf((float)n);
    /* Singular matrices show from about 1 on. This leaves room for what a matrix of condition 2^-6
     * / eps can gain by going unscaled, and by |re| + |im| as the modulus. */
    rule.singular = bfly_is_complex(type) ? 0x1p-2F : 0x1p-3F;
    const double usual = is_double ? 1e-4 : 1e-2;
    rule.tolerance = (float)fmin(tolerance > 0 ? tolerance : usual, (double)FLT_MAX);
    rule.suspect_error = rule.tolerance / (is_double ? 64.0F : 8.0F);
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

/* ---- Factors. They are known by four measures:
 *     norm               ||A||;
 *     smallest, largest  of the pivots, under butterflies of norm 1. If blocks on the diagonal are
 *                        inverted, the smallest is 1 / the largest entry of those inverses;
 *     gain               ||z|| / ||p||, where L U z = p for the probe p; 0 if nothing is checked.
 *                        Or ||A^-1||, where that is at hand. */

/* In real types, the last entry of L^-1 p is raised to this size before U^-1 is applied, since a
 * chance cancellation in it would hide a singular U. Under pivoting, which bounds L, all may be. */
#define BFLY_LEAST_PROBE_ENTRY 0.25F

/* The first of its n entries that is raised. */
BFLY_INLINE int bfly_first_raised(bool pivoted, int n) {
    return pivoted ? 0 : n - 1;
}

/* Stands for the norm of a scaled matrix of order n, where no residual has measured that. */
BFLY_INLINE float bfly_norm_bound(int n) {
    return (float)n;
}

/* Whether the largest pivot is so far past ||A|| that partial pivoting proves nothing. */
BFLY_DECISION bfly_set bfly_has_grown(bfly_measure norm, bfly_measure largest_pivot) {
    return BFLY_UNLESS(largest_pivot <= norm * 16);
}

/* Without pivoting, real single precision has so few digits to spare that a chance cancellation in
 * z hides one singular matrix in 10^4. So unless the matrix is plainly sound, its gain is found
 * anew before it is judged, from the 1-norm of row j of (L U)^-1, where z_j is the largest entry of
 * z. */
BFLY_DECISION bfly_set bfly_may_be_luck(const bfly_rule *rule, bfly_attempt attempt,
                                        bfly_measure norm, bfly_measure gain) {
    return attempt.pivoted ? 0 : BFLY_WHERE(norm * gain > rule->plainly_sound);
}

BFLY_DECISION bfly_measure bfly_gain_without_luck(const bfly_rule *rule, bfly_measure gain,
                                                  bfly_measure row_norm) {
    return BFLY_LARGER(gain, row_norm * rule->row_to_gain);
}

/* An estimate of ||A|| ||A^-1|| from below. Stored factors keep it. Under pivoting, growth counts
 * against it, and no pivot is less than 1 / ||A^-1||. */
BFLY_DECISION bfly_measure bfly_condition(bfly_attempt attempt, bfly_measure norm,
                                          bfly_measure smallest, bfly_measure largest,
                                          bfly_measure gain) {
    return attempt.pivoted ? BFLY_LARGER(norm, largest) * BFLY_LARGER(1 / smallest, gain)
                           : norm * gain;
}

typedef struct {
    bfly_set refused;  /* handed down to the next route */
    bfly_set doubtful; /* if they are not refused, bfly_is_singular must decide */
} bfly_verdict;

BFLY_DECISION bfly_verdict bfly_judge_factors(const bfly_rule *rule, bfly_attempt attempt,
                                              bfly_measure norm, bfly_measure smallest,
                                              bfly_measure largest, bfly_measure gain) {
    /* Factors in double have digits to spare for growth. */
    const bool spare = rule->double_factors && !attempt.pivoted;
    const float limit = attempt.pivoted ? rule->pivoted_doubt : rule->unpivoted_doubt;
    const bfly_measure suspicion = (spare ? norm : BFLY_LARGER(norm, largest)) * gain * rule->eps;
    bfly_set doubtful = BFLY_UNLESS(suspicion <= limit);
    if (attempt.checked)
        doubtful |= BFLY_UNLESS(norm * rule->eps <=
                                smallest * (attempt.pivoted ? limit : rule->small_pivot));
    bfly_verdict verdict = {attempt.last ? 0 : doubtful, doubtful};
    if (spare)
        verdict.refused = BFLY_UNLESS(suspicion <= 1);
    if (attempt.pivoted && !attempt.last) {
        /* Growth can make a sound matrix look singular, and only refinement makes up for it. */
        const bfly_set grown = bfly_has_grown(norm, largest);
        verdict.refused = (attempt.storing || !attempt.checked ? grown : grown & doubtful) |
                          BFLY_UNLESS(suspicion <= FLT_MAX);
    }
    return verdict;
}

/* Block LU loses the square of a diagonal block's condition number, which the pivots show only
 * once. So its factors can be those of a sound matrix where A is singular. But whatever they are,
 * p - A z then keeps the part of p that lies outside the range of A. Factors are refused if that
 * residual, beside ||p||, is more than rounding z can account for. */
BFLY_DECISION bfly_set bfly_leaves_probe_unsolved(const bfly_rule *rule, bfly_attempt attempt,
                                                  bfly_measure condition, bfly_measure residual) {
    const bfly_measure allowed = condition * (2 * rule->eps) + rule->probe_residual;
    return attempt.pivoted ? 0 : BFLY_WHERE(residual > allowed);
}

/* Whether a doubtful matrix is singular to working precision, and so BFLY_ILL_CONDITIONED at best.
 * Its condition is found anew, with the gain raised to the 1-norm of row j of (L U)^-1, where z_j
 * is the largest entry of z. */
BFLY_DECISION bfly_set bfly_is_singular(const bfly_rule *rule, bfly_measure condition) {
    return BFLY_UNLESS(condition * rule->eps <= rule->singular);
}

/* ---- A rough inverse X, of a complex matrix, in place of factors. It has about 22 bits whatever
 * the type, so a solve repeats y += X (b - A y). These passes are not steps of refinement. */

enum { BFLY_MOST_PASSES = 16 };

BFLY_INLINE void bfly_adapt_to_rough_inverse(bfly_rule *rule, bfly_type type) {
    rule->double_factors = false;
    rule->unpivoted_noise = bfly_is_double(type) ? 0.125F : 0.5F; /* or the passes have stalled */
    rule->probe_residual = bfly_is_double(type) ? 0x1p-30F : 0x1p-12F;
}

/* Whether to stop inverting, a `share` of the way through, given the largest entry of the pivot
 * block beside those of A. Pivots that fall this fast would end too small for the next test. */
BFLY_DECISION bfly_set bfly_is_fading(float share, bfly_measure largest) {
    return BFLY_UNLESS(largest >= exp2f(-5 - 12 * share));
}

/* Whether the passes are worth trying, given ||A|| and ||X||. */
BFLY_DECISION bfly_set bfly_may_converge(const bfly_rule *rule, bfly_measure norm,
                                         bfly_measure inverse_norm) {
    return BFLY_WHERE(norm * inverse_norm * rule->row_to_gain <= 0x1p16F);
}

/* Whether the next pass should leave only rounding, given ||r|| after this one and the one before,
 * and size = ||A|| ||y||. */
BFLY_DECISION bfly_set bfly_is_near(const bfly_rule *rule, bfly_measure residual,
                                    bfly_measure previous, bfly_measure size) {
    return BFLY_WHERE(residual * BFLY_SMALLER(residual, previous / 16) <=
                      previous * size * (rule->eps / 2));
}

/* Whether to give up a system that is not near. Passes are counted from 0. */
BFLY_DECISION bfly_set bfly_has_stalled(const bfly_rule *rule, int pass, bfly_measure residual,
                                        bfly_measure previous) {
    const float most = pass == 0 ? 16 : pass < BFLY_MOST_PASSES ? rule->unpivoted_noise : -1;
    return BFLY_UNLESS(residual <= previous * most);
}

/* A norm of X proves little, since X may be the inverse of a sound matrix where A is singular. But
 * then no pass removes the part of the probe that lies outside the range of A. So the probe takes
 * the passes too, and must end with this small a residual beside ||p||. */
BFLY_DECISION bfly_set bfly_has_solved_probe(const bfly_rule *rule, bfly_measure residual) {
    return BFLY_WHERE(residual <= rule->probe_residual);
}

/* ---- The backward error of a column. With r = b - A y, the residual test measures
 *
 *     error = max_i |r_i| / (|A| w + |b|)_i, with 0 / 0 as 0,
 *
 * with weights w_j from |y_j| up to cap_j = min(||y||, ||C y|| / c_j). Any such weights bound the
 * caller's eta. The least give the componentwise error, which a zero in y can keep from falling.
 *
 * The skew, ||C|| ||y|| / ||C y||, is how much larger an error of y can look in the caller's units.
 * It is 1 if all of C is the same, and may be 0 or 1 if y is 0.
 *
 * Steps are counted from 0, for the answer as it first comes. A y that a wide step has changed is
 * tested as at step BFLY_AFTER_WIDE_STEP. */

enum { BFLY_AFTER_WIDE_STEP = BFLY_MAX_REFINEMENTS + 1 };

/* Whether w = |y|, so that the two functions below need not be asked. */
BFLY_INLINE bool bfly_is_componentwise(bfly_attempt attempt, int step) {
    return !attempt.pivoted && step == 0;
}

/* Whether slack may be what a column needs, given its error at the step before. If not, a driver
 * may spare the work, and take none. A zero in y shows as a rough error. */
BFLY_DECISION bfly_set bfly_wants_slack(const bfly_rule *rule, bfly_attempt attempt, int step,
                                        bfly_measure previous_error) {
    const bool last = step >= rule->max_refinements;
    if (step == 0 && !(last && attempt.pivoted))
        return 0;
    return BFLY_UNLESS(previous_error <= (last || attempt.pivoted ? -1 : rule->stored_error));
}

/* The share of its cap that every weight gets: what adds no more than about 64 eps to the forward
 * error, or all of it, as pivoting's last resort.
 *
 * Without pivoting, multiply the skew by that of b under R^-1. Mixing spoils the rows that scaling
 * has made tiny, and those may be the caller's largest. */
BFLY_DECISION bfly_measure bfly_slack(const bfly_rule *rule, bfly_attempt attempt, int step,
                                      bfly_measure condition, bfly_measure skew) {
    if (step == BFLY_AFTER_WIDE_STEP || (attempt.pivoted && step >= rule->max_refinements))
        return BFLY_CONSTANT(1);
    return 8 / BFLY_LARGER(condition * skew, BFLY_CONSTANT(8));
}

/* w_j from |y_j|, ||y|| and ||C y|| / c_j, all in any one unit. */
BFLY_DECISION bfly_measure bfly_weight(bfly_attempt attempt, bfly_measure slack, bfly_measure entry,
                                       bfly_measure by_norm, bfly_measure by_callers_norm) {
    const bfly_measure cap = BFLY_SMALLER(by_callers_norm, by_norm);
    return BFLY_LARGER(cap * slack, attempt.pivoted ? BFLY_SMALLER(entry * 8, cap) : entry);
}

BFLY_DECISION bfly_set bfly_accepts(const bfly_rule *rule, bfly_attempt attempt, int step,
                                    bfly_measure error) {
    const bool strict = bfly_is_componentwise(attempt, step);
    return BFLY_WHERE(error <= (strict ? rule->first_error : rule->refined_error));
}

BFLY_INLINE bool bfly_may_refine(const bfly_rule *rule, int step) {
    return step < rule->max_refinements;
}

/* Whether factors that give this error are too rough to store, however it refines. */
BFLY_DECISION bfly_set bfly_is_too_rough(const bfly_rule *rule, bfly_attempt attempt,
                                         bfly_measure error) {
    return attempt.storing && !attempt.last ? BFLY_UNLESS(error <= rule->stored_error) : 0;
}

/* ---- The forward error of an accepted column, ||x - exact x|| / ||x|| ------------------------ */

BFLY_DECISION bfly_measure bfly_estimate(const bfly_rule *rule, bfly_measure condition,
                                         bfly_measure skew, bfly_measure error) {
    return (error + rule->eps) * condition * skew;
}

/* A suspect's error is measured, and mended, in wide steps, unless its matrix is singular. Each
 * step solves A d = b - A y, with the residual summed in at least twice the precision. */
BFLY_DECISION bfly_set bfly_is_suspect(const bfly_rule *rule, bfly_measure estimate) {
    return BFLY_UNLESS(estimate <= rule->suspect_error);
}

/* The estimate from a wide step, given ||C d|| / ||C y|| and ||d|| / ||y||, with 0 / 0 as 0. The
 * second term is what rounding in d and in the residual could hide. */
BFLY_DECISION bfly_measure bfly_wide_estimate(const bfly_rule *rule, bfly_attempt attempt,
                                              bfly_measure condition, bfly_measure skew,
                                              bfly_measure callers_change, bfly_measure change) {
    const bfly_measure noise =
        attempt.pivoted ? condition * rule->eps : BFLY_CONSTANT(rule->unpivoted_noise);
    return callers_change + noise * skew * (change + rule->eps);
}

/* Whether to add d to y and take another wide step, after `steps` of them. `accepted` is by the
 * residual test on this y. Progress is in estimate / skew, since ||C y|| may shrink with the error;
 * `previous` is that of the step before, or infinite. */
BFLY_DECISION bfly_set bfly_goes_on(const bfly_rule *rule, int steps, bfly_set accepted,
                                    bfly_measure estimate, bfly_measure progress,
                                    bfly_measure previous) {
    const bfly_set done = accepted & BFLY_WHERE(estimate <= rule->tolerance / 2);
    return steps < BFLY_MOST_WIDE_STEPS ? BFLY_WHERE(progress < previous / 2) & ~done : 0;
}

/* That second term takes every unknown to feel the rounding in every row, which in a sparse matrix
 * it need not. Where it alone stands in the way when the wide steps end, pivoted factors solve
 *
 *     A e = g,  g_i = p_i (|r| + eps (|A| |y| + |b|))_i,
 *
 * with the probe p, and with what underflow may have taken from the scaled system added to r. The
 * estimate falls to (||C d|| + ||C e||) / ||C y|| if that is less. */
BFLY_DECISION bfly_set bfly_needs_rowwise_estimate(const bfly_rule *rule, bfly_attempt attempt,
                                                   bfly_measure estimate,
                                                   bfly_measure callers_change) {
    return attempt.pivoted ? BFLY_WHERE(callers_change <= rule->tolerance) &
                                 BFLY_UNLESS(estimate <= rule->tolerance)
                           : 0;
}

/* When the wide steps end, a y that is not accepted has failed as at any other step. One that is
 * not accurate makes its system BFLY_ILL_CONDITIONED, if the factors are fresh and pivoted; any
 * others hand it down. */
BFLY_DECISION bfly_set bfly_is_accurate(const bfly_rule *rule, bfly_measure estimate) {
    return BFLY_WHERE(estimate <= rule->tolerance);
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
