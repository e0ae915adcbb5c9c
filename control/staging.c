/* Streams host operands through a device in chunks.
 *
 * A chunk travels in one of three slots, each with a stream of its own for its copies, while its
 * work runs on the queue's stream. So one chunk arrives while another is worked on and a third
 * leaves. Pinned operands are copied directly; others bounce through the slot's pinned buffer. */
#include "staging.h"

#include <string.h>

#include "common/error.h"
#include "cpu/threads.h"
#include "minmax.h"
#include "queue.h"

enum {
    SLOTS = 3,
    WANTED_CHUNKS = 16,        /* so that filling and draining the pipeline cost little */
    MIN_CHUNK_BYTES = 4 << 20, /* below which a copy does not reach the bus's rate */
    MAX_CHUNK_BYTES = 64 << 20,
    THREAD_BLOCK_BYTES = 256 << 10, /* what one thread packs at a time */
};

typedef struct {
    void *memory;
    size_t bytes;
} buffer;

/* What a queue keeps between calls. Each buffer is divided among the slots. */
typedef struct {
    bfly_context streams[SLOTS];
    int stream_count;
    buffer device, pinned;
} resources;

/* How one operand travels. */
typedef struct {
    int use;   /* BFLY_IN and BFLY_OUT, with those of the operands that coincide with it; or 0 */
    int owner; /* the first operand that coincides with it */
    bool bounces;
    size_t device_offset, pinned_offset; /* in a slot */
} lane;

typedef struct {
    bfly_queue *queue;
    const bfly_runtime_ops *runtime;
    const bfly_operand *operands;
    int operand_count;
    int64_t count, chunk_items;
    lane lanes[BFLY_MAX_STAGED];
    size_t device_bytes, pinned_bytes; /* of one slot */
    int slots;
    const resources *kept;
} pipeline;

typedef struct {
    int64_t first, count;
    bfly_context stream;
    size_t slot;
} chunk;

/* ---- The part of an operand that belongs to a chunk ----------------------------------------- */

static bool on_host(const bfly_operand *operand) {
    return operand->memory != BFLY_MEMORY_DEVICE;
}

static int64_t span_bytes(bfly_span span) {
    return span.run * span.inner.count * span.outer.count;
}

/* Whether each column goes on from one matrix into the next. Such a chunk is packed column by
 * column, and any other matrix by matrix. */
static bool is_interleaved(bfly_span whole) {
    return whole.inner.count > 1 && whole.outer.pitch == whole.run;
}

/* A chunk's bytes on the host, in the order in which they are packed. */
static bfly_span host_span(const bfly_operand *operand, int64_t first, int64_t count) {
    bfly_span span = bfly_operand_span(operand);
    span.start += first * span.outer.pitch;
    span.outer.count = span.outer.pitch ? count : 1;
    if (is_interleaved(span))
        span = (bfly_span){span.start, span.run, span.outer, span.inner};
    return bfly_span_merged(span);
}

static bfly_view packed_view(const bfly_operand *operand, void *data, int64_t count) {
    bfly_span whole = bfly_operand_span(operand);
    int64_t length = whole.run / (int64_t)operand->element.size;
    bfly_batch batch =
        is_interleaved(whole)
            ? bfly_strided(data, length * count, length)
            : bfly_strided(data, 0, whole.outer.pitch ? length * whole.inner.count : 0);
    batch.layout = operand->batch.layout;
    return bfly_batch_view(batch, operand->rows, operand->cols);
}

/* A copy between a span and its packed form: to the packed form if `direction` is BFLY_IN. */
typedef struct {
    bfly_span span;
    char *packed;
    int direction;
} repacking;

static void repack_part(void *argument, int thread, int threads) {
    const repacking *r = argument;
    const bfly_span span = r->span;
    const int64_t bytes = span_bytes(span), blocks = (bytes - 1) / THREAD_BLOCK_BYTES + 1;
    const int64_t share = ((blocks - 1) / threads + 1) * THREAD_BLOCK_BYTES;
    const int64_t end = smaller(share * (thread + 1), bytes);
    for (int64_t at = share * thread; at < end;) {
        int64_t run = at / span.run, offset = at % span.run;
        int64_t length = smaller(smaller(span.run - offset, end - at), THREAD_BLOCK_BYTES);
        char *place = span.start + run % span.inner.count * span.inner.pitch +
                      run / span.inner.count * span.outer.pitch + offset;
        if (r->direction == BFLY_IN)
            memcpy(r->packed + at, place, (size_t)length);
        else
            memcpy(place, r->packed + at, (size_t)length);
        at += length;
    }
}

static void repack(repacking r) {
    const int64_t bytes = span_bytes(r.span);
    bfly_threads_run(bfly_threads_for(bytes, THREAD_BLOCK_BYTES + 1), repack_part, &r);
}

/* ---- Sizes and buffers ---------------------------------------------------------------------- */

int64_t bfly_stage_chunk(const bfly_operand *operands, int operand_count, int64_t count) {
    int64_t item_bytes = 0;
    for (int i = 0; i < operand_count; i++)
        if (on_host(&operands[i]) && operands[i].view.stride)
            item_bytes += span_bytes(host_span(&operands[i], 0, 1));
    if (item_bytes == 0)
        return count;
    int64_t items = larger(count / WANTED_CHUNKS + 1, MIN_CHUNK_BYTES / item_bytes);
    return smaller(count, larger(1, smaller(items, MAX_CHUNK_BYTES / item_bytes)));
}

static void lay_out_lanes(pipeline *p) {
    for (int i = 0; i < p->operand_count; i++) {
        const bfly_operand *operand = &p->operands[i];
        if (!on_host(operand))
            continue;
        lane *own = &p->lanes[i];
        while (own->owner < i && !bfly_operands_coincide(&p->operands[own->owner], operand))
            own->owner++;
        p->lanes[own->owner].use |= operand->use & (BFLY_IN | BFLY_OUT);
        if (own->owner < i)
            continue;
        bfly_span span = host_span(operand, 0, p->chunk_items);
        bool one_copy =
            span.outer.count == 1 && (span.inner.count == 1 || span.inner.pitch > span.run);
        size_t bytes = bfly_aligned((size_t)span_bytes(span));
        own->bounces = operand->memory != BFLY_MEMORY_PINNED || !one_copy;
        own->device_offset = p->device_bytes;
        own->pinned_offset = p->pinned_bytes;
        p->device_bytes += bytes;
        p->pinned_bytes += own->bounces ? bytes : 0;
    }
}

static void release_resources(bfly_queue *queue, void *object) {
    resources *kept = object;
    for (int slot = 0; slot < kept->stream_count; slot++)
        bfly_queue_backend(queue)->runtime->stream_destroy(kept->streams[slot]);
    bfly_free(queue, kept->device.memory);
    bfly_free_pinned(queue, kept->pinned.memory);
}

static bfly_status grow(const pipeline *p, buffer *kept, bfly_memory kind, size_t bytes) {
    bfly_context context = bfly_queue_context(p->queue);
    if (bytes <= kept->bytes)
        return BFLY_SUCCESS;
    if (kept->memory)
        p->runtime->release(context, kind, kept->memory);
    *kept = (buffer){0};
    void *memory = NULL;
    BFLY_TRY(p->runtime->allocate(context, kind, bytes, &memory));
    *kept = (buffer){memory, bytes};
    return BFLY_SUCCESS;
}

static bfly_status reserve(pipeline *p) {
    resources *kept = bfly_queue_kept(p->queue, BFLY_KEPT_STAGING, sizeof *kept, release_resources);
    if (!kept)
        return BFLY_ERROR_MEMORY;
    p->kept = kept;
    for (; kept->stream_count < p->slots; kept->stream_count++) {
        kept->streams[kept->stream_count] = bfly_queue_context(p->queue);
        BFLY_TRY(p->runtime->stream_create(&kept->streams[kept->stream_count]));
    }
    BFLY_TRY(grow(p, &kept->device, BFLY_MEMORY_DEVICE, p->slots * p->device_bytes));
    return grow(p, &kept->pinned, BFLY_MEMORY_PINNED, p->slots * p->pinned_bytes);
}

/* ---- The pipeline --------------------------------------------------------------------------- */

static chunk chunk_at(const pipeline *p, int64_t number) {
    int64_t first = number * p->chunk_items, slot = number % p->slots;
    return (chunk){first, smaller(p->chunk_items, p->count - first), p->kept->streams[slot],
                   (size_t)slot};
}

static char *device_buffer(const pipeline *p, const chunk *c, int i) {
    return (char *)p->kept->device.memory + c->slot * p->device_bytes + p->lanes[i].device_offset;
}

static char *pinned_buffer(const pipeline *p, const chunk *c, int i) {
    return (char *)p->kept->pinned.memory + c->slot * p->pinned_bytes + p->lanes[i].pinned_offset;
}

/* Queues the copy of one operand to the device (BFLY_IN) or from it (BFLY_OUT). */
static bfly_status transfer(const pipeline *p, const chunk *c, int i, int direction) {
    bfly_span host = host_span(&p->operands[i], c->first, c->count);
    if (p->lanes[i].bounces) {
        char *pinned = pinned_buffer(p, c, i);
        if (direction == BFLY_IN)
            repack((repacking){host, pinned, BFLY_IN});
        host = (bfly_span){pinned, span_bytes(host), {0, 1}, {0, 1}};
    }
    char *device = device_buffer(p, c, i);
    size_t run = (size_t)host.run, runs = (size_t)host.inner.count;
    size_t pitch = runs > 1 ? (size_t)host.inner.pitch : run;
    return direction == BFLY_IN
               ? p->runtime->copy(c->stream, device, run, host.start, pitch, run, runs)
               : p->runtime->copy(c->stream, host.start, pitch, device, run, run, runs);
}

static bfly_status transfer_all(const pipeline *p, const chunk *c, int direction) {
    for (int i = 0; i < p->operand_count; i++)
        if (p->lanes[i].use & direction)
            BFLY_TRY(transfer(p, c, i, direction));
    return BFLY_SUCCESS;
}

static bfly_status start(const pipeline *p, chunk c, bfly_chunk_work *work, void *argument) {
    bfly_view views[BFLY_MAX_STAGED];
    for (int i = 0; i < p->operand_count; i++) {
        const bfly_operand *operand = &p->operands[i];
        int owner = p->lanes[i].owner;
        views[i] = on_host(operand)
                       ? packed_view(&p->operands[owner], device_buffer(p, &c, owner), c.count)
                       : bfly_view_from(operand->view, c.first, operand->element.size);
    }
    bfly_context context = bfly_queue_context(p->queue);
    BFLY_TRY(transfer_all(p, &c, BFLY_IN));
    BFLY_TRY(p->runtime->order(c.stream, context));
    BFLY_TRY(work(p->queue, views, c.count, argument));
    BFLY_TRY(p->runtime->order(context, c.stream));
    return transfer_all(p, &c, BFLY_OUT);
}

static bfly_status finish(const pipeline *p, chunk c) {
    BFLY_TRY(p->runtime->sync(c.stream));
    for (int i = 0; i < p->operand_count; i++)
        if ((p->lanes[i].use & BFLY_OUT) && p->lanes[i].bounces)
            repack((repacking){host_span(&p->operands[i], c.first, c.count),
                               pinned_buffer(p, &c, i), BFLY_OUT});
    return BFLY_SUCCESS;
}

static bfly_status run(const pipeline *p, int64_t chunks, bfly_chunk_work *work, void *argument) {
    BFLY_TRY(bfly_queue_sync(p->queue)); /* earlier work may still be writing the host's arrays */
    for (int64_t number = 0; number < chunks + p->slots; number++) {
        if (number >= p->slots)
            BFLY_TRY(finish(p, chunk_at(p, number - p->slots)));
        if (number < chunks)
            BFLY_TRY(start(p, chunk_at(p, number), work, argument));
    }
    return BFLY_SUCCESS;
}

bfly_status bfly_stage(bfly_queue *queue, const bfly_operand *operands, int operand_count,
                       int64_t count, bfly_chunk_work *work, void *argument) {
    bfly_view views[BFLY_MAX_STAGED];
    bool any_on_host = false;
    for (int i = 0; i < operand_count; i++) {
        views[i] = operands[i].view;
        any_on_host |= on_host(&operands[i]);
    }
    if (!any_on_host)
        return work(queue, views, count, argument);

    pipeline p = {.queue = queue,
                  .runtime = bfly_queue_backend(queue)->runtime,
                  .operands = operands,
                  .operand_count = operand_count,
                  .count = count,
                  .chunk_items = bfly_stage_chunk(operands, operand_count, count)};
    int64_t chunks = (count - 1) / p.chunk_items + 1;
    p.slots = (int)smaller(SLOTS, chunks);
    lay_out_lanes(&p);
    BFLY_TRY(reserve(&p));
    bfly_status status = run(&p, chunks, work, argument);
    if (status < 0) { /* nothing may touch the caller's arrays, or the slots, after the return */
        bfly_queue_sync(queue);
        for (int slot = 0; slot < p.slots; slot++)
            p.runtime->sync(p.kept->streams[slot]);
    }
    return status;
}
