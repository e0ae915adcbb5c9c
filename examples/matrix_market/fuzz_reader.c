/* A libFuzzer target: any bytes give a matrix within the limits, or a line and a printable cause.
 */
#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>

#include "reader.h"

enum { MAX_SIZE = 32, RIGHT_HAND_ROWS = 3 };

static bool is_sound(const mtx_matrix *m, int rows) {
    return m->entries && m->columns >= 1 && m->columns <= MAX_SIZE &&
           m->rows == (rows == MTX_SQUARE ? m->columns : rows);
}

static bool is_explained(const mtx_error *error, size_t size) {
    for (const char *c = error->cause; *c; c++)
        if (!isprint((unsigned char)*c))
            return false;
    return error->cause[0] != '\0' && error->line >= 1 && (size_t)error->line <= size + 1;
}

static void try_reading(const uint8_t *data, size_t size, int rows) {
    FILE *file = fmemopen((void *)data, size, "rb");
    if (!file)
        abort();
    mtx_matrix m;
    mtx_error error;
    const bool read = mtx_read(file, rows, MAX_SIZE, &m, &error);
    if (read ? !is_sound(&m, rows) : m.entries || !is_explained(&error, size))
        abort();
    free(m.entries);
    fclose(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    try_reading(data, size, MTX_SQUARE);
    try_reading(data, size, RIGHT_HAND_ROWS);
    return 0;
}
