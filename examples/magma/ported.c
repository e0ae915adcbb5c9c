/* A MAGMA program: it factors a batch once, and then takes implicit Euler steps of u' = c u'' with
 * the factors, as an ODE solver would. Nothing in it names bfly. Only its build line changes, from
 *
 *     cc ported.c -I$MAGMA/include -L$MAGMA/lib -lmagma -lcublas -lcudart -lm
 * to
 *     cc ported.c -I$BFLY/include/bfly/magma -L$BFLY/lib -lbfly -lm */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <magma_v2.h>

enum { N = 20, BATCH = 1000, STEPS = 10 };
static const double pi = 3.14159265358979323846;

static void check(magma_int_t code) {
    if (code != MAGMA_SUCCESS) {
        fprintf(stderr, "ported: %s\n", magma_strerror(code));
        exit(EXIT_FAILURE);
    }
}

static double diffusivity(int k) {
    return 1 + (double)k / BATCH;
}

/* The slowest mode, which a step only scales. */
static double mode(int i) {
    return sin(pi * (i + 1) / (N + 1));
}

static void set_up(double *A, double *u) {
    for (int k = 0; k < BATCH; k++)
        for (int j = 0; j < N; j++) {
            u[k * N + j] = mode(j);
            for (int i = 0; i < N; i++)
                A[(k * N + j) * N + i] =
                    (i == j) + diffusivity(k) * (2 * (i == j) - (abs(i - j) == 1));
        }
}

static int count_wrong(const double *u, const magma_int_t *info) {
    int wrong = 0;
    for (int k = 0; k < BATCH; k++) {
        double decay = pow(1 + diffusivity(k) * (2 - 2 * cos(pi / (N + 1))), -STEPS), error = 0;
        for (int i = 0; i < N; i++)
            error += fabs(u[k * N + i] - decay * mode(i));
        wrong += info[k] != 0 || !(error < 1e-12);
    }
    return wrong;
}

int main(void) {
    check(magma_init());
    magma_device_t device;
    magma_queue_t queue;
    magma_getdevice(&device);
    magma_queue_create(device, &queue);

    const magma_int_t ldda = magma_roundup(N, 32);
    double *A, *u, *dA, *du, **dA_array, **du_array;
    magma_int_t info[BATCH], *dinfo, *dipiv, **dipiv_array;
    check(magma_dmalloc_cpu(&A, N * N * BATCH));
    check(magma_dmalloc_cpu(&u, N * BATCH));
    check(magma_dmalloc(&dA, ldda * N * BATCH));
    check(magma_dmalloc(&du, N * BATCH));
    check(magma_imalloc(&dipiv, N * BATCH));
    check(magma_imalloc(&dinfo, BATCH));
    check(magma_malloc((void **)&dA_array, BATCH * sizeof *dA_array));
    check(magma_malloc((void **)&du_array, BATCH * sizeof *du_array));
    check(magma_malloc((void **)&dipiv_array, BATCH * sizeof *dipiv_array));
    magma_dset_pointer(dA_array, dA, ldda, 0, 0, ldda * N, BATCH, queue);
    magma_dset_pointer(du_array, du, N, 0, 0, N, BATCH, queue);
    magma_iset_pointer(dipiv_array, dipiv, 1, 0, 0, N, BATCH, queue);

    set_up(A, u);
    magma_dsetmatrix(N, N * BATCH, A, N, dA, ldda, queue);
    magma_dsetvector(N * BATCH, u, 1, du, 1, queue);
    check(magma_dgetrf_batched(N, N, dA_array, ldda, dipiv_array, dinfo, BATCH, queue));
    for (int step = 0; step < STEPS; step++)
        check(magma_dgetrs_batched(MagmaNoTrans, N, 1, dA_array, ldda, dipiv_array, du_array, N,
                                   BATCH, queue));
    magma_dgetvector(N * BATCH, du, 1, u, 1, queue);
    magma_igetvector(BATCH, dinfo, 1, info, 1, queue);
    int wrong = count_wrong(u, info);
    printf("%d of %d systems match the exact decay after %d steps\n", BATCH - wrong, BATCH, STEPS);

    magma_free_cpu(A);
    magma_free_cpu(u);
    magma_free(dA);
    magma_free(du);
    magma_free(dipiv);
    magma_free(dinfo);
    magma_free(dA_array);
    magma_free(du_array);
    magma_free(dipiv_array);
    magma_queue_destroy(queue);
    check(magma_finalize());
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
