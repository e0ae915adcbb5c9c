/* Shares the items of a batch among OpenMP threads. A thread that takes items is a leader. Where
 * items are few and large, the other threads are helpers, to which a leader offers parts of one. */
#ifndef BFLY_CPU_TEAM_H
#define BFLY_CPU_TEAM_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The threads that some memory has room for: the leaders' first, then the helpers'. A leader's
 * memory starts as a helper's does, so that it can help too. */
typedef struct {
    size_t leader_bytes, helper_bytes;
    int leaders, helpers;
} bfly_room;

/* What a thread does with a part, given its own memory. */
typedef void bfly_part_work(const void *argument, int part, void *memory);

typedef struct {
    _Alignas(64) _Atomic uint64_t parts; /* their number, times 2^32, plus the next one's */
    atomic_int unfinished;
    atomic_bool in_use;
    bfly_part_work *work;
    const void *argument;
} bfly_offer;
enum { BFLY_OFFERS = 24 };

typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding): it keeps cache lines apart
    int64_t count;
    int64_t chunk;        /* a leader takes items in multiples of this */
    int threads, leaders; /* at most */
    bool helping;
    bfly_room room;
    char *memory;
    _Atomic int64_t next;
    atomic_int finished;          /* leaders without more items */
    _Alignas(64) atomic_int idle; /* helpers without a part */
    bfly_offer offers[BFLY_OFFERS];
} bfly_team;

/* What each leader runs, with its own memory. It takes items until none is left. */
typedef void bfly_team_work(const void *task, bfly_team *team, void *memory);

/* The room for all the threads that `groups` groups of items may ever get. */
bfly_room bfly_room_for(int64_t groups, size_t leader_bytes, size_t helper_bytes);

static inline size_t bfly_room_bytes(const bfly_room *room) {
    return room->leader_bytes * (size_t)room->leaders + room->helper_bytes * (size_t)room->helpers;
}

/* Plans `count` items, in whole groups of `group` that cost about `operations` multiply-adds an
 * item. Too little work for a team is left to the calling thread. Helpers join only if the work is
 * `divisible`. Then set the team's memory, if it needs any. */
void bfly_team_plan(bfly_team *team, int64_t count, int group, double operations, bool divisible,
                    bfly_room room);

void bfly_team_run(bfly_team *team, bfly_team_work *work, const void *task);

/* The next items, from *begin to before *end; false when there are none. */
bool bfly_team_take(bfly_team *team, int64_t *begin, int64_t *end);

/* The helpers that would take a part just now. */
static inline int bfly_team_idle(const bfly_team *team) {
    return team && team->helping ? atomic_load_explicit(&team->idle, memory_order_relaxed) : 0;
}

/* Works through the parts with whichever helpers come, and returns when all are done. Parts are
 * begun in order, and may be offered from within a part. */
void bfly_team_offer(bfly_team *team, int parts, bfly_part_work *work, const void *argument,
                     void *memory);

/* Waits until another thread has given *value the wanted value. */
void bfly_team_await(const atomic_int *value, int wanted);

#endif
