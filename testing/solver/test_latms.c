/* LAPACK's own test programme for general matrices: its eleven types, and its pass mark. */
#include "suite.h"

enum {
    DIAGONAL,
    UPPER,
    LOWER,
    RANDOM,
    FIRST_COLUMN_ZERO,
    LAST_COLUMN_ZERO,
    LAST_HALF_ZERO,
    ILL,
    VERY_ILL,
    NEAR_UNDERFLOW,
    NEAR_OVERFLOW,
    KINDS
};

enum { PASS_MARK = 30 };

static bool has_zero_column(int kind) {
    return FIRST_COLUMN_ZERO <= kind && kind <= LAST_HALF_ZERO;
}

static void make_matrix(const trial *t, int kind) {
    int n = t->n;
    double eps = test_eps(t->type);
    double small = (test_is_double(t->type) ? 0x1p-1022 : 0x1p-126) / (2 * eps) / 4;
    double condition = kind == ILL ? sqrt(0.1 / eps) : kind == VERY_ILL ? 0.1 / eps : 2;
    double norm = kind == NEAR_UNDERFLOW ? small : kind == NEAR_OVERFLOW ? 1 / small : 1;
    int lower = kind == DIAGONAL || kind == UPPER ? 0 : n - 1;
    int upper = kind == DIAGONAL || kind == LOWER ? 0 : n - 1;
    void *A = trial_a(t, kind);
    int info = test_latms(t->type, n, lower, upper, condition, norm, A, n * KINDS + kind);
    CHECK(info == 0, "latms failed with %d", info);
    /* The verdict needs to know only whether the condition is good, unknown or infinite. */
    t->families[kind] = condition > 2 ? TEST_GAUSSIAN : TEST_DOMINANT;
    if (has_zero_column(kind)) {
        int64_t first = kind == FIRST_COLUMN_ZERO ? 0 : kind == LAST_COLUMN_ZERO ? n - 1 : n / 2;
        size_t columns = kind == LAST_HALF_ZERO ? n - first : 1;
        memset(test_at(t->type, A, first * n), 0, columns * n * test_size(t->type));
        t->families[kind] = TEST_ZERO_COLUMN;
    }
}

static bfly_cdouble op_entry(const trial *t, int kind, int64_t i, int64_t j) {
    int64_t at = t->op == BFLY_NO_TRANS ? i + j * t->n : j + i * t->n;
    bfly_cdouble entry = test_get(t->type, trial_a(t, kind), at);
    return t->op == BFLY_CONJ_TRANS ? conj(entry) : entry;
}

/* y = op(A) x, in double, where every type's matrices are in range. */
static void apply(const trial *t, int kind, const void *x, bfly_cdouble *y) {
    for (int i = 0; i < t->n; i++) {
        y[i] = 0;
        for (int j = 0; j < t->n; j++)
            y[i] += op_entry(t, kind, i, j) * test_get(t->type, x, j);
    }
}

/* As in LAPACK, B is op(A) times a random X. */
static void make_right_hand_sides(const trial *t, bfly_cdouble *work) {
    test_fill(t->type, t->X, (int64_t)KINDS * t->n * t->nrhs, t->nrhs);
    for (int64_t column = 0; column < (int64_t)KINDS * t->nrhs; column++) {
        apply(t, (int)(column / t->nrhs), test_at(t->type, t->X, column * t->n), work);
        for (int i = 0; i < t->n; i++)
            test_set(t->type, t->B, column * t->n + i, work[i]);
    }
}

static double sum_of_moduli(bfly_type type, const void *x, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += fabs(creal(test_get(type, x, i))) + fabs(cimag(test_get(type, x, i)));
    return sum;
}

/* LAPACK's ||b - op(A) x|| / (||op(A)|| ||x|| eps) in the 1-norm, for the worst column. */
static double residual_ratio(const trial *t, int kind, bfly_cdouble *work) {
    double norm = 0, worst = 0;
    for (int j = 0; j < t->n; j++) {
        for (int i = 0; i < t->n; i++)
            work[i] = op_entry(t, kind, i, j);
        norm = fmax(norm, sum_of_moduli(BFLY_Z, work, t->n));
    }
    for (int64_t column = 0; column < t->nrhs; column++) {
        const void *x = test_at(t->type, trial_x(t, kind), column * t->n);
        apply(t, kind, x, work);
        for (int i = 0; i < t->n; i++)
            work[i] -= test_get(t->type, trial_b(t, kind), column * t->n + i);
        double ratio = sum_of_moduli(BFLY_Z, work, t->n) / norm / sum_of_moduli(t->type, x, t->n);
        worst = isnan(ratio) ? INFINITY : fmax(worst, ratio);
    }
    return worst / test_eps(t->type);
}

static void check_methods(trial *t, int first_method, int last_method) {
    bfly_cdouble *work = test_malloc(t->n * sizeof *work);
    make_right_hand_sides(t, work);
    for (int method = first_method; method <= last_method; method++) {
        t->options.method = method;
        trial_check(t);
        for (int kind = 0; kind < KINDS; kind++) {
            double ratio = has_zero_column(kind) ? 0 : residual_ratio(t, kind, work);
            CHECK(ratio < PASS_MARK, "type %d has the ratio %g, with info %d by %s", kind + 1,
                  ratio, t->info[kind], bfly_route_name(t->details[kind].route));
        }
    }
    free(work);
}

static void programme(bfly_type type) {
    static const int columns[] = {15, 2, 1};
    int turn = 0;
    for (int n = next_size(0); n; n = next_size(n), turn++) {
        trial t = trial_create(type, TEST_IDENTITY, n, columns[0], KINDS);
        for (int kind = 0; kind < KINDS; kind++)
            make_matrix(&t, kind);
        for (int i = 0; i < OPS * TEST_LENGTH(columns); i++) {
            t.op = i % OPS;
            t.nrhs = columns[i / OPS];
            if (!test.quick)
                check_methods(&t, 0, METHODS - 1);
            else if (i == turn % (OPS * TEST_LENGTH(columns)))
                check_methods(&t, turn % METHODS, turn % METHODS);
        }
        trial_destroy(&t);
    }
}

int main(int argc, char **argv) {
    static const test_case cases[] = {{"programme", .per_type = programme}};
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
