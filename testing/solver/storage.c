/* The address arithmetic of bfly_batch, written again from its description. */
#include "storage.h"

#include <string.h>

/* The length of a matrix's contiguous runs, and their number. */
typedef struct {
    int64_t length, number;
} runs;

static runs runs_of(const stored_batch *stored, int rows, int columns) {
    return stored->how.layout == BFLY_COL_MAJOR ? (runs){rows, columns} : (runs){columns, rows};
}

static void *matrix_in(const stored_batch *stored, const void *elements, int64_t k) {
    int64_t place = stored->how.pointers ? stored->shape.count - 1 - k : k;
    return test_at(stored->shape.type, elements, stored->how.gap + place * stored->batch.stride);
}

static void make_pointers(stored_batch *stored) {
    stored->pointers =
        test_buffer_create(stored->elements.queue, NULL, stored->shape.count * sizeof(void *));
    for (int64_t k = 0; k < stored->shape.count; k++)
        ((void **)stored->pointers.host)[k] = matrix_in(stored, stored->elements.data, k);
    test_upload(&stored->pointers);
    stored->batch.data = NULL;
    stored->batch.pointers = stored->pointers.data;
}

stored_batch stored_create(bfly_queue *queue, batch_shape shape, storage how) {
    stored_batch stored = {.shape = shape, .how = how};
    runs full = runs_of(&stored, shape.rows, shape.columns);
    int64_t ld = full.length + how.padding;
    int64_t stride = how.shared ? 0 : ld * full.number + how.gap;
    int64_t length = how.gap + (shape.count - 1) * stride + ld * full.number - how.padding;
    stored.elements = test_buffer_create(queue, NULL, length * test_size(shape.type));
    stored.batch = bfly_strided(test_at(shape.type, stored.elements.data, how.gap),
                                how.padding ? ld : 0, stride);
    stored.batch.layout = how.layout;
    if (how.pointers)
        make_pointers(&stored);
    return stored;
}

void stored_destroy(stored_batch *stored) {
    test_buffer_destroy(&stored->elements);
    test_buffer_destroy(&stored->pointers);
}

/* Copies matrix k into the host's mirror, or moves it out and leaves garbage. */
static void transfer(const stored_batch *stored, const void *packed, int64_t k, bool inward) {
    batch_shape shape = stored->shape;
    int rows = shape.sizes ? shape.sizes[k] : shape.rows;
    int columns = shape.square ? rows : shape.columns;
    int64_t ld = stored->batch.ld ? stored->batch.ld : runs_of(stored, rows, columns).length;
    const void *slot = test_at(shape.type, packed, k * shape.rows * shape.columns);
    const void *matrix = matrix_in(stored, stored->elements.host, k);
    bool by_columns = stored->how.layout == BFLY_COL_MAJOR;
    int together = by_columns ? rows : 1;
    size_t bytes = together * test_size(shape.type);
    for (int64_t j = 0; j < columns; j++) {
        for (int64_t i = 0; i < rows; i += together) {
            void *laid = test_at(shape.type, matrix, by_columns ? j * ld : i * ld + j);
            void *plain = test_at(shape.type, slot, i + j * rows);
            memcpy(inward ? laid : plain, inward ? plain : laid, bytes);
            if (!inward)
                memset(laid, TEST_GARBAGE, bytes);
        }
    }
}

void stored_write(const stored_batch *stored, const void *packed) {
    for (int64_t k = 0; k < (stored->how.shared ? 1 : stored->shape.count); k++)
        transfer(stored, packed, k, true);
    test_upload(&stored->elements);
}

bool stored_read(const stored_batch *stored, void *packed) {
    test_download(&stored->elements);
    for (int64_t k = 0; k < stored->shape.count; k++)
        transfer(stored, packed, k, false);
    return test_is_garbage(stored->elements.host, stored->elements.bytes);
}
