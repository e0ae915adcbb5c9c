/* MAGMA's devices, queues, untyped memory and clocks. With no GPU, device 0 is the CPU. */
#ifndef BFLY_MAGMA_RUNTIME_H
#define BFLY_MAGMA_RUNTIME_H

#include "library.h"

/* bfly has no global state to set up. */
static inline magma_int_t magma_init(void) {
    return MAGMA_SUCCESS;
}

static inline magma_int_t magma_finalize(void) {
    return MAGMA_SUCCESS;
}

static inline void magma_getdevice(magma_device_t *device) {
    *device = bfly_magma_device();
}

static inline void magma_setdevice(magma_device_t device) {
    bfly_magma_select_device(device);
}

/* On failure *queue is NULL, which every routine refuses. */
static inline void magma_queue_create(magma_device_t device, magma_queue_t *queue) {
    bfly_magma_queue_create(device, true, NULL, queue);
}

static inline void magma_queue_create_from_cuda(magma_device_t device, bfly_magma_stream stream,
                                                void *cublas, void *cusparse,
                                                magma_queue_t *queue) {
    (void)cublas;
    (void)cusparse;
    bfly_magma_queue_create(device, false, stream, queue);
}

static inline void magma_queue_sync(magma_queue_t queue) {
    bfly_magma_sync(queue);
}

static inline void magma_queue_destroy(magma_queue_t queue) {
    bfly_queue_destroy(queue);
}

static inline bfly_magma_stream magma_queue_get_cuda_stream(magma_queue_t queue) {
    return (bfly_magma_stream)bfly_queue_stream(queue);
}

static inline magma_int_t magma_malloc(void **memory, size_t bytes) {
    return bfly_magma_malloc(BFLY_MAGMA_DEVICE, memory, bytes, 1);
}

static inline magma_int_t magma_free(void *memory) {
    return bfly_magma_free(BFLY_MAGMA_DEVICE, memory);
}

static inline magma_int_t magma_malloc_cpu(void **memory, size_t bytes) {
    return bfly_magma_malloc(BFLY_MAGMA_HOST, memory, bytes, 1);
}

static inline magma_int_t magma_free_cpu(void *memory) {
    return bfly_magma_free(BFLY_MAGMA_HOST, memory);
}

static inline magma_int_t magma_malloc_pinned(void **memory, size_t bytes) {
    return bfly_magma_malloc(BFLY_MAGMA_PINNED, memory, bytes, 1);
}

static inline magma_int_t magma_free_pinned(void *memory) {
    return bfly_magma_free(BFLY_MAGMA_PINNED, memory);
}

static inline void magma_setmatrix(magma_int_t m, magma_int_t n, magma_int_t size, const void *from,
                                   magma_int_t from_ld, void *to, magma_int_t to_ld,
                                   magma_queue_t queue) {
    bfly_magma_copy(m, n, size, from, from_ld, to, to_ld, true, queue);
}

static inline void magma_setvector(magma_int_t n, magma_int_t size, const void *from,
                                   magma_int_t from_inc, void *to, magma_int_t to_inc,
                                   magma_queue_t queue) {
    bfly_magma_copy(1, n, size, from, from_inc, to, to_inc, true, queue);
}

static inline void magma_setmatrix_async(magma_int_t m, magma_int_t n, magma_int_t size,
                                         const void *from, magma_int_t from_ld, void *to,
                                         magma_int_t to_ld, magma_queue_t queue) {
    bfly_magma_copy(m, n, size, from, from_ld, to, to_ld, false, queue);
}

static inline void magma_setvector_async(magma_int_t n, magma_int_t size, const void *from,
                                         magma_int_t from_inc, void *to, magma_int_t to_inc,
                                         magma_queue_t queue) {
    bfly_magma_copy(1, n, size, from, from_inc, to, to_inc, false, queue);
}

static inline void magma_getmatrix(magma_int_t m, magma_int_t n, magma_int_t size, const void *from,
                                   magma_int_t from_ld, void *to, magma_int_t to_ld,
                                   magma_queue_t queue) {
    bfly_magma_copy(m, n, size, from, from_ld, to, to_ld, true, queue);
}

static inline void magma_getvector(magma_int_t n, magma_int_t size, const void *from,
                                   magma_int_t from_inc, void *to, magma_int_t to_inc,
                                   magma_queue_t queue) {
    bfly_magma_copy(1, n, size, from, from_inc, to, to_inc, true, queue);
}

static inline void magma_getmatrix_async(magma_int_t m, magma_int_t n, magma_int_t size,
                                         const void *from, magma_int_t from_ld, void *to,
                                         magma_int_t to_ld, magma_queue_t queue) {
    bfly_magma_copy(m, n, size, from, from_ld, to, to_ld, false, queue);
}

static inline void magma_getvector_async(magma_int_t n, magma_int_t size, const void *from,
                                         magma_int_t from_inc, void *to, magma_int_t to_inc,
                                         magma_queue_t queue) {
    bfly_magma_copy(1, n, size, from, from_inc, to, to_inc, false, queue);
}

static inline magma_int_t magma_ceildiv(magma_int_t x, magma_int_t y) {
    return (x + y - 1) / y;
}

static inline magma_int_t magma_roundup(magma_int_t x, magma_int_t y) {
    return magma_ceildiv(x, y) * y;
}

static inline double magma_wtime(void) {
    return bfly_magma_wtime();
}

static inline double magma_sync_wtime(magma_queue_t queue) {
    magma_queue_sync(queue);
    return magma_wtime();
}

static inline const char *magma_strerror(magma_int_t error) {
    return bfly_magma_strerror(error);
}

#endif
