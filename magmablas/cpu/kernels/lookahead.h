/* Brings the next group's data into the cache while this group is worked on. The loops of the
 * solver each fetch a little, so that requests leave at a pace that memory can follow. */
#ifndef BFLY_CPU_KERNELS_LOOKAHEAD_H
#define BFLY_CPU_KERNELS_LOOKAHEAD_H

#include "cpu/kernels/layout.h"

enum { CACHE_LINE = 64 };

typedef struct {
    const char *next, *end;
} span;

/* A stack of spans, of which `now` is the top: room for factors, A, B and X. */
typedef struct {
    span now, later[4];
    int waiting;
} lookahead;

INLINE void reset_lookahead(lookahead *ahead) {
    ahead->now = (span){NULL, NULL};
    ahead->waiting = 0;
}

/* Adds a span, if it fits the cache. */
INLINE void look_at_bytes(lookahead *ahead, const char *start, int64_t bytes) {
    enum { MOST_BYTES = 1 << 19 };
    if (bytes <= MOST_BYTES)
        ahead->later[ahead->waiting++] = (span){start, start + bytes};
}

/* The group of matrices from number s on, or NULL unless they are packed. */
INLINE span packed_group(const bfly_view *view, int64_t s, int64_t scalars) {
    const int64_t bytes = scalars * (int64_t)(PARTS * sizeof(real));
    if (!view->data || view->stride != scalars)
        return (span){NULL, NULL};
    const char *start = (const char *)view->data + s * bytes;
    return (span){start, start + SYSTEMS * bytes};
}

/* Adds such a group. */
INLINE void look_at(lookahead *ahead, const bfly_view *view, int64_t s, int rows, int columns) {
    const span all = packed_group(view, s, (int64_t)rows * columns);
    if (all.next)
        look_at_bytes(ahead, all.next, all.end - all.next);
}

/* To be called as a loop deals with some vectors: fetches half as many bytes. */
INLINE void fetch_ahead(lookahead *ahead, int vectors) {
    const int lines = (vectors * (int)sizeof(vec) / 2 - 1) / CACHE_LINE + 1;
    if (!ahead)
        return;
    if (ahead->now.next < ahead->now.end) {
        UNROLLED_FOR (line, lines)
            __builtin_prefetch(ahead->now.next + line * CACHE_LINE, 0, 2);
        ahead->now.next += lines * CACHE_LINE;
    } else if (ahead->waiting) {
        ahead->now = ahead->later[--ahead->waiting];
    }
}

/* Fetches all that is left, in order, which memory serves faster than the order of a solve. */
INLINE void catch_up(lookahead *ahead) {
    while (ahead->waiting || ahead->now.next < ahead->now.end)
        fetch_ahead(ahead, TOGETHER);
}

#endif
