/* MAGMA's devices, memory and copies. Unlike bfly's, some of them go by the current device. */
#include <math.h>
#include <string.h>
#include <time.h>

#include "../queue.h"
#include "arguments.h"
#include "common/error.h"

/* ---- Devices and queues --------------------------------------------------------------------- */

/* The runtime whose devices MAGMA's numbers name. */
static const bfly_runtime_ops *devices(void) {
#if BFLY_HAVE_CUDA
    if (bfly_device_count() > 0)
        return &bfly_cuda_runtime;
#endif
    return &bfly_cpu_runtime;
}

static bfly_context current_context(void) {
    return (bfly_context){bfly_magma_device(), NULL};
}

static bool is_device(int device) {
    const argument a = number("device", device, 0, devices()->device_count() - 1);
    return bfly_check_cuda() == BFLY_SUCCESS && bfly_magma_check(NULL, &a, 1) == MAGMA_SUCCESS;
}

int bfly_magma_device(void) {
    return devices()->current_device();
}

void bfly_magma_select_device(int device) {
    if (is_device(device))
        devices()->select_device(device);
}

void bfly_magma_queue_create(int device, bool own_stream, void *stream, bfly_queue **queue) {
    if (queue)
        *queue = NULL;
    if (!is_device(device))
        return;
    if (bfly_device_count() == 0)
        bfly_queue_create(queue, BFLY_DEVICE_CPU);
    else if (own_stream)
        bfly_queue_create(queue, device);
    else
        bfly_queue_create_on_stream(queue, device, stream);
}

void bfly_magma_sync(bfly_queue *queue) {
    if (queue)
        bfly_queue_sync(queue);
    else
        devices()->sync(current_context()); /* MAGMA's way to wait for the default stream */
}

/* ---- Memory --------------------------------------------------------------------------------- */

typedef struct {
    const bfly_runtime_ops *runtime;
    bfly_context context;
    bfly_memory kind;
} allocator;

static allocator allocator_of(bfly_magma_memory kind) {
    if (kind == BFLY_MAGMA_HOST)
        return (allocator){&bfly_cpu_runtime, bfly_queue_context(NULL), BFLY_MEMORY_DEVICE};
    return (allocator){devices(), current_context(),
                       kind == BFLY_MAGMA_PINNED ? BFLY_MEMORY_PINNED : BFLY_MEMORY_DEVICE};
}

int bfly_magma_malloc(bfly_magma_memory kind, void *memory, size_t count, size_t size) {
    const argument result = required("the address of the pointer", memory);
    BFLY_TRY(bfly_magma_check(NULL, &result, 1));
    const int failure = kind == BFLY_MAGMA_DEVICE ? MAGMA_ERR_DEVICE_ALLOC : MAGMA_ERR_HOST_ALLOC;
    if (kind != BFLY_MAGMA_HOST && bfly_check_cuda() < 0)
        return failure;
    const allocator from = allocator_of(kind);
    void *allocated = NULL;
    size_t bytes = 0;
    /* As in MAGMA, even an empty array has an address. */
    bfly_status status =
        __builtin_mul_overflow(count ? count : 1, size, &bytes)
            ? bfly_fail(BFLY_ERROR_LIMIT, "the size of %zu elements overflows", count)
            : from.runtime->allocate(from.context, from.kind, bytes, &allocated);
    if (status < 0)
        return failure;
    memcpy(memory, (const void *)&allocated, sizeof allocated);
    return MAGMA_SUCCESS;
}

int bfly_magma_free(bfly_magma_memory kind, void *memory) {
    const allocator from = allocator_of(kind);
    if (memory && (kind == BFLY_MAGMA_HOST || !bfly_cuda_is_lost()))
        from.runtime->release(from.context, from.kind, memory);
    return MAGMA_SUCCESS;
}

void bfly_magma_copy(int m, int n, int size, const void *from, int from_ld, void *to, int to_ld,
                     bool wait, bfly_queue *queue) {
    const argument list[] = {
        amount("m", m),
        amount("n", n),
        amount("the element size", size),
        leading("the source's ld or inc", from_ld, m),
        leading("the destination's ld or inc", to_ld, m),
        required("queue", queue),
    };
    if (bfly_magma_check(queue, list, BFLY_LENGTH(list)) < 0)
        return;
    size_t run_bytes = (size_t)m * size, runs = n;
    if (from_ld == m && to_ld == m && !__builtin_mul_overflow(run_bytes, runs, &(size_t){0})) {
        run_bytes *= runs; /* a vector, above all, is far quicker in one piece */
        runs = 1;
    }
    bfly_status status = bfly_copy_async(queue, to, (size_t)to_ld * size, from,
                                         (size_t)from_ld * size, run_bytes, runs);
    if (status == BFLY_SUCCESS && wait)
        bfly_queue_sync(queue);
}

void bfly_magma_set_pointer(int size, void *dout, void *dbase, int ld, int row, int column,
                            int stride, int count, bfly_queue *queue) {
    const argument list[] = {
        array(bfly_array("dout", BFLY_OUT, dout, BFLY_ELEMENT(void *), 1, count)),
        amount("count", count),
        required("queue", queue),
    };
    if (bfly_magma_check(queue, list, BFLY_LENGTH(list)) < 0 || count == 0)
        return;
    char *first = (char *)dbase + (row + (int64_t)column * ld) * size;
    bfly_queue_backend(queue)->runtime->set_pointers(bfly_queue_context(queue), (void **)dout,
                                                     first, (int64_t)stride * size, count);
}

/* ---- The rest ------------------------------------------------------------------------------- */

double bfly_magma_wtime(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

const char *bfly_magma_strerror(int error) {
    switch (error) {
    case MAGMA_SUCCESS:
        return "success";
    case MAGMA_ERR_NOT_INITIALIZED:
        return "not initialized";
    case MAGMA_ERR_NOT_SUPPORTED:
        return "not supported";
    case MAGMA_ERR_HOST_ALLOC:
        return "out of host memory";
    case MAGMA_ERR_DEVICE_ALLOC:
        return "out of device memory";
    case MAGMA_ERR_REINITIALIZED:
        return "already initialized";
    case MAGMA_ERR_ILLEGAL_VALUE:
        return "illegal value";
    case MAGMA_ERR_NOT_FOUND:
        return "not found";
    case MAGMA_ERR_ALLOCATION:
        return "allocation failed";
    case MAGMA_ERR_INTERNAL_LIMIT:
        return "past an internal limit";
    case MAGMA_ERR_INVALID_PTR:
        return "invalid pointer";
    case MAGMA_ERR_UNKNOWN:
        return "unknown error";
    case MAGMA_ERR_NOT_IMPLEMENTED:
        return "not implemented";
    case MAGMA_ERR_NAN:
        return "NaN found";
    default:
        if (error > 0)
            return "singular or ill-conditioned matrix";
        return error > MAGMA_ERR ? "invalid argument" : "failure: see bfly_last_error()";
    }
}

double bfly_magma_hypot(double x, double y) {
    return hypot(x, y);
}
