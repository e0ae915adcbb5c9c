/* The error exits of the functions that solve. One argument at a time is spoilt in a call that
 * otherwise succeeds, and nothing may be written. */
#include "refusal.h"
#include "suite.h"

enum { N = 4, COUNT = 3, ELEMENTS = N * N };

enum {
    GESV = 1 << 0,
    SOLVE = 1 << 1,
    INVERT = 1 << 2,
    FACTOR = 1 << 3,
    FACTORED = 1 << 4,
    LOGDET = 1 << 5,
    RCOND = 1 << 6,
    FUNCTIONS = 7,
    /* Those that take an argument. */
    WITH_B = SOLVE | FACTORED,
    WITH_X = WITH_B | INVERT,
    WITH_INFO = WITH_X | FACTOR,
    WITH_A = WITH_INFO | RCOND,
    WITH_PLAN = WITH_A | LOGDET,
    WITH_FACTORS = FACTOR | FACTORED | LOGDET | RCOND
};

typedef struct {
    int n, nrhs;
    int64_t count;
    bfly_op op;
    bfly_plan *plan;
    bfly_factors *factors;
    bfly_batch A, B, X;
    int *info;
    bfly_detail *details;
    void *workspace, *sign, *real;
} arguments;

static trial fixture;
static test_buffer signs, reals;
static arguments good;

static bfly_status call(int function, const arguments *a) {
    switch (function) {
    case GESV:
        return test_gesv_batched(test.queue, fixture.type, a->n, a->nrhs, a->A.data, a->B.data,
                                 (void *)a->X.data, a->info, a->count);
    case SOLVE:
        return bfly_solve(a->plan, a->op, a->A, a->B, a->X, a->info, a->details, a->count,
                          a->workspace);
    case INVERT:
        return bfly_invert(a->plan, a->A, a->X, a->info, a->details, a->count, a->workspace);
    case FACTOR:
        return bfly_factor(a->plan, a->A, a->factors, a->info, a->details, a->workspace);
    case FACTORED:
        return bfly_solve_factored(a->plan, a->op, a->factors, a->A, a->B, a->X, a->info,
                                   a->details, a->count, a->workspace);
    case LOGDET:
        return bfly_logdet(a->plan, a->factors, a->sign, a->real);
    default:
        return bfly_rcond(a->plan, a->factors, a->A, a->real, a->workspace);
    }
}

static void set_up(bfly_type type) {
    const trial_staging *s = &fixture.staged;
    fixture = trial_create(type, TEST_DOMINANT, N, N, COUNT);
    fixture.call = CALL_FACTORED;
    fixture.options.caller_workspace = 1;
    trial_stage(&fixture);
    signs = test_buffer_create(test.queue, NULL, COUNT * test_size(type));
    reals = test_buffer_create(test.queue, NULL, COUNT * test_size(test_real_type(type)));
    good = (arguments){
        N,          N,          COUNT,      BFLY_NO_TRANS, s->plan,         s->factors,
        s->a.batch, s->b.batch, s->x.batch, s->info.data,  s->details.data, s->workspace.data,
        signs.data, reals.data};
    REQUIRE(
        bfly_factor(s->plan, s->a.batch, s->factors, s->factor_info.data, NULL, good.workspace));
    test_download(&s->workspace);
}

/* Nothing was written, and the good arguments do succeed. */
static void tear_down(void) {
    const trial_staging *s = &fixture.staged;
    const test_buffer *all[] = {&s->a.elements, &s->b.elements, &s->x.elements, &s->info,
                                &s->details,    &s->workspace,  &signs,         &reals};
    trial_describe(&fixture);
    for (int i = 0; i < TEST_LENGTH(all); i++)
        CHECK(test_unchanged(all[i]), "a refused call wrote array %d", i);
    for (int i = 0; i < FUNCTIONS; i++)
        REQUIRE(call(1 << i, &good));
    trial_collect(&fixture);
    trial_judge(&fixture);
    test_buffer_destroy(&reals);
    test_buffer_destroy(&signs);
    trial_release(&fixture);
    trial_destroy(&fixture);
}

static void refuse(int functions, bfly_status status, const char *word, const arguments *a,
                   const char *change) {
    static const char *const names[] = {"gesv",           "solve",  "invert", "factor",
                                        "solve_factored", "logdet", "rcond"};
    for (int i = 0; i < FUNCTIONS; i++) {
        test_context("%s with %s", names[i], change);
        if (functions & 1 << i)
            REFUSED(call(1 << i, a), status, word);
    }
}

/* The functions refuse the good arguments once `change` has been made to their copy `bad`. */
static arguments bad;
#define SPOIL_AS(status, functions, word, change)                                                  \
    (bad = good, (change), refuse(functions, status, word, &bad, #change))
#define SPOIL(functions, word, change) SPOIL_AS(BFLY_ERROR_ARGUMENT, functions, word, change)

static void *past(const void *address, size_t bytes) {
    return (char *)address + bytes;
}

static void scalars(bfly_type type) {
    set_up(type);
    SPOIL(GESV, "n", bad.n = -1);
    SPOIL(GESV, "nrhs", bad.nrhs = -1);
    SPOIL(GESV | WITH_X, "count", bad.count = -1);
    SPOIL(WITH_X, "count", bad.count = COUNT + 1);
    SPOIL(FACTORED, "count", bad.count = COUNT - 1);
    SPOIL(WITH_B, "op", bad.op = (bfly_op)OPS);
    SPOIL_AS(BFLY_ERROR_LIMIT, GESV, "n", bad.n = BFLY_MAX_N + 1);
    SPOIL_AS(BFLY_ERROR_LIMIT, GESV, "overflows", bad.count = INT64_MAX / ELEMENTS);
    tear_down();
}

static void missing(bfly_type type) {
    set_up(type);
    SPOIL(WITH_PLAN, "plan", bad.plan = NULL);
    SPOIL(WITH_FACTORS, "factors", bad.factors = NULL);
    SPOIL(GESV | (WITH_A & ~FACTORED), "A", bad.A = bfly_no_batch());
    SPOIL(GESV | WITH_B, "B", bad.B = bfly_no_batch());
    SPOIL(GESV | WITH_X, "X", bad.X = bfly_no_batch());
    SPOIL(WITH_INFO, "info", bad.info = NULL);
    SPOIL(WITH_A, "workspace", bad.workspace = NULL);
    SPOIL(LOGDET, "sign", bad.sign = NULL);
    SPOIL(LOGDET, "log_abs", bad.real = NULL);
    SPOIL(RCOND, "rcond", bad.real = NULL);
    tear_down();
}

static void shapes(bfly_type type) {
    set_up(type);
    SPOIL(WITH_A, "A", bad.A.ld = N - 1);
    SPOIL(WITH_B, "B", bad.B.ld = -N);
    SPOIL(WITH_X, "X", (bad.X = bfly_row_major(bad.X), bad.X.ld = N - 1));
    SPOIL(WITH_A, "stride", bad.A.stride = -ELEMENTS);
    SPOIL(WITH_A, "layout", bad.A.layout = (bfly_layout)2);
    SPOIL_AS(BFLY_ERROR_LIMIT, WITH_A, "A", bad.A.stride = INT64_MAX / 2);
    SPOIL_AS(BFLY_ERROR_LIMIT, WITH_X, "X", bad.X.ld = INT64_MAX / 2);
    tear_down();
}

static void alignment(bfly_type type) {
    set_up(type);
    SPOIL(GESV | WITH_A, "aligned", bad.A.data = past(bad.A.data, 2));
    SPOIL(GESV | WITH_X, "aligned", bad.X.data = past(bad.X.data, 1));
    SPOIL(WITH_B, "aligned", bad.B = bfly_pointers(past(bad.B.data, 4), 0));
    SPOIL(GESV | WITH_INFO, "aligned", bad.info = past(bad.info, 2));
    SPOIL(WITH_A, "aligned", bad.workspace = past(bad.workspace, 128));
    if (test.gpu && test_is_complex(type))
        SPOIL(GESV | WITH_A, "aligned", bad.A.data = past(bad.A.data, test_size(type) / 2));
    tear_down();
}

static void overlaps(bfly_type type) {
    set_up(type);
    SPOIL(WITH_X, "X", bad.X.stride = 0);
    SPOIL(WITH_X, "X", bad.X.stride = ELEMENTS - 1);
    SPOIL(GESV | WITH_X, "overlaps", bad.X = bad.A);
    SPOIL(GESV | WITH_B, "overlaps", bad.X.data = past(bad.B.data, test_size(type)));
    SPOIL(WITH_B, "overlaps", bad.X = bfly_row_major(bad.B));
    SPOIL(WITH_B, "overlaps", (bad.B = bad.X, bad.B.stride = 0));
    SPOIL(GESV | WITH_INFO, "info", bad.info = test_at(type, bad.A.data, COUNT * ELEMENTS - 1));
    SPOIL(GESV | WITH_X, "info", bad.info = past(bad.X.data, 0));
    SPOIL(WITH_INFO, "details", bad.details = past(bad.info, 0));
    SPOIL(WITH_X, "workspace", bad.X.data = bad.workspace);
    SPOIL(LOGDET, "overlaps", bad.real = bad.sign);
    SPOIL(RCOND, "overlaps", bad.real = past(bad.A.data, 0));
    tear_down();
}

/* With ld 0 and ld N, B and X are the same batch only at order N. */
static void mixed_overlap(bfly_type type) {
    enum { NRHS = 12, STRIDE = N * NRHS };
    trial t = trial_create(type, TEST_DOMINANT, N, NRHS, 2);
    const trial_staging *s = &t.staged;
    t.options.sizes = (const int[]){2, N};
    trial_stage(&t);
    const bfly_batch B = bfly_strided(s->b.batch.data, 0, STRIDE),
                     X = bfly_strided(B.data, N, STRIDE);
    INVALID(bfly_solve(s->plan, t.op, s->a.batch, B, X, s->info.data, NULL, 2, NULL), "overlaps");
    REQUIRE(bfly_solve(s->plan, t.op, s->a.batch, B, B, s->info.data, NULL, 2, NULL));
    REQUIRE(bfly_queue_sync(t.queue));
    trial_release(&t);
    trial_destroy(&t);
}

static void general_call(bfly_type type) {
    set_up(type);
    const bfly_call plain = {sizeof plain,
                             .count = COUNT,
                             .A = good.A,
                             .B = good.B,
                             .X = good.X,
                             .info = good.info,
                             .workspace = good.workspace};
    struct {
        bfly_call known;
        int64_t later;
    } newer = {plain, 1};
    bfly_call *c = &newer.known;
    INVALID(bfly_run(good.plan, NULL), "call");
    INVALID(bfly_run(NULL, c), "plan");
    c->size = 0;
    INVALID(bfly_run(good.plan, c), "size");
    c->size = sizeof newer;
    INVALID(bfly_run(good.plan, c), "size");
    newer.later = 0;
    c->task = (bfly_task)-1;
    INVALID(bfly_run(good.plan, c), "task");
    *c = plain;
    c->errors = past(good.info, 0);
    INVALID(bfly_run(good.plan, c), "errors");
    tear_down();
}

static void host_memory(bfly_type type) {
    if (!test.gpu) {
        test_skip("the CPU has one kind of memory");
        return;
    }
    set_up(type);
    SPOIL(WITH_A, "host", bad.A.data = fixture.A);
    SPOIL(WITH_B, "host", bad.B = bfly_pointers(fixture.B, 0));
    SPOIL(WITH_X, "host", bad.X.data = fixture.X);
    SPOIL(WITH_INFO, "host", bad.info = fixture.info);
    SPOIL(LOGDET, "host", bad.sign = signs.host);
    tear_down();
}

static void refuse_plan(bfly_queue *queue, bfly_type type, int n, bfly_options options,
                        const char *word) {
    bfly_plan *other = NULL;
    REQUIRE(bfly_plan_create(&other, queue, type, n, N, COUNT, &options));
    SPOIL(WITH_FACTORS, word, bad.plan = other);
    bfly_plan_destroy(other);
}

static void wrong_factors(bfly_type type) {
    const bfly_options plain = BFLY_OPTIONS_INIT;
    bfly_factors *unused = NULL;
    set_up(type);
    refuse_plan(test.queue, (type + 1) % TEST_TYPES, N, plain, "type");
    refuse_plan(test.queue, type, N - 1, plain, "n");
    refuse_plan(test.queue, type, N, (bfly_options){plain.size, .seed = 1}, "seed");
    refuse_plan(test.queue, type, N,
                (bfly_options){plain.size, .structure = BFLY_POSITIVE_DEFINITE}, "structure");
    refuse_plan(test.queue, type, N, (bfly_options){plain.size, .sizes = (int[]){N, 1, N}},
                "sizes");
    if (test.gpu)
        refuse_plan(NULL, type, N, plain, "device");
    REQUIRE(bfly_factors_create(&unused, good.plan, COUNT));
    SPOIL(WITH_FACTORS & ~FACTOR, "bfly_factor", bad.factors = unused);
    bfly_factors_destroy(unused);
    tear_down();
}

static void wrong_triangle(bfly_type type) {
    bfly_options options = {sizeof options, .structure = BFLY_POSITIVE_DEFINITE};
    bfly_plan *lower = NULL, *upper = NULL;
    bfly_factors *factors = NULL;
    set_up(type);
    REQUIRE(bfly_plan_create(&lower, test.queue, type, N, N, COUNT, &options));
    options.uplo = BFLY_UPPER;
    REQUIRE(bfly_plan_create(&upper, test.queue, type, N, N, COUNT, &options));
    REQUIRE(bfly_factors_create(&factors, lower, COUNT));
    SPOIL(WITH_FACTORS, "structure", bad.factors = factors);
    SPOIL(WITH_FACTORS, "triangle", (bad.factors = factors, bad.plan = upper));
    bfly_factors_destroy(factors);
    bfly_plan_destroy(upper);
    bfly_plan_destroy(lower);
    tear_down();
}

/* Batches that interleave without sharing an element do not overlap. Here each X lies below its B,
 * in one array of twice the rows. */
static void interleaved(bfly_type type) {
    trial t = trial_create(type, TEST_DOMINANT, N, 2, COUNT);
    const trial_staging *s = &t.staged;
    size_t column = N * test_size(type), columns = (size_t)COUNT * t.nrhs;
    test_buffer both = test_buffer_create(test.queue, NULL, 2 * column * columns);
    bfly_batch B = bfly_strided(both.data, (int64_t)2 * N, (int64_t)2 * N * t.nrhs), X = B;
    X.data = past(B.data, column);
    trial_stage(&t);
    REQUIRE(bfly_copy_async(t.queue, both.data, 2 * column, t.B, column, column, columns));
    REQUIRE(
        bfly_solve(s->plan, t.op, s->a.batch, B, X, s->info.data, s->details.data, COUNT, NULL));
    REQUIRE(
        bfly_copy_async(t.queue, s->x.elements.data, column, X.data, 2 * column, column, columns));
    trial_collect(&t);
    trial_judge(&t);
    test_buffer_destroy(&both);
    trial_release(&t);
    trial_destroy(&t);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"scalars", .per_type = scalars},
        {"missing", .per_type = missing},
        {"shapes", .per_type = shapes},
        {"alignment", .per_type = alignment},
        {"overlaps", .per_type = overlaps},
        {"mixed_overlap", .per_type = mixed_overlap},
        {"general_call", .per_type = general_call},
        {"host_memory", .per_type = host_memory},
        {"wrong_factors", .per_type = wrong_factors},
        {"wrong_triangle", .per_type = wrong_triangle},
        {"interleaved", .per_type = interleaved},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
