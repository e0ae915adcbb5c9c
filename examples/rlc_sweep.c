/* The AC sweep of an RLC ladder by modified nodal analysis, checked against its closed form.
 *
 *     rlc_sweep [cpu|gpu]
 *
 *     1 V --- 0 --R-L-- 1 --R-L-- 2  ...  --R-L-- SECTIONS
 *                       |         |               |
 *                       C         C               C
 *
 * Each frequency is one system. The unknowns are the node voltages and the source's current, whose
 * equation puts a zero on the diagonal. All frequencies share one right-hand side, of stride 0. */
#include "example.h"

enum { SECTIONS = 10, SOURCE = SECTIONS + 1, N = SOURCE + 1, POINTS = 2001, ROWS_SHOWN = 10 };
static const double OHMS = 2, HENRIES = 1e-3, FARADS = 1e-6;
static const double FIRST_HZ = 100, DECADES = 2, TOLERANCE = 1e-10;

static double complex A[POINTS][N][N];
static double complex x[POINTS][N];
static int info[POINTS];

static double hertz(int point) {
    return FIRST_HZ * pow(10, DECADES * point / (POINTS - 1));
}

static double complex series_impedance(double f) {
    return OHMS + 2 * PI * f * HENRIES * I;
}

static double complex shunt_admittance(double f) {
    return 2 * PI * f * FARADS * I;
}

static void stamp(double complex Y[N][N], double f) {
    const double complex y = 1 / series_impedance(f);
    for (int node = 1; node <= SECTIONS; node++) {
        Y[node - 1][node - 1] += y;
        Y[node][node] += y + shunt_admittance(f);
        Y[node - 1][node] -= y;
        Y[node][node - 1] -= y;
    }
    Y[0][SOURCE] = Y[SOURCE][0] = 1;
}

/* V(k) is proportional to cosh((SECTIONS + 1/2 - k) g), where cosh g = 1 + Z Y / 2. */
static double complex exact_output(double f) {
    const double complex g = cacosh(1 + series_impedance(f) * shunt_admittance(f) / 2);
    return ccosh(g / 2) / ccosh((SECTIONS + 0.5) * g);
}

static void solve(bfly_queue *queue) {
    const double complex b[N] = {[SOURCE] = 1};
    void *dA = on_queue(queue, A, sizeof A);
    void *db = on_queue(queue, b, sizeof b);
    void *dx = on_queue(queue, NULL, sizeof x);
    int *dinfo = on_queue(queue, NULL, sizeof info);

    bfly_plan *plan = NULL;
    check(bfly_plan_create(&plan, queue, BFLY_Z, N, 1, POINTS, NULL));
    check(bfly_solve(plan, BFLY_NO_TRANS, bfly_row_major(bfly_strided(dA, 0, N * N)),
                     bfly_strided(db, 0, 0), bfly_strided(dx, 0, N), dinfo, NULL, POINTS, NULL));
    check(bfly_copy(queue, x, dx, sizeof x));
    check(bfly_copy(queue, info, dinfo, sizeof info));

    bfly_plan_destroy(plan);
    bfly_free(queue, dA);
    bfly_free(queue, db);
    bfly_free(queue, dx);
    bfly_free(queue, dinfo);
}

int main(int argc, char **argv) {
    bfly_queue *queue = open_queue(&argc, &argv, 0, 0, "");
    for (int point = 0; point < POINTS; point++)
        stamp(A[point], hertz(point));
    solve(queue);

    printf("%d sections at %d frequencies, on %s\n\n", SECTIONS, POINTS, bfly_queue_name(queue));
    printf("%8s %9s %10s %15s\n", "Hz", "gain/dB", "phase/deg", "relative error");
    int agreeing = 0;
    for (int point = 0; point < POINTS; point++) {
        const double complex output = x[point][SECTIONS];
        const double error = cabs(output / exact_output(hertz(point)) - 1);
        agreeing += info[point] == BFLY_SOLVED && error <= TOLERANCE;
        if (point % (POINTS / ROWS_SHOWN) == 0)
            printf("%8.0f %9.2f %10.1f %15.1e\n", hertz(point), 20 * log10(cabs(output)),
                   carg(output) * 180 / PI, error);
    }
    printf("\n%d of %d points are solved and within %g of the closed form\n", agreeing, POINTS,
           TOLERANCE);
    bfly_queue_destroy(queue);
    return agreeing == POINTS ? EXIT_SUCCESS : EXIT_FAILURE;
}
