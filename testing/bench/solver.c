/* Times the checked solver's jobs. Plans and factors are created outside the timed region. */
#include <math.h>
#include <stdlib.h>

#include "peer.h"

typedef struct {
    bfly_queue *queue;
    const problem *problem;
    bfly_plan *plan;
    bfly_factors *factors;
    bfly_batch A, B, X;
    int *info;
    bfly_detail *details;
    int count;
} solver_call;

static void solve(const void *argument) {
    const solver_call *c = argument;
    require(
        bfly_solve(c->plan, BFLY_NO_TRANS, c->A, c->B, c->X, c->info, c->details, c->count, NULL));
}

static void invert(const void *argument) {
    const solver_call *c = argument;
    require(bfly_invert(c->plan, c->A, c->X, c->info, c->details, c->count, NULL));
}

static void factor(const void *argument) {
    const solver_call *c = argument;
    require(bfly_factor(c->plan, c->A, c->factors, c->info, c->details, NULL));
}

static void solve_factored(const void *argument) {
    const solver_call *c = argument;
    require(bfly_solve_factored(c->plan, BFLY_NO_TRANS, c->factors, c->A, c->B, c->X, c->info,
                                c->details, c->count, NULL));
}

static void solve_unchecked(const void *argument) {
    solver_call c = *(const solver_call *)argument;
    c.A = bfly_no_batch();
    solve_factored(&c);
}

static void solve_one_by_one(const void *argument) {
    const solver_call *c = argument;
    const problem *p = c->problem;
    for (size_t k = 0; k < (size_t)c->count; k++)
        require(test_gesv_batched(c->queue, p->trial.type, p->trial.n, p->trial.nrhs,
                                  (char *)p->A + k * p->a_bytes, (char *)p->B + k * p->x_bytes,
                                  (char *)p->X + k * p->x_bytes, c->info + k, 1));
}

/* In real arithmetic a job takes cubes n^3 + squares n^2 nrhs flops. */
static const struct {
    const char *name;
    action *run;
    peer_job peer;
    double cubes, squares;
} JOBS[] = {[JOB_SOLVE] = {"solve", solve, PEER_SOLVE, 2.0 / 3, 2},
            [JOB_ROW_MAJOR] = {"row-major", solve, PEER_SOLVE, 2.0 / 3, 2},
            [JOB_SHARED_A] = {"shared-A", solve, PEER_SOLVE_SHARED, 0, 2},
            [JOB_INVERT] = {"invert", invert, PEER_INVERT, 2, 0},
            [JOB_FACTOR] = {"factor", factor, PEER_FACTOR, 2.0 / 3, 0},
            [JOB_SOLVE_FACTORED] = {"re-solve", solve_factored, PEER_SOLVE_FACTORED, 0, 2},
            [JOB_SOLVE_UNCHECKED] = {"re-solve-raw", solve_unchecked, PEER_SOLVE_FACTORED, 0, 2},
            [JOB_ONE_BY_ONE] = {"one-by-one", solve_one_by_one, PEER_SOLVE, 2.0 / 3, 2}};

static row job_row(const bench *b, const problem *p, job j) {
    const double n = p->trial.n;
    const double complex_factor = test_is_complex(p->trial.type) ? 4 : 1;
    const double cubes = JOBS[j].cubes / (p->trial.definite ? 2 : 1);
    row r = problem_row(b, p, JOBS[j].name);
    r.flops = complex_factor * n * n * (cubes * n + JOBS[j].squares * p->trial.nrhs);
    if (j == JOB_INVERT || j == JOB_FACTOR)
        r.bytes = (double)(2 * p->a_bytes);
    else
        r.bytes = (double)((j == JOB_SHARED_A ? 0 : p->a_bytes) + 2 * p->x_bytes);
    return r;
}

static solver_call create_call(bench *b, const problem *p, job j) {
    const trial *t = &p->trial;
    solver_call call = {.queue = b->queue,
                        .problem = p,
                        .A = bfly_strided(p->A, 0, (int64_t)t->n * t->n),
                        .B = bfly_strided(p->B, 0, (int64_t)t->n * t->nrhs),
                        .X = bfly_strided(p->X, 0, (int64_t)t->n * t->nrhs),
                        .info = reserve(b, SLOT_INFO, (size_t)t->count * sizeof(int)),
                        .count = t->count};
    if (j == JOB_ROW_MAJOR)
        call.A = bfly_row_major(call.A);
    if (j == JOB_SHARED_A)
        call.A.stride = 0;
    bfly_options plan_options = BFLY_OPTIONS_INIT;
    plan_options.method = t->method;
    plan_options.structure = t->definite ? BFLY_POSITIVE_DEFINITE : BFLY_GENERAL;
    require(
        bfly_plan_create(&call.plan, b->queue, t->type, t->n, t->nrhs, t->count, &plan_options));
    if (JOBS[j].peer == PEER_FACTOR || JOBS[j].peer == PEER_SOLVE_FACTORED) {
        require(bfly_factors_create(&call.factors, call.plan, t->count));
        factor(&call);
    }
    return call;
}

static void destroy_call(const solver_call *call) {
    bfly_factors_destroy(call->factors);
    bfly_plan_destroy(call->plan);
}

/* The details of the systems, to free(). They take a run of their own, so that the timed
 * runs do not write them. */
static bfly_detail *fetch_details(bench *b, solver_call call, job j) {
    call.details = reserve(b, SLOT_DETAILS, (size_t)call.count * sizeof(bfly_detail));
    JOBS[j].run(&call);
    return fetch(b, call.details, (size_t)call.count * sizeof(bfly_detail));
}

/* The route that the method tries first, seen on matrices that need no other. Gaussian ones show
 * it themselves. */
static int first_route(bench *b, trial t, job j) {
    if (t.definite)
        return BFLY_ROUTE_CHOLESKY;
    if (is_gaussian(&t))
        return BFLY_ROUTE_COMPLETE_PIVOTING;
    t.count = 2; /* a single matrix would count as shared, and be factored first */
    t.family = TEST_DOMINANT;
    t.file = NULL;
    t.kind = NULL;
    t.permutation_period = 0;
    problem p = create_problem(b, &t, j);
    const solver_call call = create_call(b, &p, j);
    bfly_detail *details = fetch_details(b, call, j);
    const int route = details[0].route;
    free(details);
    destroy_call(&call);
    destroy_problem(&p);
    return route;
}

static void count_routes(bench *b, const solver_call *call, job j, int first, row *r) {
    static const char *const ROUTES[] = {"rbt", "nopiv", "pivot", "complete", "cholesky"};
    bfly_detail *details = fetch_details(b, *call, j);
    int refined = 0;
    int fallen_back = 0;
    for (int k = 0; k < call->count && first != BFLY_ROUTE_CHOLESKY; k++)
        first = details[k].route < first ? details[k].route : first;
    for (int k = 0; k < call->count; k++) {
        refined += details[k].refinements > 0;
        fallen_back += details[k].route != first;
    }
    free(details);
    r->route = ROUTES[first];
    r->refined = (double)refined / call->count;
    r->fallback = (double)fallen_back / call->count;
}

static row measure_draw(bench *b, const trial *t, job j, int first) {
    problem p = create_problem(b, t, j);
    row r = job_row(b, &p, j);
    const solver_call call = create_call(b, &p, j);
    if (j != JOB_ONE_BY_ONE) {
        count_routes(b, &call, j, first, &r);
        r.workspace = (double)bfly_plan_workspace_size(call.plan);
    }
    r.ns = median_ns(b, b->options->repeats, NULL, JOBS[j].run, &call) / t->count;
    if (t->counts_launches)
        r.launches = b->platform->count_launches(JOBS[j].run, &call);
    if (j == JOB_FACTOR) /* factors are judged by what they solve */
        solve_factored(&call);
    judge(b, &p, p.X, call.info, j == JOB_SOLVE_UNCHECKED ? BFLY_UNCHECKED : BFLY_SOLVED, &r);
    destroy_call(&call);
    measure_peer(b, &p, t->definite ? PEER_SOLVE_DEFINITE : JOBS[j].peer, &r);
    destroy_problem(&p);
    return r;
}

row measure_solver(bench *b, const trial *t, job j) {
    const int first = j == JOB_ONE_BY_ONE ? 0 : first_route(b, *t, j);
    row r = measure_draw(b, t, j, first);
    trial next = *t;
    next.without_peer = true; /* its work does not depend on the entries */
    for (next.draw = 1; next.draw < b->options->draws && !t->file && !t->single_draw; next.draw++) {
        const row another = measure_draw(b, &next, j, first);
        const double weight = 1.0 / (next.draw + 1);
        r.ns += weight * (another.ns - r.ns);
        r.refined += weight * (another.refined - r.refined);
        r.fallback += weight * (another.fallback - r.fallback);
        r.flagged += another.flagged;
        r.eta = fmax(r.eta, another.eta);
    }
    return r;
}

/* ---- Host memory on a GPU queue ------------------------------------------------------------- */

typedef struct {
    bfly_queue *queue;
    const trial *trial;
    char *A, *B, *X;
    int *info;
} host_call;

static void solve_from_host(const void *argument) {
    const host_call *c = argument;
    const trial *t = c->trial;
    require(
        test_gesv_batched(c->queue, t->type, t->n, t->nrhs, c->A, c->B, c->X, c->info, t->count));
}

row measure_host_memory(bench *b, const trial *t, bool pinned) {
    problem p = create_problem(b, t, JOB_SOLVE);
    const size_t a_bytes = p.a_bytes * (size_t)t->count;
    const size_t x_bytes = p.x_bytes * (size_t)t->count;
    const size_t bytes = a_bytes + 2 * x_bytes + (size_t)t->count * sizeof(int);
    void *pinned_memory = NULL;
    require(bfly_malloc_pinned(b->queue, &pinned_memory, bytes));
    char *A = pinned ? pinned_memory : test_malloc(bytes);
    char *B = A + a_bytes;
    char *X = B + x_bytes;
    const host_call call = {b->queue, t, A, B, X, (int *)(X + x_bytes)};
    require(bfly_copy(b->queue, A, p.A, a_bytes));
    require(bfly_copy(b->queue, B, p.B, x_bytes));
    require(bfly_copy(b->queue, X, p.X, x_bytes));

    row r = job_row(b, &p, JOB_SOLVE);
    r.job = pinned ? "pinned" : "pageable";
    r.ns = median_ns(b, b->options->repeats, NULL, solve_from_host, &call) / t->count;
    judge(b, &p, X, call.info, BFLY_SOLVED, &r);
    void *device_memory = reserve(b, SLOT_SPARE, a_bytes + x_bytes);
    r.peer = "pinned copy of A and B";
    r.peer_ns = copy_ns(b, device_memory, pinned_memory, a_bytes + x_bytes) / t->count;

    if (!pinned)
        free(A);
    bfly_free_pinned(b->queue, pinned_memory);
    destroy_problem(&p);
    return r;
}
