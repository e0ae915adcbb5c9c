/* What kernels/ offers once per type and instruction set, and the tasks that it is given. */
#ifndef BFLY_CPU_KERNELS_H
#define BFLY_CPU_KERNELS_H

#include "common/types.h"
#include "cpu/pairs.h"
#include "cpu/team.h"

enum {
    BFLY_TINY_ORDER = 4,    /* up to which partial pivoting has a short cut */
    BFLY_ACROSS_COLUMNS = 8 /* the right-hand sides that a lane then solves together */
};

/* A run of the checked solver. */
typedef struct {
    const bfly_spec *spec;
    const struct bfly_rule *rule;
    const void *constants;
    const bfly_job *job;
    int route;            /* the first that a system tries */
    bool singly;          /* a group is one system, whose columns fill the lanes */
    void *sign, *measure; /* logdet gives both; the measure is log_abs or rcond */
} bfly_solver_task;

/* The arguments of getrf, getrs, potrf or potrs. */
typedef struct {
    bfly_op op;
    int m, n, nrhs;
    bfly_view a, pivots, b, x;
    int *info;
} bfly_lu_task;

/* a = U^T a V if u and v are both given, else a = U^T a or a = V a. */
typedef struct {
    int n, columns;
    bfly_view a;
    const void *u, *v;
    const bfly_positions *pairs;
    int pair_count;
} bfly_prbt_task;

/* The solver and LU in one layout: vectors run across the systems of a group, or within a column
 * of one system. */
typedef struct {
    int group; /* the systems that are worked on together */
    size_t (*constant_bytes)(int n);
    void (*draw_constants)(int n, uint64_t seed, void *constants);
    size_t (*solver_bytes)(int n); /* of each leader */
    size_t (*helper_bytes)(int n); /* of each helper, in raw work too */
    size_t (*factor_bytes)(int n); /* of each group */
    bfly_team_work *solve, *factor, *solve_factored, *logdet, *rcond;
    size_t (*lu_bytes)(int m, int n); /* of each leader */
    bfly_team_work *getrf, *getrs, *potrf, *potrs;
} bfly_kernels;

/* The largest order at which vectors across systems are the faster: their matrices, side by side,
 * then take about a megabyte. Complex ones of AVX-512 get there sooner. */
enum { BFLY_ACROSS_LIMIT = 128, BFLY_WIDEST_ACROSS_LIMIT = 90 };

/* The kernels for `count` matrices of order n on `threads` threads of this processor. Up to n = 32
 * only the type matters, and for every n the choice for a count of 1 serves any count. */
const bfly_kernels *bfly_cpu_kernels(bfly_type type, int n, int64_t count, int threads);
bfly_team_work *bfly_cpu_prbt(bfly_type type);

#endif
