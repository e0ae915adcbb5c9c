/* LAPACK's own test programme for gesv and posv: its types of matrix, and its pass mark. */
#include <cblas.h>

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

/* A copy in complex double, where every type's matrices are in range. */
static bfly_cdouble *widen(bfly_type type, const void *array, int rows, int columns) {
    bfly_cdouble *wide = test_malloc((size_t)rows * columns * sizeof *wide);
    for (int i = 0; i < rows * columns; i++)
        wide[i] = test_get(type, array, i);
    return wide;
}

/* B = op(A) X + beta B. */
static void multiply(const trial *t, const bfly_cdouble *A, const bfly_cdouble *X,
                     bfly_cdouble beta, bfly_cdouble *B) {
    static const CBLAS_TRANSPOSE ops[] = {CblasNoTrans, CblasTrans, CblasConjTrans};
    const bfly_cdouble one = 1;
    cblas_zgemm(CblasColMajor, ops[t->op], CblasNoTrans, t->n, t->nrhs, t->n, &one, A, t->n, X,
                t->n, &beta, B, t->n);
}

/* As in LAPACK, B is op(A) times a random X. */
static void make_right_hand_sides(const trial *t, int kind) {
    int length = t->n * t->nrhs;
    bfly_cdouble *A = widen(t->type, trial_a(t, kind), t->n, t->n);
    bfly_cdouble *B = widen(t->type, trial_b(t, kind), t->n, t->nrhs);
    test_fill(t->type, t->X, length, kind);
    bfly_cdouble *X = widen(t->type, t->X, t->n, t->nrhs);
    multiply(t, A, X, 0, B);
    for (int i = 0; i < length; i++)
        test_set(t->type, trial_b(t, kind), i, B[i]);
    free(X);
    free(B);
    free(A);
}

/* LAPACK's ||b - op(A) x|| / (||op(A)|| ||x|| eps) in the 1-norm, for the worst column. */
static double residual_ratio(const trial *t, int kind) {
    int n = t->n;
    bfly_cdouble *A = widen(t->type, trial_a(t, kind), n, n);
    bfly_cdouble *R = widen(t->type, trial_b(t, kind), n, t->nrhs);
    bfly_cdouble *X = widen(t->type, trial_x(t, kind), n, t->nrhs);
    double norm = 0, worst = 0;
    for (int j = 0; j < n; j++)
        norm = fmax(norm, t->op == BFLY_NO_TRANS ? cblas_dzasum(n, A + j * n, 1)
                                                 : cblas_dzasum(n, A + j, n));
    multiply(t, A, X, -1, R);
    for (int j = 0; j < t->nrhs; j++) {
        double ratio = cblas_dzasum(n, R + j * n, 1) / norm / cblas_dzasum(n, X + j * n, 1);
        worst = isnan(ratio) ? INFINITY : fmax(worst, ratio);
    }
    free(X);
    free(R);
    free(A);
    return worst / test_eps(t->type);
}

static void check_methods(trial *t, int first_method, int last_method) {
    for (int kind = 0; kind < t->count; kind++)
        make_right_hand_sides(t, kind);
    for (int method = first_method; method <= last_method; method++) {
        t->options.method = method;
        trial_check(t);
        for (int kind = 0; kind < t->count; kind++) {
            double ratio = t->families[kind] == TEST_ZERO_COLUMN ? 0 : residual_ratio(t, kind);
            CHECK(ratio < PASS_MARK, "type %d has the ratio %g, with info %d by %s", kind + 1,
                  ratio, t->info[kind], bfly_route_name(t->details[kind].route));
        }
    }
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

/* The well-conditioned types are solved by Cholesky's route, to LAPACK's own answer. */
static void compare_with_posv(const trial *t, int kind) {
    const size_t column = t->n * test_size(t->type);
    void *A = memcpy(test_malloc(column * t->n), trial_a(t, kind), column * t->n);
    void *X = memcpy(test_malloc(column * t->nrhs), trial_b(t, kind), column * t->nrhs);
    const int info = test_posv(t->type, t->options.uplo, t->n, t->nrhs, A, X);
    const double distance = test_distance(t->type, (int64_t)t->n * t->nrhs, trial_x(t, kind), X);
    CHECK(info == 0 && distance <= 4 * test_error_bound(t->type, t->n),
          "type %d is %g from posv's answer, whose info is %d", kind + 1, distance, info);
    CHECK(kind >= TEST_UNDERFLOW_KIND || t->details[kind].route == BFLY_ROUTE_CHOLESKY,
          "type %d took %s", kind + 1, bfly_route_name(t->details[kind].route));
    free(X);
    free(A);
}

static void definite(bfly_type type) {
    static const int columns[] = {15, 2, 1};
    int turn = 0;
    for (int n = next_size(0); n; n = next_size(n)) {
        trial t = trial_create(type, TEST_IDENTITY, n, columns[0], TEST_DEFINITE_KINDS);
        t.options.structure = BFLY_POSITIVE_DEFINITE;
        for (int kind = 0; kind < t.count; kind++) {
            test_latms_definite(type, kind, n, trial_a(&t, kind), n * KINDS + kind);
            t.families[kind] = kind < TEST_ZERO_KINDS || kind > TEST_VERY_ILL_KIND ? TEST_DOMINANT
                               : kind < TEST_ILL_KIND ? TEST_ZERO_COLUMN
                                                      : TEST_GAUSSIAN;
        }
        for (int i = 0; i < (test.quick ? 1 : TEST_LENGTH(columns)); i++, turn++) {
            t.options.uplo = turn % 2;
            t.nrhs = columns[turn % TEST_LENGTH(columns)];
            check_methods(&t, BFLY_METHOD_AUTO, BFLY_METHOD_AUTO);
            for (int kind = 0; kind < t.count; kind++)
                if (t.families[kind] == TEST_DOMINANT)
                    compare_with_posv(&t, kind);
        }
        trial_destroy(&t);
    }
}

int main(int argc, char **argv) {
    static const test_case cases[] = {{"programme", .per_type = programme},
                                      {"definite", .per_type = definite}};
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
