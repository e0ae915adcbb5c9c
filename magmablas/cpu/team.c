/* Shares the items of a batch among OpenMP threads. */
#include "cpu/team.h"

#include "cpu/threads.h"

static const size_t memory_limit = (size_t)640 << 20; /* leaves a plan room for one more matrix */
static const double thread_operations = 1e5;          /* the least that pays for waking a thread */
enum {
    CHUNKS_PER_THREAD = 64,
    SHARES_PER_THREAD = 4 /* of what is left, so that a slow thread delays the others little */
};

static int64_t clamp(int64_t value, int64_t most) {
    value = value < most ? value : most;
    return value > 1 ? value : 1;
}

int bfly_team_limit(int64_t groups, size_t bytes) {
    if (groups <= 1)
        return 1;
    int64_t threads = clamp(groups, bfly_threads_foreseen());
    return (int)(bytes ? clamp(threads, (int64_t)(memory_limit / bytes)) : threads);
}

void bfly_team_plan(bfly_team *team, int64_t count, int group, double operations, int limit) {
    team->count = team->chunk = count;
    team->threads = 1;
    team->memory = NULL;
    team->bytes = 0;
    atomic_init(&team->next, 0);
    double worthwhile = (double)count * operations / thread_operations;
    if (limit == 1 || worthwhile < 2)
        return;
    worthwhile /= bfly_threads_start_cost();
    int64_t groups = (count - 1) / group + 1;
    team->threads = (int)clamp(clamp(groups, bfly_threads_allowed()),
                               worthwhile < limit ? (int64_t)worthwhile : limit);
    if (team->threads > 1)
        team->chunk = group * clamp(groups / team->threads / CHUNKS_PER_THREAD, groups);
}

typedef struct {
    bfly_team *team;
    bfly_team_work *work;
    const void *task;
} assignment;

static void work_as_member(void *argument, int thread, int threads) {
    const assignment *a = argument;
    (void)threads;
    a->work(a->task, a->team, a->team->memory ? a->team->memory + a->team->bytes * thread : NULL);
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
                                clamp(left / team->chunk / team->threads / SHARES_PER_THREAD, left);
    } while (!atomic_compare_exchange_weak(&team->next, begin, *end));
    return true;
}
