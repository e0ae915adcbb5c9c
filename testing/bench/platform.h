/* What the benchmark needs of a device besides bfly: a clock, a copy, and the peer's routines. */
#ifndef BENCH_PLATFORM_H
#define BENCH_PLATFORM_H

#include <bfly.h>
#include <stdbool.h>

#include "options.h"

typedef void action(const void *argument);

/* What a peer's routine computes. A solve finds B in X. */
typedef enum {
    PEER_SOLVE,
    PEER_SOLVE_SHARED, /* with the first A alone */
    PEER_SOLVE_DEFINITE,
    PEER_INVERT,
    PEER_FACTOR, /* of `source`, into A: like bfly_factor, it keeps the matrices */
    PEER_SOLVE_FACTORED
} peer_job;

/* Packed batches in the queue's memory, which a peer may overwrite. */
typedef struct {
    bfly_type type;
    bfly_op op;
    int n, nrhs, count;
    const void *source; /* of A, never overwritten */
    void *A, *X;
    void *A_pointers, *X_pointers; /* to each matrix, where the platform asks for them */
    int *pivots, *info;
} peer_arrays;

typedef struct {      // NOLINT(clang-analyzer-optin.performance.Padding): in the order of reading
    const char *name; /* NULL ends a list */
    peer_job job;
    bool (*suits)(const peer_arrays *arrays); /* whether it can be the fastest; NULL: always */
    action *run;                              /* of a peer_arrays */
    bool answers_in_A;
} peer_routine;

typedef struct {
    /* The default batch has at most this many systems, and this many elements in A. */
    int64_t batch_systems, batch_elements;
    bool peers_need_pointers;
    const peer_routine *peers;

    void (*open)(bfly_queue *queue, const options *o);
    void (*close)(void);
    /* The seconds that the action takes, with all that it queues. */
    double (*time)(action *run, const void *argument);
    /* The kernels, copies and fills that the action queues; NaN where nothing is queued. */
    double (*count_launches)(action *run, const void *argument);
    /* Unless NULL: is given a peer's arrays once they are restored, before the clock starts. */
    action *make_way;
    /* The device's own fastest copy, ordered on the queue. */
    void (*copy)(void *to, const void *from, size_t bytes);
} platform;

extern const platform CPU_PLATFORM;
extern const platform CUDA_PLATFORM; /* in a build with CUDA */

#endif
