/* Reads version 1 of the .npy format, with the header as NumPy writes it. */
#include "workload.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

enum { MOST_ENTRIES = 1 << 28, HEADER_SIZE = 256 };

static _Noreturn void refuse(const char *path, const char *cause) {
    fprintf(stderr, "%s: %s\n", path, cause);
    exit(EXIT_FAILURE);
}

/* The magic string and the version, two bytes of length, and a Python dictionary to the line's end.
 */
static bool read_shape(FILE *file, long shape[3]) {
    static const char magic[] = "\x93NUMPY\x01";
    static const char start[] = "{'descr': '<f8', 'fortran_order': False, 'shape': (";
    char header[HEADER_SIZE];
    if (fread(header, sizeof magic + 2, 1, file) != 1 || memcmp(header, magic, sizeof magic) != 0 ||
        !fgets(header, sizeof header, file) || !strchr(header, '\n') ||
        strncmp(header, start, strlen(start)) != 0)
        return false;
    char *next = header + strlen(start);
    for (int i = 0; i < 3; i++) {
        shape[i] = strtol(next, &next, 10);
        if (shape[i] < 1 || shape[i] > MOST_ENTRIES || *next++ != (i < 2 ? ',' : ')'))
            return false;
    }
    return shape[2] == shape[1] + 1;
}

test_workload test_read_workload(const char *path) {
    FILE *file = fopen(path, "rb");
    long shape[3];
    if (!file)
        refuse(path, strerror(errno));
    if (!read_shape(file, shape))
        refuse(path, "not a .npy array of float64 in C order, of shape (systems, n, n + 1)");
    if (shape[1] * shape[2] > MOST_ENTRIES / shape[0])
        refuse(path, "the array is too large");
    const size_t length = (size_t)(shape[0] * shape[1] * shape[2]);
    const test_workload read = {(int)shape[1], (int)shape[0], test_malloc(length * sizeof(double))};
    if (fread(read.entries, sizeof(double), length, file) != length)
        refuse(path, "the file ends before its array does");
    fclose(file);
    return read;
}

void test_workload_system(const test_workload *workload, int64_t k, bfly_type type, void *A,
                          void *b) {
    const int64_t n = workload->n;
    const double *row = workload->entries + k % workload->count * n * (n + 1);
    for (int64_t i = 0; i < n; i++, row += n + 1) {
        for (int64_t j = 0; j < n; j++)
            test_set(type, A, i + j * n, row[j]);
        test_set(type, b, i, row[n]);
    }
}
