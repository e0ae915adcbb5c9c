/* Real systems from a file: NumPy's .npy, float64 in C order, of shape (systems, n, n + 1), with b
 * as the last column. */
#ifndef TESTING_WORKLOAD_H
#define TESTING_WORKLOAD_H

#include "scalar.h"

typedef struct {
    int n, count;
    double *entries; /* as in the file; for the caller to free */
} test_workload;

/* Ends the program with a message unless the file is such an array. */
test_workload test_read_workload(const char *path);

/* System k, taken modulo the count, in the given type. A is packed and column-major. */
void test_workload_system(const test_workload *workload, int64_t k, bfly_type type, void *A,
                          void *b);

#endif
