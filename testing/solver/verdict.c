/* What each outcome promises, and which outcomes each family may have. */
#include "verdict.h"

#include <math.h>
#include <string.h>

#include "digits.h"

enum { MOST_WIDE_STEPS = 10 };
enum { HILBERT_SINGULAR_N = 16 }; /* from here on its condition is far above 2^53 */

/* ---- Which outcomes are right ---------------------------------------------------------------- */

static bool is_flag(int info) {
    return BFLY_ILL_CONDITIONED <= info && info <= BFLY_NOT_FINITE;
}

/* A factorization, or an unchecked solve, has no digits to be flagged for. */
static bool allowed_by_family(const trial *t, int64_t k, int info, bool has_digits) {
    const test_family family = t->families[k];
    const int n = trial_order(t, k);
    if (n == 0)
        return info == BFLY_SOLVED;
    if (family == TEST_NAN || family == TEST_INFINITY)
        return info == BFLY_NOT_FINITE;
    if (family == TEST_ZERO_ROW || family == TEST_ZERO_COLUMN)
        return info == BFLY_SINGULAR;
    if (test_is_singular(family) || (family == TEST_HILBERT && n >= HILBERT_SINGULAR_N))
        return is_flag(info);
    const bool of_any_condition = family == TEST_GAUSSIAN || family == TEST_POSITIVE ||
                                  family == TEST_SCALED || family == TEST_SCALED_SPARSE ||
                                  family == TEST_HILBERT ||
                                  (TEST_UNITS <= family && family <= TEST_CHEMISTRY) ||
                                  (TEST_COVARIANCE_UNITS <= family && family <= TEST_INDEFINITE);
    if (info == BFLY_SOLVED || !of_any_condition || !is_flag(info))
        return info == BFLY_SOLVED;
    return has_digits && info == BFLY_ILL_CONDITIONED
               ? !must_be_solved(t, k) || outruns_refinement(t, k)
               : !is_regular(t, k);
}

bool outcome_allowed(const trial *t, int64_t k) {
    return allowed_by_family(t, k, t->info[k], true);
}

/* Without a check, BFLY_UNCHECKED stands for every outcome with a finite X. */
static bool allowed_unchecked(const trial *t, int64_t k, int info) {
    if (info == BFLY_UNCHECKED)
        return t->families[k] < TEST_ZERO_ROW || t->families[k] >= TEST_FAMILIES;
    if (trial_order(t, k) > 0 && info != BFLY_SINGULAR && info != BFLY_NOT_FINITE)
        return false;
    return allowed_by_family(t, k, info, false);
}

/* ---- What each outcome promises -------------------------------------------------------------- */

static bool is_checked(const trial *t) {
    return !t->options.skip_check && t->call != CALL_FACTORS_ONLY;
}

double trial_error(const trial *t, int64_t k) {
    return test_backward_error(t->type, t->op, trial_order(t, k), trial_columns(t, k),
                               trial_a(t, k), trial_b(t, k), trial_x(t, k));
}

static bool is_nan(bfly_cdouble z) {
    return isnan(creal(z));
}

static bool is_finite(bfly_cdouble z) {
    return isfinite(creal(z)) && isfinite(cimag(z));
}

static bool all_of_x(const trial *t, int64_t k, bool (*property)(bfly_cdouble)) {
    for (int64_t i = 0; i < (int64_t)trial_order(t, k) * trial_columns(t, k); i++) {
        /* Garbage is a NaN too, but one that shows that nothing was written. */
        const void *x = test_at(t->type, trial_x(t, k), i);
        if (!property(test_get(t->type, x, 0)) || test_is_garbage(x, test_size(t->type)))
            return false;
    }
    return true;
}

/* These two return what is wrong, or NULL. */
static const char *broken_promise(const trial *t, int64_t k) {
    double bound = test_error_bound(t->type, trial_order(t, k));
    double reported = t->details[k].backward_error;
    switch (t->info[k]) {
    case BFLY_SOLVED:
    case BFLY_ILL_CONDITIONED: {
        double eta = trial_error(t, k);
        if (!(eta <= bound))
            return "eta is above the bound";
        bool truthful = 0 <= reported && reported <= bound && eta <= reported + bound / 2;
        return truthful ? NULL : "the reported error is wrong";
    }
    case BFLY_INACCURATE:
        return all_of_x(t, k, is_finite) ? NULL : "X is not finite";
    case BFLY_UNCHECKED:
        return all_of_x(t, k, is_finite) && isnan(reported) ? NULL
                                                            : "X must be finite, and its error NaN";
    case BFLY_SINGULAR:
    case BFLY_NOT_FINITE:
        return all_of_x(t, k, is_nan) && isnan(reported) ? NULL : "X and its error must be NaN";
    default:
        return "info is no outcome";
    }
}

static bool starts_on(const bfly_options *options, int route) {
    if (options->structure != BFLY_GENERAL && options->method != BFLY_METHOD_PIVOT)
        return route == BFLY_ROUTE_CHOLESKY;
    switch (options->method) {
    case BFLY_METHOD_RBT:
        return route == BFLY_ROUTE_RBT;
    case BFLY_METHOD_NOPIV:
        return route == BFLY_ROUTE_NOPIV;
    case BFLY_METHOD_PIVOT:
        return route == BFLY_ROUTE_PARTIAL_PIVOTING;
    default:
        return route == BFLY_ROUTE_RBT || route == BFLY_ROUTE_PARTIAL_PIVOTING;
    }
}

static const char *wrong_detail(const trial *t, int64_t k) {
    bfly_detail detail = t->details[k];
    bool pivoted =
        detail.route == BFLY_ROUTE_PARTIAL_PIVOTING || detail.route == BFLY_ROUTE_COMPLETE_PIVOTING;
    if (trial_order(t, k) > 0 && !pivoted && !starts_on(&t->options, detail.route))
        return "the method has no such route";
    if (detail.refinements < 0 ||
        detail.refinements > (is_checked(t) ? t->options.max_refinements + MOST_WIDE_STEPS : 0))
        return "the number of refinements is out of range";
    return NULL;
}

static const char *wrong_estimate(const trial *t, int64_t k) {
    const float estimate = t->errors[k];
    if (t->info[k] > BFLY_INACCURATE)
        return isnan(estimate) && !test_is_garbage(t->errors + k, sizeof estimate)
                   ? NULL
                   : "the estimate must be NaN";
    const float most = t->info[k] == BFLY_SOLVED ? (float)trial_tolerance(t) : INFINITY;
    return 0 <= estimate && estimate <= most ? NULL : "the estimate is out of range";
}

static void judge_system(const trial *t, int64_t k, bool right_outcome) {
    const char *fault = right_outcome ? broken_promise(t, k) : "wrong outcome";
    if (!fault)
        fault = wrong_detail(t, k);
    if (!fault && t->estimates)
        fault = wrong_estimate(t, k);
    double eps = test_eps(t->type);
    bfly_detail detail = t->details[k];
    CHECK(!fault, "system %lld (%s, n=%d): %s: info %d (%s), %s, %d steps, eta %.3g eps, says %.3g",
          (long long)k, test_family_name(t->families[k]), trial_order(t, k), fault, t->info[k],
          bfly_info_name(t->info[k]), bfly_route_name(detail.route), detail.refinements,
          trial_error(t, k) / eps, detail.backward_error / eps);
}

void trial_judge(const trial *t) {
    trial_describe(t);
    for (int64_t k = 0; k < t->count; k++)
        judge_system(t, k,
                     is_checked(t) ? outcome_allowed(t, k) : allowed_unchecked(t, k, t->info[k]));
}

void judge_outcome(const trial *t, int64_t k, int expected) {
    judge_system(t, k, t->info[k] == expected);
}

void judge_factoring(const trial *t, int64_t k, int info) {
    CHECK(t->options.skip_check ? allowed_unchecked(t, k, info)
                                : allowed_by_family(t, k, info, false),
          "bfly_factor gave matrix %lld (%s, n=%d) info %d (%s)", (long long)k,
          test_family_name(t->families[k]), trial_order(t, k), info, bfly_info_name(info));
}

bool kept_first_route(const trial *t) {
    int64_t left = 0;
    for (int64_t k = 0; k < t->count; k++)
        left += !starts_on(&t->options, t->details[k].route);
    /* Butterflies meet a small pivot by chance, most often in real single precision. */
    bool by_chance = t->options.method == BFLY_METHOD_RBT || t->options.method == BFLY_METHOD_AUTO;
    return left <= (!by_chance ? 0 : 1 + t->count / (t->type == BFLY_S ? 3 : 16));
}

void judge_first_route(const trial *t) {
    int64_t example = 0;
    while (example + 1 < t->count && starts_on(&t->options, t->details[example].route))
        example++;
    CHECK(kept_first_route(t), "too many systems left the first route, such as %lld (%s) for %s",
          (long long)example, test_family_name(t->families[example]),
          bfly_route_name(t->details[example].route));
}

void judge_same_bits(const trial *t, int64_t k, const trial *other, int64_t l) {
    size_t bytes = (size_t)trial_order(t, k) * trial_columns(t, k) * test_size(t->type);
    const bfly_detail *mine = &t->details[k], *theirs = &other->details[l];
    bool same_error = mine->backward_error == theirs->backward_error ||
                      (isnan(mine->backward_error) && isnan(theirs->backward_error));
    if (t->estimates && other->estimates && !isnan(t->errors[k]))
        same_error = same_error && t->errors[k] == other->errors[l];
    CHECK(t->info[k] == other->info[l] && memcmp(trial_x(t, k), trial_x(other, l), bytes) == 0 &&
              mine->route == theirs->route && mine->refinements == theirs->refinements &&
              same_error,
          "system %lld (%s) differs from its twin %lld: info %d, %d; route %d, %d; steps %d, %d",
          (long long)k, test_family_name(t->families[k]), (long long)l, t->info[k], other->info[l],
          mine->route, theirs->route, mine->refinements, theirs->refinements);
}
