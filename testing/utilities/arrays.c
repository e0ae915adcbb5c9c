/* Places a call's arrays at chosen addresses, in the queue's memory or the host's. */
#include "arrays.h"

#include <string.h>

enum { GUARD_BYTES = 64, SEVERAL_CHUNKS_BYTES = 30 << 20 };

const placement in_queue_memory = {"aligned", {0}, {false}};

array array_create(const placement *where, int which, size_t alignment, const void *contents,
                   size_t bytes) {
    array a = {.start = GUARD_BYTES + (size_t)where->shift[which] * alignment, .bytes = bytes};
    bfly_queue *owner = where->on_host[which] ? NULL : test.queue;
    a.buffer = test_buffer_create(owner, NULL, a.start + bytes + (contents ? 0 : GUARD_BYTES));
    a.data = (char *)a.buffer.data + a.start;
    if (contents) {
        memcpy((char *)a.buffer.host + a.start, contents, bytes);
        test_upload(&a.buffer);
    }
    return a;
}

const void *array_read(const array *a) {
    const unsigned char *bytes = test_download(&a->buffer);
    for (size_t i = 0; i < a->start; i++)
        CHECK(bytes[i] == TEST_GARBAGE, "wrote %zu bytes before an array", a->start - i);
    for (size_t i = a->start + a->bytes; i < a->buffer.bytes; i++)
        CHECK(bytes[i] == TEST_GARBAGE, "wrote byte %zu of an array of %zu", i - a->start,
              a->bytes);
    return bytes + a->start;
}

void array_destroy(array *a) {
    test_buffer_destroy(&a->buffer);
}

static void try_shape(void (*check)(bfly_type, int64_t, const placement *), bfly_type type,
                      int64_t count, const placement *where) {
    test_context("type %c, count %lld, %s", test_letter(type), (long long)count, where->name);
    check(type, count, where);
}

void for_each_shape(void (*check)(bfly_type, int64_t, const placement *), bfly_type type,
                    size_t item_bytes) {
    static const int64_t counts[] = {1, 3, 33, 2051, 2, 4, 5, 16, 17, 255, 1024, 2048, 4099, 33001};
    static const placement in_memory[] = {
        {"all shifted by 1", {1, 1, 1, 1}, {false}},
        {"all shifted by 3", {3, 3, 3, 3}, {false}},
        {"shifted apart", {0, 1, 2, 3}, {false}},
    };
    static const placement staged[] = {
        {"on the host", {1, 0, 3, 2}, {true, true, true, true}},
        {"first and last on the host", {0, 1, 0, 1}, {true, false, false, true}},
        {"middle ones on the host", {1, 0, 1, 0}, {false, true, true, false}},
    };
    for (int i = 0; i < (test.quick ? 4 : TEST_LENGTH(counts)); i++) {
        try_shape(check, type, counts[i], &in_queue_memory);
        for (int p = 0; p < TEST_LENGTH(in_memory); p++)
            try_shape(check, type, counts[i], &in_memory[p]);
        for (int p = 0; test.gpu && p < TEST_LENGTH(staged); p++)
            try_shape(check, type, counts[i], &staged[p]);
    }
    if (test.gpu && !test.quick)
        try_shape(check, type, (int64_t)(SEVERAL_CHUNKS_BYTES / item_bytes) | 1, &staged[0]);
}
