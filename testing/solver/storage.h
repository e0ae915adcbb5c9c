/* Lays packed host matrices out in a queue's memory in any way that bfly_batch can describe, with
 * garbage between them, and gathers them back. */
#ifndef TESTING_STORAGE_H
#define TESTING_STORAGE_H

#include "testing.h"

/* All zero is packed and column-major. */
typedef struct {
    bfly_layout layout;
    int padding;   /* elements after each column, or each row */
    int gap;       /* elements before the first matrix and between matrices */
    bool pointers; /* through a pointer array, in reverse order */
    bool shared;   /* stride 0 */
} storage;

/* On the host, matrix k is packed at the start of the k-th slot of rows x columns elements. */
typedef struct {
    bfly_type type;
    int rows, columns;
    int64_t count;
    const int *sizes; /* unless NULL, each matrix's rows */
    bool square;      /* sizes gives its columns too */
} batch_shape;

typedef struct {
    batch_shape shape;
    storage how;
    test_buffer elements, pointers;
    bfly_batch batch;
} stored_batch;

/* A batch of garbage. */
stored_batch stored_create(bfly_queue *queue, batch_shape shape, storage how);
void stored_destroy(stored_batch *stored);

void stored_write(const stored_batch *stored, const void *packed);

/* Returns whether everything between the matrices is still garbage. */
bool stored_read(const stored_batch *stored, void *packed);

#endif
