/* What the examples share: stopping on an error, the choice of device, and random numbers. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <bfly.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_NO_GPU = 77 }; /* which CTest shows as skipped */
static const double PI = 3.14159265358979323846;

/* Returns the status unless it is an error. */
static inline bfly_status check(bfly_status status) {
    if (status >= 0)
        return status;
    fprintf(stderr, "bfly: %s\n", bfly_last_error());
    exit(status == BFLY_ERROR_NO_DEVICE && bfly_device_count() == 0 ? EXIT_NO_GPU : EXIT_FAILURE);
}

/* Zeroed host memory. */
static inline void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) {
        fputs("out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

/* The queue's memory, holding a copy of `host` unless that is NULL. */
static inline void *on_queue(bfly_queue *queue, const void *host, size_t bytes) {
    void *memory = NULL;
    check(bfly_malloc(queue, &memory, bytes));
    if (host)
        check(bfly_copy(queue, memory, host, bytes));
    return memory;
}

/* Takes "cpu" or "gpu" from the front of the arguments. With neither, a GPU if there is one.
 * From `least` to `most` other arguments may follow, as `usage` shows them. */
static inline bfly_queue *open_queue(int *argc, char ***argv, int least, int most,
                                     const char *usage) {
    const char *program = **argv;
    const char *word = *argc > 1 ? (*argv)[1] : "";
    const int device = strcmp(word, "cpu") == 0   ? BFLY_DEVICE_CPU
                       : strcmp(word, "gpu") == 0 ? 0
                                                  : BFLY_DEVICE_AUTO;
    if (device != BFLY_DEVICE_AUTO) {
        --*argc;
        ++*argv;
    }
    const int given = *argc - 1;
    if (given < least || given > most || (given > 0 && (*argv)[1][0] == '-')) {
        fprintf(stderr, "usage: %s [cpu|gpu] %s\n", program, usage);
        exit(EXIT_FAILURE);
    }
    bfly_queue *queue = NULL;
    check(bfly_queue_create(&queue, device));
    if (device == BFLY_DEVICE_AUTO && bfly_queue_device(queue) == BFLY_DEVICE_CPU)
        fprintf(stderr, "Running on the CPU, because %s.\n", bfly_last_error());
    return queue;
}

/* Complex Gaussian, of mean 0 and mean square 1. Every run draws the same sequence. */
static inline double complex gaussian(void) {
    const double modulus = sqrt(-log(1 - drand48()));
    return modulus * cexp(2 * PI * I * drand48());
}

#endif
