/* On the CPU, threads share one large system, and threads and lanes the columns of any. Who takes
 * which part changes from run to run, and must change no bit. */
#include <omp.h>

#include "suite.h"

typedef struct {
    int n, nrhs, count;
    trial_call call;
} shape;

typedef enum { GENERAL, DEFINITE, FALLING_BACK, BAD_COLUMN, LATE_FAILURE, KINDS } kind;

/* Gaussian columns fail without pivoting or refinement, but zero ones cannot. */
static void fail_late(trial *t) {
    memset(t->B, 0, (size_t)t->n * (t->nrhs * 2 / 3) * test_size(t->type));
    t->options.method = BFLY_METHOD_NOPIV;
    t->options.max_refinements = 0;
}

static trial create(bfly_type type, shape s, kind k, int turn) {
    trial t =
        trial_create(type, k == DEFINITE ? TEST_DEFINITE : TEST_GAUSSIAN, s.n, s.nrhs, s.count);
    t.call = s.call;
    t.estimates = true;
    t.a.layout = turn % 2;
    t.b.layout = t.x.layout = turn / 2 % 2;
    t.in_place = s.call != CALL_INVERT && (k == LATE_FAILURE || turn % 3 == 0);
    if (k == DEFINITE)
        t.options.structure = BFLY_POSITIVE_DEFINITE;
    if (k == FALLING_BACK) {
        trial_draw(&t, 0, TEST_ANTI_IDENTITY, 0);
        t.options.method = BFLY_METHOD_NOPIV;
    }
    if (k == BAD_COLUMN)
        test_set(type, t.B, (int64_t)s.n * (s.nrhs / 2), NAN);
    if (k == LATE_FAILURE)
        fail_late(&t);
    return t;
}

static void run_with(trial *t, int threads) {
    const int before = omp_get_max_threads();
    omp_set_num_threads(threads);
    trial_run(t);
    omp_set_num_threads(before);
}

static void check_shape(bfly_type type, shape s, kind k, int turn) {
    if (!test_wants(s.n) || (s.call == CALL_INVERT && k >= BAD_COLUMN))
        return;
    trial alone = create(type, s, k, turn), shared = create(type, s, k, turn);
    run_with(&alone, 1);
    if (k == BAD_COLUMN)
        judge_outcome(&alone, 0, BFLY_NOT_FINITE);
    else
        trial_judge(&alone);
    for (int threads = test.quick ? 5 : 2; threads <= 8; threads += test.quick ? 5 : 3) {
        run_with(&shared, threads);
        for (int l = 0; l < s.count; l++)
            judge_same_bits(&shared, l, &alone, l);
    }
    trial_destroy(&shared);
    trial_destroy(&alone);
}

static void check_shapes(bfly_type type, const shape *shapes, int count) {
    for (int i = 0; i < count; i++)
        for (int k = 0; k < KINDS; k++)
            if (!test.quick || (i + (int)type) % KINDS == k)
                check_shape(type, shapes[i], k, i + k + (int)type);
}

static void many_columns(bfly_type type) {
    static const shape shapes[] = {{3, 40003, 1, CALL_SOLVE},    {16, 6001, 2, CALL_SOLVE},
                                   {13, 9000, 3, CALL_FACTORED}, {70, 700, 1, CALL_SOLVE},
                                   {150, 150, 2, CALL_INVERT},   {90, 390, 2, CALL_FACTORED}};
    check_shapes(type, shapes, TEST_LENGTH(shapes));
}

static void large_systems(bfly_type type) {
    static const shape shapes[] = {
        {300, 1, 2, CALL_FACTORED}, {531, 1, 1, CALL_SOLVE}, {517, 70, 1, CALL_SOLVE}};
    check_shapes(type, shapes, TEST_LENGTH(shapes));
}

/* A system's columns fill the lanes if it is alone, and other systems do if there are enough. */
static void alone_or_in_company(bfly_type type) {
    enum { N = 7, NRHS = 301, COMPANY = 16 };
    for (int k = 0; k < KINDS && test_wants(N); k++) {
        trial alone = create(type, (shape){N, NRHS, 1, CALL_SOLVE}, k, k);
        trial many = create(type, (shape){N, NRHS, COMPANY, CALL_SOLVE}, k, k);
        memcpy(many.A, alone.A, test_size(type) * N * N);
        memcpy(many.B, alone.B, test_size(type) * N * NRHS);
        run_with(&alone, 1);
        run_with(&many, 1);
        judge_same_bits(&alone, 0, &many, 0);
        trial_destroy(&many);
        trial_destroy(&alone);
    }
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"many_columns", .per_type = many_columns},
        {"large_systems", .per_type = large_systems},
        {"alone_or_in_company", .per_type = alone_or_in_company},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
