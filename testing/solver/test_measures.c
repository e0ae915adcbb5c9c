/* bfly_logdet and bfly_rcond, against LAPACK in complex double. */
#include "suite.h"

typedef struct {
    bfly_cdouble sign;
    double log_abs, rcond;
} measures;

/* LAPACK's own pivoting is ruined by the growth families, so their columns are reversed first:
 * that changes only the determinant's sign. */
static measures lapack_measures(const trial *t, int64_t k) {
    int n = trial_order(t, k);
    bool reverse = t->families[k] == TEST_GROWTH || t->families[k] == TEST_BLOCK_GROWTH;
    bfly_cdouble *A = test_malloc((size_t)n * n * sizeof *A);
    int *pivots = test_malloc(n * sizeof *pivots);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < n; i++)
            A[i + j * n] = test_get(t->type, trial_a(t, k), i + (reverse ? n - 1 - j : j) * n);
    measures m = {reverse && n / 2 % 2 ? -1 : 1, 0, n ? test_gecon(BFLY_Z, n, A) : 1};
    test_getrf(BFLY_Z, n, n, A, pivots);
    long double log_abs = 0; /* in double, a long sum rounds by more than the tolerance */
    for (int64_t i = 0; i < n; i++) {
        bfly_cdouble u = A[i + i * n];
        m.sign *= (pivots[i] == i + 1 ? u : -u) / cabs(u);
        log_abs += logl(cabs(u));
    }
    m.log_abs = (double)log_abs;
    free(pivots);
    free(A);
    return m;
}

static bool determinant_agrees(const trial *t, int64_t k, measures got, measures lapack) {
    double eps = test_eps(t->type);
    bool scaled = t->families[k] == TEST_SCALED || t->families[k] == TEST_SCALED_SPARSE;
    /* A backward error e moves log det by about e times the condition. Scaling hides the condition,
     * and unrefined butterflies have no bound on e, so there only a gross error shows. */
    double tolerance = 4 * test_error_bound(t->type, t->n) / lapack.rcond;
    if (scaled)
        tolerance = 8 * cbrt(eps);
    else if (t->options.method != BFLY_METHOD_PIVOT)
        tolerance = fmax(tolerance, 8 * cbrt(eps));
    tolerance += 4 * (t->n + fabs(lapack.log_abs)) * eps;
    return fabs(got.log_abs - lapack.log_abs) <= tolerance &&
           cabs(got.sign - lapack.sign) <= tolerance && fabs(cabs(got.sign) - 1) <= 16 * eps;
}

static bool rcond_agrees(const trial *t, measures got, measures lapack) {
    const double factor = 10;
    /* Below eps neither estimate means more than that. */
    double floor = test_eps(t->type);
    return got.rcond >= 0 && fmax(got.rcond, floor) <= factor * fmax(lapack.rcond, floor) &&
           fmax(lapack.rcond, floor) <= factor * fmax(got.rcond, floor);
}

static void judge_measures(const trial *t, int64_t k, int info, measures got) {
    measures lapack = {0, -INFINITY, 0};
    bool right;
    if (info == BFLY_SINGULAR) {
        right = got.sign == 0 && got.log_abs == -INFINITY && got.rcond == 0;
    } else if (info == BFLY_NOT_FINITE) {
        right = isnan(creal(got.sign)) && isnan(got.log_abs) && isnan(got.rcond);
    } else {
        lapack = lapack_measures(t, k);
        bool sound = info == BFLY_SOLVED && !test_is_singular(t->families[k]);
        right = rcond_agrees(t, got, lapack) && (!sound || determinant_agrees(t, k, got, lapack));
    }
    CHECK(right,
          "matrix %d (%s, n=%d, info %d, %s): sign %.5g%+.5gi, log %.8g, rcond %.3g; LAPACK has "
          "%.5g%+.5gi, %.8g, %.3g",
          (int)k, test_family_name(t->families[k]), trial_order(t, k), info,
          bfly_route_name(t->details[k].route), creal(got.sign), cimag(got.sign), got.log_abs,
          got.rcond, creal(lapack.sign), cimag(lapack.sign), lapack.log_abs, lapack.rcond);
}

static void check_measures(trial *t) {
    const trial_staging *s = &t->staged;
    bfly_type real = test_real_type(t->type);
    test_buffer sign = test_buffer_create(t->queue, NULL, t->count * test_size(t->type));
    test_buffer log_abs = test_buffer_create(t->queue, NULL, t->count * test_size(real));
    test_buffer rcond = test_buffer_create(t->queue, NULL, t->count * test_size(real));
    t->call = CALL_FACTORED;
    trial_stage(t);
    REQUIRE(bfly_factor(s->plan, s->a.batch, s->factors, s->factor_info.data, s->details.data,
                        s->workspace.data));
    REQUIRE(bfly_logdet(s->plan, s->factors, sign.data, log_abs.data));
    REQUIRE(bfly_rcond(s->plan, s->factors, s->a.batch, rcond.data, s->workspace.data));
    trial_collect(t);
    test_download(&sign);
    test_download(&log_abs);
    test_download(&rcond);
    for (int64_t k = 0; k < t->count; k++)
        judge_measures(t, k, ((const int *)s->factor_info.host)[k],
                       (measures){test_get(t->type, sign.host, k),
                                  creal(test_get(real, log_abs.host, k)),
                                  creal(test_get(real, rcond.host, k))});
    trial_release(t);
    test_buffer_destroy(&rcond);
    test_buffer_destroy(&log_abs);
    test_buffer_destroy(&sign);
}

static void gaussian(bfly_type type) {
    int turn = 0;
    for (int n = next_size(0); n; n = next_size(n)) {
        trial t = trial_create(type, TEST_GAUSSIAN, n, 1, batch_count(n));
        for (int i = 0; i < (test.quick ? 1 : 2); i++, turn++) {
            t.options.method = turn % 2 ? BFLY_METHOD_PIVOT : BFLY_METHOD_RBT;
            t.a = (storage){.layout = turn / 2 % 2, .padding = turn % 3};
            check_measures(&t);
        }
        trial_destroy(&t);
    }
}

static void families(bfly_type type) {
    int turn = 0;
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial t = trial_create(type, EVERY_FAMILY, n, 1, TEST_FAMILIES);
        for (int i = 0; i < (test.quick ? 1 : METHODS - 1); i++, turn++) {
            t.options.method = BFLY_METHOD_RBT + turn % (METHODS - 1);
            t.options.caller_workspace = turn % 2;
            check_measures(&t);
        }
        trial_destroy(&t);
    }
}

static void hermitian(bfly_type type) {
    static const test_family kinds[] = {TEST_DEFINITE, TEST_INDEFINITE, TEST_KALMAN,
                                        TEST_UNUSED_VARIABLE, TEST_LAST_PIVOT_NEGATIVE};
    int turn = type;
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_IDENTITY, n, 1, TEST_LENGTH(kinds));
        t.options.structure = BFLY_POSITIVE_DEFINITE;
        for (int i = 0; i < (test.quick ? 1 : 4); i++, turn++) {
            t.options.uplo = turn % 2;
            t.a = (storage){.layout = turn / 2 % 2, .padding = turn % 3};
            for (int k = 0; k < t.count; k++)
                trial_draw(&t, k, kinds[k], turn);
            for (int line = 0; turn % 3 == 0 && line < n; line++)
                trial_scale_line(&t, 0, true, line, test_is_double(type) ? 0x1p700 : 0x1p-80);
            check_measures(&t);
        }
        trial_destroy(&t);
    }
}

static void mixed_sizes(bfly_type type) {
    static const int sizes[] = {5, 0, 40, 1, 5, 17, 40, 2};
    trial t = trial_create(type, TEST_IDENTITY, 40, 1, TEST_LENGTH(sizes));
    t.options.sizes = sizes;
    for (int k = 0; k < t.count; k++)
        trial_draw(&t, k, TEST_GAUSSIAN, 0);
    check_measures(&t);
    trial_destroy(&t);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"gaussian", .per_type = gaussian},
        {"families", .per_type = families},
        {"hermitian", .per_type = hermitian},
        {"mixed_sizes", .per_type = mixed_sizes},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
