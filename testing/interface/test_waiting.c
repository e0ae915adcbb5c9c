/* Waiting for outcomes: runs with pinned info, and tallies. */
#include "refusal.h"
#include "suite.h"

/* Runs a trial with pinned info, which is read the moment that the call returns. */
static void run_pinned(trial *t) {
    trial_staging *s = &t->staged;
    trial_stage(t);
    void *info = s->info.data, *factor_info = s->factor_info.data;
    REQUIRE(bfly_malloc_pinned(t->queue, &s->info.data, s->info.bytes));
    REQUIRE(bfly_malloc_pinned(t->queue, &s->factor_info.data, s->factor_info.bytes));
    memset(s->info.data, TEST_GARBAGE, s->info.bytes);
    REQUIRE(trial_launch(t));
    int *at_once = memcpy(test_malloc(s->info.bytes), s->info.data, s->info.bytes);
    trial_collect(t);
    CHECK(memcmp(at_once, t->info, s->info.bytes) == 0, "info was not complete");
    free(at_once);
    bfly_free_pinned(t->queue, s->info.data);
    bfly_free_pinned(t->queue, s->factor_info.data);
    s->info.data = info, s->factor_info.data = factor_info;
    trial_release(t);
}

/* Waiting changes no bit of the results. */
static void check_waiting(trial *t) {
    trial room = trial_create(t->type, TEST_IDENTITY, t->n, t->nrhs, t->count), pinned = *t;
    pinned.X = room.X, pinned.info = room.info, pinned.details = room.details;
    trial_run(t);
    run_pinned(&pinned);
    for (int k = 0; k < t->count; k++)
        judge_same_bits(&pinned, k, t, k);
    trial_destroy(&room);
}

/* Batches that need only the first route, every route, and the last route for their last system. */
static void every_call(bfly_type type) {
    int turn = 0;
    for (int n = next_sample_size(0); n; n = next_sample_size(n))
        for (trial_call call = 0; call < CALLS; call++)
            for (int batch = 0; batch < 3 && (call != CALL_INVERT || n < 64); batch++, turn++) {
                trial t = trial_create(type, batch == 1 ? EVERY_FAMILY : TEST_DOMINANT, n,
                                       call == CALL_INVERT ? n : 2, batch == 1 ? TEST_FAMILIES : 3);
                if (batch == 2)
                    trial_draw(&t, t.count - 1, TEST_BLOCK_GROWTH, 0);
                t.call = call;
                t.in_place = call != CALL_INVERT && turn % 2;
                t.options.method = turn % 5 % METHODS;
                check_waiting(&t);
                trial_destroy(&t);
            }
}

static void shared_matrix(bfly_type type) {
    static const test_family families[] = {TEST_DOMINANT, TEST_BLOCK_GROWTH, TEST_ZERO_ROW};
    for (int f = 0; f < TEST_LENGTH(families); f++) {
        trial t = trial_create(type, families[f], 40, 2, 5);
        t.a.shared = true;
        check_waiting(&t);
        trial_destroy(&t);
    }
}

static void mixed_sizes(bfly_type type) {
    static const int sizes[] = {3, 40, 0, 20, 3, 40, 1};
    trial t = trial_create(type, TEST_IDENTITY, 40, 2, TEST_LENGTH(sizes));
    t.options.sizes = sizes;
    for (int flagged = 0; flagged < 2; flagged++) {
        for (int k = 0; k < t.count; k++)
            trial_draw(&t, k, k == 4 && flagged ? TEST_ZERO_ROW : TEST_BLOCK_GROWTH, 0);
        check_waiting(&t);
    }
    trial_destroy(&t);
}

/* Of a run's arrays only info may be pinned, and a tally reads only the queue's memory. */
static void other_pinned_arrays(void) {
    if (!test.gpu) {
        test_skip("the CPU has one kind of memory");
        return;
    }
    trial t = trial_create(BFLY_D, TEST_DOMINANT, 4, 1, 3);
    const trial_staging *s = &t.staged;
    void *pinned = NULL;
    trial_stage(&t);
    REQUIRE(bfly_malloc_pinned(t.queue, &pinned, s->details.bytes));
    INVALID(bfly_solve(s->plan, t.op, s->a.batch, s->b.batch, s->x.batch, s->info.data, pinned,
                       t.count, NULL),
            "host");
    INVALID(bfly_tally_info(t.queue, pinned, t.count, NULL), "host");
    bfly_free_pinned(t.queue, pinned);
    trial_release(&t);
    trial_destroy(&t);
}

static bfly_tally tally_by_hand(const int *info, int64_t count) {
    bfly_tally tally = {.count = {0}};
    memset(tally.first, -1, sizeof tally.first);
    for (int64_t k = 0; k < count; k++)
        if (tally.count[info[k]]++ < BFLY_TALLY_NAMES && info[k] != BFLY_SOLVED)
            tally.first[info[k]][tally.count[info[k]] - 1] = k;
    return tally;
}

/* Counting from the last system, every gap-th has another outcome; with a gap of 0, none has. */
static void check_tally(int64_t count, int64_t gap) {
    test_buffer info = test_buffer_create(test.queue, NULL, count * sizeof(int));
    int *outcomes = memset(info.host, 0, info.bytes);
    for (int64_t k = count - 1, turn = 0; gap > 0 && k >= 0; k -= gap, turn++)
        outcomes[k] = 1 + (int)(turn % BFLY_UNCHECKED);
    test_upload(&info);
    bfly_tally tally, expected = tally_by_hand(outcomes, count);
    bfly_status status = bfly_tally_info(test.queue, info.data, count, &tally);
    test_context("count=%lld gap=%lld", (long long)count, (long long)gap);
    CHECK(status == (gap ? BFLY_CHECK_INFO : BFLY_SUCCESS), "status %d", status);
    CHECK(memcmp(&tally, &expected, sizeof tally) == 0, "the tally is wrong");
    CHECK(bfly_tally_info(test.queue, info.data, count, NULL) == status, "another status");
    test_buffer_destroy(&info);
}

/* The longest batch is more than a device searches at a time. */
static void tallies(void) {
    static const int64_t counts[] = {1, 1023, 1024, 1025, 70001, (1 << 22) + 3000, 5};
    static const int64_t gaps[] = {1, 0, 777, 1000003};
    for (int c = 0; c < TEST_LENGTH(counts); c++)
        for (int g = 0; g < TEST_LENGTH(gaps); g++)
            check_tally(counts[c], gaps[g]);
    REQUIRE(bfly_tally_info(test.queue, NULL, 0, NULL));
}

static void bad_tallies(void) {
    const int outcomes[] = {BFLY_SINGULAR, BFLY_OUTCOMES, -1};
    test_buffer info = test_buffer_create(test.queue, outcomes, sizeof outcomes);
    bfly_tally tally;
    memset(&tally, TEST_GARBAGE, sizeof tally);
    INVALID(bfly_tally_info(test.queue, info.data, -1, &tally), "count");
    INVALID(bfly_tally_info(test.queue, NULL, 1, &tally), "info");
    INVALID(bfly_tally_info(test.queue, info.data, 2, &tally), "info[1]");
    INVALID(bfly_tally_info(test.queue, (int *)info.data + 2, 1, &tally), "info[0]");
    CHECK(test_is_garbage(&tally, sizeof tally), "a refused call wrote the tally");
    test_buffer_destroy(&info);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"every_call", .per_type = every_call},
        {"shared_matrix", .per_type = shared_matrix},
        {"mixed_sizes", .per_type = mixed_sizes},
        {"other_pinned_arrays", .once = other_pinned_arrays},
        {"tallies", .once = tallies},
        {"bad_tallies", .once = bad_tallies},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
