/* What happens when the device is full. This takes all its memory for a moment, so it runs alone.
 */
#include "cuda_check.h"
#include "lifetime.h"
#include "suite.h"

enum {
    STEP_BYTES = 2 << 20, /* the unit in which CUDA takes memory from the card */
    STEPS = 512,          /* more than the trials need */
    RELIEF_BYTES = 1 << 30,
    MOST_BLOCKS = 256
};

static void *relief, *blocks[MOST_BLOCKS];
static int block_count;

static size_t free_bytes(void) {
    size_t available = 0, total = 0;
    REQUIRE_CUDA(cudaMemGetInfo(&available, &total));
    return available;
}

static void take_the_rest(void) {
    for (size_t bytes = free_bytes(); bytes >= STEP_BYTES && block_count < MOST_BLOCKS;) {
        if (bfly_malloc(test.queue, &blocks[block_count], bytes) == BFLY_SUCCESS)
            block_count++;
        else
            bytes /= 2;
    }
}

static void relieve(void) {
    bfly_free(test.queue, relief);
    relief = NULL;
}

/* Returns memory step by step until the work succeeds, so that each large allocation fails once. */
static void starve(trial *t) {
    void *steps[STEPS];
    int held = 0, failures = 0;
    for (; held < STEPS; held++)
        REQUIRE(bfly_malloc(test.queue, &steps[held], STEP_BYTES));
    REQUIRE(bfly_malloc(test.queue, &relief, RELIEF_BYTES));
    take_the_rest();
    while (held > 0 && live_once(t, relieve) != BFLY_SUCCESS) {
        REQUIRE(bfly_malloc(test.queue, &relief, RELIEF_BYTES));
        failures++;
        for (int i = 0; i <= failures / 4 && held > 0; i++)
            bfly_free(test.queue, steps[--held]);
    }
    CHECK(failures > 0 && held > 0, "%d attempts failed, with %d steps left", failures, held);
    relieve();
    while (held > 0)
        bfly_free(test.queue, steps[--held]);
    while (block_count > 0)
        bfly_free(test.queue, blocks[--block_count]);
}

static void check_starved(int n, int count) {
    trial t = trial_create(BFLY_C, TEST_DOMINANT, n, 1, count);
    trial_describe(&t);
    REQUIRE(live_once(&t, relieve)); /* CUDA loads kernels at their first use, and keeps them */
    size_t before = free_bytes();
    starve(&t);
    CHECK(free_bytes() >= before, "%zu bytes leaked", before - free_bytes());
    trial_destroy(&t);
}

static void full_device(void) {
    if (test.quick) {
        test_skip("a sanitizer needs device memory too");
        return;
    }
    check_starved(8, 8000);
    check_starved(150, 20);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {{"full_device", .once = full_device}};
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
