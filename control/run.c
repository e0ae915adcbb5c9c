/* Runs a plan: checks a call's arguments, and gives each group of systems its job. Nothing here
 * allocates, and nothing waits unless info is pinned. */
#include <inttypes.h>
#include <math.h>

#include "bands.h"
#include "batch.h"
#include "common/error.h"
#include "common/fp_mode.h"
#include "plan.h"
#include "queue.h"
#include "watch.h"

typedef enum {
    SOLVE = BFLY_TASK_SOLVE,
    INVERT = BFLY_TASK_INVERT,
    FACTOR = BFLY_TASK_FACTOR,
    SOLVE_FACTORED = BFLY_TASK_SOLVE_FACTORED,
    LOGDET,
    RCOND
} task;

/* The arrays that a call may have. Those it lacks are left zero, which makes them empty. */
enum { MATRIX, RHS, SOLUTION, INFO, DETAILS, ERRORS, SIGN, REAL_RESULT, WORKSPACE, OPERANDS };

typedef struct {
    task task;
    bfly_op op;
    int64_t count;
    const bfly_factors *factors;
    bfly_operand operands[OPERANDS];
} request;

/* ---- Describing a call ---------------------------------------------------------------------- */

/* With mixed sizes, every matrix of a batch is checked as if it were the largest. */
static int largest_order(const bfly_plan *plan) {
    return plan->group_count > 0 ? plan->groups[plan->group_count - 1].n : 0;
}

static bfly_operand matrices(const bfly_plan *plan, const char *name, int use, bfly_batch batch,
                             int cols, int64_t count) {
    return bfly_matrices(name, use, batch, bfly_scalar(plan->systems.type), largest_order(plan),
                         cols, count);
}

static void add_matrix(request *c, const bfly_plan *plan, bfly_batch A) {
    c->operands[MATRIX] = matrices(plan, "A", BFLY_IN, A, largest_order(plan), c->count);
}

static void add_sides(request *c, const bfly_plan *plan, bfly_batch B, bfly_batch X) {
    c->operands[RHS] = matrices(plan, "B", BFLY_IN | BFLY_IN_PLACE, B, plan->nrhs, c->count);
    c->operands[SOLUTION] = matrices(plan, "X", BFLY_OUT | BFLY_IN_PLACE, X, plan->nrhs, c->count);
}

static void add_outcomes(request *c, const bfly_call *given) {
    c->operands[INFO] =
        bfly_array("info", BFLY_OUT | BFLY_MAPPED, given->info, BFLY_ELEMENT(int), 1, c->count);
    c->operands[DETAILS] = bfly_array("details", BFLY_OUT | BFLY_OPTIONAL, given->details,
                                      BFLY_ELEMENT(bfly_detail), 1, c->count);
    if (given->errors)
        c->operands[ERRORS] =
            bfly_array("errors", BFLY_OUT, given->errors, BFLY_ELEMENT(float), 1, c->count);
}

static void add_real_result(request *c, const bfly_plan *plan, const char *name, void *result) {
    c->operands[REAL_RESULT] =
        bfly_array(name, BFLY_OUT, result, bfly_real_scalar(plan->systems.type), 1, c->count);
}

static void add_workspace(request *c, const bfly_plan *plan, void *workspace) {
    const bfly_element aligned_byte = {1, BFLY_ALIGNMENT, BFLY_ALIGNMENT};
    c->operands[WORKSPACE] =
        bfly_array("workspace", BFLY_OUT, workspace ? workspace : plan->workspace, aligned_byte,
                   (int64_t)plan->workspace_bytes, 1);
}

/* ---- One group's part of a call ------------------------------------------------------------- */

/* An ld of 0 stands for the group's own order. */
static bfly_view group_view(const bfly_operand *operand, int rows, int cols) {
    if (!bfly_view_present(&operand->view))
        return operand->view;
    bfly_view view = bfly_batch_view(operand->batch, rows, cols);
    view.stride = operand->view.stride;
    return view;
}

/* Whether the job's view of A, transposed or turned into a lower triangle, is to be conjugated.
 * That changes neither the determinant of a Hermitian matrix nor its condition. */
static bool is_conjugated(const bfly_systems *systems, const request *c) {
    if (!systems->hermitian)
        return c->op == BFLY_CONJ_TRANS && bfly_is_complex(systems->type);
    return bfly_view_present(&c->operands[SOLUTION].view) &&
           bfly_lower_is_conjugate(systems->type, systems->uplo, c->op);
}

static bfly_job job_of(const bfly_plan *plan, const bfly_group *group, const request *c) {
    const bfly_operand *operands = c->operands;
    int n = group->n, nrhs = c->task == INVERT ? n : plan->nrhs;
    bfly_view a = bfly_as_lower(group_view(&operands[MATRIX], n, n), plan->systems.uplo);
    bool transposed = c->op != BFLY_NO_TRANS && !plan->systems.hermitian;
    return (bfly_job){
        .count = bfly_group_count(group, c->count),
        .index = group->index,
        .nrhs = nrhs,
        .a = transposed ? bfly_transposed(a) : a,
        .b = group_view(&operands[RHS], n, nrhs),
        .x = group_view(&operands[SOLUTION], n, nrhs),
        .conjugate = is_conjugated(&plan->systems, c),
        .transposed = transposed && c->factors,
        .shared_factors = c->factors && c->factors->systems.count < c->count,
        .records = c->factors && c->factors->wrapped,
        .info = operands[INFO].view.data,
        .details = operands[DETAILS].view.data,
        .errors = operands[ERRORS].view.data,
        .workspace = operands[WORKSPACE].view.data,
    };
}

/* A system of order 0 is solved, its determinant is 1, and so is its condition. */
static bfly_status report_empty(const bfly_plan *plan, const bfly_group *group, const request *c) {
    static const int solved = BFLY_SOLVED;
    static const bfly_detail exact[] = {{0, BFLY_ROUTE_NOPIV, 0}, {0, BFLY_ROUTE_CHOLESKY, 0}};
    static const float float_one[2] = {1, 0};
    static const double double_one[2] = {1, 0}, zero = 0;
    const float error = c->task == FACTOR ? NAN : 0;
    const void *one = bfly_is_double(plan->systems.type) ? (const void *)double_one : float_one;
    const void *values[OPERANDS] = {[INFO] = &solved,
                                    [DETAILS] = &exact[plan->systems.hermitian],
                                    [ERRORS] = &error,
                                    [SIGN] = one,
                                    [REAL_RESULT] = c->task == RCOND ? one : &zero};
    const bfly_runtime_ops *runtime = bfly_queue_backend(plan->queue)->runtime;
    for (int i = 0; i < OPERANDS; i++)
        if (values[i] && c->operands[i].view.data)
            BFLY_TRY(runtime->fill(bfly_queue_context(plan->queue), c->operands[i].view.data,
                                   group->index, group->count, values[i],
                                   c->operands[i].element.size));
    return BFLY_SUCCESS;
}

/* Factors the one matrix of an A of stride 0 into the workspace, for the job to solve with. */
static bfly_status factor_shared(const bfly_plan *plan, void *solver, bfly_job *job) {
    char *workspace = job->workspace;
    job->factors = workspace + plan->shared_factors_offset;
    job->shared_factors = true;
    bfly_job factoring = {.count = 1,
                          .nrhs = job->nrhs,
                          .a = job->a,
                          .factors = job->factors,
                          .info = (void *)(workspace + plan->shared_info_offset),
                          .workspace = workspace};
    return bfly_queue_backend(plan->queue)->solver->factor(solver, &factoring);
}

static bool has_pinned_info(const request *c) {
    return c->operands[INFO].memory == BFLY_MEMORY_PINNED;
}

/* The host can tell which entries of info a job writes only if there is one size. Without the
 * matrices there are no later routes to save. */
static bool is_watched(const bfly_plan *plan, const request *c) {
    return has_pinned_info(c) && !plan->systems.sizes &&
           bfly_view_present(&c->operands[MATRIX].view);
}

static bfly_status run_group(const bfly_plan *plan, const bfly_group *group, const request *c,
                             void *factors) {
    if (group->n == 0)
        return report_empty(plan, group, c);
    const bfly_solver_ops *ops = bfly_queue_backend(plan->queue)->solver;
    void *real_result = c->operands[REAL_RESULT].view.data;
    bfly_job job = job_of(plan, group, c);
    job.factors = factors;
    if (c->task == LOGDET)
        return ops->logdet(group->solver, &job, c->operands[SIGN].view.data, real_result);
    if (c->task == RCOND)
        return ops->rcond(group->solver, &job, real_result);
    if (!c->factors && job.count > 1 && job.a.data && job.a.stride == 0)
        BFLY_TRY(factor_shared(plan, group->solver, &job));
    bfly_operation *operation = c->task == FACTOR ? ops->factor
                                : job.factors     ? ops->solve_factored
                                                  : ops->solve;
    return is_watched(plan, c) ? bfly_watch(plan->queue, operation, group->solver, job)
                               : operation(group->solver, &job);
}

/* Factors, stored or shared, are those of one order. */
static bool takes_bands(const request *c) {
    const bfly_view *a = &c->operands[MATRIX].view;
    return !c->factors && (a->pointers || a->stride != 0);
}

/* An X that is B at the largest order need not be B at the others, if only one of them has ld 0. */
static bfly_status check_in_place(const bfly_plan *plan, const request *c) {
    const bfly_operand *b = &c->operands[RHS], *x = &c->operands[SOLUTION];
    if (plan->nrhs == 1 || !bfly_view_present(&b->view) || !bfly_operands_coincide(b, x))
        return BFLY_SUCCESS;
    for (int g = 0; g < plan->group_count; g++) {
        const int n = plan->groups[g].n;
        if (n > 0 && group_view(b, n, plan->nrhs).col != group_view(x, n, plan->nrhs).col)
            return bfly_fail(BFLY_ERROR_ARGUMENT, "X overlaps B, with another ld at order %d", n);
    }
    return BFLY_SUCCESS;
}

static bfly_status run(const bfly_plan *plan, request *c) {
    BFLY_DEFAULT_FP_MODE;
    bool has_sides = c->task == SOLVE || c->task == SOLVE_FACTORED;
    if (plan->group_count == 0 || c->count == 0 || (has_sides && plan->nrhs == 0))
        return BFLY_SUCCESS;
    if (c->factors && c->task != FACTOR && !c->factors->factored)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "factors hold nothing yet: call bfly_factor first");
    BFLY_TRY(bfly_check_operands(plan->queue, c->operands, OPERANDS));
    BFLY_TRY(check_in_place(plan, c));
    char *factors = c->factors ? c->factors->memory : NULL;
    for (int g = 0; g < plan->group_count; g++) {
        const bfly_group *group = &plan->groups[g], any_order = {0};
        if (group->band && takes_bands(c)) {
            BFLY_TRY(bfly_run_band(plan, group, job_of(plan, &any_order, c)));
            g += group->band->groups - 1;
            continue;
        }
        BFLY_TRY(run_group(plan, group, c, factors));
        if (factors)
            factors += bfly_group_factor_bytes(plan, group, c->factors->systems.count);
    }
    return has_pinned_info(c) && !is_watched(plan, c) ? bfly_queue_sync(plan->queue) : BFLY_SUCCESS;
}

/* ---- The tasks ------------------------------------------------------------------------------ */

static bfly_status describe_solve(request *c, const bfly_plan *plan, const bfly_call *given) {
    BFLY_TRY(bfly_check_plan(plan, c->count));
    BFLY_TRY(bfly_check_op(given->op));
    c->op = given->op;
    add_matrix(c, plan, given->A);
    add_sides(c, plan, given->B, given->X);
    return BFLY_SUCCESS;
}

static bfly_status describe_invert(request *c, const bfly_plan *plan, const bfly_call *given) {
    BFLY_TRY(bfly_check_plan(plan, c->count));
    add_matrix(c, plan, given->A);
    c->operands[SOLUTION] = matrices(plan, "X", BFLY_OUT, given->X, largest_order(plan), c->count);
    return BFLY_SUCCESS;
}

static bfly_status describe_factor(request *c, const bfly_plan *plan, const bfly_call *given) {
    BFLY_TRY(bfly_check_factors(plan, given->factors));
    c->factors = given->factors;
    c->count = c->factors->systems.count;
    add_matrix(c, plan, given->A);
    return BFLY_SUCCESS;
}

static bfly_status describe_solve_factored(request *c, const bfly_plan *plan,
                                           const bfly_call *given) {
    BFLY_TRY(bfly_check_factors(plan, given->factors));
    BFLY_TRY(describe_solve(c, plan, given));
    c->factors = given->factors;
    int64_t factored = c->factors->systems.count;
    if (c->count != factored && c->count != 0 && factored != 1)
        return bfly_fail(BFLY_ERROR_ARGUMENT,
                         "count is %" PRId64 ", but factors are those of %" PRId64 " matrices",
                         c->count, factored);
    if (c->count > factored && !given->A.data && given->A.pointers)
        return bfly_fail(BFLY_ERROR_ARGUMENT,
                         "A is a pointer array, but one matrix that serves many must be strided");
    c->operands[MATRIX].use |= BFLY_OPTIONAL;
    c->operands[MATRIX].count = factored;
    return BFLY_SUCCESS;
}

static bfly_status describe(request *c, const bfly_plan *plan, const bfly_call *given) {
    switch (given->task) {
    case BFLY_TASK_SOLVE:
        return describe_solve(c, plan, given);
    case BFLY_TASK_INVERT:
        return describe_invert(c, plan, given);
    case BFLY_TASK_FACTOR:
        return describe_factor(c, plan, given);
    case BFLY_TASK_SOLVE_FACTORED:
        return describe_solve_factored(c, plan, given);
    }
    return bfly_fail(BFLY_ERROR_ARGUMENT, "call.task is %d, which is no bfly_task",
                     (int)given->task);
}

static bfly_status run_task(const bfly_plan *plan, const bfly_call *given) {
    request c = {.task = (task)given->task, .count = given->count};
    BFLY_TRY(describe(&c, plan, given));
    add_outcomes(&c, given);
    add_workspace(&c, plan, given->workspace);
    BFLY_TRY(run(plan, &c));
    if (c.task == FACTOR && given->factors)
        given->factors->factored = true;
    return BFLY_SUCCESS;
}

/* ---- The public functions ------------------------------------------------------------------- */

bfly_status bfly_run(const bfly_plan *plan, const bfly_call *call) {
    if (!call)
        return bfly_fail(BFLY_ERROR_ARGUMENT, "call is NULL");
    bfly_call known = {0};
    BFLY_TRY(bfly_read_versioned("call", call, &known, sizeof known));
    return run_task(plan, &known);
}

bfly_status bfly_solve(const bfly_plan *plan, bfly_op op, bfly_batch A, bfly_batch B, bfly_batch X,
                       int *info, bfly_detail *details, int64_t count, void *workspace) {
    return run_task(plan, &(bfly_call){.task = BFLY_TASK_SOLVE,
                                       .op = op,
                                       .count = count,
                                       .A = A,
                                       .B = B,
                                       .X = X,
                                       .info = info,
                                       .details = details,
                                       .workspace = workspace});
}

bfly_status bfly_invert(const bfly_plan *plan, bfly_batch A, bfly_batch X, int *info,
                        bfly_detail *details, int64_t count, void *workspace) {
    return run_task(plan, &(bfly_call){.task = BFLY_TASK_INVERT,
                                       .count = count,
                                       .A = A,
                                       .X = X,
                                       .info = info,
                                       .details = details,
                                       .workspace = workspace});
}

bfly_status bfly_factor(const bfly_plan *plan, bfly_batch A, bfly_factors *factors, int *info,
                        bfly_detail *details, void *workspace) {
    return run_task(plan, &(bfly_call){.task = BFLY_TASK_FACTOR,
                                       .A = A,
                                       .factors = factors,
                                       .info = info,
                                       .details = details,
                                       .workspace = workspace});
}

bfly_status bfly_solve_factored(const bfly_plan *plan, bfly_op op, const bfly_factors *factors,
                                bfly_batch A, bfly_batch B, bfly_batch X, int *info,
                                bfly_detail *details, int64_t count, void *workspace) {
    return run_task(plan, &(bfly_call){.task = BFLY_TASK_SOLVE_FACTORED,
                                       .op = op,
                                       .count = count,
                                       .A = A,
                                       .B = B,
                                       .X = X,
                                       .factors = (bfly_factors *)factors,
                                       .info = info,
                                       .details = details,
                                       .workspace = workspace});
}

bfly_status bfly_logdet(const bfly_plan *plan, const bfly_factors *factors, void *sign,
                        void *log_abs) {
    BFLY_TRY(bfly_check_factors(plan, factors));
    request c = {.task = LOGDET, .count = factors->systems.count, .factors = factors};
    c.operands[SIGN] =
        bfly_array("sign", BFLY_OUT, sign, bfly_scalar(plan->systems.type), 1, c.count);
    add_real_result(&c, plan, "log_abs", log_abs);
    return run(plan, &c);
}

bfly_status bfly_rcond(const bfly_plan *plan, const bfly_factors *factors, bfly_batch A,
                       void *rcond, void *workspace) {
    BFLY_TRY(bfly_check_factors(plan, factors));
    request c = {.task = RCOND, .count = factors->systems.count, .factors = factors};
    add_matrix(&c, plan, A);
    add_real_result(&c, plan, "rcond", rcond);
    add_workspace(&c, plan, workspace);
    return run(plan, &c);
}
