/* The queue, the buffers and the timing that the suites share. */
#include "bench.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

static const double NS_PER_SECOND = 1e9;

void open_bench(bench *b, const options *o) {
    *b = (bench){.options = o, .platform = &CPU_PLATFORM};
    if (o->workloads)
        b->file_count = read_files(o->workloads, &b->files);
    b->queue = test_open_queue(o->device);
    b->on_cpu = bfly_queue_device(b->queue) == BFLY_DEVICE_CPU;
#if BFLY_HAVE_CUDA
    if (!b->on_cpu)
        b->platform = &CUDA_PLATFORM;
#endif
    b->platform->open(b->queue, o);
    if (b->on_cpu)
        omp_set_num_threads(o->threads);
    b->report = open_report(b->queue, o->tsv);
}

void close_bench(bench *b) {
    close_report(&b->report);
    free_files(b->files, b->file_count);
    for (int s = 0; s < SLOT_COUNT; s++)
        bfly_free(b->queue, b->buffers[s].memory);
    bfly_free_pinned(b->queue, b->staging.memory);
    b->platform->close();
    bfly_queue_destroy(b->queue);
}

int threads_in_use(const bench *b) {
    return b->on_cpu ? omp_get_max_threads() : 0;
}

void *reserve(bench *b, slot s, size_t bytes) {
    if (b->buffers[s].bytes < bytes) {
        bfly_free(b->queue, b->buffers[s].memory);
        require(bfly_malloc(b->queue, &b->buffers[s].memory, bytes));
        b->buffers[s].bytes = bytes;
    }
    return b->buffers[s].memory;
}

void *reserve_staging(bench *b, size_t bytes) {
    if (b->staging.bytes < bytes) {
        bfly_free_pinned(b->queue, b->staging.memory);
        require(bfly_malloc_pinned(b->queue, &b->staging.memory, bytes));
        b->staging.bytes = bytes;
    }
    return b->staging.memory;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

void repeat_pattern(const platform *on, void *memory, size_t pattern_bytes, size_t bytes) {
    for (size_t filled = pattern_bytes; filled < bytes; filled *= 2)
        on->copy((char *)memory + filled, memory, smaller(filled, bytes - filled));
}

void *reserve_filled(bench *b, slot s, size_t bytes, const void *pattern, size_t pattern_bytes) {
    char *memory = reserve(b, s, bytes);
    require(bfly_copy(b->queue, memory, pattern, smaller(pattern_bytes, bytes)));
    repeat_pattern(b->platform, memory, pattern_bytes, bytes);
    return memory;
}

void *reserve_gaussian(bench *b, slot s, bfly_type type, int64_t length, uint64_t seed) {
    if (b->gaussians[s].type == type && b->gaussians[s].seed == seed &&
        b->gaussians[s].length >= length)
        return b->buffers[s].memory;
    b->gaussians[s].type = type;
    b->gaussians[s].seed = seed;
    b->gaussians[s].length = length;
    const size_t bytes = (size_t)length * test_size(type);
    void *numbers = reserve_staging(b, bytes);
    test_fill(type, numbers, length, seed);
    return reserve_filled(b, s, bytes, numbers, bytes);
}

void *fetch(const bench *b, const void *memory, size_t bytes) {
    void *copy = test_malloc(bytes);
    require(bfly_copy(b->queue, copy, memory, bytes));
    return copy;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median_ns(const bench *b, int repeats, action *restore, action *run, const void *argument) {
    if (repeats == 0)
        return NAN;
    double seconds[1 + MAX_REPEATS];
    for (int i = 0; i <= repeats; i++) {
        if (restore)
            restore(argument);
        seconds[i] = b->platform->time(run, argument);
    }
    double *timed = seconds + 1;
    qsort(timed, (size_t)repeats, sizeof *timed, compare_doubles);
    return NS_PER_SECOND * (timed[(repeats - 1) / 2] + timed[repeats / 2]) / 2;
}

typedef struct {
    const platform *platform;
    void *to;
    const void *from;
    size_t bytes;
} copy_call;

static void run_copy(const void *argument) {
    const copy_call *c = argument;
    c->platform->copy(c->to, c->from, c->bytes);
}

double copy_ns(const bench *b, void *to, const void *from, size_t bytes) {
    return median_ns(b, b->options->peer_repeats, NULL, run_copy,
                     &(copy_call){b->platform, to, from, bytes});
}
