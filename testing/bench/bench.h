/* What every suite works with: the queue, buffers that are kept from row to row, and timing. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "files.h"
#include "options.h"
#include "platform.h"
#include "report.h"
#include "testing.h"

typedef enum {
    SLOT_A,
    SLOT_B,
    SLOT_X,
    SLOT_SPARE,
    SLOT_INFO,
    SLOT_DETAILS,
    SLOT_PIVOTS,
    SLOT_A_POINTERS,
    SLOT_X_POINTERS,
    SLOT_GAUSSIAN_A,
    SLOT_GAUSSIAN_B,
    SLOT_COUNT
} slot;

typedef struct {
    const options *options;
    bfly_queue *queue;
    bool on_cpu;
    const platform *platform;
    report report;
    system_file *files; /* of --workloads */
    int file_count;
    struct {
        void *memory;
        size_t bytes;
    } buffers[SLOT_COUNT], staging;
    struct {
        bfly_type type;
        uint64_t seed;
        int64_t length;
    } gaussians[SLOT_COUNT]; /* what reserve_gaussian() has left in a slot */
    bool failed;             /* an answer was wrong and not flagged */
} bench;

void open_bench(bench *b, const options *o);
void close_bench(bench *b);

/* OpenMP's on the CPU, and 0 on a GPU. */
int threads_in_use(const bench *b);

/* At least `bytes` of the queue's memory, valid until the slot is next reserved. */
void *reserve(bench *b, slot s, size_t bytes);

/* The same, filled with copies of `pattern`, which is host memory. */
void *reserve_filled(bench *b, slot s, size_t bytes, const void *pattern, size_t pattern_bytes);

/* The same, filled as by test_fill(). A slot that holds those numbers already is left as it is. */
void *reserve_gaussian(bench *b, slot s, bfly_type type, int64_t length, uint64_t seed);

/* At least `bytes` of pinned host memory, valid until the next call. */
void *reserve_staging(bench *b, size_t bytes);

/* Fills the platform's memory with copies of its own first `pattern_bytes`. */
void repeat_pattern(const platform *on, void *memory, size_t pattern_bytes, size_t bytes);

/* A copy on the host of the queue's memory, to free(). */
void *fetch(const bench *b, const void *memory, size_t bytes);

/* The median time of `run` after a warm-up, in nanoseconds; NaN for no repeats.
 * `restore`, unless NULL, comes before each run and is not timed. */
double median_ns(const bench *b, int repeats, action *restore, action *run, const void *argument);

/* The same for the platform's own copy, as a peer. */
double copy_ns(const bench *b, void *to, const void *from, size_t bytes);

#endif
