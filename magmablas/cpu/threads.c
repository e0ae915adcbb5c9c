/* The one place that starts OpenMP threads.
 *
 * GNU OpenMP keeps a pool of workers for each thread that has led a team. A fork copies the record
 * of the pool but not the workers, so the child's first thread would wait for them for ever. That
 * thread therefore leaves the leading of each team to a new one. */
#include "cpu/threads.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/fp_mode.h"

/* ---- Forks ---------------------------------------------------------------------------------- */

static bool forked;

static void note_fork(void) {
    forked = true;
}

/* Whether the process came from a fork with no exec since: PF_FORKNOEXEC, in proc(5)'s `flags`. */
static bool born_of_fork(void) {
    enum { FORKED_WITHOUT_EXEC = 0x40, FIELDS_AFTER_NAME = 7, LINE_BYTES = 256 };
    char line[LINE_BYTES] = "";
    FILE *file = fopen("/proc/self/stat", "re");
    if (!file)
        return false;
    const char *field = fread(line, 1, sizeof line - 1, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    for (int i = 0; field && i < FIELDS_AFTER_NAME; i++)
        field = strchr(field + 1, ' ');
    return field && (strtoul(field, NULL, 10) & FORKED_WITHOUT_EXEC);
}

/* The parent may have used OpenMP without bfly, and left it to the child to load the library. */
__attribute__((constructor)) static void watch_forks(void) {
    forked = born_of_fork();
    pthread_atfork(NULL, NULL, note_fork);
}

/* Within a parallel region the pool has just shown that it works. */
static bool may_have_lost_pool(void) {
    return forked && !omp_in_parallel() && syscall(SYS_gettid) == getpid();
}

/* ---- Teams ---------------------------------------------------------------------------------- */

int bfly_threads_allowed(void) {
    return omp_get_max_threads();
}

int bfly_threads_foreseen(void) {
    static atomic_int processors; /* kept, since counting them is a system call */
    if (processors == 0)
        processors = omp_get_num_procs();
    const int allowed = bfly_threads_allowed();
    return allowed > processors ? allowed : processors;
}

int bfly_threads_start_cost(void) {
    enum { CREATING_OVER_WAKING = 32 };
    return may_have_lost_pool() ? CREATING_OVER_WAKING : 1;
}

int bfly_threads_for(int64_t work, int64_t least) {
    return work >= least && work >= least * bfly_threads_start_cost() ? bfly_threads_allowed() : 1;
}

typedef struct {
    int threads;
    bfly_thread_work *work;
    void *argument;
} region;

static void *lead(void *argument) {
    const region *r = argument;
#pragma omp parallel num_threads(r->threads)
    {
        BFLY_DEFAULT_FP_MODE;
        r->work(r->argument, omp_get_thread_num(), omp_get_num_threads());
    }
    return NULL;
}

void bfly_threads_run(int threads, bfly_thread_work *work, void *argument) {
    region r = {threads, work, argument};
    pthread_t leader;
    if (threads > 1 && !may_have_lost_pool())
        lead(&r);
    else if (threads > 1 && pthread_create(&leader, NULL, lead, &r) == 0)
        pthread_join(leader, NULL);
    else
        work(argument, 0, 1);
}
