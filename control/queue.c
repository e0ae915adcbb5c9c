/* Queues: a back end, a device and a stream. */
#include "queue.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/error.h"
#include "common/fp_mode.h"

enum { NAME_SIZE = 256 };

struct bfly_queue {
    const bfly_backend *backend;
    bfly_context context;
    bool owns_stream;
    char name[NAME_SIZE];
    struct {
        void *object;
        bfly_kept_cleanup *cleanup;
    } kept[BFLY_KEPT_KINDS];
};

static const bfly_backend cpu = {
    &bfly_cpu_runtime,   &bfly_cpu_solver,      &bfly_cpu_lu, &bfly_cpu_cholesky,
    &bfly_cpu_butterfly, &bfly_cpu_elementwise, NULL};
#if BFLY_HAVE_CUDA
static const bfly_backend cuda = {&bfly_cuda_runtime,  &bfly_cuda_solver,    &bfly_cuda_lu,
                                  &bfly_cuda_cholesky, &bfly_cuda_butterfly, &bfly_cuda_elementwise,
                                  &bfly_cuda_padding};
#else
static const bfly_backend cuda = {0};
#endif

const bfly_backend *bfly_queue_backend(const bfly_queue *queue) {
    return queue ? queue->backend : &cpu;
}

bfly_context bfly_queue_context(const bfly_queue *queue) {
    return queue ? queue->context : (bfly_context){BFLY_DEVICE_CPU, NULL};
}

void *bfly_queue_kept(bfly_queue *queue, bfly_kept_kind kind, size_t bytes,
                      bfly_kept_cleanup *cleanup) {
    if (!queue->kept[kind].object)
        queue->kept[kind].object = calloc(1, bytes);
    if (!queue->kept[kind].object)
        bfly_fail(BFLY_ERROR_MEMORY, "out of host memory for a queue's buffers");
    queue->kept[kind].cleanup = cleanup;
    return queue->kept[kind].object;
}

static atomic_bool cuda_started;
static bool cuda_lost;

static void note_fork(void) {
    cuda_lost = cuda_started;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

bool bfly_cuda_is_lost(void) {
    return cuda_lost;
}

bfly_status bfly_check_cuda(void) {
    if (cuda_lost)
        return bfly_fail(BFLY_ERROR_NO_DEVICE,
                         "CUDA is unusable in a child forked after it started: use the CPU there, "
                         "fork sooner, or spawn a new program");
    return BFLY_SUCCESS;
}

/* Every use of CUDA begins here. Another thread may fork while the driver is starting. */
int bfly_device_count(void) {
    BFLY_DEFAULT_FP_MODE; /* for the driver, and the threads that it starts */
    if (!cuda.runtime || cuda_lost)
        return 0;
    cuda_started = true;
    const int count = cuda.runtime->device_count();
    cuda_started = count > 0;
    return count;
}

static bfly_status create(bfly_queue **queue, bfly_context context, bool owns_stream) {
    BFLY_DEFAULT_FP_MODE;
    const bfly_backend *backend = context.device == BFLY_DEVICE_CPU ? &cpu : &cuda;
    if (!queue)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "queue is NULL");
    if (!backend->runtime)
        return bfly_fail(BFLY_ERROR_NO_DEVICE,
                         "CUDA device %d is unusable: this bfly was built without CUDA. To use a "
                         "GPU, put nvcc on PATH and rebuild with BFLY_CUDA=ON",
                         context.device);
    if (backend == &cuda && bfly_device_count() == 0)
        BFLY_TRY(bfly_check_cuda()); /* any other cause is for identify() to name */
    bfly_queue *made = calloc(1, sizeof *made);
    if (!made)
        return bfly_fail(BFLY_ERROR_MEMORY, "out of host memory for a queue");
    bfly_status status = backend->runtime->identify(context.device, made->name, sizeof made->name);
    if (status == BFLY_SUCCESS && owns_stream)
        status = backend->runtime->stream_create(&context);
    if (status < 0) {
        free(made);
        return status;
    }
    made->backend = backend;
    made->context = context;
    made->owns_stream = owns_stream;
    *queue = made;
    return BFLY_SUCCESS;
}

bfly_status bfly_queue_create(bfly_queue **queue, int device) {
    if (device < BFLY_DEVICE_AUTO)
        return bfly_fail(BFLY_ERROR_ARGUMENT,
                         "device is %d, not a CUDA device, BFLY_DEVICE_CPU or BFLY_DEVICE_AUTO",
                         device);
    if (device == BFLY_DEVICE_AUTO) {
        if (create(queue, (bfly_context){0, NULL}, true) == BFLY_SUCCESS)
            return BFLY_SUCCESS;
        device = BFLY_DEVICE_CPU;
    }
    return create(queue, (bfly_context){device, NULL}, true);
}

bfly_status bfly_queue_create_on_stream(bfly_queue **queue, int device, void *stream) {
    if (device < 0)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "device is %d, but a stream needs a CUDA device",
                         device);
    return create(queue, (bfly_context){device, stream}, false);
}

void bfly_queue_destroy(bfly_queue *queue) {
    if (!queue || bfly_queue_is_lost(queue))
        return;
    for (int kind = 0; kind < BFLY_KEPT_KINDS; kind++) {
        if (queue->kept[kind].object)
            queue->kept[kind].cleanup(queue, queue->kept[kind].object);
        free(queue->kept[kind].object);
    }
    if (queue->owns_stream)
        queue->backend->runtime->stream_destroy(queue->context);
    free(queue);
}

bfly_status bfly_queue_sync(bfly_queue *queue) {
    BFLY_TRY(bfly_check_queue(queue));
    return bfly_queue_backend(queue)->runtime->sync(bfly_queue_context(queue));
}

int bfly_queue_device(const bfly_queue *queue) {
    return bfly_queue_context(queue).device;
}

void *bfly_queue_stream(const bfly_queue *queue) {
    return bfly_queue_context(queue).stream;
}

const char *bfly_queue_name(const bfly_queue *queue) {
    static _Thread_local char cpu_name[NAME_SIZE];
    if (queue)
        return queue->name;
    cpu.runtime->identify(BFLY_DEVICE_CPU, cpu_name, sizeof cpu_name);
    return cpu_name;
}
