/* Moves packed matrices into padded batches and back. */
#include "padded.h"

#include <stdlib.h>
#include <string.h>

enum { EXTRA_ROWS = 3, GAP = 5 };

static char *column(const padded *p, int k, int j) {
    return (char *)p->storage.host + (k * p->stride + (int64_t)j * p->ld) * p->size;
}

static size_t packed_offset(const padded *p, int k, int j) {
    return ((size_t)k * p->cols + j) * p->rows * p->size;
}

padded padded_create(bfly_queue *queue, size_t size, int rows, int cols, int count,
                     const void *packed) {
    padded p = {.size = size, .rows = rows, .cols = cols, .ld = rows + EXTRA_ROWS, .count = count};
    p.stride = (int64_t)p.ld * cols + GAP;
    p.storage = test_buffer_create(queue, NULL, count * p.stride * size);
    p.pointers = test_buffer_create(queue, NULL, count * sizeof(void *));
    p.packed = test_malloc(packed_offset(&p, count, 0));
    for (int k = 0; k < count; k++) {
        ((void **)p.pointers.host)[k] = (char *)p.storage.data + k * p.stride * size;
        for (int j = 0; packed && j < cols; j++)
            memcpy(column(&p, k, j), (const char *)packed + packed_offset(&p, k, j), rows * size);
    }
    test_upload(&p.storage);
    test_upload(&p.pointers);
    return p;
}

void padded_destroy(padded *p) {
    test_buffer_destroy(&p->storage);
    test_buffer_destroy(&p->pointers);
    free(p->packed);
}

static bool is_garbage(const char *from, const char *to) {
    for (; from < to; from++)
        if ((unsigned char)*from != TEST_GARBAGE)
            return false;
    return true;
}

void *padded_fetch(const padded *p) {
    test_download(&p->storage);
    size_t bytes = p->rows * p->size;
    bool untouched = true;
    for (int k = 0; k < p->count; k++)
        for (int j = 0; j < p->cols; j++) {
            memcpy((char *)p->packed + packed_offset(p, k, j), column(p, k, j), bytes);
            const char *next = j + 1 < p->cols ? column(p, k, j + 1) : column(p, k + 1, 0);
            untouched &= is_garbage(column(p, k, j) + bytes, next);
        }
    CHECK(untouched, "the padding of a %d x %d batch was written", p->rows, p->cols);
    return p->packed;
}

void *random_scalars(bfly_type type, int64_t length, uint64_t seed) {
    void *array = test_malloc(length * test_size(type));
    test_fill(type, array, length, seed);
    return array;
}

void *copy_of(bfly_type type, const void *array, int64_t length) {
    size_t bytes = length * test_size(type);
    return memcpy(test_malloc(bytes), array, bytes);
}
