/* A batch laid out to catch mistakes: ld > rows, gaps between the matrices, garbage in both, and a
 * pointer array beside it. Also the way to call a routine in a precision known at run time. */
#ifndef TESTING_MAGMA_PADDED_H
#define TESTING_MAGMA_PADDED_H

#include "testing.h"

/* TYPED(BFLY_S, magma_, getrf_batched, ...) calls magma_sgetrf_batched(...). */
#define TYPED(type, prefix, name, ...)                                                             \
    ((type) == BFLY_S   ? prefix##s##name(__VA_ARGS__)                                             \
     : (type) == BFLY_D ? prefix##d##name(__VA_ARGS__)                                             \
     : (type) == BFLY_C ? prefix##c##name(__VA_ARGS__)                                             \
                        : prefix##z##name(__VA_ARGS__))

/* LAPACK's limit on an error in units of its expected size. */
enum { THRESHOLD = 30 };

typedef struct {
    size_t size; /* of an element */
    int rows, cols, ld, count;
    int64_t stride;
    test_buffer storage, pointers;
    void *packed; /* on the host */
} padded;

/* From packed matrices, or all garbage if that is NULL. */
padded padded_create(bfly_queue *queue, size_t size, int rows, int cols, int count,
                     const void *packed);
void padded_destroy(padded *p);

/* Waits for the queue, checks that the padding is untouched, and returns the packed matrices. */
void *padded_fetch(const padded *p);

static inline bfly_batch padded_batch(const padded *p, bool by_pointers) {
    return by_pointers ? bfly_pointers(p->pointers.data, p->ld)
                       : bfly_strided(p->storage.data, p->ld, p->stride);
}

/* `length` Gaussian scalars on the host, to free. */
void *random_scalars(bfly_type type, int64_t length, uint64_t seed);

/* A copy on the host, to free. */
void *copy_of(bfly_type type, const void *array, int64_t length);

#endif
