/* The suites whose points differ in type, order, columns and count all at once. On the command
 * line, --types, --sizes and --nrhs pick among their points. */
#ifndef BENCH_SHAPES_H
#define BENCH_SHAPES_H

#include "trial.h"

/* The jobs that users have. */
void run_jobs(bench *b, trial t);

/* A coarse logarithmic grid. */
void run_sweep(bench *b, trial t);

#endif
