/* Shares the items of a batch among OpenMP threads. */
#ifndef BFLY_CPU_TEAM_H
#define BFLY_CPU_TEAM_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int64_t count;
    int64_t chunk; /* a thread takes items in multiples of this */
    int threads;   /* at most */
    char *memory;  /* thread t owns `bytes` bytes from memory + t bytes */
    size_t bytes;
    _Atomic int64_t next;
} bfly_team;

/* What each thread runs, with its own memory. It takes items until none is left. */
typedef void bfly_team_work(const void *task, bfly_team *team, void *memory);

/* The most threads that `groups` groups of items may ever get, if each thread needs `bytes`. */
int bfly_team_limit(int64_t groups, size_t bytes);

/* Plans `count` items, in whole groups of `group` that cost about `operations` multiply-adds an
 * item, for at most `limit` threads. Too little work for a team is left to the calling thread. */
void bfly_team_plan(bfly_team *team, int64_t count, int group, double operations, int limit);

void bfly_team_run(bfly_team *team, bfly_team_work *work, const void *task);

/* The next items, from *begin to before *end; false when there are none. */
bool bfly_team_take(bfly_team *team, int64_t *begin, int64_t *end);

#endif
