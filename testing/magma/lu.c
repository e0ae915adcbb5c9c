/* bfly's raw LU against LAPACK: factors, pivots, info, solutions and inverses. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "padded.h"

/* Both sides of each size at which a back end changes kernels. The first few make the quick run. */
static const int orders[] = {3, 8,  13, 32, 33, 70, 100, 129, 1,  2,   4,   5,
                             9, 16, 17, 31, 48, 64, 65,  96,  97, 128, 200, 300};
enum { QUICK_ORDERS = 8 };

typedef struct {
    bfly_type type;
    int m, n, count;
    bool pivoted, by_pointers;
} problem;

static int least(int a, int b) {
    return a < b ? a : b;
}

static void *matrix(const problem *p, const void *batch, int k) {
    return test_at(p->type, batch, (int64_t)k * p->m * p->n);
}

static void for_orders(bfly_type type, void (*run)(problem)) {
    for (int i = 0; i < (test.quick ? QUICK_ORDERS : TEST_LENGTH(orders)); i++) {
        int n = orders[i], count = n > 64 ? 3 : (test.quick ? 5 : 37);
        for (int pivoted = 0; pivoted < 2 && test_wants(n); pivoted++)
            run((problem){type, n, n, count, pivoted, (i + pivoted) % 2});
    }
}

static void describe(const problem *p, const char *what) {
    test_context("%s, %d x %d, count %d, %s, %s", what, p->m, p->n, p->count,
                 p->pivoted ? "pivoted" : "unpivoted", p->by_pointers ? "pointers" : "strided");
}

/* Matrices in which one entry dominates each column, so that rounding cannot change the pivots. It
 * is on the diagonal unless the problem is pivoted. */
static void *clear_pivots(const problem *p) {
    void *batch = random_scalars(p->type, (int64_t)p->m * p->n * p->count, p->m);
    int *row = test_malloc(p->m * sizeof *row);
    test_random random = {p->n};
    for (int k = 0; k < p->count; k++) {
        for (int i = 0; i < p->m; i++) {
            int other = p->pivoted ? test_below(&random, i + 1) : i;
            row[i] = i;
            row[i] = row[other];
            row[other] = i;
        }
        for (int j = 0; j < least(p->m, p->n); j++)
            test_set(p->type, matrix(p, batch, k), row[j] + j * p->m,
                     test_complex(-3, 1) * (p->m + 4));
    }
    free(row);
    return batch;
}

/* ---- getrf ---------------------------------------------------------------------------------- */

typedef struct {
    padded lu, pivots;
    test_buffer info;
} factors;

static bfly_batch pivot_batch(const problem *p, const factors *f) {
    return p->pivoted ? padded_batch(&f->pivots, p->by_pointers) : bfly_no_batch();
}

static factors upload(const problem *p, const void *A, const int *pivots) {
    return (factors){padded_create(test.queue, test_size(p->type), p->m, p->n, p->count, A),
                     padded_create(test.queue, sizeof(int), least(p->m, p->n), 1, p->count, pivots),
                     test_buffer_create(test.queue, NULL, p->count * sizeof(int))};
}

static factors factor(const problem *p, const void *A) {
    factors f = upload(p, A, NULL);
    REQUIRE(TYPED(p->type, bfly_, getrf_batched, test.queue, p->m, p->n,
                  padded_batch(&f.lu, p->by_pointers), pivot_batch(p, &f), f.info.data, p->count));
    padded_fetch(&f.lu);
    padded_fetch(&f.pivots);
    test_download(&f.info);
    return f;
}

static void release(factors *f) {
    padded_destroy(&f->lu);
    padded_destroy(&f->pivots);
    test_buffer_destroy(&f->info);
}

/* Factors A both ways, and frees it. */
static void compare_with_lapack(const problem *p, void *A) {
    int steps = least(p->m, p->n), *pivots = test_malloc(steps * sizeof *pivots);
    factors f = factor(p, A);
    for (int k = 0; k < p->count; k++) {
        int info = test_getrf(p->type, p->m, p->n, matrix(p, A, k), pivots);
        int got_info = ((int *)f.info.host)[k], *got = (int *)f.pivots.packed + k * steps;
        CHECK(got_info == info, "matrix %d: info is %d, and LAPACK's %d", k, got_info, info);
        for (int i = 0; p->pivoted && i < steps; i++)
            if (!CHECK(got[i] == pivots[i], "matrix %d: pivot %d is %d, and LAPACK's %d", k, i,
                       got[i], pivots[i]))
                break;
        double error =
            test_distance(p->type, p->m * p->n, matrix(p, f.lu.packed, k), matrix(p, A, k));
        CHECK((info && !p->pivoted) || error < THRESHOLD * test_eps(p->type),
              "matrix %d: the factors differ from LAPACK's by %.3g", k, error);
    }
    release(&f);
    free(pivots);
    free(A);
}

static void square(problem p) {
    describe(&p, "getrf");
    compare_with_lapack(&p, clear_pivots(&p));
}

static void oblong(problem p) {
    const int n = p.n, shapes[][2] = {{n, (n + 1) / 2}, {(n + 1) / 2, n}, {n, 1}, {1, n}};
    for (int i = 0; i < (test.quick ? 2 : TEST_LENGTH(shapes)); i++) {
        p.m = shapes[i][0];
        p.n = shapes[i][1];
        square(p);
    }
}

/* Every other matrix has a zero column, and a zero last column, of which info names the first. */
static void zero_pivots(problem p) {
    describe(&p, "getrf with zero columns");
    bool pivoted = p.pivoted;
    p.pivoted = false; /* past a zero column, only dominance on the diagonal keeps pivots clear */
    void *A = clear_pivots(&p);
    p.pivoted = pivoted;
    size_t bytes = p.m * test_size(p.type);
    for (int k = 0; k < p.count; k += 2) {
        memset(test_at(p.type, matrix(&p, A, k), k * p.n / p.count * p.m), 0, bytes);
        memset(test_at(p.type, matrix(&p, A, k), (p.n - 1) * p.m), 0, bytes);
    }
    compare_with_lapack(&p, A);
}

/* The pivot is the first entry of the largest |re| + |im|, even where another's modulus is more. */
static void ties(problem p) {
    if (!p.pivoted || p.m < 3)
        return;
    p.n = 1;
    describe(&p, "getrf with ties");
    void *A = random_scalars(p.type, p.m * p.count, 0);
    for (int k = 0; k < p.count; k++) {
        int first = k * (p.m - 2) / p.count;
        bfly_cdouble largest = test_complex(16, 16);
        test_set(p.type, matrix(&p, A, k), first, test_is_complex(p.type) ? 30 : 15);
        test_set(p.type, matrix(&p, A, k), first + 1, largest);
        test_set(p.type, matrix(&p, A, k), p.m - 1, -largest);
    }
    compare_with_lapack(&p, A);
}

/* ---- getrs and getri ------------------------------------------------------------------------ */

static void check_solutions(const problem *p, bfly_op op, int nrhs, const void *A, const void *B,
                            const padded *X) {
    double error = test_worst_error(p->type, op, p->n, nrhs, A, B, padded_fetch(X), p->count);
    CHECK(error < THRESHOLD * sqrt(p->n) * test_eps(p->type),
          "op %d, %d columns: the backward error is %.3g", (int)op, nrhs, error);
}

static void solve(const problem *p, const void *A, const factors *f, bfly_op op, int nrhs) {
    void *B = random_scalars(p->type, (int64_t)p->n * nrhs * p->count, op);
    padded X = padded_create(test.queue, test_size(p->type), p->n, nrhs, p->count, B);
    REQUIRE(TYPED(p->type, bfly_, getrs_batched, test.queue, op, p->n, nrhs,
                  padded_batch(&f->lu, p->by_pointers), pivot_batch(p, f),
                  padded_batch(&X, p->by_pointers), p->count));
    check_solutions(p, op, nrhs, A, B, &X);
    CHECK(test_unchanged(&f->lu.storage) && test_unchanged(&f->pivots.storage),
          "getrs wrote to the factors");
    padded_destroy(&X);
    free(B);
}

static padded invert(const problem *p, const factors *f) {
    padded X = padded_create(test.queue, test_size(p->type), p->n, p->n, p->count, NULL);
    memset(f->info.host, TEST_GARBAGE, f->info.bytes);
    test_upload(&f->info);
    REQUIRE(TYPED(p->type, bfly_, getri_batched, test.queue, p->n,
                  padded_batch(&f->lu, p->by_pointers), pivot_batch(p, f),
                  padded_batch(&X, p->by_pointers), f->info.data, p->count));
    test_download(&f->info);
    return X;
}

static void *solvable(const problem *p) {
    return p->pivoted ? random_scalars(p->type, (int64_t)p->n * p->n * p->count, 1)
                      : clear_pivots(p);
}

static void own_factors(problem p) {
    describe(&p, "getrf, then getrs and getri");
    void *A = solvable(&p);
    factors f = factor(&p, A);
    solve(&p, A, &f, BFLY_NO_TRANS, 1);
    padded X = invert(&p, &f);
    check_solutions(&p, BFLY_NO_TRANS, p.n, A, NULL, &X);
    for (int k = 0; k < p.count; k++)
        CHECK(((int *)f.info.host)[k] == 0, "info[%d] is %d", k, ((int *)f.info.host)[k]);
    padded_destroy(&X);
    release(&f);
    free(A);
}

static void lapack_factors(problem p) {
    describe(&p, "getrs on LAPACK's factors");
    void *A = solvable(&p), *LU = copy_of(p.type, A, (int64_t)p.n * p.n * p.count);
    int *pivots = test_malloc(sizeof *pivots * p.n * p.count);
    for (int k = 0; k < p.count; k++)
        test_getrf(p.type, p.n, p.n, matrix(&p, LU, k), pivots + k * p.n);
    factors f = upload(&p, LU, pivots);
    static const int widths[] = {1, 3, 19};
    for (bfly_op op = BFLY_NO_TRANS; op <= BFLY_CONJ_TRANS; op++)
        solve(&p, A, &f, op, widths[(op + p.n) % TEST_LENGTH(widths)]);
    release(&f);
    free(pivots);
    free(LU);
    free(A);
}

static void singular_inverse(problem p) {
    describe(&p, "getri with a zero pivot");
    p.count = 2;
    void *A = solvable(&p);
    int zero = p.n / 2;
    memset(test_at(p.type, matrix(&p, A, 1), zero * p.n), 0, p.n * test_size(p.type));
    factors f = factor(&p, A);
    padded X = invert(&p, &f);
    const int *info = f.info.host;
    CHECK(info[0] == 0 && info[1] == zero + 1, "info is %d, %d, not 0, %d", info[0], info[1],
          zero + 1);
    padded_destroy(&X);
    release(&f);
    free(A);
}

static void getrf(bfly_type type) {
    for_orders(type, square);
    for_orders(type, oblong);
}

static void pivot_choice(bfly_type type) {
    for_orders(type, zero_pivots);
    for_orders(type, ties);
}

static void getrs(bfly_type type) {
    for_orders(type, lapack_factors);
}

static void getri(bfly_type type) {
    for_orders(type, own_factors);
    for_orders(type, singular_inverse);
}

/* More systems than a grid's second dimension could number. */
static void long_batch(bfly_type type) {
    own_factors((problem){type, 2, 2, test.quick ? 1001 : 70001, true, true});
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"getrf", .per_type = getrf},           {"zero pivots and ties", .per_type = pivot_choice},
        {"getrs", .per_type = getrs},           {"getri", .per_type = getri},
        {"long batch", .per_type = long_batch},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
