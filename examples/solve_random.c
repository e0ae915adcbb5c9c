/* Solves a batch of random complex systems and prints the backward errors beside LAPACK's, with
 * bfly's estimates of the error in X.
 *
 *     solve_random [cpu|gpu] [N [COUNT [NRHS]]] */
#include <float.h>
#include <lapacke.h>

#include "example.h"

enum {
    DEFAULT_N = 32,
    DEFAULT_COUNT = 1000,
    DEFAULT_ENTRIES = 1 << 22,
    MAX_COUNT = 1000000000,
    SYSTEMS_SHOWN = 5
};

static int argument(int argc, char **argv, int position, const char *name, int otherwise,
                    int most) {
    if (position >= argc)
        return otherwise;
    char *end = NULL;
    const long value = strtol(argv[position], &end, 10);
    if (*end != '\0' || value < 1 || value > most) {
        fprintf(stderr, "%s must be a whole number from 1 to %d, not '%s'\n", name, most,
                argv[position]);
        exit(EXIT_FAILURE);
    }
    return (int)value;
}

static float complex *random_matrices(size_t count, size_t length) {
    float complex *array = allocate(count, length * sizeof *array);
    for (size_t i = 0; i < count * length; i++)
        array[i] = (float complex)gaussian();
    return array;
}

static double modulus(double complex z) {
    return fabs(creal(z)) + fabs(cimag(z));
}

/* Unlike fmax, this keeps a NaN. */
static double worse(double a, double b) {
    return isnan(a) || a > b ? a : b;
}

/* The largest ||b - Ax|| / (||A|| ||x|| + ||b||) among the columns, in the infinity norm. */
static double backward_error(int n, int nrhs, const float complex *A, const float complex *b,
                             const float complex *x) {
    double worst = 0;
    for (int column = 0; column < nrhs; column++, b += n, x += n) {
        double norm_r = 0, norm_A = 0, norm_x = 0, norm_b = 0;
        for (int i = 0; i < n; i++) {
            double complex r = b[i];
            double row_sum = 0;
            for (int j = 0; j < n; j++) {
                r -= (double complex)A[i + j * n] * x[j];
                row_sum += modulus(A[i + j * n]);
            }
            norm_r = worse(norm_r, modulus(r));
            norm_A = worse(norm_A, row_sum);
            norm_x = worse(norm_x, modulus(x[i]));
            norm_b = worse(norm_b, modulus(b[i]));
        }
        worst = worse(worst, norm_r / (norm_A * norm_x + norm_b));
    }
    return worst;
}

static double lapack_error(int n, int nrhs, const float complex *A, const float complex *B) {
    const size_t column_bytes = n * sizeof *A;
    float complex *LU = memcpy(allocate(n, column_bytes), A, n * column_bytes);
    float complex *X = memcpy(allocate(nrhs, column_bytes), B, nrhs * column_bytes);
    int *pivots = allocate(n, sizeof *pivots);
    const int info = LAPACKE_cgesv(LAPACK_COL_MAJOR, n, nrhs, LU, n, pivots, X, n);
    const double error = info == 0 ? backward_error(n, nrhs, A, B, X) : NAN;
    free(LU);
    free(X);
    free(pivots);
    return error;
}

/* X takes the place of B in the queue's memory. */
static void solve(bfly_queue *queue, int n, int nrhs, int count, const float complex *A,
                  const float complex *B, float complex *X, int *info, float *estimates) {
    const int64_t a_length = (int64_t)n * n, b_length = (int64_t)n * nrhs;
    void *dA = on_queue(queue, A, count * a_length * sizeof *A);
    void *dX = on_queue(queue, B, count * b_length * sizeof *B);
    const bfly_call call = {sizeof call,
                            .A = bfly_strided(dA, 0, a_length),
                            .B = bfly_strided(dX, 0, b_length),
                            .X = bfly_strided(dX, 0, b_length),
                            .count = count,
                            .info = on_queue(queue, NULL, count * sizeof *info),
                            .errors = on_queue(queue, NULL, count * sizeof *estimates)};
    bfly_plan *plan = NULL;
    check(bfly_plan_create(&plan, queue, BFLY_C, n, nrhs, count, NULL));
    check(bfly_run(plan, &call));
    check(bfly_copy(queue, X, dX, count * b_length * sizeof *X));
    check(bfly_copy(queue, info, call.info, count * sizeof *info));
    check(bfly_copy(queue, estimates, call.errors, count * sizeof *estimates));
    bfly_plan_destroy(plan);
    bfly_free(queue, dA);
    bfly_free(queue, dX);
    bfly_free(queue, call.info);
    bfly_free(queue, call.errors);
}

int main(int argc, char **argv) {
    bfly_queue *queue = open_queue(&argc, &argv, 0, 3, "[N [COUNT [NRHS]]]");
    const int n = argument(argc, argv, 1, "N", DEFAULT_N, BFLY_MAX_N);
    const int default_count = (int)fmin(DEFAULT_COUNT, ceil((double)DEFAULT_ENTRIES / n / n));
    const int count = argument(argc, argv, 2, "COUNT", default_count, MAX_COUNT);
    const int nrhs = argument(argc, argv, 3, "NRHS", 1, MAX_COUNT);
    const size_t a_length = (size_t)n * n;
    const size_t b_length = (size_t)n * nrhs;
    float complex *A = random_matrices(count, a_length);
    float complex *B = random_matrices(count, b_length);
    float complex *X = allocate(count, b_length * sizeof *X);
    int *info = allocate(count, sizeof *info);
    float *estimates = allocate(count, sizeof *estimates);

    solve(queue, n, nrhs, count, A, B, X, info, estimates);

    printf("%d complex single systems, n = %d, nrhs = %d, on %s\n\n", count, n, nrhs,
           bfly_queue_name(queue));
    printf("%8s  %-16s %14s %12s %15s\n", "system", "outcome", "backward error", "LAPACK's",
           "error estimate");
    double worst = 0, lapack_worst = 0, worst_estimate = 0;
    int solved = 0;
    for (int k = 0; k < count; k++) {
        const float complex *a = A + k * a_length, *b = B + k * b_length;
        const double error = backward_error(n, nrhs, a, b, X + k * b_length);
        const double reference = lapack_error(n, nrhs, a, b);
        if (k < SYSTEMS_SHOWN)
            printf("%8d  %-16s %14.2e %12.2e %15.2e\n", k, bfly_info_name(info[k]), error,
                   reference, estimates[k]);
        worst = worse(worst, error);
        lapack_worst = worse(lapack_worst, reference);
        worst_estimate = worse(worst_estimate, estimates[k]);
        solved += info[k] == BFLY_SOLVED;
    }
    const double bound = fmax(16, 4 * sqrt(n)) * FLT_EPSILON / 2;
    printf("%8s  %-16s %14.2e %12.2e %15.2e\n\n", "worst", "", worst, lapack_worst, worst_estimate);
    printf("%d solved and %d flagged; bfly promises a backward error of at most %.2e\n", solved,
           count - solved, bound);

    free(A);
    free(B);
    free(X);
    free(info);
    free(estimates);
    bfly_queue_destroy(queue);
    return worst <= bound ? EXIT_SUCCESS : EXIT_FAILURE;
}
