/* One point of a suite, and the measurements that can be made at it. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "bench.h"
#include "hermitian.h"

typedef struct {
    const char *suite;
    bfly_type type;
    int n, nrhs;
    const list *sizes; /* all of the suite's */
    int count;
    bfly_method method;
    test_family family;
    const system_file *file; /* takes the place of the family, for a solve with one column */
    const matrix_kind *kind; /* likewise */
    int draw;                /* which of the independent batches */
    int permutation_period;  /* every so many systems A is a permutation matrix; 0 for none */
    bool definite;           /* bfly is told so */
    bool single_draw;        /* whatever --draws says */
    bool counts_launches;
    bool without_peer;
} trial;

static inline bool is_gaussian(const trial *t) {
    return t->family == TEST_GAUSSIAN && !t->file && !t->kind && !t->permutation_period;
}

typedef enum {
    JOB_SOLVE,
    JOB_ROW_MAJOR,
    JOB_SHARED_A, /* of stride 0 */
    JOB_INVERT,
    JOB_FACTOR,
    JOB_SOLVE_FACTORED,
    JOB_SOLVE_UNCHECKED, /* from stored factors, without A */
    JOB_ONE_BY_ONE       /* a one-call solve for each system */
} job;

/* bfly and the fastest of the peer's routines, on systems in the queue's memory. bfly's figures
 * are the mean over --draws batches, since a few systems that fall back can set the time. */
row measure_solver(bench *b, const trial *t, job j);

/* `count` systems of each of the sizes, of which n is the largest, in one call. */
row measure_mixed_sizes(bench *b, const trial *t);

/* Prints two rows for `count` systems whose orders are spread evenly from 1 to n, in one call:
 * beside the peer, and beside bfly, each on systems padded to n. */
void report_every_size(bench *b, const trial *t);

/* The one-call solver on host memory, beside a pinned copy of A and B to the device. */
row measure_host_memory(bench *b, const trial *t, bool pinned);

/* The two-sided butterfly transform, beside a copy of A. */
row measure_prbt(bench *b, const trial *t);

/* On the CPU, `count` pieces of arithmetic in registers. */
row measure_cores(bench *b, const trial *t);

/* Prints a row for each utility of the trial's type, beside a copy or a plain loop. */
void report_utilities(bench *b, const trial *t);

#endif
