/* The CPU's memory and copies. It has one kind of memory, and work is done when a call returns. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend.h"
#include "common/error.h"
#include "cpu/isa.h"

static int device_count(void) {
    return 1;
}

static bfly_status identify(int device, char *name, size_t name_size) {
    (void)device;
    snprintf(name, name_size, "CPU (%s)", bfly_isa_name(bfly_cpu_isa()));
    return BFLY_SUCCESS;
}

static int current_device(void) {
    return 0;
}

static bfly_status select_device(int device) {
    (void)device;
    return BFLY_SUCCESS;
}

static bfly_status stream_create(bfly_context *context) {
    context->stream = NULL;
    return BFLY_SUCCESS;
}

static void stream_destroy(bfly_context context) {
    (void)context;
}

static bfly_status sync(bfly_context context) {
    (void)context;
    return BFLY_SUCCESS;
}

static bfly_status order(bfly_context earlier, bfly_context later) {
    (void)earlier, (void)later;
    return BFLY_SUCCESS;
}

static bfly_status allocate(bfly_context context, bfly_memory kind, size_t bytes, void **memory) {
    (void)context, (void)kind;
    if (bytes > PTRDIFF_MAX || posix_memalign(memory, BFLY_ALIGNMENT, bytes) != 0)
        return bfly_fail(BFLY_ERROR_MEMORY, "out of host memory for %zu bytes", bytes);
    return BFLY_SUCCESS;
}

static void release(bfly_context context, bfly_memory kind, void *memory) {
    (void)context, (void)kind;
    free(memory);
}

static bfly_memory locate(bfly_context context, const void *memory) {
    (void)context, (void)memory;
    return BFLY_MEMORY_DEVICE;
}

static bfly_status copy(bfly_context context, void *to, size_t to_pitch, const void *from,
                        size_t from_pitch, size_t run_bytes, size_t runs) {
    (void)context;
    for (size_t run = 0; run < runs; run++)
        memcpy((char *)to + run * to_pitch, (const char *)from + run * from_pitch, run_bytes);
    return BFLY_SUCCESS;
}

static bfly_status set_pointers(bfly_context context, void **pointers, void *base,
                                int64_t stride_bytes, int64_t count) {
    (void)context;
    for (int64_t k = 0; k < count; k++)
        pointers[k] = (char *)base + k * stride_bytes;
    return BFLY_SUCCESS;
}

static bfly_status fill(bfly_context context, void *array, const int64_t *index, int64_t count,
                        const void *value, size_t bytes) {
    (void)context;
    for (int64_t k = 0; k < count; k++)
        memcpy((char *)array + (size_t)index[k] * bytes, value, bytes);
    return BFLY_SUCCESS;
}

static bfly_status find_nonzero(bfly_context context, const int *values, int64_t count,
                                int *found) {
    (void)context;
    int any = 0;
    for (int64_t k = 0; k < count; k++)
        any |= values[k];
    if (any)
        *found = 1;
    return BFLY_SUCCESS;
}

const bfly_runtime_ops bfly_cpu_runtime = {
    .device_count = device_count,
    .identify = identify,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .sync = sync,
    .order = order,
    .allocate = allocate,
    .release = release,
    .locate = locate,
    .copy = copy,
    .set_pointers = set_pointers,
    .fill = fill,
    .find_nonzero = find_nonzero,
    .current_device = current_device,
    .select_device = select_device,
};
