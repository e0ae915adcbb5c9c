/* Results do not depend on the caller's floating-point mode, no trap fires, and every thread's mode
 * and flags are left as they were. */
#include <fenv.h>
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

#include "exercise.h"

#ifdef __x86_64__
#include <xmmintrin.h>
enum { FLUSH_BITS = 0x8040 }; /* of results, and of inputs */
#define GET_CONTROL(word) ((word) = _mm_getcsr())
#define SET_CONTROL(word) _mm_setcsr(word)
#else
#include <fpu_control.h>
enum { FLUSH_BITS = 1 << 24 }; /* AArch64's */
#define GET_CONTROL(word) _FPU_GETCW(word)
#define SET_CONTROL(word) _FPU_SETCW(word)
#endif

enum { THREADS = 2 }; /* with more, a smaller team would end the workers that it leaves out */
typedef enum { USUAL, FLUSH, TRAP, UPWARD_AND_FLAGGED, MODES } mode;

static void enter(mode m) {
    unsigned long word = 0;
    fesetenv(FE_DFL_ENV);
    GET_CONTROL(word);
    if (m == FLUSH)
        SET_CONTROL(word | FLUSH_BITS);
    if (m == TRAP)
        feenableexcept(FE_ALL_EXCEPT);
    if (m == UPWARD_AND_FLAGGED) {
        fesetround(FE_UPWARD);
        feraiseexcept(FE_DIVBYZERO);
    }
}

static uint64_t state(void) {
    uint64_t word = 0;
    GET_CONTROL(word);
    return word | (uint64_t)fetestexcept(FE_ALL_EXCEPT) << 32;
}

static _Thread_local uint64_t entered;

static void enter_everywhere(mode m) {
#pragma omp parallel
    {
        enter(m);
        entered = state();
    }
}

/* Returns the number of threads whose state had changed. */
static int leave_everywhere(void) {
    int changed = 0;
#pragma omp parallel reduction(+ : changed)
    {
        changed += state() != entered;
        enter(USUAL);
    }
    return changed;
}

/* On a GPU only the host's arithmetic is at stake, which a few systems show as well. */
static void every_function(bfly_type type) {
    static const struct { int n, count; } shapes[] = {{4, 6}, {8, 600}, {150, 2}};
    omp_set_num_threads(THREADS);
    for (int s = 0; s < TEST_LENGTH(shapes); s++) {
        exercise e = exercise_create(test.queue, type, shapes[s].n, test.gpu ? 2 : shapes[s].count);
        for (exercise_step step = 0; step < STEPS; step++) {
            const uint64_t expected = exercise_run(&e, step);
            for (mode m = 0; m < MODES; m++) {
                test_context("n=%d, step %d, mode %d", e.n, step, m);
                enter_everywhere(m);
                const uint64_t found = exercise_run(&e, step);
                const int changed = leave_everywhere();
                CHECK(found == expected, "the results changed");
                CHECK(changed == 0, "the mode or the flags of %d threads changed", changed);
            }
        }
        exercise_destroy(&e);
    }
}

static void subnormal_answer(void) {
    const float A[] = {1e10F, 0, 0, 1e10F}, b[] = {2e-28F, 1e-28F};
    float x[2] = {0};
    enter(FLUSH);
    const bfly_status status = bfly_sgesv_batched(test.queue, 2, 1, A, b, x, NULL, 1);
    enter(USUAL);
    CHECK(status == BFLY_SUCCESS && fabs(x[0] / 2e-38 - 1) < 1e-6 && fabs(x[1] / 1e-38 - 1) < 1e-6,
          "status %d, x = [%g, %g]", status, x[0], x[1]);
}

static void zero_answer_under_traps(void) {
    const double A[] = {2, 1, 1, 3}, b[] = {0, 0};
    double x[] = {1, 1};
    enter(TRAP);
    const bfly_status status = bfly_dgesv_batched(test.queue, 2, 1, A, b, x, NULL, 1);
    enter(USUAL);
    CHECK(status == BFLY_SUCCESS && x[0] == 0 && x[1] == 0, "status %d, x = [%g, %g]", status, x[0],
          x[1]);
}

static void refusals_under_traps(void) {
    const int64_t vast = INT64_MAX - 2; /* which no double holds */
    bfly_cfloat z[2] = {0};
    bfly_plan *plan = NULL;
    enter(TRAP);
    const uint64_t before = state();
    const bfly_status statuses[] = {
        bfly_cconj_mul_div(test.queue, 1, z, z, z, NAN, z),
        bfly_plan_create(&plan, test.queue, BFLY_D, 3, 1, vast, NULL),
        bfly_copy(test.queue, z, z + 1, vast),
    };
    const uint64_t after = state();
    enter(USUAL);
    for (int i = 0; i < TEST_LENGTH(statuses); i++)
        CHECK(statuses[i] < 0, "call %d was not refused", i);
    CHECK(after == before, "a refusal changed the mode");
}

static void *start_workers_while_flushing(void *argument) {
    enter(USUAL);
    const uint64_t usual = state();
    omp_set_num_threads(THREADS);
    enter(FLUSH);
    exercise_run(argument, STEP_GESV);
    enter(USUAL);
#pragma omp parallel
    CHECK((state() & FLUSH_BITS) == (usual & FLUSH_BITS), "a worker has kept flush-to-zero");
    return NULL;
}

/* A new thread has no workers yet, and a thread inherits the mode of the one that creates it. */
static void new_workers(void) {
    exercise e = exercise_create(NULL, BFLY_S, 8, 600);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, start_workers_while_flushing, &e));
    REQUIRE(pthread_join(thread, NULL));
    exercise_destroy(&e);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"subnormal_answer", .once = subnormal_answer},
        {"new_workers", .once = new_workers},
        {"zero_answer_under_traps", .once = zero_answer_under_traps},
        {"refusals_under_traps", .once = refusals_under_traps},
        {"every_function", .per_type = every_function},
    };
    setenv("KMP_INHERIT_FP_CONTROL", "false", 1); /* or LLVM's OpenMP would set modes itself */
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
