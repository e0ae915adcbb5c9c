/* <bfly/device.cuh> keeps the promise of bfly.h, on the solver's families and by its judge. */
#include <stdio.h>

#include "shapes.h"
#include "suite.h"

/* Turns go through the ways to run a job. */
enum { WITH_IDLERS = 1, IN_PLACE = 2, WAYS = 4 };

typedef void shape_test(bfly_type type, const device_shape *shape);

static const device_shape *shapes_of(bfly_type type) {
    const device_shape *const lists[] = {device_shapes_S, device_shapes_D, device_shapes_C,
                                         device_shapes_Z};
    return lists[type];
}

static void for_each_shape(bfly_type type, shape_test *each) {
    for (const device_shape *shape = shapes_of(type); shape->n; shape++)
        if (test_wants(shape->n))
            each(type, shape);
}

static bool is_definite(const device_shape *shape) {
    return shape->structure == BFLY_POSITIVE_DEFINITE;
}

/* Of well-conditioned matrices. */
static trial create(bfly_type type, const device_shape *shape, int nrhs, int count) {
    trial t = trial_create(type, is_definite(shape) ? TEST_DEFINITE : TEST_DOMINANT, shape->n, nrhs,
                           count);
    t.options.structure = shape->structure;
    t.estimates = true;
    return t;
}

static void collect(void *to, test_buffer *from) {
    memcpy(to, test_download(from), from->bytes);
    test_buffer_destroy(from);
}

/* As trial_run(). */
static void run(trial *t, const device_shape *shape, int turn, bool one_by_one) {
    const size_t column_bytes = t->count * t->n * test_size(t->type);
    void *triangles = trial_triangles(t);
    test_buffer a = test_buffer_create(test.queue, triangles, column_bytes * t->n);
    test_buffer b = test_buffer_create(test.queue, t->B, column_bytes * t->nrhs);
    test_buffer x = test_buffer_create(test.queue, turn & IN_PLACE ? t->B : NULL, b.bytes);
    test_buffer info = test_buffer_create(test.queue, NULL, t->count * sizeof *t->info);
    test_buffer details = test_buffer_create(test.queue, NULL, t->count * sizeof *t->details);
    test_buffer errors = test_buffer_create(test.queue, NULL, t->count * sizeof *t->errors);
    REQUIRE(bfly_queue_sync(test.queue));
    test_context("%c n=%d nrhs=%d, %s on %d threads, turn %d", test_letter(t->type), t->n, t->nrhs,
                 is_definite(shape) ? "definite" : "general", shape->threads, turn);
    const char *error = shape->run(&(device_job){
        a.data, turn & IN_PLACE ? x.data : b.data, x.data, info.data, details.data, errors.data,
        (int)t->count, t->nrhs, t->options.tolerance, one_by_one, turn & WITH_IDLERS, false});
    CHECK(!error, "%s", error);
    CHECK(test_unchanged(&a) && test_unchanged(&b), "A or B has changed");
    collect(t->X, &x);
    collect(t->info, &info);
    collect(t->details, &details);
    collect(t->errors, &errors);
    test_buffer_destroy(&a);
    test_buffer_destroy(&b);
    free(triangles);
}

/* Groups of 2 or 4 have no Cholesky route. */
static int first_route(const device_shape *shape) {
    const bool cholesky = is_definite(shape) && (shape->threads == 1 || shape->threads >= 8);
    return cholesky ? BFLY_ROUTE_CHOLESKY : BFLY_ROUTE_PARTIAL_PIVOTING;
}

/* Any number of columns, at once or from the same factors, with the same bits beside any
 * neighbours. */
static void columns_in(bfly_type type, const device_shape *shape) {
    static const int widths[] = {1, 2, 17, 4};
    const int count = shape->threads < 32 ? 1 + 40 / shape->threads : 2;
    for (int turn = 0; turn < WAYS; turn++) {
        const int nrhs = shape->by_vectors && turn == 2 ? 3 : widths[turn];
        trial t = create(type, shape, nrhs, count), twin = create(type, shape, nrhs, count);
        run(&t, shape, turn, turn == 3);
        run(&twin, shape, WAYS - 1 - turn, turn == 3);
        for (int k = 0; k < count; k++) {
            judge_outcome(&t, k, BFLY_SOLVED);
            judge_same_bits(&t, k, &twin, k);
            CHECK(t.details[k].route == first_route(shape), "system %d took %s", k,
                  bfly_route_name(t.details[k].route));
        }
        judge_digits(&t);
        trial_destroy(&twin);
        trial_destroy(&t);
    }
}

static void draw_families(trial *t, const device_shape *shape, int turn) {
    for (int k = 0; k < t->count; k++)
        trial_draw(t, k,
                   is_definite(shape) ? test_hermitian_families[(k + turn) % test_hermitian_count]
                                      : (test_family)((k + turn) % TEST_GENERAL_FAMILIES),
                   (uint64_t)turn * BFLY_MAX_N + t->n);
}

/* Good and bad systems side by side. An operand is the number of turns. */
static void families_in(bfly_type type, const device_shape *shape) {
    const int usual = test.quick ? (shape->n <= 16 ? WAYS : 1) : shape->n <= 16 ? 60 : 2 * WAYS;
    const int turns = test.operand ? (int)strtol(test.operand, NULL, 10) : usual;
    for (int turn = type; turn < (int)type + turns; turn++) {
        const int count = is_definite(shape) ? test_hermitian_count : TEST_GENERAL_FAMILIES;
        trial t = create(type, shape, shape->by_vectors ? 1 : 1 + turn % 3, count);
        draw_families(&t, shape, turn);
        if (turn / WAYS % 2)
            trial_draw_products(&t, turn);
        run(&t, shape, turn, false);
        for (int k = 0; k < count; k++) {
            CHECK(outcome_allowed(&t, k), "system %d (%s) is %s", k,
                  test_family_name(t.families[k]), bfly_info_name(t.info[k]));
            judge_outcome(&t, k, t.info[k]);
        }
        judge_digits(&t);
        trial_destroy(&t);
    }
}

static void range_in(bfly_type type, const device_shape *shape) {
    const int n = shape->n;
    trial t = create(type, shape, 1, TEST_RANGES);
    for (int k = 0; k < t.count; k++) {
        for (int i = 0; i < n * n; i++)
            test_set(type, trial_a(&t, k), i, i % (n + 1) ? 0.25 / n : 1);
        test_scale(type, trial_a(&t, k), (int64_t)n * n, nth_range(type, k).a);
        for (int i = 0; i < n; i++)
            test_set(type, trial_b(&t, k), i, test_complex(1.5, -1.25) * nth_range(type, k).b);
    }
    run(&t, shape, IN_PLACE, false);
    for (int k = 0; k < t.count; k++)
        judge_outcome(&t, k, nth_range(type, k).info);
    trial_destroy(&t);
}

/* A column that only the final routes can scale comes between two that need nothing. A NaN in the
 * last column undoes all the others of its solve, but none of other solves. */
static void late_columns_in(bfly_type type, const device_shape *shape) {
    const int n = shape->n, nrhs = shape->threads > 32 || shape->by_vectors ? 3 : 10;
    for (int one_by_one = shape->by_vectors; one_by_one < 2; one_by_one++) {
        trial t = create(type, shape, nrhs, 3);
        test_scale(type, test_at(type, t.B, (int64_t)(nrhs - 2) * n), n,
                   test_is_double(type) ? 0x1p1012 : 0x1p118);
        test_set(type, trial_b(&t, 1), one_by_one ? 0 : nrhs * n - 1, NAN);
        run(&t, shape, IN_PLACE, one_by_one);
        judge_outcome(&t, 0, BFLY_SOLVED);
        judge_outcome(&t, 2, BFLY_SOLVED);
        if (!one_by_one)
            judge_outcome(&t, 1, BFLY_NOT_FINITE);
        else
            CHECK(t.info[1] == BFLY_NOT_FINITE &&
                      test_backward_error(type, BFLY_NO_TRANS, n, nrhs - 1, trial_a(&t, 1),
                                          test_at(type, trial_b(&t, 1), n),
                                          test_at(type, trial_x(&t, 1), n)) <=
                          test_error_bound(type, n),
                  "a NaN in one solve has spoilt the next");
        trial_destroy(&t);
    }
}

/* Factors that have fallen back serve again, and so does the verdict on a singular matrix. */
static void hard_factors_in(bfly_type type, const device_shape *shape) {
    trial t = create(type, shape, 2, 2);
    trial_draw(&t, 0, is_definite(shape) ? TEST_LAST_PIVOT_NEGATIVE : TEST_GROWTH, 0);
    trial_draw(&t, 1, is_definite(shape) ? TEST_DEPENDENT_VARIABLE : TEST_LAPLACIAN, 0);
    /* A singular matrix is flagged even where b = 0, so its first solve must not vouch for it. */
    memset(trial_b(&t, 1), 0, shape->n * test_size(type));
    run(&t, shape, 0, true);
    judge_outcome(&t, 0, BFLY_SOLVED);
    judge_digits(&t);
    CHECK(t.info[1] != BFLY_SOLVED, "a singular matrix is solved");
    if (is_definite(shape))
        CHECK(t.details[0].route == BFLY_ROUTE_PARTIAL_PIVOTING, "an indefinite matrix took %s",
              bfly_route_name(t.details[0].route));
    else if (ldexp(test_eps(type), shape->n - 1) > 1 << 10)
        CHECK(t.details[0].route == BFLY_ROUTE_COMPLETE_PIVOTING, "the growth matrix took %s",
              bfly_route_name(t.details[0].route));
    trial_destroy(&t);
}

static void least_tolerance_in(bfly_type type, const device_shape *shape) {
    trial t = create(type, shape, 1, shape->n <= 16 ? 16 : 4);
    t.options.tolerance = 4 * test_eps(type);
    for (int k = 0; k < t.count; k++)
        trial_draw(&t, k, k % 2 || is_definite(shape) ? TEST_MICROPHONES : TEST_GAUSSIAN, 1);
    run(&t, shape, 0, false);
    for (int k = 0; k < t.count; k++)
        CHECK(t.info[k] == BFLY_SOLVED ? digits_of(&t, k).error <= t.options.tolerance
                                       : !is_regular(&t, k),
              "system %d is %s, with an error of %.3g eps", k, bfly_info_name(t.info[k]),
              digits_of(&t, k).error / test_eps(type));
    trial_destroy(&t);
}

#define ON_EACH_SHAPE(name)                                                                        \
    static void name(bfly_type type) {                                                             \
        for_each_shape(type, name##_in);                                                           \
    }
ON_EACH_SHAPE(columns)
ON_EACH_SHAPE(families)
ON_EACH_SHAPE(range)
ON_EACH_SHAPE(late_columns)
ON_EACH_SHAPE(hard_factors)
ON_EACH_SHAPE(least_tolerance)

/* A trap ends all work on the card, so this takes one group, of a block if the operand says so. */
static int desert(const char *kind) {
    const device_shape *shape = shapes_of(BFLY_S);
    while (shape->threads <= (strcmp(kind, "block") == 0 ? 32 : 1))
        shape++;
    bfly_queue *queue = test_open_queue("gpu");
    const test_buffer a = test_buffer_create(queue, NULL, sizeof(float) * shape->n * shape->n);
    device_job job = {.A = a.data, .count = 1};
    job.info = test_buffer_create(queue, NULL, sizeof *job.info).data;
    job.details = test_buffer_create(queue, NULL, sizeof *job.details).data;
    job.errors = test_buffer_create(queue, NULL, sizeof *job.errors).data;
    const char *whole = shape->run(&job);
    job.with_deserter = true;
    const char *deserted = shape->run(&job);
    printf("whole: %s; deserted: %s\n", whole ? whole : "ran", deserted ? deserted : "ran");
    return !whole && deserted ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"columns", .per_type = columns},
        {"families", .per_type = families},
        {"range", .per_type = range},
        {"late_columns", .per_type = late_columns},
        {"hard_factors", .per_type = hard_factors},
        {"least_tolerance", .per_type = least_tolerance},
    };
    if (argc == 4 && strcmp(argv[2], "--desert") == 0)
        return desert(argv[3]);
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
