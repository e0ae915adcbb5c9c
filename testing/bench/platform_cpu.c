/* The CPU: a system clock, memcpy, and loops over OpenBLAS's LAPACK, one system per thread or, if
 * there are too few, one after another on its own threads. */
#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "platform.h"
#include "testing.h"

enum { GETRI_BLOCK = 64 }; /* columns of workspace that let getri take its blocked path */
enum { SHARED_RUN = 256 }; /* systems that one getrs solves with a shared A */

static clockid_t clock_id;

static void open_cpu(bfly_queue *queue, const options *o) {
    (void)queue;
    clock_id = o->cpu_time ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC;
    openblas_set_num_threads(1);
}

static void close_cpu(void) {}

static double time_cpu(action *run, const void *argument) {
    struct timespec start;
    struct timespec end;
    clock_gettime(clock_id, &start);
    run(argument);
    clock_gettime(clock_id, &end);
    return (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
}

static double no_launches(action *run, const void *argument) {
    (void)run;
    (void)argument;
    return NAN;
}

static void copy_cpu(void *to, const void *from, size_t bytes) {
#pragma omp parallel
    {
        const size_t threads = (size_t)omp_get_num_threads();
        const size_t thread = (size_t)omp_get_thread_num();
        const size_t first = bytes * thread / threads;
        memcpy((char *)to + first, (const char *)from + first,
               bytes * (thread + 1) / threads - first);
    }
}

/* ---- One system ----------------------------------------------------------------------------- */

typedef struct {
    bfly_type type;
    bfly_op op;
    int n, nrhs;
    const void *source;
    void *A, *X, *work;
    int *pivots;
} one_system;

static void getrf(const one_system *s) {
    test_getrf(s->type, s->n, s->n, s->A, s->pivots);
}

static void getrs(const one_system *s) {
    test_getrs(s->type, s->op, s->n, s->nrhs, s->A, s->pivots, s->X);
}

static void copy_getrf(const one_system *s) {
    memcpy(s->A, s->source, test_size(s->type) * (size_t)s->n * (size_t)s->n);
    getrf(s);
}

/* gesv's two steps take a row-major A as it lies. */
static void gesv(const one_system *s) {
    if (s->op == BFLY_NO_TRANS) {
        test_gesv(s->type, s->n, s->nrhs, s->A, s->pivots, s->X);
    } else {
        getrf(s);
        getrs(s);
    }
}

static void posv(const one_system *s) {
    const int n = s->n;
    if (s->type == BFLY_S)
        LAPACKE_sposv_work(LAPACK_COL_MAJOR, 'L', n, s->nrhs, s->A, n, s->X, n);
    else if (s->type == BFLY_D)
        LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', n, s->nrhs, s->A, n, s->X, n);
    else if (s->type == BFLY_C)
        LAPACKE_cposv_work(LAPACK_COL_MAJOR, 'L', n, s->nrhs, s->A, n, s->X, n);
    else
        LAPACKE_zposv_work(LAPACK_COL_MAJOR, 'L', n, s->nrhs, s->A, n, s->X, n);
}

/* test_getri would charge the peer for an allocation and a scan for NaN. */
static void getrf_getri(const one_system *s) {
    const int length = GETRI_BLOCK * s->n;
    getrf(s);
    if (s->type == BFLY_S)
        LAPACKE_sgetri_work(LAPACK_COL_MAJOR, s->n, s->A, s->n, s->pivots, s->work, length);
    else if (s->type == BFLY_D)
        LAPACKE_dgetri_work(LAPACK_COL_MAJOR, s->n, s->A, s->n, s->pivots, s->work, length);
    else if (s->type == BFLY_C)
        LAPACKE_cgetri_work(LAPACK_COL_MAJOR, s->n, s->A, s->n, s->pivots, s->work, length);
    else
        LAPACKE_zgetri_work(LAPACK_COL_MAJOR, s->n, s->A, s->n, s->pivots, s->work, length);
}

/* ---- Loops ---------------------------------------------------------------------------------- */

static bool has_few(const peer_arrays *p) {
    return p->count < omp_get_max_threads();
}

/* For one system the loop on OpenBLAS's threads does as well as any. */
static bool suits_loop(const peer_arrays *p) {
    return p->count > 1 || !has_few(p);
}

/* OpenMP's idle threads spin for a while, on the cores that OpenBLAS's would need. */
static void make_way(const void *arrays) {
    const peer_arrays *p = arrays;
    if (!suits_loop(p))
        omp_pause_resource_all(omp_pause_soft);
}

static void run_systems(const peer_arrays *p, void (*routine)(const one_system *), int threads) {
    const size_t column = test_size(p->type) * (size_t)p->n;
    const size_t matrix = column * (size_t)p->n;
#pragma omp parallel num_threads(threads)
    {
        void *work = test_malloc(column * GETRI_BLOCK);
#pragma omp for schedule(static)
        for (size_t k = 0; k < (size_t)p->count; k++)
            routine(&(one_system){p->type, p->op, p->n, p->nrhs,
                                  (const char *)p->source + k * matrix, (char *)p->A + k * matrix,
                                  (char *)p->X + k * column * (size_t)p->nrhs, work,
                                  p->pivots + k * (size_t)p->n});
        free(work);
    }
}

static void for_each_system(const peer_arrays *p, void (*routine)(const one_system *)) {
    run_systems(p, routine, omp_get_max_threads());
}

static void on_own_threads(const peer_arrays *p, void (*routine)(const one_system *)) {
    openblas_set_num_threads(omp_get_max_threads());
    run_systems(p, routine, 1);
    openblas_set_num_threads(1);
}

static void gesv_threaded(const void *arrays) {
    on_own_threads(arrays, gesv);
}

static void posv_threaded(const void *arrays) {
    on_own_threads(arrays, posv);
}

static void getri_threaded(const void *arrays) {
    on_own_threads(arrays, getrf_getri);
}

static void gesv_loop(const void *arrays) {
    for_each_system(arrays, gesv);
}

static void posv_loop(const void *arrays) {
    for_each_system(arrays, posv);
}

static void getrf_loop(const void *arrays) {
    for_each_system(arrays, copy_getrf);
}

static void getrs_loop(const void *arrays) {
    for_each_system(arrays, getrs);
}

static void getri_loop(const void *arrays) {
    for_each_system(arrays, getrf_getri);
}

/* The right-hand sides of a run of systems are the columns of one matrix. */
static void getrf_once(const void *arrays) {
    const peer_arrays *p = arrays;
    const size_t x_bytes = test_size(p->type) * (size_t)p->n * (size_t)p->nrhs;
    test_getrf(p->type, p->n, p->n, p->A, p->pivots);
#pragma omp parallel for schedule(static)
    for (int64_t first = 0; first < p->count; first += SHARED_RUN) {
        const int run = p->count - first < SHARED_RUN ? (int)(p->count - first) : SHARED_RUN;
        test_getrs(p->type, p->op, p->n, run * p->nrhs, p->A, p->pivots,
                   (char *)p->X + (size_t)first * x_bytes);
    }
}

static const peer_routine PEERS[] = {
    {"OpenBLAS gesv", PEER_SOLVE, suits_loop, gesv_loop, false},
    {"OpenBLAS getrf once+getrs", PEER_SOLVE_SHARED, NULL, getrf_once, false},
    {"OpenBLAS posv", PEER_SOLVE_DEFINITE, suits_loop, posv_loop, false},
    {"OpenBLAS gesv", PEER_INVERT, suits_loop, gesv_loop, false},
    {"OpenBLAS getrf+getri", PEER_INVERT, suits_loop, getri_loop, true},
    {"OpenBLAS copy+getrf", PEER_FACTOR, NULL, getrf_loop, false},
    {"OpenBLAS getrs", PEER_SOLVE_FACTORED, NULL, getrs_loop, false},
    {"threaded gesv", PEER_SOLVE, has_few, gesv_threaded, false},
    {"threaded posv", PEER_SOLVE_DEFINITE, has_few, posv_threaded, false},
    {"threaded gesv", PEER_INVERT, has_few, gesv_threaded, false},
    {"threaded getrf+getri", PEER_INVERT, has_few, getri_threaded, true},
    {0}};

const platform CPU_PLATFORM = {.batch_systems = 1 << 16,
                               .batch_elements = 1 << 22,
                               .peers = PEERS,
                               .open = open_cpu,
                               .close = close_cpu,
                               .time = time_cpu,
                               .count_launches = no_launches,
                               .make_way = make_way,
                               .copy = copy_cpu};
