/* Integrates 2,000 of Robertson's stiff kinetics problems at once with CVODE: first on bfly,
 * through sunbfly.h, and then with SUNDIALS' dense solver on each block. Compares the answers and
 * the time.
 *
 *     robertson [cpu|gpu] */
#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <time.h>

#include "../example.h"
#include "sunbfly.h"

enum { SPECIES = 3, CELLS = 2000, UNKNOWNS = SPECIES * CELLS };
static const double END_TIME = 4e5, RELATIVE_TOLERANCE = 1e-7, ABSOLUTE_TOLERANCE = 1e-13;

static void require(bool succeeded, const char *what) {
    if (succeeded)
        return;
    fprintf(stderr, "%s failed. %s\n", what, bfly_last_error());
    exit(EXIT_FAILURE);
}

/* ---- A -> B, B + C -> A + C, and B + B -> B + C --------------------------------------------- */

typedef struct {
    double k1, k2, k3;
} rates;

/* Cell 0 has Robertson's own rates, and the others drift from them as if they were hotter. */
static rates rates_in(int cell) {
    const double heat = (double)cell / CELLS;
    return (rates){0.04 * (1 + 9 * heat), 1e4 * (1 + 2 * heat), 3e7 * (1 + heat)};
}

static int slope(double t, N_Vector state, N_Vector derivative, void *unused) {
    (void)t, (void)unused;
    const double *y = N_VGetArrayPointer(state);
    double *f = N_VGetArrayPointer(derivative);
    for (int cell = 0; cell < CELLS; cell++, y += SPECIES, f += SPECIES) {
        const rates r = rates_in(cell);
        f[0] = r.k2 * y[1] * y[2] - r.k1 * y[0];
        f[2] = r.k3 * y[1] * y[1];
        f[1] = -f[0] - f[2];
    }
    return 0;
}

static int jacobian(double t, N_Vector state, N_Vector derivative, SUNMatrix J, void *unused,
                    N_Vector scratch1, N_Vector scratch2, N_Vector scratch3) {
    (void)t, (void)derivative, (void)unused, (void)scratch1, (void)scratch2, (void)scratch3;
    const double *y = N_VGetArrayPointer(state);
    for (int cell = 0; cell < CELLS; cell++, y += SPECIES) {
        const rates r = rates_in(cell);
        const double columns[SPECIES][SPECIES] = {
            {-r.k1, r.k1, 0},
            {r.k2 * y[2], -r.k2 * y[2] - 2 * r.k3 * y[1], 2 * r.k3 * y[1]},
            {r.k2 * y[1], -r.k2 * y[1], 0}};
        memcpy(SUNMatrix_BflyBlock(J, cell), columns, sizeof columns);
    }
    return 0;
}

/* ---- The peer: the two routines inside SUNLinSol_Dense, on each block where it lies --------- */

static sunindextype pivots[CELLS][SPECIES];

static int dense_setup(SUNLinearSolver S, SUNMatrix A) {
    (void)S;
    for (int cell = 0; cell < CELLS; cell++) {
        double *a = SUNMatrix_BflyBlock(A, cell), *columns[] = {a, a + SPECIES, a + 2 * SPECIES};
        if (SUNDlsMat_denseGETRF(columns, SPECIES, SPECIES, pivots[cell]) != 0)
            return SUNLS_LUFACT_FAIL;
    }
    return 0;
}

static int dense_solve(SUNLinearSolver S, SUNMatrix A, N_Vector x, N_Vector b, double tolerance) {
    (void)S, (void)tolerance;
    double *y = memmove(N_VGetArrayPointer(x), N_VGetArrayPointer(b), sizeof(double[UNKNOWNS]));
    for (int cell = 0; cell < CELLS; cell++, y += SPECIES) {
        double *a = SUNMatrix_BflyBlock(A, cell), *columns[] = {a, a + SPECIES, a + 2 * SPECIES};
        SUNDlsMat_denseGETRS(columns, SPECIES, pivots[cell], y);
    }
    return 0;
}

static SUNLinearSolver dense_solver(SUNContext context) {
    SUNLinearSolver S = SUNLinSolNewEmpty(context);
    require(S, "SUNLinSolNewEmpty");
    S->ops->gettype = sunbfly_solver_type;
    S->ops->setup = dense_setup;
    S->ops->solve = dense_solve;
    return S;
}

/* ---- A stopwatch around a solver ------------------------------------------------------------ */

static struct {
    struct _generic_SUNLinearSolver_Ops inner;
    double setup_seconds, solve_seconds;
} watch;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int timed_setup(SUNLinearSolver S, SUNMatrix A) {
    const double start = now();
    const int result = watch.inner.setup(S, A);
    watch.setup_seconds += now() - start;
    return result;
}

static int timed_solve(SUNLinearSolver S, SUNMatrix A, N_Vector x, N_Vector b, double tolerance) {
    const double start = now();
    const int result = watch.inner.solve(S, A, x, b, tolerance);
    watch.solve_seconds += now() - start;
    return result;
}

static void start_watch(SUNLinearSolver S) {
    watch.inner = *S->ops;
    watch.setup_seconds = watch.solve_seconds = 0;
    S->ops->setup = timed_setup;
    S->ops->solve = timed_solve;
}

/* ---- Integration ---------------------------------------------------------------------------- */

/* Leaves the state at END_TIME in `y`, prints a row of the table, and returns Newton's steps. */
static long integrate(const char *name, SUNLinearSolver solver, SUNMatrix A, N_Vector y) {
    for (int i = 0; i < UNKNOWNS; i++)
        N_VGetArrayPointer(y)[i] = i % SPECIES == 0;
    start_watch(solver);
    void *cvode = CVodeCreate(CV_BDF, A->sunctx);
    double reached = 0;
    long setups = 0, solves = 0;
    require(cvode && CVodeInit(cvode, slope, 0, y) == CV_SUCCESS &&
                CVodeSStolerances(cvode, RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE) == CV_SUCCESS &&
                CVodeSetMaxNumSteps(cvode, 10000) == CV_SUCCESS &&
                CVodeSetLinearSolver(cvode, solver, A) == CV_SUCCESS &&
                CVodeSetJacFn(cvode, jacobian) == CV_SUCCESS &&
                CVode(cvode, END_TIME, y, &reached, CV_NORMAL) == CV_SUCCESS &&
                CVodeGetNumLinSolvSetups(cvode, &setups) == CV_SUCCESS &&
                CVodeGetNumNonlinSolvIters(cvode, &solves) == CV_SUCCESS,
            "CVODE");
    printf("%-24s %8ld %8.1f %8ld %8.1f %8.1f\n", name, setups, 1e3 * watch.setup_seconds, solves,
           1e3 * watch.solve_seconds, 1e3 * (watch.setup_seconds + watch.solve_seconds));
    CVodeFree(&cvode);
    return solves;
}

int main(int argc, char **argv) {
    bfly_queue *queue = open_queue(&argc, &argv, 0, 0, "");
    SUNContext context = NULL;
    require(SUNContext_Create(SUN_COMM_NULL, &context) == 0, "SUNContext_Create");
    N_Vector y = N_VNew_Serial(UNKNOWNS, context), expected = N_VNew_Serial(UNKNOWNS, context);
    SUNMatrix A = SUNMatrix_Bfly(SPECIES, CELLS, context);
    require(y && expected && A, "Allocation");
    SUNLinearSolver solver = SUNLinSol_Bfly(A, queue, BFLY_METHOD_AUTO, context);
    require(solver, "SUNLinSol_Bfly");
    SUNLinearSolver peer = dense_solver(context);

    printf("%-24s %8s %8s %8s %8s %8s\n", "", "setups", "ms", "solves", "ms", "both, ms");
    const long solves = integrate(bfly_queue_name(queue), solver, A, y);
    const long peer_solves = integrate("SUNDIALS' dense solver", peer, A, expected);

    /* Newton's method forgives a wrong solver, at the price of more steps, so those count too. */
    const double *ours = N_VGetArrayPointer(y), *theirs = N_VGetArrayPointer(expected);
    const double bound = 100 * RELATIVE_TOLERANCE;
    double worst = 0;
    bool agree = 10 * solves <= 11 * peer_solves;
    for (int i = 0; i < UNKNOWNS; i++) {
        const double difference = fabs(ours[i] / theirs[i] - 1);
        agree = agree && difference <= bound;
        worst = fmax(worst, difference);
    }
    printf("\nCell 0 at t = %g: %.4e %.4e %.4e\n", END_TIME, ours[0], ours[1], ours[2]);
    printf("The runs %s: their largest relative difference is %.1e\n", agree ? "agree" : "DISAGREE",
           worst);

    SUNLinSolFree(peer);
    SUNLinSolFree(solver);
    SUNMatDestroy(A);
    N_VDestroy(expected);
    N_VDestroy(y);
    SUNContext_Free(&context);
    bfly_queue_destroy(queue);
    return agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
