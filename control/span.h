/* The bytes that a strided batch occupies, and whether two batches share any. */
#ifndef BFLY_CONTROL_SPAN_H
#define BFLY_CONTROL_SPAN_H

#include <stdbool.h>
#include <stdint.h>

/* `count` repeats, `pitch` bytes apart. */
typedef struct {
    int64_t pitch, count;
} bfly_repeat;

/* Runs of `run` bytes at start + i inner.pitch + k outer.pitch. No pitch is negative, and the run
 * and the counts are positive. */
typedef struct {
    char *start;
    int64_t run;
    bfly_repeat inner, outer;
} bfly_span;

/* The most bytes from a span's first to its last, so that sums of a few fit in 64 bits. */
#define BFLY_MAX_SPAN (INT64_C(1) << 60)

/* The same bytes in the same order, in runs as long as they can be. outer.count is 1 unless both
 * repeats are needed. */
bfly_span bfly_span_merged(bfly_span span);

/* Exact, except that spans so entangled that the search gives up are taken to overlap. */
bool bfly_spans_overlap(const bfly_span *a, const bfly_span *b);

/* Whether any two of the outer repeats share a byte. */
bool bfly_span_overlaps_itself(const bfly_span *span);

#endif
