/* What the CPU back end asks of the allocator, and what it does when refused. */
#include <sys/resource.h>

#include "allocator.h"
#include "lifetime.h"
#include "refusal.h"
#include "suite.h"

static int requests;

static void stop_refusing(void) {
    requests = allocator_stop();
    allocator_watch(ALLOCATOR_REFUSE_NONE);
}

static void refuse_each_request(trial *t) {
    for (int refused = 0;; refused++) {
        test_context("n=%d, request %d refused", t->n, refused);
        allocator_watch(refused);
        bfly_status status = live_once(t, stop_refusing);
        int later_requests = allocator_stop();
        CHECK(allocator_live() == 0, "%d blocks leaked", allocator_live());
        if (status == BFLY_SUCCESS) {
            CHECK(refused > 0 && later_requests == refused, "the refusal went unnoticed");
            return;
        }
        if (!CHECK(requests > refused, "a call failed though nothing was refused"))
            return;
    }
}

static void failure_at_each_point(bfly_type type) {
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_DOMINANT, n, 2, 3);
        const int sizes[] = {n, 0, (n + 1) / 2};
        t.options.sizes = n % 2 ? sizes : NULL;
        refuse_each_request(&t);
        trial_destroy(&t);
    }
}

static bfly_status measure(const trial *t) {
    const trial_staging *s = &t->staged;
    void *first = s->b.elements.data, *second = s->x.elements.data;
    bfly_status status = bfly_logdet(s->plan, s->factors, first, second);
    return status == BFLY_SUCCESS ? bfly_rcond(s->plan, s->factors, s->a.batch, first, NULL)
                                  : status;
}

static void none_while_running(bfly_type type) {
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        for (trial_call call = 0; call < CALLS; call++) {
            trial t = trial_create(type, TEST_GAUSSIAN, n, call == CALL_INVERT ? n : 2, 3);
            trial_draw(&t, 1, TEST_BLOCK_GROWTH, 0);
            t.call = call;
            trial_stage(&t);
            allocator_watch(ALLOCATOR_REFUSE_NONE);
            REQUIRE(trial_launch(&t));
            if (t.staged.factors)
                REQUIRE(measure(&t));
            CHECK(allocator_stop() == 0, "a running plan allocated");
            trial_release(&t);
            trial_destroy(&t);
        }
    }
}

/* Sizes past a limit are refused before anything is allocated, and sizes within the limits but past
 * the memory get an error. */
static void under_a_cap(bfly_type type) {
    const rlim_t cap = (rlim_t)1 << 30;
    const int64_t vast = (int64_t)1 << 32;
    bfly_plan *plan = NULL, *refused = NULL;
    bfly_factors *factors = NULL;
    bfly_cdouble data[3];
    struct rlimit before;
    REQUIRE(bfly_plan_create(&plan, NULL, type, 8, 1, vast, NULL));
    REQUIRE(getrlimit(RLIMIT_AS, &before));
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){cap, before.rlim_max}));
    allocator_watch(ALLOCATOR_REFUSE_NONE);
    REFUSED(bfly_plan_create(&refused, NULL, type, INT32_MAX, 1, 1, NULL), BFLY_ERROR_LIMIT, "n");
    REFUSED(bfly_plan_create(&refused, NULL, type, BFLY_MAX_N, 1, vast * BFLY_MAX_N, NULL),
            BFLY_ERROR_LIMIT, "overflows");
    REFUSED(test_gesv_batched(NULL, type, BFLY_MAX_N + 1, 1, data, data + 1, data + 2, NULL, 1),
            BFLY_ERROR_LIMIT, "n");
    CHECK(allocator_stop() == 0, "a size past its limit was allocated for");
    REFUSED(bfly_factors_create(&factors, plan, vast), BFLY_ERROR_MEMORY, "memory");
    REQUIRE(setrlimit(RLIMIT_AS, &before));
    bfly_plan_destroy(plan);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"failure_at_each_point", .per_type = failure_at_each_point},
        {"none_while_running", .per_type = none_while_running},
        {"under_a_cap", .per_type = under_a_cap},
    };
    return allocator_installed ? test_main(argc, argv, cases, TEST_LENGTH(cases)) : TEST_SKIPPED;
}
