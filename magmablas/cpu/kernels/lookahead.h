/* Brings the next group's data into the cache while this group is worked on. The loops of the
 * solver each fetch a little, so that requests leave at a pace that memory can follow. */
#ifndef BFLY_CPU_KERNELS_LOOKAHEAD_H
#define BFLY_CPU_KERNELS_LOOKAHEAD_H

#include "cpu/kernels/layout.h"

typedef struct {
    const char *next, *end;
} span;

/* A stack of spans, of which `now` is the top: room for A, B and X. */
typedef struct {
    span now, later[3];
    int waiting;
} lookahead;

INLINE void reset_lookahead(lookahead *ahead) {
    ahead->now = (span){NULL, NULL};
    ahead->waiting = 0;
}

/* Adds the group of matrices from number s on, if they are packed and fit the cache. */
INLINE void look_at(lookahead *ahead, const bfly_view *view, int64_t s, int rows, int columns) {
    enum { MOST_BYTES = 1 << 19 };
    const int64_t scalars = (int64_t)rows * columns,
                  bytes = scalars * SYSTEMS * PARTS * (int)sizeof(real);
    if (view->data && view->stride == scalars && bytes <= MOST_BYTES) {
        const char *start = (const char *)view->data + s * (bytes / SYSTEMS);
        ahead->later[ahead->waiting++] = (span){start, start + bytes};
    }
}

/* To be called as a loop deals with some vectors: fetches half as many bytes. */
INLINE void fetch_ahead(lookahead *ahead, int vectors) {
    enum { CACHE_LINE = 64 };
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

#endif
