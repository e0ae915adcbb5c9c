/* The one place that starts OpenMP threads. */
#ifndef BFLY_CPU_THREADS_H
#define BFLY_CPU_THREADS_H

#include <stdint.h>

/* The threads that the caller allows just now. */
int bfly_threads_allowed(void);

/* The threads that a plan makes room for, since the caller may allow more later: one for each
 * processor, or as many as are allowed now if that is more. */
int bfly_threads_foreseen(void);

/* What it costs the calling thread to set another to work, as a multiple of the usual. */
int bfly_threads_start_cost(void);

/* All the threads allowed if `work` reaches the `least` that usually pays for them, or else one. */
int bfly_threads_for(int64_t work, int64_t least);

/* What thread number `thread` of `threads` does. */
typedef void bfly_thread_work(void *argument, int thread, int threads);

/* Runs the work on at most `threads` threads, and returns when all have finished. The calling
 * thread is in the default floating-point mode already; the others are put in it meanwhile. */
void bfly_threads_run(int threads, bfly_thread_work *work, void *argument);

#endif
