/* The coordinate hash against its definition, to the bit. */
#include <stdlib.h>

#include "arrays.h"

static int64_t defined_hash(const int32_t *row, const int32_t *offset) {
    uint64_t h = 14695981039346656037U;
    for (int j = 0; j < 4; j++) {
        int64_t value = (int64_t)row[j] + (j > 0 && offset ? offset[j - 1] : 0);
        h = (h ^ (uint32_t)value) * 1099511628211U;
    }
    return (int64_t)(h >> 60 ^ h << 4 >> 4);
}

/* The expected values come from arithmetic on unbounded integers. */
void hash_known_values(void) {
    const int32_t rows[][4] = {{0, 0, 0, 0}, {1, 2, 3, 4}, {-1, INT32_MIN, INT32_MAX, -7}};
    const int64_t expected[] = {947293587111810033, 1043250130249414742, 1122166987758181167};
    int64_t out[TEST_LENGTH(rows)];
    REQUIRE(bfly_hash_coords(test.queue, TEST_LENGTH(rows), (const int32_t *)rows, out));
    for (int i = 0; i < TEST_LENGTH(rows); i++)
        CHECK(out[i] == expected[i], "row %d hashes to %lld", i, (long long)out[i]);

    const int32_t row[] = {-1, INT32_MAX, INT32_MIN, 0}, offset[] = {1, -1, -7};
    REQUIRE(bfly_hash_coords_offsets(test.queue, 1, row, 1, offset, out));
    CHECK(out[0] == expected[2], "offsets do not wrap around");
}

static int32_t *random_words(int64_t count, uint64_t first) {
    int32_t *words = test_malloc((size_t)count * sizeof *words);
    for (int64_t i = 0; i < count; i++)
        words[i] = (int32_t)draw_bits(first + (uint64_t)i);
    return words;
}

/* The form without offsets if `moved` is false, when offset_count is 1. */
static void check_call(int64_t count, bool moved, int64_t offset_count, const placement *where) {
    int32_t *rows = random_words(4 * count, 0), *moves = random_words(3 * offset_count, UINT32_MAX);
    array coords = array_create(where, 0, sizeof *rows, rows, 4 * (size_t)count * sizeof *rows);
    array offsets =
        array_create(where, 1, sizeof *moves, moves, 3 * (size_t)offset_count * sizeof *moves);
    array out = array_create(where, 2, sizeof(int64_t), NULL,
                             (size_t)(count * offset_count) * sizeof(int64_t));
    REQUIRE(moved ? bfly_hash_coords_offsets(test.queue, count, coords.data, offset_count,
                                             offsets.data, out.data)
                  : bfly_hash_coords(test.queue, count, coords.data, out.data));
    const int64_t *got = array_read(&out);
    int64_t right = 0, total = count * offset_count;
    while (right < total && got[right] == defined_hash(rows + right % count * 4,
                                                       moved ? moves + right / count * 3 : NULL))
        right++;
    CHECK(right == total, "row %lld is wrong at offset %lld of %lld", (long long)(right % count),
          (long long)(right / count), (long long)offset_count);
    CHECK(test_unchanged(&coords.buffer) && test_unchanged(&offsets.buffer),
          "an input was written");
    array_destroy(&coords);
    array_destroy(&offsets);
    array_destroy(&out);
    free(rows);
    free(moves);
}

static void check_shape(bfly_type unused, int64_t count, const placement *where) {
    (void)unused;
    check_call(count, false, 1, where);
    check_call(count, true, 3, where);
}

void hash_shapes(void) {
    for_each_shape(check_shape, BFLY_S, 4 * sizeof(int32_t) + 3 * sizeof(int64_t));
}

/* The last has more offsets than the rows of a CUDA grid take in one pass. */
void hash_many_offsets(void) {
    check_call(1001, true, 27, &in_queue_memory);
    check_call(515, true, 125, &in_queue_memory);
    if (!test.quick)
        check_call(3, true, 2100001, &in_queue_memory);
}
