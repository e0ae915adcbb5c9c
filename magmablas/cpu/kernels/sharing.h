/* Shares the work on one large system with a team's helpers. No result may depend on where a range
 * is cut, since that changes from run to run. */
#ifndef BFLY_CPU_KERNELS_SHARING_H
#define BFLY_CPU_KERNELS_SHARING_H

#include "cpu/kernels/lookahead.h"
#include "cpu/team.h"

/* What a thread brings to its work. */
typedef struct {
    lookahead ahead;
    vec *packed; /* room for a slab of a product's left factor, at the start of its memory */
    bfly_team *team;
} tools;

typedef void range_work(const void *argument, int first, int end, tools *t);

typedef struct {
    range_work *work;
    const void *argument;
    bfly_team *team;
    int count, grain, parts;
} ranges;

static void work_on_range(const void *argument, int part, void *memory) {
    const ranges *r = argument;
    const int grains = r->count / r->grain;
    const int end = part + 1 < r->parts ? grains * (part + 1) / r->parts * r->grain : r->count;
    r->work(r->argument, grains * part / r->parts * r->grain, end,
            &(tools){.packed = memory, .team = r->team});
}

INLINE bool has_help(const tools *t) {
    return !ACROSS && bfly_team_idle(t->team) > 0;
}

/* Does the work from 0 to before `count`, in ranges that start at multiples of the grain and are
 * no shorter. */
INLINE void share(tools *t, int count, int grain, range_work *work, const void *argument) {
    enum { PARTS_PER_THREAD = 4 };
    if (count < 2 * grain || !has_help(t)) {
        work(argument, 0, count, t);
        return;
    }
    const int parts = least(count / grain, PARTS_PER_THREAD * t->team->threads);
    bfly_team_offer(t->team, parts, work_on_range,
                    &(ranges){work, argument, t->team, count, grain, parts}, t->packed);
}

/* The grain for items that each take so many multiply-adds of vectors. To read a
 * vector from a distant cache counts as READING. */
enum { READING = 4, LEAST_GRAIN = 8 };

INLINE int grain_for(int operations) {
    enum { LEAST_OPERATIONS = 1 << 14 };
    return (LEAST_OPERATIONS / LEAST_GRAIN / (operations * PARTS + 1) + 1) * LEAST_GRAIN;
}

#endif
