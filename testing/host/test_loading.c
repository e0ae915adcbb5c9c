/* What loading the library does to a process. Each case runs in a child that has not loaded it.
 *
 *     test_loading LIBRARY */
#include <dlfcn.h>
#include <float.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <bfly.h>

#include "process.h"

#define EXPECT(condition) ((condition) || (printf("  line %d: %s\n", __LINE__, #condition), false))

/* The sanitizers add tables of their own to the library's data, thousands of times its size. */
#ifdef __SANITIZE_ADDRESS__
#define INSTRUMENTED true
#else
#define INSTRUMENTED false
#endif

static const char *path;
static __typeof__(bfly_dgesv_batched) *dgesv;

static bool load(void) {
    void *library = dlopen(path, RTLD_NOW);
    void *address = library ? dlsym(library, "bfly_dgesv_batched") : NULL;
    if (!address)
        printf("  %s\n", dlerror());
    memcpy((void *)&dgesv, (const void *)&address, sizeof address);
    return address;
}

/* Solves 2 I x = 1. Unless `spare` is 0, the process may grow by only that many bytes. */
static bfly_status solve_doubled_identity(int n, int count, rlim_t spare) {
    const size_t rows = (size_t)n * count;
    double *A = calloc(rows * (n + 1), sizeof *A);
    if (!A)
        abort();
    double *x = A + rows * n;
    for (size_t i = 0; i < rows; i++) {
        A[i * n + i % n] = 2;
        x[i] = 1;
    }
    const rlim_t cap = (rlim_t)process_status("VmSize:") * 1024 + spare;
    if (spare && setrlimit(RLIMIT_AS, &(struct rlimit){cap, cap}) != 0)
        abort();
    bfly_status status = dgesv(NULL, n, 1, A, x, x, NULL, count);
    for (size_t i = 0; status == BFLY_SUCCESS && i < rows; i++)
        if (!EXPECT(fabs(x[i] - 0.5) < 1e-12))
            status = BFLY_CHECK_INFO;
    free(A);
    return status;
}

/* Its only threads are OpenMP's, which a large system would use. */
static bool takes_no_thread_and_little_memory(void) {
    enum { MOST_KIB = 16 << 10 };
    omp_set_num_threads(1);
    const long threads = process_status("Threads:"), data = process_status("VmData:");
    return load() && EXPECT(process_status("Threads:") == threads) &&
           (INSTRUMENTED || EXPECT(process_status("VmData:") - data < MOST_KIB)) &&
           EXPECT(solve_doubled_identity(600, 1, 0) == BFLY_SUCCESS) &&
           EXPECT(process_status("Threads:") == threads);
}

static bool keeps_subnormal_numbers(void) {
    volatile double least_normal = DBL_MIN;
    return load() && EXPECT(least_normal / 2 > 0);
}

static bool notices_nan(void) {
    const double A[16] = {[0] = 1, [5] = 1, [10] = 1, [15] = 1}, b[] = {1, NAN, 1, 1};
    double x[4];
    int info = 0;
    return load() && EXPECT(dgesv(NULL, 4, 1, A, b, x, &info, 1) == BFLY_CHECK_INFO) &&
           EXPECT(info == BFLY_NOT_FINITE);
}

/* The workspace for order 600 is about 7 MiB, and on one thread nothing else may need much. */
static bool needs_only_its_workspace(void) {
    omp_set_num_threads(1);
    return load() && EXPECT(solve_doubled_identity(600, 1, 24 << 20) == BFLY_SUCCESS);
}

static bool says_when_memory_is_short(void) {
    return load() && EXPECT(solve_doubled_identity(600, 1, 2 << 20) == BFLY_ERROR_MEMORY);
}

static bool solves_a_large_batch(void) {
    alarm(20); /* far more than it takes */
    return load() && EXPECT(solve_doubled_identity(8, 20000, 0) == BFLY_SUCCESS);
}

static bool works_after_the_parent_used_openmp(void) {
    int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
    threads++;
    return EXPECT(threads == 2) && passes_in_child(solves_a_large_batch);
}

#define CASE(function)                                                                             \
    { #function, function }

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        bool (*body)(void);
    } cases[] = {
        CASE(takes_no_thread_and_little_memory),
        CASE(keeps_subnormal_numbers),
        CASE(notices_nan),
        CASE(needs_only_its_workspace),
        CASE(says_when_memory_is_short),
        CASE(works_after_the_parent_used_openmp),
    };
    if (argc != 2) {
        fprintf(stderr, "usage: %s LIBRARY\n", argv[0]);
        return EXIT_FAILURE;
    }
    path = argv[1];
    int failures = 0;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const bool passed = passes_in_child(cases[i].body);
        printf("%-7s %s\n", passed ? "ok" : "FAILED", cases[i].name);
        failures += !passed;
    }
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
