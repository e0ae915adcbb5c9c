/* Spreads a batch over MPI ranks, each with a GPU of its own or on the CPU.
 *
 *     mpiexec -n RANKS resolvent [cpu|gpu] [N [COUNT]]
 *
 * The batch is a sweep of COUNT energies z through the resolvent of a chain of N sites with
 * long-range hopping H: (z - H) x = e_1. Systems are independent, so each rank builds and solves
 * its slice, and only the outcomes are reduced. The checksum covers every bit of every answer. */
#include <complex.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <bfly.h>
#include <mpi.h>

enum { OUTCOMES = BFLY_UNCHECKED + 1, MAX_COUNT = 1000000000, NO_GPU = 77 };

typedef struct {
    int n;
    int64_t total, first, count;
} slice;

static _Noreturn void stop(const char *message) {
    fprintf(stderr, "resolvent: %s\n", message);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static int64_t number(const char *text, int64_t most) {
    char *end = NULL;
    int64_t value = strtoll(text, &end, 10);
    if (*end != '\0' || value < 1 || value > most)
        stop("usage: resolvent [cpu|gpu] [N [COUNT]], with N from 1 to 8192, COUNT from 1 to 1e9");
    return value;
}

/* The ranks of a node take its GPUs in turn. */
static int own_gpu(void) {
    MPI_Comm node;
    int rank = 0, gpus = bfly_device_count();
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_free(&node);
    return gpus > 0 ? rank % gpus : BFLY_DEVICE_CPU;
}

static void build(slice own, double complex *A, double complex *B) {
    const double lowest = -2, band = 8, broadening = 0.01;
    for (int64_t s = own.first; s < own.first + own.count; s++) {
        double complex z = lowest + band * (double)s / (double)own.total + broadening * I;
        for (int j = 0; j < own.n; j++) {
            *B++ = j == 0;
            for (int i = 0; i < own.n; i++)
                *A++ = i == j ? z : -1.0 / abs(i - j);
        }
    }
}

/* A sum over the whole batch's words, each weighted by its place, so slices add up in any order. */
static uint64_t checksum(slice own, const double complex *X) {
    uint64_t sum = 0, place = 2 * (uint64_t)own.first * own.n;
    for (int64_t k = 0; k < 2 * own.count * own.n; k++, place++) {
        uint64_t word = 0;
        memcpy(&word, (const double *)X + k, sizeof word);
        sum += word * (2 * place + 1);
    }
    return sum;
}

/* Counts the slice's outcomes, and returns its checksum. */
static uint64_t solve(slice own, int device, int64_t outcomes[OUTCOMES]) {
    size_t systems = (size_t)own.count + 1; /* a slice may be empty */
    double complex *A = calloc(systems, sizeof *A * own.n * own.n);
    double complex *X = calloc(systems, sizeof *X * own.n);
    int *info = calloc(systems, sizeof *info);
    if (!A || !X || !info)
        stop("out of memory");
    build(own, A, X);

    bfly_queue *queue = NULL;
    if (bfly_queue_create(&queue, device) < 0 ||
        bfly_zgesv_batched(queue, own.n, 1, A, X, X, info, own.count) < 0)
        stop(bfly_last_error());
    bfly_queue_destroy(queue);

    for (int64_t s = 0; s < own.count; s++)
        outcomes[info[s]]++;
    uint64_t sum = checksum(own, X);
    free(A);
    free(X);
    free(info);
    return sum;
}

int main(int argc, char **argv) {
    int rank = 0, ranks = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    int cpu = argc > 1 && strcmp(argv[1], "cpu") == 0,
        gpu = argc > 1 && strcmp(argv[1], "gpu") == 0;
    int at = 1 + cpu + gpu, device = cpu ? BFLY_DEVICE_CPU : own_gpu();
    if (gpu && device == BFLY_DEVICE_CPU) {
        fprintf(stderr, "resolvent: rank %d has no GPU\n", rank);
        MPI_Abort(MPI_COMM_WORLD, NO_GPU);
    }
    slice own = {.n = argc > at ? (int)number(argv[at], BFLY_MAX_N) : 16,
                 .total = argc > at + 1 ? number(argv[at + 1], MAX_COUNT) : 100000};
    own.first = own.total * rank / ranks;
    own.count = own.total * (rank + 1) / ranks - own.first;

    int64_t outcomes[OUTCOMES] = {0};
    uint64_t sum = solve(own, device, outcomes);
    MPI_Allreduce(MPI_IN_PLACE, outcomes, OUTCOMES, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) {
        for (int info = 0; info < OUTCOMES; info++)
            if (outcomes[info] > 0)
                printf("%s: %" PRId64 "\n", bfly_info_name(info), outcomes[info]);
        printf("checksum: %016" PRIx64 "\n", sum);
    }
    MPI_Finalize();
    return outcomes[BFLY_SOLVED] == own.total ? EXIT_SUCCESS : EXIT_FAILURE;
}
