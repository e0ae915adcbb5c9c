/* Inputs of the kinds that have broken other solvers, each with its known answer. */
#include <sys/mman.h>

#include "suite.h"

enum { MOST_N = 3 };

typedef struct {
    const char *name;
    int n;
    bfly_op op;
    bfly_cdouble A[MOST_N][MOST_N], b[MOST_N], x[MOST_N]; /* A by rows */
} small_system;

static trial create_small(bfly_type type, const small_system *system) {
    trial t = trial_create(type, TEST_IDENTITY, system->n, 1, 1);
    t.op = system->op;
    for (int i = 0; i < t.n; i++) {
        test_set(type, t.B, i, system->b[i]);
        for (int j = 0; j < t.n; j++)
            test_set(type, t.A, i + j * t.n, system->A[i][j]);
    }
    return t;
}

static void check_answer(bfly_type type, const small_system *system) {
    const double tolerance = 64 * test_eps(type);
    trial t = create_small(type, system);
    for (int i = 0; i < METHODS * 2; i++) {
        t.options.method = i % METHODS;
        t.call = i < METHODS ? CALL_SOLVE : CALL_FACTORED;
        trial_check(&t);
        for (int j = 0; j < t.n; j++) {
            bfly_cdouble x = test_get(type, t.X, j);
            CHECK(cabs(x - system->x[j]) <= tolerance * cabs(system->x[j]), "%s: x[%d] = %g%+gi",
                  system->name, j, creal(x), cimag(x));
        }
    }
    trial_destroy(&t);
}

static void known_answers(bfly_type type) {
    static const small_system real[] = {
        {"zero diagonal", 2, BFLY_NO_TRANS, {{0, 5}, {-2, 0}}, {10, 6}, {-3, 2}},
        {"small pivot",
         3,
         BFLY_NO_TRANS,
         {{1, 1, 0}, {1, 1.0001, 1}, {2, 0, 1}},
         {2, 3.0001, 3},
         {1, 1, 1}},
        {"tiny entry", 2, BFLY_NO_TRANS, {{1, 0}, {0, 1e-20}}, {1, 1}, {1, 1e20}},
        {"transpose", 2, BFLY_TRANS, {{4, 1}, {-2, 3}}, {2, 4}, {1, 1}},
    };
    static const small_system imaginary[] = {
        {"transpose", 2, BFLY_TRANS, {{2, I}, {1, 3}}, {3, 3 + I}, {1, 1}},
        {"adjoint", 2, BFLY_CONJ_TRANS, {{2, I}, {1, 3}}, {3, 3 - I}, {1, 1}},
    };
    for (int i = 0; i < TEST_LENGTH(real); i++)
        check_answer(type, &real[i]);
    for (int i = 0; i < TEST_LENGTH(imaginary) && test_is_complex(type); i++)
        check_answer(type, &imaginary[i]);
}

static void singular_but_consistent(bfly_type type) {
    trial t = create_small(type, &(small_system){.n = 2, .A = {{2, 4}, {1, 2}}, .b = {2, 1}});
    t.families[0] = TEST_RANK_ONE;
    for (t.options.method = 0; (int)t.options.method < METHODS; t.options.method++)
        trial_check(&t);
    trial_destroy(&t);
}

static void equal_rows(bfly_type type) {
    enum { N = 22 };
    if (!test_wants(N))
        return;
    trial t = trial_create(type, TEST_EQUAL_ROWS, N, 1, test.quick ? 9 : 5000);
    trial_check(&t);
    trial_destroy(&t);
}

/* I, a bad system, and 2 I. */
static void bad_neighbour(bfly_type type) {
    enum { N = 3 };
    static const double spoilers[] = {NAN, INFINITY, -INFINITY};
    for (int method = 0; method < METHODS; method++) {
        trial t = trial_create(type, TEST_IDENTITY, N, 1, 3);
        t.options.method = method;
        t.families[1] = TEST_RANK_ONE;
        for (int i = 0; i < N * N; i++) {
            test_set(type, trial_a(&t, 1), i, 1);
            test_set(type, trial_a(&t, 2), i, 2 * test_get(type, t.A, i));
        }
        trial_check(&t);
        for (int i = 0; i < 2 * TEST_LENGTH(spoilers); i++) {
            trial_draw(&t, 1, TEST_IDENTITY, 0);
            test_fill(type, trial_b(&t, 1), N, 0);
            test_set(type, i % 2 ? trial_a(&t, 1) : trial_b(&t, 1), i % N, spoilers[i / 2]);
            t.families[1] = TEST_NAN;
            trial_check(&t);
        }
        trial_destroy(&t);
    }
}

/* NaN in any column of B outranks a singular A, however that is found. */
static void singular_with_nan(bfly_type type) {
    enum { NRHS = 10 };
    for (int n = next_sample_size(1); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_ZERO_ROW, n, NRHS, 2);
        for (int64_t i = 0; i < (int64_t)n * n; i++)
            test_set(type, trial_a(&t, 1), i, 1);
        t.families[1] = TEST_RANK_ONE;
        test_set(type, trial_b(&t, 0), 0, NAN);
        test_set(type, trial_b(&t, 1), (int64_t)n * NRHS - 1, INFINITY);
        for (int i = 0; i < 4; i++) {
            t.call = i == 1 ? CALL_FACTORED : i == 2 ? CALL_FACTORS_ONLY : CALL_SOLVE;
            t.a.shared = i == 3;
            t.options.method = (n + i) % METHODS;
            trial_run(&t);
            for (int k = 0; k < t.count; k++)
                judge_outcome(&t, k, BFLY_NOT_FINITE);
        }
        trial_destroy(&t);
    }
}

static void zero_right_hand_side(bfly_type type) {
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_DOMINANT, n, 2, 3);
        memset(t.B, 0, (size_t)3 * n * test_size(type));
        for (int method = BFLY_METHOD_RBT; method <= BFLY_METHOD_PIVOT; method++) {
            t.options.method = method;
            trial_check(&t);
            CHECK(test_distance(type, (int64_t)3 * n, t.X, t.B) == 0, "x is not zero");
        }
        trial_destroy(&t);
    }
}

static void overall_scale(bfly_type type) {
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_DOMINANT, n, 1, 3);
        for (int k = 2; k >= 1; k--) {
            double factor = k == 1 ? far_out(type) : 1 / far_out(type);
            memcpy(trial_a(&t, k), t.A, (size_t)n * n * test_size(type));
            memcpy(trial_b(&t, k), t.B, n * test_size(type));
            test_scale(type, trial_a(&t, k), (int64_t)n * n, factor);
            test_scale(type, trial_b(&t, k), n, factor);
        }
        for (int method = BFLY_METHOD_RBT; method < METHODS; method++) {
            t.options.method = method;
            trial_check(&t);
            for (int k = 1; k <= 2; k++)
                CHECK(test_distance(type, n, trial_x(&t, k), t.X) <= 4 * test_error_bound(type, n),
                      "system %d has another answer", k);
        }
        trial_destroy(&t);
    }
}

/* A and b are multiplied by powers of far_out(), or taken to the very ends of the range. */
static void range_of_answers(bfly_type type) {
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        trial t = trial_create(type, TEST_DOMINANT, n, 1, TEST_RANGES);
        for (int k = 0; k < t.count; k++) {
            test_scale(type, trial_a(&t, k), (int64_t)n * n, nth_range(type, k).a / n);
            t.families[k] = nth_range(type, k).a == 0 ? TEST_ZERO_COLUMN : TEST_DOMINANT;
            for (int i = 0; i < n; i++)
                test_set(type, trial_b(&t, k), i, test_complex(1.5, -1.25) * nth_range(type, k).b);
        }
        for (int i = 0; i < 4; i++) {
            t.options.method = i % 2 ? BFLY_METHOD_PIVOT : BFLY_METHOD_RBT;
            t.call = i / 2 ? CALL_FACTORED : CALL_SOLVE;
            trial_run(&t);
            for (int k = 0; k < t.count; k++)
                judge_outcome(&t, k, nth_range(type, k).info);
        }
        trial_destroy(&t);
    }
}

/* Every entry of x is the same, and so is every entry of A's first row. The rounding errors in a
 * running sum of such terms do not cancel: they grow like n, and the bound only like sqrt(n). */
static void equal_terms(bfly_type type) {
    static const int orders[] = {100, 142, 300, 700};
    for (int i = 0; i < (test.quick ? 1 : TEST_LENGTH(orders)); i++) {
        int n = orders[i];
        if (!test_wants(n))
            continue;
        trial t = trial_create(type, TEST_FOURIER, n, 24, 1);
        for (int64_t k = 0; k < (int64_t)n * t.nrhs; k++)
            if (k % n > 0)
                test_set(type, t.B, k, 0);
        for (int method = BFLY_METHOD_RBT; method <= BFLY_METHOD_PIVOT; method++) {
            t.options.method = method;
            trial_check(&t);
        }
        trial_destroy(&t);
    }
}

/* Around the limit of a CUDA grid's y and z. The last system falls back. */
static void many_systems(bfly_type type) {
    static const int counts[] = {65537, 65535, 65536, 1000000};
    for (int i = 0; i < (test.quick ? 1 : TEST_LENGTH(counts)) && test_wants(2); i++) {
        trial t = trial_create(type, TEST_DOMINANT, 2, 1, counts[i]);
        trial_draw(&t, t.count - 1, TEST_ANTI_IDENTITY, 0);
        t.options.method = i % 2 ? BFLY_METHOD_AUTO : BFLY_METHOD_NOPIV;
        trial_check(&t);
        trial_destroy(&t);
    }
}

static void many_right_hand_sides(bfly_type type) {
    enum { N = 3 };
    static const int columns[] = {1025, 70000};
    for (int i = 0; i < (test.quick ? 1 : TEST_LENGTH(columns)) && test_wants(N); i++) {
        trial t = trial_create(type, TEST_IDENTITY, N, columns[i], 2);
        int64_t length = t.count * N * t.nrhs;
        test_scale(type, t.A, t.count * N * N, 4);
        trial_check(&t);
        test_scale(type, t.X, length, 4);
        CHECK(test_distance(type, length, t.X, t.B) <= 2 * test_error_bound(type, N),
              "X is not B / 4");
        trial_destroy(&t);
    }
}

static void exact_buffers(bfly_type type) {
    static const int counts[] = {1, 3, 33};
    for (int n = next_sample_size(0); n; n = next_sample_size(n)) {
        for (int i = 0; i < TEST_LENGTH(counts) - (test.quick && n > 32); i++) {
            trial t = trial_create(type, TEST_GAUSSIAN, n, 1, counts[i]);
            t.options.caller_workspace = 1;
            t.a.padding = t.b.padding = t.x.padding = (n + i) % 2;
            trial_check(&t);
            trial_destroy(&t);
        }
    }
}

/* Address space that is touched in two places only. The host reserves no memory for it. */
static void *create_vast(size_t bytes) {
    void *memory = NULL;
    if (test.gpu)
        return bfly_malloc(test.queue, &memory, bytes) == BFLY_SUCCESS ? memory : NULL;
    memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                  -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static void solve_far_apart(bfly_type type, int n, void *vast, int64_t stride) {
    trial t = trial_create(type, TEST_GAUSSIAN, n, 1, 2);
    const trial_staging *s = &t.staged;
    size_t column = n * test_size(type);
    char *B = vast, *A = B + column;
    size_t far = stride * test_size(type);
    trial_draw(&t, 1, TEST_BLOCK_GROWTH, 0);
    trial_stage(&t);
    for (int k = 0; k < t.count; k++) {
        REQUIRE(bfly_copy(t.queue, A + k * far, trial_a(&t, k), n * column));
        REQUIRE(bfly_copy(t.queue, B + k * far, trial_b(&t, k), column));
    }
    REQUIRE(bfly_solve(s->plan, t.op, bfly_strided(A, 0, stride), bfly_strided(B, 0, stride),
                       bfly_strided(B, 0, stride), s->info.data, s->details.data, t.count, NULL));
    trial_collect(&t);
    for (int k = 0; k < t.count; k++)
        REQUIRE(bfly_copy(t.queue, trial_x(&t, k), B + k * far, column));
    trial_judge(&t);
    trial_release(&t);
    trial_destroy(&t);
}

/* Each system's b and A lie together, more than 2^31 elements from the other's. */
static void wide_offsets(bfly_type type) {
    enum { ROOM = 1 << 20 };
    const int64_t stride = ((int64_t)1 << 31) + ROOM;
    size_t bytes = (stride + ROOM) * test_size(type);
    void *vast = test.gpu && test.quick ? NULL : create_vast(bytes);
    if (!vast) {
        test_skip("needs room for 2^31 elements, and on a GPU the full mode");
        return;
    }
    for (int n = next_sample_size(0); n; n = next_sample_size(n))
        solve_far_apart(type, n, vast, stride);
    if (test.gpu)
        bfly_free(test.queue, vast);
    else
        munmap(vast, bytes);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"known_answers", .per_type = known_answers},
        {"singular_but_consistent", .per_type = singular_but_consistent},
        {"equal_rows", .per_type = equal_rows},
        {"bad_neighbour", .per_type = bad_neighbour},
        {"singular_with_nan", .per_type = singular_with_nan},
        {"zero_right_hand_side", .per_type = zero_right_hand_side},
        {"overall_scale", .per_type = overall_scale},
        {"range_of_answers", .per_type = range_of_answers},
        {"equal_terms", .per_type = equal_terms},
        {"many_systems", .per_type = many_systems},
        {"many_right_hand_sides", .per_type = many_right_hand_sides},
        {"exact_buffers", .per_type = exact_buffers},
        {"wide_offsets", .per_type = wide_offsets},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
