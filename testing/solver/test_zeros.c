/* Answers with zero and tiny entries stay on the first route. An operand names a file of real
 * systems, as workload.h describes, to try instead of generated ones. */
#include "suite.h"

typedef struct {
    int64_t systems, stayed;
} share;

/* AUTO's first route is whichever a dominant matrix of the same shape takes. */
static int first_route(const trial *t) {
    trial easy = trial_create(t->type, TEST_DOMINANT, t->n, t->nrhs, 1);
    easy.call = t->call;
    easy.options = t->options;
    trial_run(&easy);
    const int route = easy.details[0].route;
    trial_destroy(&easy);
    return route;
}

static void check_share(trial *t, share *sum) {
    const int route = first_route(t);
    t->estimates = true;
    trial_check(t);
    judge_digits(t);
    for (int64_t k = 0; k < t->count; k++)
        sum->stayed += t->info[k] == BFLY_SOLVED && t->details[k].route == route;
    sum->systems += t->count;
}

static void judge_share(share sum) {
    CHECK(sum.stayed * 100 >= sum.systems * 95,
          "only %lld of %lld systems were solved on the first route", (long long)sum.stayed,
          (long long)sum.systems);
}

/* A call of CALL_INVERT, or solves with and without stored factors. */
static void check_family(bfly_type type, test_family family, bool invert) {
    test.quick = test.quick && test.gpu; /* a share needs a sample, which the CPU can afford */
    for (int method = 0; method < (test.quick ? BFLY_METHOD_PIVOT : METHODS); method++) {
        share sum = {0, 0};
        for (int n = next_sample_size(2), turn = method; n && n <= 64;
             n = next_sample_size(n), turn++) {
            trial t = trial_create(type, family, n, invert ? n : 1, batch_count(n));
            t.call = invert ? CALL_INVERT : turn % 2 ? CALL_FACTORED : CALL_SOLVE;
            t.options.method = method;
            trial_draw_products(&t, n);
            check_share(&t, &sum);
            trial_destroy(&t);
        }
        judge_share(sum);
    }
}

static void chemistry(bfly_type type) {
    check_family(type, TEST_CHEMISTRY, false);
}

static void kalman(bfly_type type) {
    check_family(type, TEST_KALMAN, false);
}

static void sparse_inverses(bfly_type type) {
    check_family(type, TEST_SPARSE_DOMINANT, true);
    if (!test.quick)
        check_family(type, TEST_KALMAN, true);
}

static void from_file(bfly_type type) {
    const test_workload workload = test_read_workload(test.operand);
    trial t = trial_create(type, TEST_CHEMISTRY, workload.n, 1, workload.count);
    for (int64_t k = 0; k < t.count; k++)
        test_workload_system(&workload, k, type, trial_a(&t, k), trial_b(&t, k));
    for (int way = 0; way < 2 * METHODS; way++) {
        share sum = {0, 0};
        t.options.method = way % METHODS;
        t.call = way < METHODS ? CALL_SOLVE : CALL_FACTORED;
        check_share(&t, &sum);
        judge_share(sum);
    }
    trial_destroy(&t);
    free(workload.entries);
}

int main(int argc, char **argv) {
    static const test_case generated[] = {
        {"chemistry", .per_type = chemistry},
        {"kalman", .per_type = kalman},
        {"sparse_inverses", .per_type = sparse_inverses},
    };
    static const test_case read = {"from_file", .per_type = from_file};
    const bool has_file = argc > 2 && argv[2][0] != '-';
    return has_file ? test_main(argc, argv, &read, 1)
                    : test_main(argc, argv, generated, TEST_LENGTH(generated));
}
