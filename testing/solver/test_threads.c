/* The rules for threads that bfly.h states. */
#include <omp.h>
#include <pthread.h>
#include <stdio.h>

#include "suite.h"

enum { THREADS = 4, RUNS = 3 };

typedef struct {
    trial t;
    bfly_plan *plan;       /* shared, or NULL */
    bfly_factors *factors; /* likewise */
    pthread_barrier_t *start;
} worker;

static void run_together(worker *workers, void *(*work)(void *)) {
    pthread_t threads[THREADS];
    pthread_barrier_t start;
    REQUIRE(pthread_barrier_init(&start, NULL, THREADS));
    for (int i = 0; i < THREADS; i++) {
        workers[i].start = &start;
        REQUIRE(pthread_create(&threads[i], NULL, work, &workers[i]));
    }
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_join(threads[i], NULL));
    pthread_barrier_destroy(&start);
}

/* Each thread's right-hand sides are its own, and some of its systems fall back. */
static trial create_work(bfly_type type, int n, int thread) {
    trial t = trial_create(type, TEST_GAUSSIAN, n, 2, batch_count(n));
    trial_draw(&t, 1, TEST_BLOCK_GROWTH, 0);
    test_fill(type, t.B, t.count * n * t.nrhs, thread);
    t.options.method = BFLY_METHOD_RBT;
    return t;
}

static void check_on_own_queue(trial *t) {
    REQUIRE(bfly_queue_create(&t->queue, bfly_queue_device(test.queue)));
    for (int run = 0; run < RUNS; run++) {
        t->call = run % 2 ? CALL_FACTORED : CALL_SOLVE;
        trial_check(t);
    }
    bfly_status status =
        test_gesv_batched(t->queue, t->type, t->n, t->nrhs, t->A, t->B, t->X, NULL, t->count);
    double eta = test_worst_error(t->type, t->op, t->n, t->nrhs, t->A, t->B, t->X, t->count);
    CHECK(status >= 0 && eta <= test_error_bound(t->type, t->n), "status %d, eta %g", status, eta);
    bfly_queue_destroy(t->queue);
}

static void *use_own_queue(void *argument) {
    worker *w = argument;
    pthread_barrier_wait(w->start);
    check_on_own_queue(&w->t);
    return NULL;
}

static void own_queues(void) {
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        worker workers[THREADS];
        for (int i = 0; i < THREADS; i++)
            workers[i] = (worker){.t = create_work(i % TEST_TYPES, n, i)};
        run_together(workers, use_own_queue);
        for (int i = 0; i < THREADS; i++)
            trial_destroy(&workers[i].t);
    }
}

static void *use_shared_plan(void *argument) {
    worker *w = argument;
    trial *t = &w->t;
    const trial_staging *s = &t->staged;
    for (int run = 0; run < RUNS; run++) {
        pthread_barrier_wait(w->start);
        if (run % 2)
            REQUIRE(bfly_solve_factored(w->plan, t->op, w->factors, s->a.batch, s->b.batch,
                                        s->x.batch, s->info.data, s->details.data, t->count,
                                        s->workspace.data));
        else
            REQUIRE(bfly_solve(w->plan, t->op, s->a.batch, s->b.batch, s->x.batch, s->info.data,
                               s->details.data, t->count, s->workspace.data));
        REQUIRE(bfly_queue_sync(t->queue));
        trial_collect(t);
        trial_judge(t);
        test_upload(&s->x.elements);
    }
    return NULL;
}

static void shared_plan(bfly_type type) {
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        worker workers[THREADS];
        trial owner = create_work(type, n, 0);
        owner.call = CALL_FACTORED;
        trial_stage(&owner);
        REQUIRE(trial_launch(&owner));
        for (int i = 0; i < THREADS; i++) {
            workers[i] =
                (worker){create_work(type, n, i), owner.staged.plan, owner.staged.factors, NULL};
            workers[i].t.options.caller_workspace = 1;
            trial_stage(&workers[i].t);
        }
        run_together(workers, use_shared_plan);
        for (int i = 0; i < THREADS; i++) {
            trial_release(&workers[i].t);
            trial_destroy(&workers[i].t);
        }
        trial_release(&owner);
        trial_destroy(&owner);
    }
}

static void inside_openmp(void) {
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
#pragma omp parallel for num_threads(THREADS)
        for (int i = 0; i < THREADS; i++) {
            trial t = create_work(i % TEST_TYPES, n, i);
            t.queue = NULL;
            trial_check(&t);
            check_on_own_queue(&t);
            trial_destroy(&t);
        }
    }
}

/* A plan made for one number of threads runs with any other. */
static void changing_thread_count(void) {
    int threads = omp_get_max_threads();
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial t = trial_create(BFLY_C, TEST_GAUSSIAN, n, 1, 8 * batch_count(n));
        omp_set_num_threads(1);
        trial_stage(&t);
        omp_set_num_threads(THREADS);
        REQUIRE(trial_launch(&t));
        CHECK(omp_get_max_threads() == THREADS, "the caller's thread count changed");
        omp_set_num_threads(threads);
        trial_collect(&t);
        trial_judge(&t);
        trial_release(&t);
        trial_destroy(&t);
    }
}

static void *make_own_error(void *argument) {
    enum { MESSAGE_SIZE = 512 };
    worker *w = argument;
    char mine[MESSAGE_SIZE];
    CHECK(*bfly_last_error() == '\0', "a new thread has the error \"%s\"", bfly_last_error());
    bfly_plan_create(&w->plan, NULL, BFLY_S, w->t.n, w->t.nrhs, w->t.count, NULL);
    snprintf(mine, sizeof mine, "%s", bfly_last_error());
    pthread_barrier_wait(w->start);
    CHECK(*mine && strcmp(mine, bfly_last_error()) == 0, "\"%s\" became \"%s\"", mine,
          bfly_last_error());
    return NULL;
}

static void own_errors(void) {
    worker workers[THREADS] = {
        {.t.n = -1}, {.t.nrhs = -1}, {.t.count = -1}, {.t.n = BFLY_MAX_N + 1}};
    run_together(workers, make_own_error);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"own_queues", .once = own_queues},
        {"shared_plan", .per_type = shared_plan},
        {"inside_openmp", .once = inside_openmp},
        {"changing_thread_count", .once = changing_thread_count},
        {"own_errors", .once = own_errors},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
