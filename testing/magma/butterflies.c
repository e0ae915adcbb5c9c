/* bfly's butterflies against dense products from their definition. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dense.h"
#include "padded.h"

typedef enum { PRBT, MV, MTV, TRANSFORMS } transform;
typedef enum { STRIDED, POINTERS, HOST_WEIGHTS, HOST_MEMORY, PLACES } place;

static bfly_status apply(bfly_type type, transform which, int n, int cols, bfly_batch X,
                         const void *u, const void *v, int count) {
    if (which == PRBT)
        return TYPED(type, bfly_, prbt_batched, test.queue, n, X, u, v, count);
    if (which == MV)
        return TYPED(type, bfly_, prbt_mv_batched, test.queue, n, cols, v, X, count);
    return TYPED(type, bfly_, prbt_mtv_batched, test.queue, n, cols, u, X, count);
}

static void compare(bfly_type type, transform which, place where, int n, int nrhs, int count) {
    static const char *const names[] = {"prbt", "prbt_mv", "prbt_mtv"};
    static const char *const places[] = {"strided", "pointers", "host weights", "host memory"};
    int cols = which == PRBT ? n : nrhs;
    test_context("%s, %d x %d, count %d, %s", names[which], n, cols, count, places[where]);
    int64_t length = (int64_t)n * cols * count;
    void *expected = random_scalars(type, length, n), *u = random_scalars(type, 4 * n, ~n);
    void *v = test_at(type, u, 2 * n);
    test_buffer weights = test_buffer_create(test.queue, u, 4 * test_size(type) * n);
    padded X = padded_create(where == HOST_MEMORY ? NULL : test.queue, test_size(type), n, cols,
                             count, expected);

    const void *w = where >= HOST_WEIGHTS ? u : weights.data;
    bfly_batch batch = padded_batch(&X, where == POINTERS || where == HOST_WEIGHTS);
    REQUIRE(apply(type, which, n, cols, batch, w, test_at(type, w, 2 * n), count));
    if (which == PRBT)
        dense_prbt(type, n, u, v, expected, count);
    else
        dense_apply(type, which == MTV, n, which == MTV ? u : v, expected, (int64_t)cols * count);
    double error = test_distance(type, length, padded_fetch(&X), expected) / test_eps(type);
    CHECK(error < THRESHOLD, "differs from the definition by %.3g eps", error);
    CHECK(test_unchanged(&weights), "the butterflies were written");

    padded_destroy(&X);
    test_buffer_destroy(&weights);
    free(expected);
    free(u);
}

static void compare_all(bfly_type type, place where, int n, int nrhs, int count) {
    for (transform which = PRBT; which < TRANSFORMS && test_wants(n); which++)
        compare(type, which, where, n, nrhs, count);
}

static void small_orders(bfly_type type) {
    for (int n = 1; n <= (test.quick ? 13 : 70); n++)
        compare_all(type, n / 4 % 2 ? STRIDED : POINTERS, n, 1 + n % 3, 11);
}

/* Every residue mod 4, on both sides of the order where the GPU changes kernels. */
static void large_orders(bfly_type type) {
    static const int orders[] = {129, 513, 85,  127, 128, 130, 257, 509,
                                 510, 511, 512, 514, 515, 516, 1029};
    for (int i = 0; i < (test.quick ? 2 : TEST_LENGTH(orders)); i++)
        compare_all(type, i % 2 ? STRIDED : POINTERS, orders[i], 3, orders[i] < 500 ? 5 : 2);
}

static void counts(bfly_type type) {
    for (int n = 7; n <= 10; n++) {
        compare_all(type, STRIDED, n, 300, 1);
        compare_all(type, POINTERS, n, 2, test.quick ? 301 : 2003);
    }
    compare_all(type, STRIDED, 2, 1, test.quick ? 1001 : 70001);
}

static void host_memory(bfly_type type) {
    for (place where = HOST_WEIGHTS; where < PLACES; where++) {
        compare_all(type, where, 9, 2, 37);
        compare_all(type, where, 6, 1, 1);
    }
}

static void generator(bfly_type type) {
    enum { N = 50, LENGTH = 4 * N };
    size_t bytes = LENGTH * test_size(type);
    void *w[3];
    for (int i = 0; i < 3; i++) {
        w[i] = test_malloc(bytes);
        REQUIRE(TYPED(type, bfly_, prbt_generate, N, i / 2, w[i], test_at(type, w[i], 2 * N)));
    }
    CHECK(memcmp(w[0], w[1], bytes) == 0, "one seed gave two results");
    CHECK(memcmp(w[0], w[2], bytes) != 0, "two seeds gave one result");
    CHECK(memcmp(w[0], test_at(type, w[0], 2 * N), bytes / 2) != 0, "u is v");
    bfly_cdouble sum = 0;
    for (int i = 0; i < LENGTH; i++) {
        bfly_cdouble d = test_get(type, w[0], i);
        CHECK(fabs(log(cabs(d))) <= 0.05 + 4 * test_eps(type), "|w[%d]| is %g", i, cabs(d));
        sum += d;
    }
    CHECK(cabs(sum) < 4 * sqrt(LENGTH), "the phases do not cancel: their sum is %g", cabs(sum));
    for (int i = 0; i < 3; i++)
        free(w[i]);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"small orders", .per_type = small_orders},
        {"large orders", .per_type = large_orders},
        {"counts", .per_type = counts},
        {"host memory", .per_type = host_memory},
        {"generator", .per_type = generator},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
