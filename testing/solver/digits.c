/* Forward errors, and the flags that they excuse. */
#include "digits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_COLUMNS = 4 };

double trial_tolerance(const trial *t) {
    const double usual = test_is_double(t->type) ? 1e-4 : 1e-2;
    return t->options.tolerance > 0 ? t->options.tolerance : usual;
}

static test_exact *exact_for(const trial *t, int64_t k, bfly_op op) {
    return test_exact_create(t->type, op, trial_order(t, k), trial_a(t, k));
}

static bool is_regular_as(const trial *t, int64_t k, bfly_op op) {
    test_exact *exact = exact_for(t, k, op);
    const double condition = test_exact_condition(exact);
    test_exact_destroy(exact);
    return condition * test_eps(t->type) < 0x1p-6;
}

bool is_regular(const trial *t, int64_t k) {
    const bool stored = t->call == CALL_FACTORED || t->call == CALL_FACTORS_ONLY;
    return is_regular_as(t, k, t->op) &&
           (!stored || t->op == BFLY_NO_TRANS || is_regular_as(t, k, BFLY_NO_TRANS));
}

bool must_be_solved(const trial *t, int64_t k) {
    if (!is_regular(t, k))
        return false;
    const int n = trial_order(t, k);
    const size_t bytes = n * test_size(t->type);
    test_exact *exact = exact_for(t, k, t->op);
    void *LU = memcpy(test_malloc(n * bytes), trial_a(t, k), n * bytes), *x = test_malloc(bytes);
    int *pivots = test_malloc(n * sizeof *pivots);
    bool good = test_getrf(t->type, n, n, LU, pivots) == 0;
    for (int64_t j = 0; good && j < trial_columns(t, k); j++) {
        const void *b = test_at(t->type, trial_b(t, k), j * n);
        test_getrs(t->type, t->op, n, 1, LU, pivots, memcpy(x, b, bytes));
        good = test_exact_solve(exact, b, test_eps(t->type) / 16) &&
               test_exact_error(exact, x) <= trial_tolerance(t) / 16;
    }
    free(pivots);
    free(x);
    free(LU);
    test_exact_destroy(exact);
    return good;
}

bool outruns_refinement(const trial *t, int64_t k) {
    if (t->families[k] != TEST_SCALED_SPARSE)
        return false;
    double spread = 0;
    for (bfly_op op = BFLY_NO_TRANS; op <= BFLY_TRANS; op++) {
        test_exact *exact = exact_for(t, k, op);
        spread = fmax(spread, test_exact_spread(exact));
        test_exact_destroy(exact);
    }
    return spread * test_eps(t->type) > 1;
}

digits digits_of(const trial *t, int64_t k) {
    const int64_t n = trial_order(t, k), columns = trial_columns(t, k);
    const int64_t judged = columns < MOST_COLUMNS ? columns : MOST_COLUMNS;
    const double eps = test_eps(t->type);
    test_exact *exact = exact_for(t, k, t->op);
    digits worst = {0, 0};
    for (int64_t i = 0; i < judged; i++) {
        const int64_t at = i == 0 ? 0 : i * (columns - 1) / (judged - 1) * n;
        const void *b = test_at(t->type, trial_b(t, k), at),
                   *x = test_at(t->type, trial_x(t, k), at);
        const double error =
            test_exact_solve(exact, b, eps / 16) ? test_exact_error(exact, x) : INFINITY;
        worst.error = fmax(worst.error, error);
        /* Skeel's number is at least 1, and costs an inverse. */
        const double skeel = error > 16 * eps && isfinite(error) ? test_exact_skeel(exact, b) : 1;
        worst.unstable = fmax(worst.unstable, error / (eps * skeel));
    }
    test_exact_destroy(exact);
    return worst;
}

void judge_digits(const trial *t) {
    const double tolerance = trial_tolerance(t);
    for (int64_t k = 0; k < t->count; k++) {
        if (t->info[k] != BFLY_SOLVED)
            continue;
        const digits found = digits_of(t, k);
        CHECK(found.error <= 10 * tolerance && (found.unstable <= 100 || outruns_refinement(t, k)),
              "system %lld (%s) is solved by %s in %d steps, with an error of %.3g, which is %.3g "
              "eps times Skeel's number; it says %.3g",
              (long long)k, test_family_name(t->families[k]), bfly_route_name(t->details[k].route),
              t->details[k].refinements, found.error, found.unstable, t->errors[k]);
    }
}
