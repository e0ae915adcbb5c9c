/* The classic butterfly solve by hand, with cuBLAS's unpivoted LU in the middle:
 *
 *     A = U^T A V,   b = U^T b,   A = L U,   y = A^-1 b,   x = V y.
 *
 * It prints the backward errors beside those of the checked solver. Nothing refines or checks the
 * pipeline, so some systems in a large batch lose digits, and nothing flags them. */
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <bfly.h>
#include <cublas_v2.h>

#include "testing.h" /* random matrices, backward errors and REQUIRE */

enum { N = 32, COUNT = 10000, SEED = 1 };

static void require_cublas(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) {
        fprintf(stderr, "cuBLAS: %s\n", cublasGetStatusString(status));
        exit(EXIT_FAILURE);
    }
}

static void *upload(bfly_queue *queue, const void *host, size_t bytes) {
    void *device = NULL;
    REQUIRE(bfly_malloc(queue, &device, bytes));
    REQUIRE(bfly_copy(queue, device, host, bytes));
    return device;
}

/* cuBLAS takes a batch only as an array of pointers on the device. */
static void *pointers_to(bfly_queue *queue, bfly_cfloat *first, size_t stride) {
    static void *pointers[COUNT];
    for (size_t k = 0; k < COUNT; k++)
        pointers[k] = first + k * stride;
    return upload(queue, pointers, sizeof pointers);
}

static void solve_by_hand(bfly_queue *queue, const bfly_cfloat *A, const bfly_cfloat *b,
                          bfly_cfloat *x) {
    bfly_cfloat u[2 * N], v[2 * N];
    REQUIRE(bfly_cprbt_generate(N, SEED, u, v));
    bfly_cfloat *du = upload(queue, u, sizeof u), *dv = upload(queue, v, sizeof v);
    bfly_cfloat *dA = upload(queue, A, sizeof *A * N * N * COUNT);
    bfly_cfloat *db = upload(queue, b, sizeof *b * N * COUNT);
    void *dA_array = pointers_to(queue, dA, N * N), *db_array = pointers_to(queue, db, N);
    void *dinfo = NULL;
    REQUIRE(bfly_malloc(queue, &dinfo, sizeof(int) * COUNT));
    cublasHandle_t cublas;
    require_cublas(cublasCreate(&cublas));
    require_cublas(cublasSetStream(cublas, bfly_queue_stream(queue)));

    int bad_argument = 0;
    REQUIRE(bfly_cprbt_batched(queue, N, bfly_pointers(dA_array, N), du, dv, COUNT));
    REQUIRE(bfly_cprbt_mtv_batched(queue, N, 1, du, bfly_pointers(db_array, N), COUNT));
    require_cublas(cublasCgetrfBatched(cublas, N, dA_array, N, NULL, dinfo, COUNT));
    require_cublas(cublasCgetrsBatched(cublas, CUBLAS_OP_N, N, 1, dA_array, N, NULL, db_array, N,
                                       &bad_argument, COUNT));
    REQUIRE(bfly_cprbt_mv_batched(queue, N, 1, dv, bfly_pointers(db_array, N), COUNT));
    REQUIRE(bfly_copy(queue, x, db, sizeof *x * N * COUNT));

    require_cublas(cublasDestroy(cublas));
    void *arrays[] = {du, dv, dA, db, dA_array, db_array, dinfo};
    for (int i = 0; i < TEST_LENGTH(arrays); i++)
        bfly_free(queue, arrays[i]);
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

typedef struct {
    double median, worst;
} errors;

static errors report(const char *name, const bfly_cfloat *A, const bfly_cfloat *b,
                     const bfly_cfloat *x) {
    static double eta[COUNT];
    int over = 0;
    for (size_t k = 0; k < COUNT; k++) {
        double e =
            test_backward_error(BFLY_C, BFLY_NO_TRANS, N, 1, A + k * N * N, b + k * N, x + k * N);
        eta[k] = isnan(e) ? INFINITY : e;
        over += eta[k] > test_error_bound(BFLY_C, N);
    }
    qsort(eta, COUNT, sizeof *eta, ascending);
    printf("%-16s %9.1e %9.1e %15d\n", name, eta[COUNT / 2], eta[COUNT - 1], over);
    return (errors){eta[COUNT / 2], eta[COUNT - 1]};
}

int main(void) {
    static bfly_cfloat A[COUNT * N * N], b[COUNT * N], x[COUNT * N];
    bfly_queue *queue = test_open_queue("gpu");
    test_matrices(BFLY_C, TEST_GAUSSIAN, N, A, COUNT, SEED);
    test_fill(BFLY_C, b, COUNT * N, SEED + 1);

    printf("Backward errors of %d complex systems of order %d on %s\n", COUNT, N,
           bfly_queue_name(queue));
    printf("%-16s %9s %9s %15s\n", "", "median", "worst", "over the bound");
    solve_by_hand(queue, A, b, x);
    errors by_hand = report("by hand", A, b, x);
    bfly_status status = bfly_cgesv_batched(queue, N, 1, A, b, x, NULL, COUNT);
    if (status != BFLY_CHECK_INFO) /* a random matrix may well be ill-conditioned */
        REQUIRE(status);
    errors checked = report("checked solver", A, b, x);
    bfly_queue_destroy(queue);

    double bound = test_error_bound(BFLY_C, N);
    return checked.worst <= bound && by_hand.median <= bound ? EXIT_SUCCESS : EXIT_FAILURE;
}
