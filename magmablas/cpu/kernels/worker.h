/* What one thread holds while it runs a job: its memory, and the groups of systems in its care. */
#ifndef BFLY_CPU_KERNELS_WORKER_H
#define BFLY_CPU_KERNELS_WORKER_H

#include "cpu/kernels.h"
#include "cpu/kernels/refine.h"

/* Systems that are worked on together, with what is known of each. Idle lanes repeat a system. */
typedef struct {
    findings found;     /* in the columns that are stored */
    int64_t k[SYSTEMS]; /* the positions in the job */
    int outcome[SYSTEMS];
    int stored[SYSTEMS]; /* the columns of X that are final. The rest of B is still intact */
    int count;
    set resumed;    /* the systems with stored columns */
    bool is_run;    /* it is full, and its positions are consecutive */
    bool is_spread; /* its members are one system, and each has COLUMNS later columns than the last
                     */
} group;

/* A route's factors, and the verdicts on them that no right-hand side affects. */
typedef struct {
    diagonal diagonal;
    vreal condition;
    factors f;
    int route;
    set refused, singular;
    bool judged; /* the verdict waits for the probe, which is solved with the first columns */
} factorization;

enum { NO_ROUTE = -1, FALLBACKS = 2 };

typedef struct {
    group waiting[FALLBACKS]; /* for partial and for complete pivoting, until a group is full */
    factorization own;
    const bfly_solver_task *task;
    const bfly_job *job;
    int n;
    bool factoring; /* the job is to store factors, not X */
    constants constants;
    tools tools;
    void *storage;  /* for the factors of one group */
    void *gathered; /* another, for those that come from records */
    equations equations;
    columns_in_work columns;
} worker;

/* What it takes to solve for columns, which is all that a helper has. */
INLINE void carve_columns(worker *w, arena *from, int n) {
    w->tools = take_tools(from, n);
    w->columns.b = take_columns(from, n, COLUMNS);
    w->columns.y = take_columns(from, n, COLUMNS + 1); /* and the probe */
    w->columns.r = take_columns(from, n, COLUMNS);
    w->columns.weights = take_reals(from, n);
    w->columns.found = take(from, COLUMNS * sizeof *w->columns.found);
    w->columns.scales = take(from, COLUMNS * sizeof *w->columns.scales);
}

INLINE void carve_worker(worker *w, arena *from, int n) {
    carve_columns(w, from, n);
    w->equations.a = take_columns(from, n, n);
    w->storage = take(from, factor_bytes(n));
    w->gathered = take(from, ACROSS ? factor_bytes(n) : 0);
    w->equations.row_norms = take_reals(from, n);
    w->equations.row_peaks = take_reals(from, n);
}

static size_t column_bytes(int n) {
    worker w;
    arena measure = {0};
    carve_columns(&w, &measure, n);
    return measure.used;
}

/* Across systems that is little enough for the stack. */
static size_t helper_bytes(int n) {
    return ACROSS ? 0 : column_bytes(n);
}

static size_t solver_bytes(int n) {
    worker w;
    arena measure = {0};
    carve_worker(&w, &measure, n);
    return measure.used;
}

static void start_worker(worker *w, const bfly_solver_task *task, bfly_team *team, void *memory) {
    w->task = task;
    w->job = task->job;
    w->n = task->spec->n;
    w->factoring = false;
    w->equations.balanced = true;
    w->constants = carve_constants(&(arena){(char *)task->constants, 0}, w->n);
    w->own.route = NO_ROUTE;
    for (int i = 0; i < FALLBACKS; i++)
        w->waiting[i].count = 0;
    carve_worker(w, &(arena){memory, 0}, w->n);
    w->tools.team = team;
}

/* The group of the systems from k on, up to `end`. */
INLINE void start_group(group *g, int64_t k, int64_t end) {
    g->count = end - k < SYSTEMS ? (int)(end - k) : SYSTEMS;
    g->found.error = g->found.estimate = g->found.steps = splat(0);
    g->resumed = 0;
    g->is_spread = false;
    g->is_run = g->count == SYSTEMS;
    for (int l = 0; l < SYSTEMS; l++) {
        g->k[l] = k + l;
        g->outcome[l] = BFLY_SOLVED;
        g->stored[l] = 0;
    }
    for (int l = g->count; l < SYSTEMS; l++)
        g->k[l] = end - 1;
}

/* The systems in a full group of this job. */
INLINE int group_size(const worker *w) {
    return w->task->singly ? 1 : SYSTEMS;
}

/* Looks ahead to the group from k on, if it is whole and comes before `end`. */
INLINE void expect_group(worker *w, int64_t k, int64_t end) {
    const bfly_job *job = w->job;
    reset_lookahead(&w->tools.ahead);
    if (job->index || end - k < SYSTEMS || w->task->singly)
        return;
    look_at(&w->tools.ahead, &job->x, k, w->n, job->nrhs);
    look_at(&w->tools.ahead, &job->b, k, w->n, job->nrhs);
    look_at(&w->tools.ahead, &job->a, k, w->n, w->n);
}

INLINE set members_of(const group *g) {
    return (1U << g->count) - 1;
}

/* Adds system l of a group to another, which has room. */
static void join_group(group *to, const group *from, unsigned l) {
    const int place = to->count % SYSTEMS;
    if (place == 0)
        start_group(to, from->k[l], from->k[l] + 1);
    to->count = place + 1;
    to->k[place] = from->k[l];
    to->found.error[place] = from->found.error[l];
    to->found.estimate[place] = from->found.estimate[l];
    to->found.steps[place] = from->found.steps[l];
    to->outcome[place] = from->outcome[l];
    to->stored[place] = from->stored[l];
    to->resumed |= (set)(from->stored[l] > 0) << place;
}

INLINE void worsen(group *g, set members, int outcome) {
    EACH_MEMBER (l, members)
        g->outcome[l] = bfly_worse(g->outcome[l], outcome);
}

OUTLINED void locate_scattered(outside *o, const bfly_job *job, const bfly_view *view,
                               const group *g) {
    int64_t systems[SYSTEMS];
    for (int l = 0; l < SYSTEMS; l++)
        systems[l] = bfly_job_system(job, g->k[l]);
    locate(o, view, systems);
    for (int l = 0; g->is_spread && l < g->count; l++)
        o->start[l] += l * COLUMNS * o->col;
}

/* Where the matrices of a view lie for the systems of a group. */
INLINE void locate_group(outside *o, const bfly_job *job, const bfly_view *view, const group *g) {
    if (!g->is_run || job->index || view->pointers) {
        locate_scattered(o, job, view, g);
        return;
    }
    const ptrdiff_t stride = view->stride * PARTS;
    real *start = (real *)view->data + g->k[0] * stride;
    o->row = view->row * PARTS;
    o->col = view->col * PARTS;
    UNROLLED_FOR (l, SYSTEMS)
        o->start[l] = start + l * stride;
}

INLINE void locate_matrices(outside *o, const worker *w, const group *g) {
    locate_group(o, w->job, &w->job->a, g);
    o->hermitian = w->task->spec->hermitian;
}

/* Loads columns `first` and on of the group's B, as the job wants them. */
INLINE void load_columns(const worker *w, int n, const group *g, int first, int columns, vec *to) {
    if (!bfly_view_present(&w->job->b)) {
        load_identity(n, first, columns, to);
        return;
    }
    outside b;
    locate_group(&b, w->job, &w->job->b, g);
    load(&b, n, first, columns, to);
    conjugate_if(w->job->conjugate, n, to, columns);
}

/* Stores columns `first` and on of the given systems' X. */
INLINE void store_columns(const worker *w, int n, const group *g, set members, int first,
                          int columns, vec *from) {
    outside x;
    locate_group(&x, w->job, &w->job->x, g);
    conjugate_if(w->job->conjugate, n, from, columns);
    store(&x, members, n, first, columns, from);
}

/* Whether a group's report is one run of `info`. */
INLINE bool wants_only_info(const bfly_job *job, const group *g) {
    return g->is_run && !job->index && !job->details && !job->errors;
}

INLINE void report_system(const bfly_job *job, int64_t k, int outcome, bfly_detail detail,
                          real estimate) {
    const int64_t s = bfly_job_system(job, k);
    job->info[s] = outcome;
    if (job->details)
        job->details[s] = detail;
    if (job->errors)
        job->errors[s] = (float)estimate;
}

#endif
