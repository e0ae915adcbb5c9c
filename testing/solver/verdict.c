/* What each outcome promises, and which outcomes each family may have. */
#include "verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HILBERT_SINGULAR_N = 16 }; /* from here on its condition is far above 2^53 */

/* ---- Which outcomes are right ---------------------------------------------------------------- */

static void transpose(int n, bfly_cdouble *A) {
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < j; i++) {
            bfly_cdouble kept = A[i + j * n];
            A[i + j * n] = A[j + i * n];
            A[j + i * n] = kept;
        }
    }
}

/* Scales the rows to a largest entry of 1, and then transposes. */
static void scale_and_transpose(int n, bfly_cdouble *A) {
    transpose(n, A);
    for (bfly_cdouble *row = A; row < A + (int64_t)n * n; row += n) {
        double largest = 0;
        for (int j = 0; j < n; j++)
            largest = fmax(largest, fabs(creal(row[j])) + fabs(cimag(row[j])));
        for (int j = 0; j < n && largest > 0; j++)
            row[j] /= largest;
    }
}

/* LAPACK's condition number, in double, of A with its rows and columns scaled: the largest for
 * either order of scaling and either norm, since a solve may be transposed. */
static double scaled_condition(bfly_type type, int n, const void *A) {
    bfly_cdouble *scaled = test_malloc((size_t)n * n * sizeof *scaled);
    double rcond = 1;
    for (int columns_first = 0; columns_first < 2; columns_first++) {
        for (int64_t i = 0; i < (int64_t)n * n; i++)
            scaled[i] = test_get(type, A, i);
        if (columns_first)
            transpose(n, scaled);
        scale_and_transpose(n, scaled);
        scale_and_transpose(n, scaled);
        rcond = fmin(rcond, test_gecon(BFLY_Z, n, scaled));
        transpose(n, scaled);
        rcond = fmin(rcond, test_gecon(BFLY_Z, n, scaled));
    }
    free(scaled);
    return 1 / rcond;
}

/* A matrix of unknown condition may be flagged only if LAPACK finds it that bad. The margin covers
 * scaling by powers of two, |re| + |im| as the modulus, and gecon's underestimate. */
static bool flag_deserved(bfly_type type, int n, const void *A, int info) {
    const double margin = 16;
    const double ill = type == BFLY_S ? 0x1p-4 : type == BFLY_C ? 0x1p-10 : 0x1p-20;
    double lost = margin * test_eps(type) * scaled_condition(type, n, A);
    return lost >= (info == BFLY_ILL_CONDITIONED ? ill : 1);
}

static bool is_flag(int info) {
    return BFLY_ILL_CONDITIONED <= info && info <= BFLY_NOT_FINITE;
}

bool outcome_allowed(bfly_type type, test_family family, int n, const void *A, int info) {
    if (n == 0)
        return info == BFLY_SOLVED;
    if (family == TEST_NAN || family == TEST_INFINITY)
        return info == BFLY_NOT_FINITE;
    if (family == TEST_ZERO_ROW || family == TEST_ZERO_COLUMN)
        return info == BFLY_SINGULAR;
    if (test_is_singular(family) || (family == TEST_HILBERT && n >= HILBERT_SINGULAR_N))
        return is_flag(info) || (info == BFLY_SOLVED && type == BFLY_S);
    bool of_any_condition = family == TEST_GAUSSIAN || family == TEST_POSITIVE ||
                            family == TEST_SCALED || family == TEST_SCALED_SPARSE ||
                            family == TEST_HILBERT;
    return info == BFLY_SOLVED ||
           (of_any_condition && is_flag(info) && flag_deserved(type, n, A, info));
}

/* Without a check, BFLY_UNCHECKED stands for every outcome with a finite X. Nothing then notices
 * growth either, until it overflows. */
static bool allowed_unchecked(bfly_type type, test_family family, int n, const void *A, int info) {
    if (info == BFLY_UNCHECKED)
        return family < TEST_ZERO_ROW;
    if (n > 0 && info != BFLY_SINGULAR && info != BFLY_NOT_FINITE)
        return false;
    return outcome_allowed(type, family, n, A, info);
}

static bool allowed(const trial *t, int64_t k, int info, bool checked) {
    return (checked ? outcome_allowed : allowed_unchecked)(t->type, t->families[k],
                                                           trial_order(t, k), trial_a(t, k), info);
}

/* ---- What each outcome promises -------------------------------------------------------------- */

static bool is_checked(const trial *t) {
    return !t->options.skip_check && t->call != CALL_FACTORS_ONLY;
}

static int columns(const trial *t, int64_t k) {
    return t->call == CALL_INVERT ? trial_order(t, k) : t->nrhs;
}

double trial_error(const trial *t, int64_t k) {
    return test_backward_error(t->type, t->op, trial_order(t, k), columns(t, k), trial_a(t, k),
                               trial_b(t, k), trial_x(t, k));
}

static bool is_nan(bfly_cdouble z) {
    return isnan(creal(z));
}

static bool is_finite(bfly_cdouble z) {
    return isfinite(creal(z)) && isfinite(cimag(z));
}

static bool all_of_x(const trial *t, int64_t k, bool (*property)(bfly_cdouble)) {
    for (int64_t i = 0; i < (int64_t)trial_order(t, k) * columns(t, k); i++) {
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

static bool starts_on(bfly_method method, int route) {
    switch (method) {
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
    if (trial_order(t, k) > 0 && !pivoted && !starts_on(t->options.method, detail.route))
        return "the method has no such route";
    if (detail.refinements < 0 ||
        detail.refinements > (is_checked(t) ? t->options.max_refinements : 0))
        return "the number of refinements is out of range";
    return NULL;
}

static void judge_system(const trial *t, int64_t k, bool right_outcome) {
    const char *fault = right_outcome ? broken_promise(t, k) : "wrong outcome";
    if (!fault)
        fault = wrong_detail(t, k);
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
        judge_system(t, k, allowed(t, k, t->info[k], is_checked(t)));
}

void judge_outcome(const trial *t, int64_t k, int expected) {
    judge_system(t, k, t->info[k] == expected);
}

void judge_factoring(const trial *t, int64_t k, int info) {
    CHECK(allowed(t, k, info, !t->options.skip_check),
          "bfly_factor gave matrix %lld (%s, n=%d) info %d (%s)", (long long)k,
          test_family_name(t->families[k]), trial_order(t, k), info, bfly_info_name(info));
}

void judge_first_route(const trial *t) {
    int64_t left = 0, example = 0;
    for (int64_t k = 0; k < t->count; k++) {
        if (!starts_on(t->options.method, t->details[k].route)) {
            left++;
            example = k;
        }
    }
    /* Butterflies meet a small pivot by chance, most often in real single precision. */
    bool by_chance = t->options.method == BFLY_METHOD_RBT || t->options.method == BFLY_METHOD_AUTO;
    int64_t most = !by_chance ? 0 : 1 + t->count / (t->type == BFLY_S ? 3 : 16);
    CHECK(left <= most, "%lld systems left the first route, such as %lld (%s) for %s",
          (long long)left, (long long)example, test_family_name(t->families[example]),
          bfly_route_name(t->details[example].route));
}

void judge_same_bits(const trial *t, int64_t k, const trial *other, int64_t l) {
    size_t bytes = (size_t)trial_order(t, k) * columns(t, k) * test_size(t->type);
    const bfly_detail *mine = &t->details[k], *theirs = &other->details[l];
    bool same_error = mine->backward_error == theirs->backward_error ||
                      (isnan(mine->backward_error) && isnan(theirs->backward_error));
    CHECK(t->info[k] == other->info[l] && memcmp(trial_x(t, k), trial_x(other, l), bytes) == 0 &&
              mine->route == theirs->route && mine->refinements == theirs->refinements &&
              same_error,
          "system %lld (%s) differs from its twin %lld: info %d, %d; route %d, %d; steps %d, %d",
          (long long)k, test_family_name(t->families[k]), (long long)l, t->info[k], other->info[l],
          mine->route, theirs->route, mine->refinements, theirs->refinements);
}
