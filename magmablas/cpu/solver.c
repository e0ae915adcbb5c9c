/* The checked solver on the CPU: chooses kernels, a first route and a team for each job. */
#include <stdlib.h>

#include "bfly/device/rule.h"
#include "common/error.h"
#include "cpu/kernels.h"
#include "cpu/threads.h"

/* Kernels, and the threads that the workspace has room for. */
typedef struct {
    const bfly_kernels *kernels;
    bfly_room room;
} engine;

typedef struct {
    bfly_spec spec;
    bfly_rule rule;
    engine any;  /* for any count, and so for stored factors */
    engine many; /* for counts that fill every thread's lanes */
    max_align_t constants[];
} cpu_solver;

static int64_t groups_of(const bfly_kernels *kernels, int64_t count) {
    return (count - 1) / kernels->group + 1;
}

static engine engine_for(const bfly_spec *spec, const bfly_kernels *kernels) {
    return (engine){kernels, bfly_room_for(groups_of(kernels, spec->count),
                                           bfly_aligned(kernels->solver_bytes(spec->n)),
                                           bfly_aligned(kernels->helper_bytes(spec->n)))};
}

/* Side by side, the two triangles of large real double matrices outgrow the cache. */
static const bfly_kernels *kernels_for(const bfly_spec *spec, int64_t count, int threads) {
    enum { MOST_DEFINITE_ACROSS = 100 };
    const bool alone = spec->hermitian && spec->type == BFLY_D && spec->n > MOST_DEFINITE_ACROSS;
    return bfly_cpu_kernels(spec->type, spec->n, alone ? 1 : count, threads);
}

static bfly_status create(bfly_context context, const bfly_spec *spec, void **handle) {
    (void)context;
    const bfly_kernels *any = kernels_for(spec, 1, 1);
    const bfly_kernels *many = kernels_for(spec, spec->count, 1);
    cpu_solver *solver = malloc(sizeof *solver + any->constant_bytes(spec->n));
    if (!solver)
        return bfly_fail(BFLY_ERROR_MEMORY, "out of memory for a solver of order %d", spec->n);
    solver->spec = *spec;
    solver->rule =
        bfly_rule_for(spec->type, spec->n, spec->max_refinements, spec->tolerance, false);
    solver->any = engine_for(spec, any);
    solver->many = many == any ? solver->any : engine_for(spec, many);
    any->draw_constants(spec->n, spec->seed, solver->constants);
    *handle = solver;
    return BFLY_SUCCESS;
}

static size_t workspace_bytes(const void *handle) {
    const cpu_solver *solver = handle;
    const size_t any = bfly_room_bytes(&solver->any.room);
    const size_t many = bfly_room_bytes(&solver->many.room);
    return any > many ? any : many;
}

static size_t factor_bytes(const void *handle, int64_t count) {
    const cpu_solver *solver = handle;
    size_t bytes;
    if (__builtin_mul_overflow(solver->any.kernels->factor_bytes(solver->spec.n),
                               groups_of(solver->any.kernels, count), &bytes) ||
        bytes > SIZE_MAX - BFLY_ALIGNMENT)
        return SIZE_MAX;
    return bfly_aligned(bytes);
}

static int first_route(const cpu_solver *solver, bool butterflies) {
    switch (solver->spec.method) {
    case BFLY_METHOD_RBT:
        return BFLY_ROUTE_RBT;
    case BFLY_METHOD_NOPIV:
        return BFLY_ROUTE_NOPIV;
    case BFLY_METHOD_PIVOT:
        return BFLY_ROUTE_PARTIAL_PIVOTING;
    default:
        if (solver->spec.hermitian)
            return BFLY_ROUTE_CHOLESKY;
        return butterflies ? BFLY_ROUTE_RBT : BFLY_ROUTE_PARTIAL_PIVOTING;
    }
}

/* Whether a job is quicker one system at a time, with its columns spread over lanes and threads.
 * That changes no bit. Times are in passes over a matrix, of which a column takes two. */
static bool goes_singly(const engine *e, int n, const bfly_job *job, double passes) {
    enum { WIDTH = BFLY_ACROSS_COLUMNS };
    const int lanes = e->kernels->group;
    if (n > BFLY_REPEATABLE_ORDER || job->nrhs < 2 * WIDTH || !bfly_view_present(&job->b))
        return false;
    const int64_t threads = bfly_threads_allowed(), groups = groups_of(e->kernels, job->count);
    const int64_t rounds = (groups - 1) / threads + 1;
    const int64_t stretches = (job->nrhs / WIDTH - 1) / lanes / threads + 1;
    const int64_t columns = stretches * WIDTH + job->nrhs % WIDTH;
    const double singly = (double)job->count * (passes + 2.0 * (double)(columns - job->nrhs));
    return singly < 0.75 * (double)rounds * passes;
}

/* Runs a task whose systems each cost about as much as `passes` passes over their matrix. */
static bfly_status run(const cpu_solver *solver, const engine *e, bfly_team_work *work,
                       bfly_solver_task task, double passes) {
    enum {
        OVERHEAD_PASSES = 16, /* loading, scaling and storing */
        COLUMN_OVERHEAD = 6   /* what a column costs beyond its products, in rows */
    };
    const bfly_job *job = task.job;
    const int n = solver->spec.n;
    passes += OVERHEAD_PASSES;
    task.spec = &solver->spec;
    task.rule = &solver->rule;
    task.constants = solver->constants;
    task.singly = goes_singly(e, n, job, passes);
    const int group = task.singly ? 1 : e->kernels->group;
    const double order = task.singly ? n + COLUMN_OVERHEAD : n;
    bfly_team team;
    bfly_team_plan(&team, job->count, group, order * order * passes, group == 1, e->room);
    team.memory = job->workspace;
    bfly_team_run(&team, work, &task);
    return BFLY_SUCCESS;
}

static const engine *engine_of(const cpu_solver *solver, const bfly_job *job) {
    const bfly_kernels *best = kernels_for(&solver->spec, job->count, bfly_threads_allowed());
    return best == solver->many.kernels ? &solver->many : &solver->any;
}

/* Measured with bfly_bench -m rbt,pivot. Butterflies spare the exchanges of rows, which cost most
 * when each lane has its own, and pay with a refinement of every column. In real single precision
 * no probe tells singular from sound matrices without pivoting. */
static bool butterflies_win(const bfly_spec *spec, const bfly_job *job) {
    static const struct {
        int smallest, largest, most_columns;
    } shapes[] = {[BFLY_S] = {0, 0, 0},
                  [BFLY_D] = {7, 128, 2},
                  [BFLY_C] = {5, 128, 2},
                  [BFLY_Z] = {5, 128, 2}};
    return spec->n >= shapes[spec->type].smallest && spec->n <= shapes[spec->type].largest &&
           job->nrhs <= shapes[spec->type].most_columns;
}

static bfly_status solve_from(const cpu_solver *solver, const bfly_job *job, bool butterflies) {
    const engine *e = engine_of(solver, job);
    bfly_solver_task task = {.job = job, .route = first_route(solver, butterflies)};
    return run(solver, e, e->kernels->solve, task, solver->spec.n / 3.0 + 2.0 * job->nrhs);
}

static bfly_status solve(void *handle, const bfly_job *job) {
    const cpu_solver *solver = handle;
    return solve_from(solver, job, butterflies_win(&solver->spec, job));
}

/* Stored factors serve many solves, and pivoted ones spare each of them a refinement. */
static bfly_status factor(void *handle, const bfly_job *job) {
    const cpu_solver *solver = handle;
    bfly_solver_task task = {.job = job, .route = first_route(solver, false)};
    return run(solver, &solver->any, solver->any.kernels->factor, task, solver->spec.n / 3.0);
}

static bfly_status solve_factored(void *handle, const bfly_job *job) {
    const cpu_solver *solver = handle;
    /* To fill the lanes with one matrix is worth factoring it once more. */
    const bool one_matrix = job->shared_factors && job->a.data && job->a.stride == 0;
    if (one_matrix && engine_of(solver, job)->kernels != solver->any.kernels)
        return solve_from(solver, job, false);
    bfly_solver_task task = {.job = job};
    return run(solver, &solver->any, solver->any.kernels->solve_factored, task, 2.0 * job->nrhs);
}

static bfly_status logdet(void *handle, const bfly_job *job, void *sign, void *log_abs) {
    const cpu_solver *solver = handle;
    bfly_solver_task task = {.job = job, .sign = sign, .measure = log_abs};
    return run(solver, &solver->any, solver->any.kernels->logdet, task, 0);
}

static bfly_status estimate_rcond(void *handle, const bfly_job *job, void *rcond) {
    const cpu_solver *solver = handle;
    bfly_solver_task task = {.job = job, .measure = rcond};
    return run(solver, &solver->any, solver->any.kernels->rcond, task, 0);
}

const bfly_solver_ops bfly_cpu_solver = {
    .create = create,
    .destroy = free,
    .workspace_bytes = workspace_bytes,
    .factor_bytes = factor_bytes,
    .solve = solve,
    .factor = factor,
    .solve_factored = solve_factored,
    .logdet = logdet,
    .rcond = estimate_rcond,
};
