/* bfly_?gesv_batched and bfly_?posv_batched, with each array in each kind of memory. */
#include "suite.h"

typedef enum { IN_QUEUE, PINNED, PAGEABLE, PLACES } place;

typedef struct {
    place a, b, x, info;
    bool in_place, without_info;
} placement;

static void *create_array(bfly_queue *queue, place where, const void *contents, size_t bytes) {
    void *array = NULL;
    if (where == PAGEABLE)
        array = test_malloc(bytes);
    else
        REQUIRE((where == PINNED ? bfly_malloc_pinned : bfly_malloc)(queue, &array, bytes));
    REQUIRE(bfly_copy(queue, array, contents, bytes));
    return array;
}

static void destroy_array(bfly_queue *queue, place where, void *array) {
    if (where == PAGEABLE)
        free(array);
    else
        (where == PINNED ? bfly_free_pinned : bfly_free)(queue, array);
}

/* Host memory is read at once, since the call must not return before it is ready. */
static void fetch(bfly_queue *queue, place where, void *to, const void *array, size_t bytes) {
    if (where == IN_QUEUE)
        REQUIRE(bfly_copy(queue, to, array, bytes));
    else
        memcpy(to, array, bytes);
}

static bool still_holds(bfly_queue *queue, const void *array, const void *contents, size_t bytes) {
    void *now = test_malloc(bytes);
    REQUIRE(bfly_copy(queue, now, array, bytes));
    bool same = memcmp(now, contents, bytes) == 0;
    free(now);
    return same;
}

static void judge_call(const trial *t, bfly_status status, bool with_info) {
    double bound = test_error_bound(t->type, t->n);
    bool all_solved = true;
#pragma omp parallel for reduction(&& : all_solved) if (t->count > 1000)
    for (int64_t k = 0; k < t->count; k++) {
        bool good = t->families[k] < TEST_HILBERT;
        double eta = trial_error(t, k);
        all_solved = all_solved && good;
        CHECK(good ? eta <= bound : isnan(eta), "system %lld has eta %g", (long long)k, eta);
        CHECK(!with_info || outcome_allowed(t, k), "system %lld has info %d", (long long)k,
              t->info[k]);
    }
    CHECK(status == (all_solved ? BFLY_SUCCESS : BFLY_CHECK_INFO), "status %d: %s", status,
          bfly_last_error());
}

static void check_call(const trial *t, placement p) {
    static const char *const names[] = {"queue", "pinned", "pageable"};
    size_t a_bytes = t->count * t->n * t->n * test_size(t->type);
    size_t b_bytes = t->count * t->n * t->nrhs * test_size(t->type);
    size_t info_bytes = t->count * sizeof(int);
    test_context("%c n=%d nrhs=%d count=%lld A %s, B %s, X %s, info %s", test_letter(t->type), t->n,
                 t->nrhs, (long long)t->count, names[p.a], names[p.b],
                 p.in_place ? "is B" : names[p.x], p.without_info ? "NULL" : names[p.info]);
    memset(t->X, TEST_GARBAGE, b_bytes);
    memset(t->info, TEST_GARBAGE, info_bytes);
    void *given = trial_triangles(t), *A = create_array(t->queue, p.a, given, a_bytes);
    void *B = create_array(t->queue, p.b, t->B, b_bytes);
    void *X = create_array(t->queue, p.x, t->X, b_bytes);
    int *info = create_array(t->queue, p.info, t->info, info_bytes);
    void *answer = p.in_place ? B : X;
    int *outcomes = p.without_info ? NULL : info;
    bfly_status status =
        t->options.structure == BFLY_GENERAL
            ? test_gesv_batched(t->queue, t->type, t->n, t->nrhs, A, B, answer, outcomes, t->count)
            : test_posv_batched(t->queue, t->type, t->options.uplo, t->n, t->nrhs, A, B, answer,
                                outcomes, t->count);
    fetch(t->queue, p.in_place ? p.b : p.x, t->X, p.in_place ? B : X, b_bytes);
    fetch(t->queue, p.info, t->info, info, info_bytes);
    judge_call(t, status, !p.without_info);
    CHECK(still_holds(t->queue, A, given, a_bytes), "A was written");
    free(given);
    CHECK(p.in_place || still_holds(t->queue, B, t->B, b_bytes), "B was written");
    destroy_array(t->queue, p.info, info);
    destroy_array(t->queue, p.x, X);
    destroy_array(t->queue, p.b, B);
    destroy_array(t->queue, p.a, A);
}

static placement placement_number(int i) {
    return (placement){
        i % PLACES, i / PLACES % PLACES, i / (PLACES * PLACES) % PLACES, (i + i / PLACES) % PLACES,
        i % 5 == 1, i % 7 == 2};
}

static void placements(bfly_type type) {
    trial t = trial_create(type, TEST_DOMINANT, 5, 2, batch_count(5));
    for (int i = 0; i < PLACES * PLACES * PLACES; i += test.quick ? 4 : 1) {
        trial_draw(&t, t.count - 1, i / 2 % 2 ? TEST_ZERO_ROW : TEST_PERMUTATION, i);
        check_call(&t, placement_number(i));
    }
    trial_destroy(&t);
}

static void sizes(bfly_type type) {
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_DOMINANT, n, 1 + n % 3, batch_count(n));
        trial_draw(&t, 1, TEST_BLOCK_GROWTH, 0);
        check_call(&t, placement_number(n));
        trial_destroy(&t);
    }
}

/* A queue keeps its latest solver, which must not serve the other structure or triangle. */
static void hermitian(bfly_type type) {
    int turn = 0;
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_DEFINITE, n, 1 + n % 3, batch_count(n));
        trial_draw(&t, 1, TEST_ANTI_IDENTITY, 0);
        for (int i = 0; i < 3; i++, turn += 4) {
            t.options.structure = i ? BFLY_POSITIVE_DEFINITE : BFLY_GENERAL;
            t.options.uplo = i % 2;
            check_call(&t, placement_number(turn));
        }
        trial_destroy(&t);
    }
}

static void null_queue(bfly_type type) {
    trial t = trial_create(type, TEST_DOMINANT, 7, 1, batch_count(7));
    t.queue = NULL;
    check_call(&t, (placement){PAGEABLE, PAGEABLE, PAGEABLE, PAGEABLE, false, false});
    trial_destroy(&t);
}

/* Host memory streams through the device in chunks. The one bad system lies in the first of them,
 * or in the last, which is partial. */
static void several_chunks(void) {
    enum { N = 12 };
    static const placement ways[] = {
        {PAGEABLE, PAGEABLE, PAGEABLE, PAGEABLE, .in_place = true},
        {PINNED, PINNED, PINNED, PINNED, .without_info = true},
        {PINNED, IN_QUEUE, PAGEABLE, IN_QUEUE, .in_place = false},
        {PAGEABLE, PINNED, IN_QUEUE, PINNED, .without_info = true},
    };
    if (!test_wants(N))
        return;
    size_t bytes = (size_t)(test.gpu && !test.quick ? 200 : 4) << 20;
    int64_t count = (int64_t)(bytes / (sizeof(bfly_cdouble) * N * N)) + 1;
    trial t = trial_create(BFLY_Z, TEST_DOMINANT, N, 1, count);
    for (int i = 0; i < TEST_LENGTH(ways); i++) {
        trial_draw(&t, 0, i == 1 ? TEST_NAN : TEST_PERMUTATION, i);
        trial_draw(&t, count - 1, i == 2 || i == 3 ? TEST_ZERO_ROW : TEST_PERMUTATION, i);
        check_call(&t, ways[i]);
    }
    trial_destroy(&t);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"placements", .per_type = placements},     {"sizes", .per_type = sizes},
        {"hermitian", .per_type = hermitian},       {"null_queue", .per_type = null_queue},
        {"several_chunks", .once = several_chunks},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
