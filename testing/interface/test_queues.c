/* Queues, memory, copies and names, with their error exits. */
#include <string.h>

#include "refusal.h"

enum { ALIGNMENT = 256 };

static void names(void) {
    CHECK(strcmp(bfly_version(), BFLY_VERSION) == 0, "the version is %s", bfly_version());
    CHECK(strcmp(bfly_info_name(BFLY_ILL_CONDITIONED), "ill-conditioned") == 0, "wrong name");
    /* Each value has a name of its own, and so has -1, which stands for all others. */
    for (int i = 0; i <= BFLY_UNCHECKED; i++)
        for (int j = -1; j < i; j++)
            CHECK(strcmp(bfly_info_name(i), bfly_info_name(j)) != 0, "info %d and %d", i, j);
    for (int i = 0; i <= BFLY_ROUTE_CHOLESKY; i++)
        for (int j = -1; j < i; j++)
            CHECK(strcmp(bfly_route_name(i), bfly_route_name(j)) != 0, "routes %d and %d", i, j);
    CHECK(strcmp(bfly_info_name(BFLY_UNCHECKED + 1), bfly_info_name(-1)) == 0 &&
              strcmp(bfly_route_name(BFLY_ROUTE_CHOLESKY + 1), bfly_route_name(-1)) == 0,
          "a value past the last has a name");
}

static void queues(void) {
    bfly_queue *queue = NULL;
    REQUIRE(bfly_queue_create(&queue, BFLY_DEVICE_AUTO));
    int expected = bfly_device_count() > 0 ? 0 : BFLY_DEVICE_CPU;
    CHECK(bfly_queue_device(queue) == expected, "AUTO took device %d", bfly_queue_device(queue));
    CHECK(expected == 0 || strstr(bfly_last_error(), "CUDA device 0"),
          "AUTO took the CPU, and the reason is '%s'", bfly_last_error());
    bfly_queue_destroy(queue);
    CHECK((bfly_queue_stream(test.queue) != NULL) == test.gpu, "only a GPU has a stream");
    CHECK((strncmp(bfly_queue_name(test.queue), "CPU (", strlen("CPU (")) != 0) == test.gpu,
          "the name is %s", bfly_queue_name(test.queue));
    CHECK(bfly_queue_device(NULL) == BFLY_DEVICE_CPU && !bfly_queue_stream(NULL) &&
              strstr(bfly_queue_name(NULL), "CPU") && bfly_queue_sync(NULL) == BFLY_SUCCESS,
          "the NULL queue is not the CPU");
    bfly_queue_destroy(NULL);
    bfly_plan_destroy(NULL);
    bfly_factors_destroy(NULL);
}

static void bad_queues(void) {
    bfly_queue *queue = NULL;
    int absent = bfly_device_count();
    INVALID(bfly_queue_create(NULL, BFLY_DEVICE_CPU), "queue");
    INVALID(bfly_queue_create(NULL, BFLY_DEVICE_AUTO), "queue");
    INVALID(bfly_queue_create(&queue, BFLY_DEVICE_AUTO - 1), "device");
    INVALID(bfly_queue_create_on_stream(NULL, 0, NULL), "queue");
    INVALID(bfly_queue_create_on_stream(&queue, BFLY_DEVICE_CPU, NULL), "device");
    REFUSED(bfly_queue_create(&queue, absent), BFLY_ERROR_NO_DEVICE, "CUDA");
    REFUSED(bfly_queue_create_on_stream(&queue, absent, NULL), BFLY_ERROR_NO_DEVICE, "CUDA");
    CHECK(!queue, "a refused call wrote the queue");
}

static void check_allocator(bfly_status (*allocate)(bfly_queue *, void **, size_t),
                            void (*release)(bfly_queue *, void *)) {
    const char text[] = "butterfly";
    char back[sizeof text] = "";
    void *memory = back;
    INVALID(allocate(test.queue, NULL, 1), "memory");
    REFUSED(allocate(test.queue, &memory, SIZE_MAX), BFLY_ERROR_MEMORY, "memory");
    CHECK(memory == back, "a refused call wrote the address");
    REQUIRE(allocate(test.queue, &memory, 0));
    CHECK(!memory, "zero bytes gave an address");
    release(test.queue, NULL);
    REQUIRE(allocate(test.queue, &memory, sizeof text));
    CHECK((uintptr_t)memory % ALIGNMENT == 0, "%p is not aligned", memory);
    REQUIRE(bfly_copy(test.queue, memory, text, sizeof text));
    REQUIRE(bfly_copy(test.queue, back, memory, sizeof text));
    CHECK(memcmp(back, text, sizeof text) == 0, "the copy differs");
    release(test.queue, memory);
}

static void memory(void) {
    check_allocator(bfly_malloc, bfly_free);
    check_allocator(bfly_malloc_pinned, bfly_free_pinned);
}

/* To the queue, within it, and back, each with other pitches. */
static void pitched_copies(void) {
    const char from[] = "abc..def..ghi";
    char to[] = "___________";
    test_buffer first = test_buffer_create(test.queue, NULL, 9);
    test_buffer second = test_buffer_create(test.queue, NULL, 17);
    REQUIRE(bfly_copy_async(test.queue, first.data, 3, from, 5, 3, 3));
    REQUIRE(bfly_copy_async(test.queue, second.data, 7, first.data, 3, 3, 3));
    REQUIRE(bfly_copy_async(test.queue, to, 4, second.data, 7, 3, 3));
    REQUIRE(bfly_queue_sync(test.queue));
    CHECK(strcmp(to, "abc_def_ghi") == 0, "the copy is %s", to);
    CHECK(test_is_garbage((char *)test_download(&second) + 3, 4), "a gap was written");
    test_buffer_destroy(&second);
    test_buffer_destroy(&first);
}

static void bad_copies(void) {
    bfly_queue *queue = test.queue;
    char from[] = "abcdefgh", to[] = "________";
    CHECK(bfly_copy(queue, NULL, NULL, 0) == BFLY_SUCCESS &&
              bfly_copy_async(queue, NULL, 0, NULL, 0, 4, 0) == BFLY_SUCCESS,
          "an empty copy failed");
    INVALID(bfly_copy(queue, NULL, from, 4), "to");
    INVALID(bfly_copy(queue, to, NULL, 4), "from");
    INVALID(bfly_copy(queue, from + 1, from, 4), "overlaps");
    INVALID(bfly_copy_async(queue, to, 3, from, 4, 4, 2), "to_pitch");
    INVALID(bfly_copy_async(queue, to, 4, from, 3, 4, 2), "from_pitch");
    REFUSED(bfly_copy(queue, to, from, SIZE_MAX), BFLY_ERROR_LIMIT, "overflows");
    REFUSED(bfly_copy_async(queue, to, 4, from, 4, 4, SIZE_MAX / 2), BFLY_ERROR_LIMIT, "overflows");
    CHECK(strcmp(to, "________") == 0 && strcmp(from, "abcdefgh") == 0, "a refused copy wrote");
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"names", .once = names},
        {"queues", .once = queues},
        {"bad_queues", .once = bad_queues},
        {"memory", .once = memory},
        {"pitched_copies", .once = pitched_copies},
        {"bad_copies", .once = bad_copies},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
