/* Allocates, frees and copies memory through a queue. */
#include "batch.h"
#include "common/error.h"
#include "queue.h"

static bfly_status allocate(bfly_queue *queue, bfly_memory kind, void **memory, size_t bytes) {
    void *allocated = NULL;
    if (!memory)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "memory is NULL");
    BFLY_TRY(bfly_check_queue(queue));
    if (bytes > 0)
        BFLY_TRY(bfly_queue_backend(queue)->runtime->allocate(bfly_queue_context(queue), kind,
                                                              bytes, &allocated));
    *memory = allocated;
    return BFLY_SUCCESS;
}

static void release(bfly_queue *queue, bfly_memory kind, void *memory) {
    if (memory && !bfly_queue_is_lost(queue))
        bfly_queue_backend(queue)->runtime->release(bfly_queue_context(queue), kind, memory);
}

bfly_status bfly_malloc(bfly_queue *queue, void **memory, size_t bytes) {
    return allocate(queue, BFLY_MEMORY_DEVICE, memory, bytes);
}

void bfly_free(bfly_queue *queue, void *memory) {
    release(queue, BFLY_MEMORY_DEVICE, memory);
}

bfly_status bfly_malloc_pinned(bfly_queue *queue, void **memory, size_t bytes) {
    return allocate(queue, BFLY_MEMORY_PINNED, memory, bytes);
}

void bfly_free_pinned(bfly_queue *queue, void *memory) {
    release(queue, BFLY_MEMORY_PINNED, memory);
}

/* Runs of bytes, as the columns of one matrix. */
static bfly_operand runs_at(const char *name, int use, const void *data, size_t pitch,
                            size_t run_bytes, size_t runs) {
    return bfly_matrices(name, use | BFLY_IN_PLACE | BFLY_STAGEABLE,
                         bfly_strided(data, (int64_t)pitch, 0), BFLY_ELEMENT(char),
                         (int64_t)run_bytes, (int64_t)runs, 1);
}

bfly_status bfly_copy_async(bfly_queue *queue, void *to, size_t to_pitch, const void *from,
                            size_t from_pitch, size_t run_bytes, size_t runs) {
    if (run_bytes == 0 || runs == 0)
        return BFLY_SUCCESS;
    if (runs == 1)
        to_pitch = from_pitch = run_bytes;
    if (to_pitch < run_bytes || from_pitch < run_bytes)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "%s is less than run_bytes, %zu",
                         to_pitch < run_bytes ? "to_pitch" : "from_pitch", run_bytes);
    if (to_pitch > INT64_MAX || from_pitch > INT64_MAX || runs > INT64_MAX)
        return bfly_fail(BFLY_ERROR_LIMIT, "the size of the copy overflows");
    bfly_operand operands[] = {runs_at("to", BFLY_OUT, to, to_pitch, run_bytes, runs),
                               runs_at("from", BFLY_IN, from, from_pitch, run_bytes, runs)};
    BFLY_TRY(bfly_check_operands(queue, operands, BFLY_LENGTH(operands)));
    if (to == from)
        return BFLY_SUCCESS;
    return bfly_queue_backend(queue)->runtime->copy(bfly_queue_context(queue), to, to_pitch, from,
                                                    from_pitch, run_bytes, runs);
}

bfly_status bfly_copy(bfly_queue *queue, void *to, const void *from, size_t bytes) {
    BFLY_TRY(bfly_copy_async(queue, to, bytes, from, bytes, bytes, 1));
    return bfly_queue_sync(queue);
}
