/* Shares the items of a batch among OpenMP threads. */
#include "cpu/team.h"

#include <sched.h>

#include "cpu/threads.h"

static const size_t memory_limit = (size_t)640 << 20; /* leaves a plan room for one more matrix */
static const double thread_operations = 1e5;          /* the least that pays for waking a thread */
static const double helper_operations = 1e6; /* and for a helper, which must fetch its data */
static const double workspace_limit = 1000 << 20;
enum {
    CHUNKS_PER_THREAD = 64,
    SHARES_PER_THREAD = 4 /* of what is left, so that a slow thread delays the others little */
};

static int64_t clamp(int64_t value, int64_t most) {
    value = value < most ? value : most;
    return value > 1 ? value : 1;
}

bfly_room bfly_room_for(int64_t groups, size_t leader_bytes, size_t helper_bytes) {
    const int threads = bfly_threads_foreseen();
    bfly_room room = {leader_bytes, helper_bytes, (int)clamp(groups, threads), 0};
    if (leader_bytes && room.leaders > 1)
        room.leaders = (int)clamp(room.leaders, (int64_t)(memory_limit / leader_bytes));
    room.helpers = threads - room.leaders;
    /* One more matrix is half a leader's need. Past the limit a plan may have the need of two. */
    const double left = workspace_limit - (room.leaders + 0.5) * (double)leader_bytes;
    const double spare = left > (double)leader_bytes / 4 ? left : (double)leader_bytes / 4;
    if ((double)helper_bytes * room.helpers > spare)
        room.helpers = (int)(spare / (double)helper_bytes);
    return room;
}

static void invite_helpers(bfly_team *team, double worthwhile) {
    const int most = (int)clamp(bfly_threads_allowed(), team->room.leaders + team->room.helpers);
    const int threads = worthwhile < most ? (int)worthwhile : most;
    team->threads = threads > team->leaders ? threads : team->leaders;
    team->helping = team->threads > 1;
    atomic_init(&team->idle, team->threads - team->leaders);
    atomic_init(&team->finished, 0);
    for (bfly_offer *offer = team->offers; offer < team->offers + BFLY_OFFERS; offer++) {
        atomic_init(&offer->parts, 0);
        atomic_init(&offer->in_use, false);
    }
}

void bfly_team_plan(bfly_team *team, int64_t count, int group, double operations, bool divisible,
                    bfly_room room) {
    team->count = team->chunk = count;
    team->threads = team->leaders = 1;
    team->helping = false;
    team->room = room;
    team->memory = NULL;
    atomic_init(&team->next, 0);
    double total = (double)count * operations;
    divisible = divisible && operations >= 2 * helper_operations;
    if ((room.leaders == 1 && !divisible) || total < 2 * thread_operations)
        return;
    total /= bfly_threads_start_cost();
    const double worthwhile = total / thread_operations;
    const int64_t groups = (count - 1) / group + 1;
    team->threads = team->leaders =
        (int)clamp(clamp(groups, bfly_threads_allowed()),
                   worthwhile < room.leaders ? (int64_t)worthwhile : room.leaders);
    if (team->leaders > 1)
        team->chunk = group * clamp(groups / team->leaders / CHUNKS_PER_THREAD, groups);
    if (divisible)
        invite_helpers(team, total / helper_operations);
}

/* ---- Helpers -------------------------------------------------------------------------------- */

/* A wait is usually short. A long one lets other threads have the processor. */
static void relax(unsigned *waited) {
    enum { PATIENCE = 2000 };
    if (*waited >= PATIENCE)
        sched_yield();
    else
        ++*waited;
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

void bfly_team_await(const atomic_int *value, int wanted) {
    for (unsigned waited = 0; atomic_load(value) != wanted;)
        relax(&waited);
}

/* The next part, or -1. An offer stands until its parts are done, so its work may then be read. */
static int take_part(bfly_offer *offer) {
    uint64_t parts = atomic_load(&offer->parts);
    while ((uint32_t)parts < parts >> 32)
        if (atomic_compare_exchange_weak(&offer->parts, &parts, parts + 1))
            return (int)(uint32_t)parts;
    return -1;
}

static bfly_offer *free_offer(bfly_team *team) {
    for (bfly_offer *offer = team->offers; offer < team->offers + BFLY_OFFERS; offer++)
        if (!atomic_load(&offer->in_use) && !atomic_exchange(&offer->in_use, true))
            return offer;
    return NULL;
}

void bfly_team_offer(bfly_team *team, int parts, bfly_part_work *work, const void *argument,
                     void *memory) {
    bfly_offer *offer = team->helping ? free_offer(team) : NULL;
    if (!offer) {
        for (int part = 0; part < parts; part++)
            work(argument, part, memory);
        return;
    }
    offer->work = work;
    offer->argument = argument;
    atomic_store(&offer->unfinished, parts);
    atomic_store(&offer->parts, (uint64_t)parts << 32 | 1); /* the first stays in this cache */
    for (int part = 0; part >= 0; part = take_part(offer)) {
        work(argument, part, memory);
        atomic_fetch_sub(&offer->unfinished, 1);
    }
    bfly_team_await(&offer->unfinished, 0);
    atomic_store(&offer->in_use, false);
}

/* Later offers come first, since a part of an earlier one may be waiting for them. */
static bool help_once(bfly_team *team, void *memory) {
    for (int i = BFLY_OFFERS - 1; i >= 0; i--) {
        bfly_offer *offer = team->offers + i;
        const int part = take_part(offer);
        if (part >= 0) {
            atomic_fetch_sub(&team->idle, 1);
            offer->work(offer->argument, part, memory);
            atomic_fetch_add(&team->idle, 1);
            atomic_fetch_sub(&offer->unfinished, 1);
            return true;
        }
    }
    return false;
}

/* ---- Leaders -------------------------------------------------------------------------------- */

typedef struct {
    bfly_team *team;
    bfly_team_work *work;
    const void *task;
} assignment;

static void work_as_member(void *argument, int thread, int threads) {
    const assignment *a = argument;
    bfly_team *team = a->team;
    bfly_room before = team->room;
    before.helpers = thread > before.leaders ? thread - before.leaders : 0;
    before.leaders = thread - before.helpers;
    void *memory = team->memory ? team->memory + bfly_room_bytes(&before) : NULL;
    if (thread < team->leaders)
        a->work(a->task, team, memory);
    if (!team->helping)
        return;
    if (thread < team->leaders) {
        atomic_fetch_add(&team->idle, 1);
        atomic_fetch_add(&team->finished, 1);
    }
    for (unsigned waited = 0; atomic_load(&team->finished) < clamp(threads, team->leaders);) {
        if (help_once(team, memory))
            waited = 0;
        else
            relax(&waited);
    }
}

void bfly_team_run(bfly_team *team, bfly_team_work *work, const void *task) {
    bfly_threads_run(team->threads, work_as_member, &(assignment){team, work, task});
}

/* Shares start long, since nothing of a share is fetched ahead of it, and end short, so that the
 * threads finish together. */
bool bfly_team_take(bfly_team *team, int64_t *begin, int64_t *end) {
    *begin = atomic_load(&team->next);
    do {
        const int64_t left = team->count - *begin;
        if (left <= 0)
            return false;
        *end = team->count;
        if (left > team->chunk)
            *end = *begin + team->chunk *
                                clamp(left / team->chunk / team->leaders / SHARES_PER_THREAD, left);
    } while (!atomic_compare_exchange_weak(&team->next, begin, *end));
    return true;
}
