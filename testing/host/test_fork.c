/* In a forked child the CPU gives the parent's answers, and CUDA gives an error. */
#include <omp.h>
#include <string.h>

#include <magma_v2.h>

#include "exercise.h"
#include "process.h"

/* A child reports through its exit status alone. */
#define EXPECT(condition) CHECK(condition, "in the child: %s", #condition)

enum { THREADS = 3 };

static exercise work;
static uint64_t answers[STEPS];

static bool same_answers(void) {
    bool same = true;
    for (exercise_step step = 0; step < STEPS; step++)
        same &= EXPECT(exercise_run(&work, step) == answers[step]);
    return same;
}

static bool same_answers_for_two_generations(void) {
    return same_answers() && passes_in_child(same_answers);
}

/* The smaller batch is worth threads only in the parent. */
static void after_threads(void) {
    static const int counts[] = {600, 20000};
    omp_set_num_threads(THREADS);
    for (int i = 0; i < TEST_LENGTH(counts); i++) {
        work = exercise_create(NULL, BFLY_S, 8, counts[i]);
        for (exercise_step step = 0; step < STEPS; step++)
            answers[step] = exercise_run(&work, step);
        CHECK(passes_in_child(same_answers_for_two_generations), "%d systems failed", counts[i]);
        CHECK(same_answers(), "the fork disturbed the parent");
        exercise_destroy(&work);
    }
}

/* What the parent made on its CUDA queue. */
static struct {
    bfly_plan *plan;
    bfly_factors *factors;
    void *pinned, *from_magma;
} made;

static bool is_lost(bfly_status status) {
    return status == BFLY_ERROR_NO_DEVICE && strstr(bfly_last_error(), "fork");
}

static bool old_queue_fails(void) {
    bfly_queue *q = test.queue;
    const bfly_batch a = bfly_strided(work.a.data, 0, 0), b = bfly_strided(work.b.data, 0, 0);
    double one = 1, x = 0;
    void *memory = NULL;
    bfly_plan *plan = NULL;
    bfly_factors *factors = NULL;
    return EXPECT(is_lost(bfly_dgesv_batched(q, 1, 1, &one, &one, &x, NULL, 1))) &&
           EXPECT(is_lost(
               bfly_solve(made.plan, BFLY_NO_TRANS, a, b, b, made.pinned, NULL, 1, NULL))) &&
           EXPECT(is_lost(bfly_factor(made.plan, a, made.factors, made.pinned, NULL, NULL))) &&
           EXPECT(is_lost(bfly_plan_create(&plan, q, BFLY_D, 1, 1, 1, NULL))) &&
           EXPECT(is_lost(bfly_factors_create(&factors, made.plan, 1))) &&
           EXPECT(is_lost(bfly_dgetrf_batched(q, 1, 1, a, bfly_no_batch(), work.b.data, 1))) &&
           EXPECT(is_lost(bfly_dsin(q, 1, &one, &x))) &&
           EXPECT(is_lost(bfly_tally_info(q, work.b.data, 1, NULL))) &&
           EXPECT(is_lost(bfly_malloc(q, &memory, 1))) &&
           EXPECT(is_lost(bfly_copy(q, &x, work.b.data, sizeof x))) &&
           EXPECT(is_lost(bfly_queue_sync(q)));
}

static bool only_the_cpu_is_left(void) {
    bfly_queue *queue = NULL;
    void *memory = NULL;
    double two = 2, x = 0;
    return EXPECT(bfly_device_count() == 0) && EXPECT(is_lost(bfly_queue_create(&queue, 0))) &&
           EXPECT(is_lost(bfly_queue_create_on_stream(&queue, 0, NULL))) &&
           EXPECT(magma_malloc(&memory, 1) == MAGMA_ERR_DEVICE_ALLOC) &&
           EXPECT(bfly_queue_create(&queue, BFLY_DEVICE_AUTO) == BFLY_SUCCESS) &&
           EXPECT(bfly_dgesv_batched(queue, 1, 1, &two, &two, &x, NULL, 1) == BFLY_SUCCESS) &&
           EXPECT(x == 1);
}

static void destroy_what_was_made(void) {
    magma_free(made.from_magma);
    bfly_free_pinned(test.queue, made.pinned);
    bfly_factors_destroy(made.factors);
    bfly_plan_destroy(made.plan);
    exercise_destroy(&work);
}

static bool without_cuda(void) {
    const bool passed = old_queue_fails() && only_the_cpu_is_left();
    destroy_what_was_made();
    bfly_queue_destroy(test.queue);
    return passed;
}

static void after_cuda(void) {
    if (!test.gpu) {
        test_skip("needs a GPU");
        return;
    }
    work = exercise_create(test.queue, BFLY_D, 4, 6);
    const uint64_t answer = exercise_run(&work, STEP_GESV);
    REQUIRE(bfly_plan_create(&made.plan, test.queue, BFLY_D, work.n, 1, 1, NULL));
    REQUIRE(bfly_factors_create(&made.factors, made.plan, 1));
    REQUIRE(bfly_malloc_pinned(test.queue, &made.pinned, sizeof(int)));
    REQUIRE(magma_malloc(&made.from_magma, 1));
    CHECK(passes_in_child(without_cuda), "the child failed");
    CHECK(exercise_run(&work, STEP_GESV) == answer, "the child disturbed the parent");
    destroy_what_was_made();
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"after_threads", .once = after_threads},
        {"after_cuda", .once = after_cuda},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
