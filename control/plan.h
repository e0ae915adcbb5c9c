/* What plans and stored factors hold. */
#ifndef BFLY_CONTROL_PLAN_H
#define BFLY_CONTROL_PLAN_H

#include "backend.h"

/* What factors must have in common with a plan. */
typedef struct {
    int device;
    bfly_type type;
    int n;
    uint64_t seed;
    bool hermitian;
    bfly_uplo uplo; /* BFLY_LOWER unless they are Hermitian */
    int64_t count;
    int *sizes; /* `count` orders, or NULL if all are n */
} bfly_systems;

typedef struct bfly_band bfly_band;

/* The systems of one order. */
typedef struct {
    int n;
    int64_t count;
    const int64_t *index; /* their numbers; NULL if the plan has one size */
    void *solver;         /* NULL if n is 0 */
    bfly_band *band;      /* that starts here, or NULL */
} bfly_group;

/* A workspace holds the solvers' own, which they use in turn; then, for an A of stride 0, the info
 * and the factors of that one matrix. */
struct bfly_plan {
    bfly_queue *queue;
    bfly_systems systems;
    int nrhs;
    bfly_group *groups; /* by rising order; none if the plan has nothing to do */
    int group_count;
    int64_t *index;    /* the groups' lists, in the queue's memory */
    const int *orders; /* of the systems in those lists; the same allocation */
    size_t workspace_bytes, shared_info_offset, shared_factors_offset;
    void *workspace;
};

/* Each group's factors follow those of the group before. */
struct bfly_factors {
    bfly_queue *queue;
    bfly_systems systems;
    char *memory;
    bool factored;
    bool wrapped; /* the memory is the caller's, and holds records */
};

static inline bfly_spec bfly_spec_for(bfly_type type, int n, int64_t count,
                                      const bfly_options *options) {
    const bool hermitian = options->structure == BFLY_POSITIVE_DEFINITE;
    const bool cholesky = hermitian && options->method != BFLY_METHOD_PIVOT;
    return (bfly_spec){.type = type,
                       .n = n,
                       .count = count,
                       .seed = options->seed,
                       .method = cholesky ? BFLY_METHOD_AUTO : options->method,
                       .max_refinements = options->max_refinements,
                       .check = !options->skip_check,
                       .tolerance = options->tolerance,
                       .hermitian = hermitian};
}

/* Reads the caller's bfly_<name>, a struct that starts with its own size, over *known. Fields that
 * an older caller lacks stay as they are; those of a newer one must be zero. */
bfly_status bfly_read_versioned(const char *name, const void *given, void *known,
                                size_t known_size);

/* How many of a run's `count` systems are in the group. */
static inline int64_t bfly_group_count(const bfly_group *group, int64_t count) {
    return group->index ? group->count : count;
}

/* The room that those systems' factors take; more than BFLY_MAX_SPAN if that overflows. */
size_t bfly_group_factor_bytes(const bfly_plan *plan, const bfly_group *group, int64_t count);

/* Gives `systems` a copy of its sizes, for the caller to free. */
bfly_status bfly_copy_sizes(bfly_systems *systems, const int *sizes);

/* Refuses a NULL plan, and a count that it cannot run. */
bfly_status bfly_check_plan(const bfly_plan *plan, int64_t count);

/* Refuses a NULL plan, and factors that are NULL or do not fit it. */
bfly_status bfly_check_factors(const bfly_plan *plan, const bfly_factors *factors);

#endif
