/* The threads and the memory that a plan takes. */
#include <omp.h>
#include <pthread.h>

#include "exercise.h"
#include "process.h"

typedef struct {
    int when_planned, when_run;
    exercise work;
} thread_counts;

/* On a new thread, which has no workers yet. Returns NULL if the check fails. */
static void *count_workers(void *argument) {
    const thread_counts *c = argument;
    const exercise *e = &c->work;
    const bfly_batch a = bfly_strided(e->a.data, 0, (int64_t)e->n * e->n),
                     b = bfly_strided(e->b.data, 0, e->n);
    test_buffer info = test_buffer_create(NULL, NULL, sizeof(int) * e->count);
    bfly_plan *plan = NULL;
    omp_set_num_threads(c->when_planned);
    REQUIRE(bfly_plan_create(&plan, NULL, e->type, e->n, 1, e->count, NULL));
    omp_set_num_threads(c->when_run);
    const long before = process_status("Threads:");
    REQUIRE(bfly_solve(plan, BFLY_NO_TRANS, a, b, b, info.data, NULL, e->count, NULL));
    const long workers = process_status("Threads:") - before;
    const bool passed = CHECK(workers == c->when_run - 1,
                              "planned with %d threads and run with %d, n = %d took %ld",
                              c->when_planned, c->when_run, e->n, workers + 1);
    bfly_plan_destroy(plan);
    test_buffer_destroy(&info);
    return passed ? argument : NULL;
}

static thread_counts counts;

/* In a process of its own, where no earlier workers are ending meanwhile. */
static bool count_in_new_thread(void) {
    pthread_t thread;
    void *passed = NULL;
    REQUIRE(pthread_create(&thread, NULL, count_workers, &counts));
    REQUIRE(pthread_join(thread, &passed));
    return passed;
}

static void thread_count_at_each_call(void) {
    static const int orders[] = {16, 40, 150};
    if (omp_get_num_procs() < 2) {
        test_skip("needs two processors");
        return;
    }
    for (int i = 0; i < TEST_LENGTH(orders); i++) {
        counts.work = exercise_create(NULL, BFLY_D, orders[i], 4000 / orders[i]);
        for (counts.when_run = 1; counts.when_run <= 2; counts.when_run++) {
            counts.when_planned = 3 - counts.when_run;
            CHECK(passes_in_child(count_in_new_thread), "the count was not followed");
        }
        exercise_destroy(&counts.work);
    }
}

static size_t workspace_for(bfly_type type, int n, int64_t count) {
    bfly_options options = BFLY_OPTIONS_INIT;
    options.caller_workspace = 1;
    bfly_plan *plan = NULL;
    REQUIRE(bfly_plan_create(&plan, test.queue, type, n, 1, count, &options));
    const size_t bytes = bfly_plan_workspace_size(plan);
    bfly_plan_destroy(plan);
    return bytes;
}

static void workspace_limit(bfly_type type) {
    static const int orders[] = {4, 32, 128, 600, 2000, 3200, 4400, 5000, 6300, BFLY_MAX_N};
    const size_t gibibyte = (size_t)1 << 30;
    omp_set_num_threads(4096);
    for (int i = 0; i < TEST_LENGTH(orders); i++) {
        const size_t two = workspace_for(type, orders[i], 2);
        const size_t many = workspace_for(type, orders[i], 1 << 22);
        CHECK(many <= (two > gibibyte ? two : gibibyte), "n = %d takes %zu MiB, and %zu for two",
              orders[i], many >> 20, two >> 20);
    }
    omp_set_num_threads(1);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"thread_count_at_each_call", .once = thread_count_at_each_call},
        {"workspace_limit", .per_type = workspace_limit},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
