/* Every error exit of the utilities: its status, its message, and that nothing is written. */
#include <string.h>

#include "arrays.h"

/* Room for the arrays of one call, of COUNT elements each. */
enum { COUNT = 4, SLOT_BYTES = 256, SLOTS = 4 };

static test_buffer room;

static char *slot(int which) {
    return (char *)room.data + which * SLOT_BYTES;
}

static void open_room(void) {
    char bytes[SLOTS * SLOT_BYTES];
    for (int i = 0; i < TEST_LENGTH(bytes); i++)
        bytes[i] = (char)(i % 61);
    room = test_buffer_create(test.queue, bytes, sizeof bytes);
}

static bool mentions(const char *message, const char *name) {
    const char *separators = " ,.:;'()";
    for (const char *at = message; *at; at += strspn(at, separators)) {
        size_t length = strcspn(at, separators);
        if (length == strlen(name) && strncmp(at, name, length) == 0)
            return true;
        at += length;
    }
    return false;
}

static void expect(int line, bfly_status got, bfly_status expected, const char *name) {
    CHECK(got == expected, "line %d: the status is %d, not %d", line, got, expected);
    CHECK(!name || mentions(bfly_last_error(), name), "line %d: \"%s\" does not name %s", line,
          bfly_last_error(), name);
    CHECK(test_unchanged(&room), "line %d: an array was written", line);
}

#define REFUSED(name, call) expect(__LINE__, call, BFLY_ERROR_ARGUMENT, name)
#define TOO_LARGE(call) expect(__LINE__, call, BFLY_ERROR_LIMIT, NULL)
#define EMPTY(call) expect(__LINE__, call, BFLY_SUCCESS, NULL)

void divide_errors(bfly_type type) {
    open_room();
    char *a = slot(0), *b = slot(1), *c = slot(2), *out = slot(3);
    EMPTY(call_divide(type, 0, NULL, NULL, NULL, 0, NULL));
    REFUSED("count", call_divide(type, -1, a, b, c, 0, out));
    REFUSED("delta", call_divide(type, COUNT, a, b, c, -1e-12, out));
    REFUSED("delta", call_divide(type, COUNT, a, b, c, NAN, out));
    REFUSED("a", call_divide(type, COUNT, NULL, b, c, 0, out));
    REFUSED("b", call_divide(type, COUNT, a, NULL, c, 0, out));
    REFUSED("c", call_divide(type, COUNT, a, b, NULL, 0, out));
    REFUSED("out", call_divide(type, COUNT, a, b, c, 0, NULL));
    REFUSED("out", call_divide(type, COUNT, a, b, c, 0, b + test_size(type)));
    REFUSED("b", call_divide(type, COUNT, a, b + 1, c, 0, out));
    if (test.gpu)
        REFUSED("c", call_divide(type, COUNT, a, b, c + test_size(type) / 2, 0, out));
    TOO_LARGE(call_divide(type, INT64_MAX, a, b, c, 0, out));
    test_buffer_destroy(&room);
}

void trig_errors(bfly_type type) {
    open_room();
    char *x = slot(0), *s = slot(1), *c = slot(2), *inside_x = x + test_size(type);
    for (trig_function f = SIN; f < TRIG_FUNCTIONS; f++) {
        EMPTY(call_trig(f, type, 0, NULL, NULL, NULL));
        REFUSED("count", call_trig(f, type, -1, x, s, c));
        REFUSED("x", call_trig(f, type, COUNT, NULL, s, c));
        REFUSED("x", call_trig(f, type, COUNT, x + 1, s, c));
        TOO_LARGE(call_trig(f, type, INT64_MAX, x, s, c));
        if (f != COS) {
            REFUSED("s", call_trig(f, type, COUNT, x, NULL, c));
            REFUSED("s", call_trig(f, type, COUNT, x, inside_x, c));
        }
        if (f != SIN) {
            REFUSED("c", call_trig(f, type, COUNT, x, s, NULL));
            REFUSED("c", call_trig(f, type, COUNT, x, s, inside_x));
        }
    }
    REFUSED("c", call_trig(SINCOS, type, COUNT, x, s, s));
    REFUSED("c", call_trig(SINCOS, type, COUNT, x, x, x));
    test_buffer_destroy(&room);
}

void hash_errors(void) {
    open_room();
    bfly_queue *queue = test.queue;
    void *coords = slot(0), *offsets = slot(1), *out = slot(2);
    EMPTY(bfly_hash_coords(queue, 0, NULL, NULL));
    REFUSED("count", bfly_hash_coords(queue, -1, coords, out));
    REFUSED("coords", bfly_hash_coords(queue, COUNT, NULL, out));
    REFUSED("out", bfly_hash_coords(queue, COUNT, coords, NULL));
    REFUSED("out", bfly_hash_coords(queue, COUNT, coords, coords));
    TOO_LARGE(bfly_hash_coords(queue, INT64_MAX, coords, out));

    EMPTY(bfly_hash_coords_offsets(queue, 0, NULL, 2, NULL, NULL));
    EMPTY(bfly_hash_coords_offsets(queue, COUNT, NULL, 0, NULL, NULL));
    REFUSED("count", bfly_hash_coords_offsets(queue, -1, coords, 0, offsets, out));
    REFUSED("offset_count", bfly_hash_coords_offsets(queue, COUNT, coords, -1, offsets, out));
    REFUSED("coords", bfly_hash_coords_offsets(queue, COUNT, NULL, 2, offsets, out));
    REFUSED("offsets", bfly_hash_coords_offsets(queue, COUNT, coords, 2, NULL, out));
    REFUSED("out", bfly_hash_coords_offsets(queue, COUNT, coords, 2, offsets, NULL));
    REFUSED("out", bfly_hash_coords_offsets(queue, COUNT, coords, 2, offsets, offsets));
    TOO_LARGE(bfly_hash_coords_offsets(queue, INT32_MAX, coords, INT32_MAX, offsets, out));
    test_buffer_destroy(&room);
}
