/* Factors in the caller's memory: each record stands alone, and serves as the library's own do. */
#include "refusal.h"
#include "suite.h"

static void reverse(void *items, size_t bytes, int64_t count) {
    void *spare = test_malloc(bytes);
    for (char *low = items, *high = low + (count - 1) * bytes; low < high;
         low += bytes, high -= bytes) {
        memcpy(spare, low, bytes);
        memcpy(low, high, bytes);
        memcpy(high, spare, bytes);
    }
    free(spare);
}

/* The records of the trial's matrices, which are factored in reverse order and then put right. */
static test_buffer shuffled_records(trial *t) {
    const trial_staging *s = &t->staged;
    const int64_t count = t->a.shared ? 1 : t->count;
    const size_t size = bfly_plan_record_size(s->plan), matrix = test_size(t->type) * t->n * t->n;
    test_buffer records = test_buffer_create(t->queue, NULL, count * size);
    bfly_factors *factors = NULL;
    reverse(t->A, matrix, count);
    trial_load(t);
    REQUIRE(bfly_factors_wrap(&factors, s->plan, count, records.data));
    REQUIRE(bfly_factor(s->plan, s->a.batch, factors, s->factor_info.data, NULL, NULL));
    bfly_factors_destroy(factors);
    reverse(test_download(&records), size, count);
    test_upload(&records);
    reverse(t->A, matrix, count);
    trial_load(t);
    return records;
}

/* The signs, the logarithms and the condition estimates, each with room for double complex. */
static test_buffer measures(const trial *t, const bfly_factors *factors) {
    const size_t room = t->count * sizeof(bfly_cdouble);
    test_buffer all = test_buffer_create(t->queue, NULL, 3 * room);
    char *data = all.data;
    REQUIRE(bfly_logdet(t->staged.plan, factors, data, data + room));
    REQUIRE(bfly_rcond(t->staged.plan, factors, t->staged.a.batch, data + 2 * room, NULL));
    test_download(&all);
    return all;
}

/* Without A nothing can make up for a wrong record. Some matrices defeat the first route. */
static trial unchecked_trial(bfly_type type, int n, int turn) {
    trial t = trial_create(type, TEST_GAUSSIAN, n, 2, batch_count(n) + 3);
    trial_draw(&t, 1, TEST_PERMUTATION, 0);
    trial_draw(&t, 2, TEST_BLOCK_GROWTH, 0);
    trial_draw(&t, 3, TEST_ZERO_ROW, 0);
    t.call = CALL_FACTORS_ONLY;
    t.op = turn % OPS;
    t.options.method = turn % METHODS;
    t.a.shared = turn % 5 == 4;
    return t;
}

static void same_bits(bfly_type type) {
    int turn = 0;
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        for (int i = 0; i < (test.quick ? 1 : METHODS); i++, turn++) {
            trial own = unchecked_trial(type, n, turn), t = unchecked_trial(type, n, turn);
            const trial_staging *s = &t.staged;
            bfly_factors *factors = NULL;
            trial_run(&own);
            trial_stage(&t);
            test_buffer records = shuffled_records(&t);
            REQUIRE(bfly_factor(s->plan, s->a.batch, s->factors, s->factor_info.data, NULL, NULL));
            REQUIRE(bfly_factors_wrap(&factors, s->plan, t.a.shared ? 1 : t.count, records.data));
            REQUIRE(bfly_solve_factored(s->plan, t.op, factors, bfly_no_batch(), s->b.batch,
                                        s->x.batch, s->info.data, s->details.data, t.count, NULL));
            trial_collect(&t);
            for (int k = 0; k < t.count; k++)
                judge_same_bits(&t, k, &own, k);
            test_buffer got = measures(&t, factors), expected = measures(&t, s->factors);
            CHECK(memcmp(got.host, expected.host, got.bytes) == 0, "logdet or rcond differs");
            CHECK(test_unchanged(&records), "the records were written");
            bfly_factors_destroy(factors);
            test_buffer_destroy(&got);
            test_buffer_destroy(&expected);
            test_buffer_destroy(&records);
            trial_release(&t);
            trial_destroy(&t);
            trial_destroy(&own);
        }
    }
}

static void refusals(void) {
    static const int sizes[] = {2, 3};
    bfly_options options = BFLY_OPTIONS_INIT;
    options.sizes = sizes;
    bfly_plan *plan = NULL, *mixed = NULL;
    bfly_factors *factors = NULL;
    REQUIRE(bfly_plan_create(&plan, test.queue, BFLY_D, 3, 1, 2, NULL));
    REQUIRE(bfly_plan_create(&mixed, test.queue, BFLY_D, 3, 1, 2, &options));
    test_buffer records = test_buffer_create(test.queue, NULL, 3 * bfly_plan_record_size(plan));
    INVALID(bfly_factors_wrap(&factors, plan, 2, NULL), "records");
    INVALID(bfly_factors_wrap(&factors, plan, 2, (char *)records.data + 1), "aligned");
    INVALID(bfly_factors_wrap(&factors, plan, 3, records.data), "count");
    INVALID(bfly_factors_wrap(&factors, mixed, 2, records.data), "mixed");
    CHECK(!factors, "a refused call gave factors");
    test_buffer_destroy(&records);
    bfly_plan_destroy(mixed);
    bfly_plan_destroy(plan);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"same_bits", .per_type = same_bits},
        {"refusals", .once = refusals},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
