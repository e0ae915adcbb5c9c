/* Sums up a batch's outcomes. Nearly all are BFLY_SOLVED, so a device sends the host only the
 * stretches of info that hold another. */
#include <inttypes.h>
#include <string.h>

#include "batch.h"
#include "common/error.h"
#include "minmax.h"
#include "queue.h"

enum { MAX_ROUND = 1 << 22 }; /* outcomes that a device searches at a time */

/* Pinned memory: a flag for each stretch of a round, then room for a copy of each. */
typedef struct {
    void *memory;
    int64_t stretches;
} mirror;

/* Adds one stretch, which starts at system `first`. Solved systems are not counted here. */
static bfly_status add_stretch(bfly_tally *tally, const int *info, int64_t first, int64_t count) {
    static const int all_solved[BFLY_STRETCH];
    if (memcmp(info, all_solved, (size_t)count * sizeof *info) == 0)
        return BFLY_SUCCESS;
    for (int64_t k = 0; k < count; k++) {
        int outcome = info[k];
        if (outcome == BFLY_SOLVED)
            continue;
        if (outcome < 0 || outcome >= BFLY_OUTCOMES)
            return bfly_fail(BFLY_ERROR_ARGUMENT, "info[%" PRId64 "] is %d, which is no outcome",
                             first + k, outcome);
        if (tally->count[outcome] < BFLY_TALLY_NAMES)
            tally->first[outcome][tally->count[outcome]] = first + k;
        tally->count[outcome]++;
    }
    return BFLY_SUCCESS;
}

/* Adds `count` outcomes in host memory, leaving out the stretches whose flag, if given, is 0. */
static bfly_status add_stretches(bfly_tally *tally, const int *info, const int *flags,
                                 int64_t first, int64_t count) {
    for (int64_t at = 0; at < count; at += BFLY_STRETCH)
        if (!flags || flags[at / BFLY_STRETCH])
            BFLY_TRY(add_stretch(tally, info + at, first + at, smaller(BFLY_STRETCH, count - at)));
    return BFLY_SUCCESS;
}

static void release_mirror(bfly_queue *queue, void *object) {
    mirror *m = object;
    bfly_free_pinned(queue, m->memory);
    *m = (mirror){0};
}

/* It grows by doubling, since pinning memory is slow. */
static bfly_status grow_mirror(bfly_queue *queue, mirror *m, int64_t count) {
    int64_t stretches = 1;
    while (stretches * BFLY_STRETCH < count)
        stretches *= 2;
    if (stretches <= m->stretches)
        return BFLY_SUCCESS;
    release_mirror(queue, m);
    BFLY_TRY(bfly_malloc_pinned(queue, &m->memory,
                                (size_t)stretches * (1 + BFLY_STRETCH) * sizeof(int)));
    m->stretches = stretches;
    return BFLY_SUCCESS;
}

static bfly_status add_from_device(bfly_tally *tally, bfly_queue *queue, const int *info,
                                   int64_t count) {
    mirror *m = bfly_queue_kept(queue, BFLY_KEPT_MIRROR, sizeof *m, release_mirror);
    if (!m)
        return BFLY_ERROR_MEMORY;
    BFLY_TRY(grow_mirror(queue, m, smaller(count, MAX_ROUND)));
    int *flags = m->memory, *copy = flags + m->stretches;
    for (int64_t first = 0; first < count; first += MAX_ROUND) {
        int64_t round = smaller(MAX_ROUND, count - first);
        memset(flags, 0, (size_t)((round - 1) / BFLY_STRETCH + 1) * sizeof *flags);
        BFLY_TRY(bfly_queue_backend(queue)->runtime->copy_nonzero(
            bfly_queue_context(queue), info + first, round, copy, flags));
        BFLY_TRY(bfly_queue_sync(queue));
        BFLY_TRY(add_stretches(tally, copy, flags, first, round));
    }
    return BFLY_SUCCESS;
}

bfly_status bfly_tally_info(bfly_queue *queue, const int *info, int64_t count, bfly_tally *tally) {
    BFLY_TRY(bfly_check_count("count", count));
    bfly_operand operand = bfly_array("info", BFLY_IN, info, BFLY_ELEMENT(int), 1, count);
    BFLY_TRY(bfly_check_operands(queue, &operand, 1));
    bfly_tally sum = {.count = {0}};
    memset(sum.first, -1, sizeof sum.first);
    if (count > 0)
        BFLY_TRY(bfly_queue_is_cpu(queue) ? add_stretches(&sum, info, NULL, 0, count)
                                          : add_from_device(&sum, queue, info, count));
    sum.count[BFLY_SOLVED] = count;
    for (int outcome = BFLY_SOLVED + 1; outcome < BFLY_OUTCOMES; outcome++)
        sum.count[BFLY_SOLVED] -= sum.count[outcome];
    if (tally)
        *tally = sum;
    return sum.count[BFLY_SOLVED] == count ? BFLY_SUCCESS : BFLY_CHECK_INFO;
}
