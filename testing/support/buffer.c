/* Mirrored arrays. */
#include "buffer.h"

#include <stdlib.h>
#include <string.h>

#include "harness.h"

enum { ALIGNMENT = 256 };

bool test_is_garbage(const void *host, size_t bytes) {
    const unsigned char *first = host;
    return bytes == 0 || (*first == TEST_GARBAGE && memcmp(first, first + 1, bytes - 1) == 0);
}

static bool on_cpu(const test_buffer *buffer) {
    return bfly_queue_device(buffer->queue) == BFLY_DEVICE_CPU;
}

test_buffer test_buffer_create(bfly_queue *queue, const void *contents, size_t bytes) {
    test_buffer buffer = {queue, NULL, test_malloc(bytes), bytes};
    if (contents)
        memcpy(buffer.host, contents, bytes);
    else
        memset(buffer.host, TEST_GARBAGE, bytes);
    /* bfly_malloc may round a size up, which would hide an overrun from AddressSanitizer. */
    if (on_cpu(&buffer))
        REQUIRE(posix_memalign(&buffer.data, ALIGNMENT, bytes));
    else
        REQUIRE(bfly_malloc(queue, &buffer.data, bytes));
    test_upload(&buffer);
    return buffer;
}

void test_buffer_destroy(test_buffer *buffer) {
    if (on_cpu(buffer))
        free(buffer->data);
    else
        bfly_free(buffer->queue, buffer->data);
    free(buffer->host);
    *buffer = (test_buffer){0};
}

void test_upload(const test_buffer *buffer) {
    REQUIRE(bfly_copy(buffer->queue, buffer->data, buffer->host, buffer->bytes));
}

void *test_download(const test_buffer *buffer) {
    REQUIRE(bfly_copy(buffer->queue, buffer->host, buffer->data, buffer->bytes));
    return buffer->host;
}

bool test_unchanged(const test_buffer *buffer) {
    test_buffer now = *buffer;
    now.host = test_malloc(buffer->bytes);
    bool same = memcmp(test_download(&now), buffer->host, buffer->bytes) == 0;
    free(now.host);
    return same;
}
