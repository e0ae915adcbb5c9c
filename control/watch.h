/* Runs a job whose info lies in pinned memory, where the host can watch the outcomes arrive. */
#ifndef BFLY_CONTROL_WATCH_H
#define BFLY_CONTROL_WATCH_H

#include "backend.h"

/* The solve, factor or solve_factored of a back end. */
typedef bfly_status bfly_operation(void *solver, const bfly_job *job);

/* Returns once the job's info is complete. The later routes are queued only if the first leaves
 * them a system. The job has its matrices, and no index. */
bfly_status bfly_watch(bfly_queue *queue, bfly_operation *operation, void *solver, bfly_job job);

#endif
