/* Hashes rows of coordinates, all moved by one offset. */
#include "common/elementwise.h"
#include "kernels.h"

void BFLY_VARIANT_NAME(bfly_hash)(int64_t count, const int32_t *coords, const int32_t *offset,
                                  int64_t *out) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        out[i] = bfly_hash_row(coords + i * BFLY_COORD_WORDS, offset);
}
