/* An array in a queue's memory with a separate copy on the host. Both have exactly the size asked
 * for, so that a sanitizer sees any access past the end. */
#ifndef TESTING_BUFFER_H
#define TESTING_BUFFER_H

#include <stdbool.h>

#include <bfly.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The byte that fills what nothing should read or write: NaN as a real, -1 as an integer. */
enum { TEST_GARBAGE = 0xff };
bool test_is_garbage(const void *host, size_t bytes);

typedef struct {
    bfly_queue *queue;
    void *data; /* in the queue's memory, aligned to 256 bytes */
    void *host;
    size_t bytes;
} test_buffer;

/* Both copies start as `contents`, or as garbage if that is NULL. */
test_buffer test_buffer_create(bfly_queue *queue, const void *contents, size_t bytes);
void test_buffer_destroy(test_buffer *buffer);

void test_upload(const test_buffer *buffer);

/* Waits for the queue, and returns the host's copy. */
void *test_download(const test_buffer *buffer);

/* Whether the queue's copy still equals the host's. */
bool test_unchanged(const test_buffer *buffer);

#ifdef __cplusplus
}
#endif

#endif
