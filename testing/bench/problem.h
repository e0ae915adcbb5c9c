/* A batch to time, in the queue's memory, and a sample of it on the host by which it is judged. */
#ifndef BENCH_PROBLEM_H
#define BENCH_PROBLEM_H

#include "trial.h"

typedef struct {
    trial trial;
    size_t a_bytes, x_bytes; /* of one system */
    bfly_op op;              /* of each A, read by columns, that is solved with */
    int sampled;             /* the last systems of the batch */
    void *sample_A, *sample_B;
    void *A, *B, *X; /* packed, until the next problem is made; X starts as B */
} problem;

/* For JOB_INVERT, B is the identity matrix and nrhs is n. For JOB_SHARED_A, every A is the same. */
problem create_problem(bench *b, const trial *given, job j);
void destroy_problem(problem *p);

/* The row of the problem, with no figures yet. */
row problem_row(const bench *b, const problem *p, const char *job_name);

/* The worst backward error in the sample, in units of roundoff; Inf if
 * an answer is not finite. X is in the queue's memory or on the host. */
double worst_eta(const bench *b, const problem *p, const void *X);

/* Sets the row's count of systems whose info is not `expected`, and its eta among the others.
 * Fails the run if an answer that is called solved is not. */
void judge(bench *b, const problem *p, const void *X, const int *info, int expected, row *r);

#endif
