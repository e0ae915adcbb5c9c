/* Waits for outcomes by reading them, which is microseconds quicker than waiting for the queue. */
#include "watch.h"

#include <limits.h>

#include "common/error.h"

/* No outcome, and no system that a route has handed on either, since that is negative. */
enum { UNWRITTEN = INT_MAX };

/* Some tens of microseconds, after which the queue's own way of waiting takes over. That one also
 * learns of a failure, and can sleep. */
enum { MAX_POLLS = 1 << 17 };

static bfly_status await_info(bfly_queue *queue, const volatile int *info, int64_t count) {
    int polls = 0;
    for (int64_t k = 0; k < count; k++)
        while (info[k] == UNWRITTEN)
            if (++polls == MAX_POLLS)
                return bfly_queue_sync(queue);
    return BFLY_SUCCESS;
}

static bool any_handed_on(const volatile int *info, int64_t count) {
    for (int64_t k = 0; k < count; k++)
        if (info[k] < 0)
            return true;
    return false;
}

bfly_status bfly_watch(bfly_queue *queue, bfly_operation *operation, void *solver, bfly_job job) {
    for (int64_t k = 0; k < job.count; k++)
        job.info[k] = UNWRITTEN;
    job.first_route_only = true;
    BFLY_TRY(operation(solver, &job));
    BFLY_TRY(await_info(queue, job.info, job.count));
    if (!any_handed_on(job.info, job.count))
        return BFLY_SUCCESS;
    job.first_route_only = false;
    job.resumed = true;
    BFLY_TRY(operation(solver, &job));
    return bfly_queue_sync(queue);
}
