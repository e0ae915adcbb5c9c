/* What the rest of control/ needs from a queue. Every function takes NULL for the CPU. */
#ifndef BFLY_CONTROL_QUEUE_H
#define BFLY_CONTROL_QUEUE_H

#include "services.h"

const bfly_backend *bfly_queue_backend(const bfly_queue *queue);
const bfly_service_ops *bfly_queue_services(const bfly_queue *queue);
bfly_context bfly_queue_context(const bfly_queue *queue);

static inline bool bfly_queue_is_cpu(const bfly_queue *queue) {
    return bfly_queue_device(queue) == BFLY_DEVICE_CPU;
}

/* Something that another module leaves with a queue between calls. */
typedef struct {
    void *object; /* NULL at first */
    void (*destroy)(bfly_queue *queue, void *object);
} bfly_kept;
typedef enum { BFLY_KEPT_STAGING, BFLY_KEPT_SOLVER, BFLY_KEPT_KINDS } bfly_kept_kind;

/* The place for one. Not for the NULL queue, which all threads share. */
bfly_kept *bfly_queue_kept(bfly_queue *queue, bfly_kept_kind kind);

#endif
