/* Creates, solves and destroys. */
#include "lifetime.h"

#include <string.h>

static bfly_status make_objects(const trial *t, bfly_queue *queue) {
    bfly_plan *plan = NULL;
    bfly_factors *factors = NULL;
    bfly_status status =
        bfly_plan_create(&plan, queue, t->type, t->n, t->nrhs, t->count, &t->options);
    CHECK((status == BFLY_SUCCESS) == (plan != NULL), "status %d and plan disagree", status);
    if (plan) {
        status = bfly_factors_create(&factors, plan, t->count);
        CHECK((status == BFLY_SUCCESS) == (factors != NULL), "status %d and factors disagree",
              status);
    }
    bfly_factors_destroy(factors);
    bfly_plan_destroy(plan);
    return status;
}

static bfly_status solve(const trial *t, bfly_queue *queue) {
    size_t x_bytes = t->count * t->n * t->nrhs * test_size(t->type);
    memset(t->X, TEST_GARBAGE, x_bytes);
    memset(t->info, TEST_GARBAGE, t->count * sizeof(int));
    bfly_status status =
        test_gesv_batched(queue, t->type, t->n, t->nrhs, t->A, t->B, t->X, t->info, t->count);
    if (status < 0) {
        CHECK(test_is_garbage(t->X, x_bytes) && test_is_garbage(t->info, t->count * sizeof(int)),
              "a failed call wrote its output");
    } else {
        double eta = test_worst_error(t->type, t->op, t->n, t->nrhs, t->A, t->B, t->X, t->count);
        CHECK(eta <= test_error_bound(t->type, t->n), "eta is %g", eta);
    }
    return status;
}

static bfly_status use(const trial *t, bfly_queue *queue) {
    bfly_status status = make_objects(t, queue);
    return status == BFLY_SUCCESS ? solve(t, queue) : status;
}

bfly_status live_once(trial *t, void (*relieve)(void)) {
    bfly_queue *queue = NULL;
    bfly_status status = bfly_queue_create(&queue, bfly_queue_device(test.queue));
    if (status == BFLY_SUCCESS)
        status = use(t, queue);
    if (status != BFLY_SUCCESS) {
        CHECK(status == BFLY_ERROR_MEMORY && strstr(bfly_last_error(), "memory"), "status %d: %s",
              status, bfly_last_error());
        relieve();
        if (queue)
            REQUIRE(use(t, queue));
    }
    bfly_queue_destroy(queue);
    return status;
}
