/* What the rest of control/ needs from a queue. NULL stands for the CPU. */
#ifndef BFLY_CONTROL_QUEUE_H
#define BFLY_CONTROL_QUEUE_H

#include "backend.h"

const bfly_backend *bfly_queue_backend(const bfly_queue *queue);
bfly_context bfly_queue_context(const bfly_queue *queue);

static inline bool bfly_queue_is_cpu(const bfly_queue *queue) {
    return bfly_queue_device(queue) == BFLY_DEVICE_CPU;
}

/* CUDA does not survive a fork: a child whose parent had started it must make no CUDA call, not
 * even to free something, nor touch pinned memory. In such a child every CUDA queue is lost. */
bool bfly_cuda_is_lost(void);
bfly_status bfly_check_cuda(void);

static inline bool bfly_queue_is_lost(const bfly_queue *queue) {
    return queue && !bfly_queue_is_cpu(queue) && bfly_cuda_is_lost();
}

static inline bfly_status bfly_check_queue(const bfly_queue *queue) {
    return bfly_queue_is_lost(queue) ? bfly_check_cuda() : BFLY_SUCCESS;
}

/* What other modules leave with a queue between calls. */
typedef enum {
    BFLY_KEPT_STAGING,
    BFLY_KEPT_SOLVER,
    BFLY_KEPT_MIRROR,
    BFLY_KEPT_KINDS
} bfly_kept_kind;
typedef void bfly_kept_cleanup(bfly_queue *queue, void *object);

/* The queue's object of this kind, which starts as `bytes` zeros and is given to `cleanup` when the
 * queue ends. NULL, with the error's message set, if memory is short. Not for the NULL queue, which
 * all threads share. */
void *bfly_queue_kept(bfly_queue *queue, bfly_kept_kind kind, size_t bytes,
                      bfly_kept_cleanup *cleanup);

#endif
