/* Hashes rows of coordinates, all moved by one offset. */
#include "common/elementwise.h"
#include "kernels.h"

void BFLY_VARIANT_NAME(bfly_hash)(int64_t count, const int32_t *coords, const int32_t *offset,
                                  int64_t *out) {
    /* Two lanes do not make up for the lack of a 64-bit vector multiply. */
#pragma omp simd if (BFLY_VECTOR_BYTES > 16)
    for (int64_t i = 0; i < count; i++)
        out[i] = bfly_hash_row(coords + i * BFLY_COORD_WORDS, offset);
}
