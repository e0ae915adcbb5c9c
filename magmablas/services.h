/* Small services of a back end's runtime that involve no matrix. The rules of backend.h apply. */
#ifndef BFLY_SERVICES_H
#define BFLY_SERVICES_H

#include "backend.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    /* Writes the `bytes` bytes at `value`, a multiple of 4 and at most 16, to array[index[k]]. */
    bfly_status (*fill)(bfly_context context, void *array, const int64_t *index, int64_t count,
                        const void *value, size_t bytes);
    /* Sets *found, in pinned memory, to 1 if any of the values is not 0. */
    bfly_status (*find_nonzero)(bfly_context context, const int *values, int64_t count, int *found);
    /* The calling thread's current device; 0 if there is none. */
    int (*current_device)(void);
    bfly_status (*select_device)(int device);
} bfly_service_ops;

extern const bfly_service_ops bfly_cpu_services, bfly_cuda_services;

#ifdef __cplusplus
}
#endif

#endif
