/* Making and running trials. */
#include "trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "verdict.h"

enum { STORAGE_TEXT = 64 };

int trial_order(const trial *t, int64_t k) {
    return t->options.sizes ? t->options.sizes[k] : t->n;
}

int trial_columns(const trial *t, int64_t k) {
    return t->call == CALL_INVERT ? trial_order(t, k) : t->nrhs;
}

void *trial_a(const trial *t, int64_t k) {
    return test_at(t->type, t->A, k * t->n * t->n);
}

void *trial_b(const trial *t, int64_t k) {
    return test_at(t->type, t->B, k * t->n * t->nrhs);
}

void *trial_x(const trial *t, int64_t k) {
    return test_at(t->type, t->X, k * t->n * t->nrhs);
}

void trial_scale_line(const trial *t, int64_t k, bool is_row, int line, double factor) {
    void *A = trial_a(t, k);
    const int64_t n = trial_order(t, k);
    for (int64_t i = 0; i < n; i++) {
        int64_t at = is_row ? line + i * n : i + line * n;
        test_set(t->type, A, at, test_get(t->type, A, at) * factor);
    }
}

void trial_draw(trial *t, int64_t k, test_family family, uint64_t seed) {
    test_random random = test_stream(seed, k);
    t->families[k] = family == EVERY_FAMILY ? (test_family)(k % TEST_FAMILIES) : family;
    test_matrix(t->type, t->families[k], trial_order(t, k), trial_a(t, k), &random);
}

void trial_draw_products(const trial *t, uint64_t seed) {
    for (int64_t k = 0; k < t->count; k++) {
        test_random random = test_stream(~seed, k);
        for (int64_t j = 0; j < t->nrhs; j++)
            test_product(t->type, t->families[k], t->op, trial_order(t, k), trial_a(t, k),
                         test_at(t->type, trial_b(t, k), j * trial_order(t, k)), &random);
    }
}

void *trial_triangles(const trial *t) {
    const size_t size = test_size(t->type), bytes = t->count * t->n * t->n * size;
    void *copy = memcpy(test_malloc(bytes), t->A, bytes);
    for (int64_t k = 0; t->options.structure != BFLY_GENERAL && k < t->count; k++) {
        const int64_t n = trial_order(t, k);
        for (int64_t j = 0; j < n; j++) {
            char *column = test_at(t->type, copy, k * t->n * t->n + j * n);
            if (t->options.uplo == BFLY_LOWER)
                memset(column, TEST_GARBAGE, j * size);
            else
                memset(column + (j + 1) * size, TEST_GARBAGE, (n - 1 - j) * size);
            if (test_is_complex(t->type))
                memset(column + j * size + size / 2, TEST_GARBAGE, size / 2);
        }
    }
    return copy;
}

trial trial_create(bfly_type type, test_family family, int n, int nrhs, int64_t count) {
    trial t = {.type = type, .n = n, .nrhs = nrhs, .count = count, .options = BFLY_OPTIONS_INIT};
    size_t column_bytes = count * n * test_size(type);
    t.queue = test.queue;
    t.A = test_malloc(column_bytes * n);
    t.B = test_malloc(column_bytes * nrhs);
    t.X = memset(test_malloc(column_bytes * nrhs), TEST_GARBAGE, column_bytes * nrhs);
    t.families = test_malloc(count * sizeof *t.families);
    t.info = test_malloc(count * sizeof *t.info);
    t.details = test_malloc(count * sizeof *t.details);
    t.errors = test_malloc(count * sizeof *t.errors);
    for (int64_t k = 0; k < count; k++)
        trial_draw(&t, k, family, n);
    test_fill(type, t.B, count * n * nrhs, n);
    return t;
}

void trial_destroy(trial *t) {
    free(t->A);
    free(t->B);
    free(t->X);
    free(t->families);
    free(t->info);
    free(t->details);
    free(t->errors);
}

static const char *storage_text(char text[STORAGE_TEXT], char name, storage how) {
    *text = '\0';
    if (how.layout || how.padding || how.gap || how.pointers || how.shared)
        snprintf(text, STORAGE_TEXT, " %c=[%s pad %d gap %d%s%s]", name, how.layout ? "row" : "col",
                 how.padding, how.gap, how.pointers ? " pointers" : "",
                 how.shared ? " shared" : "");
    return text;
}

void trial_describe(const trial *t) {
    static const char *const calls[] = {"solve", "factored", "invert", "factors only"};
    static const char *const methods[] = {"AUTO", "RBT", "PIVOT", "NOPIV"};
    char a[STORAGE_TEXT], b[STORAGE_TEXT], x[STORAGE_TEXT];
    test_context("%c %s n=%d%s nrhs=%d count=%lld %s op=%c%s%s%s%s%s", test_letter(t->type),
                 calls[t->call], t->n, t->options.sizes ? " (mixed)" : "", t->nrhs,
                 (long long)t->count, methods[t->options.method], "NTC"[t->op],
                 !t->options.structure ? ""
                 : t->options.uplo     ? " upper"
                                       : " lower",
                 storage_text(a, 'A', t->a), storage_text(b, 'B', t->b),
                 t->in_place ? " in place" : storage_text(x, 'X', t->x),
                 t->options.skip_check ? " unchecked" : "");
}

static bool has_factors(const trial *t) {
    return t->call == CALL_FACTORED || t->call == CALL_FACTORS_ONLY;
}

static const stored_batch *output(const trial *t) {
    return t->in_place ? &t->staged.b : &t->staged.x;
}

void trial_stage(trial *t) {
    trial_staging *s = &t->staged;
    bool invert = t->call == CALL_INVERT;
    batch_shape square = {t->type, t->n, t->n, t->count, t->options.sizes, true};
    batch_shape thin = {t->type, t->n, t->nrhs, t->count, t->options.sizes, invert};
    trial_describe(t);
    REQUIRE(bfly_plan_create(&s->plan, t->queue, t->type, t->n, invert ? 1 : t->nrhs, t->count,
                             &t->options));
    s->a = stored_create(t->queue, square, t->a);
    s->b = stored_create(t->queue, thin, t->b);
    if (!t->in_place)
        s->x = stored_create(t->queue, thin, t->x);
    s->info = test_buffer_create(t->queue, NULL, t->count * sizeof(int));
    s->details = test_buffer_create(t->queue, NULL, t->count * sizeof(bfly_detail));
    if (t->estimates)
        s->errors = test_buffer_create(t->queue, NULL, t->count * sizeof(float));
    if (t->options.caller_workspace)
        s->workspace = test_buffer_create(t->queue, NULL, bfly_plan_workspace_size(s->plan));
    if (has_factors(t)) {
        int64_t matrices = t->a.shared ? 1 : t->count;
        REQUIRE(bfly_factors_create(&s->factors, s->plan, matrices));
        s->factor_info = test_buffer_create(t->queue, NULL, matrices * sizeof(int));
    }
    trial_load(t);
}

void trial_load(trial *t) {
    size_t column_bytes = t->n * test_size(t->type);
    for (int64_t k = 0; k < t->count; k++) {
        if (t->call == CALL_INVERT)
            test_matrix(t->type, TEST_IDENTITY, trial_order(t, k), trial_b(t, k), NULL);
        if (k > 0 && t->b.shared)
            memcpy(trial_b(t, k), t->B, column_bytes * t->nrhs);
        if (k > 0 && t->a.shared) {
            memcpy(trial_a(t, k), t->A, column_bytes * t->n);
            t->families[k] = t->families[0];
        }
    }
    void *A = trial_triangles(t);
    stored_write(&t->staged.a, A);
    free(A);
    stored_write(&t->staged.b, t->B);
}

static bfly_status launch_with_estimates(const trial *t) {
    const trial_staging *s = &t->staged;
    bfly_call call = {sizeof call,
                      .task = BFLY_TASK_FACTOR,
                      .op = t->op,
                      .count = t->count,
                      .A = s->a.batch,
                      .B = s->b.batch,
                      .X = output(t)->batch,
                      .factors = s->factors,
                      .info = s->factor_info.data,
                      .workspace = s->workspace.data};
    const bfly_status status = has_factors(t) ? bfly_run(s->plan, &call) : BFLY_SUCCESS;
    if (status != BFLY_SUCCESS)
        return status;
    call.task = has_factors(t)           ? BFLY_TASK_SOLVE_FACTORED
                : t->call == CALL_INVERT ? BFLY_TASK_INVERT
                                         : BFLY_TASK_SOLVE;
    call.A = t->call == CALL_FACTORS_ONLY ? bfly_no_batch() : call.A;
    call.info = s->info.data;
    call.details = s->details.data;
    call.errors = s->errors.data;
    return bfly_run(s->plan, &call);
}

bfly_status trial_launch(const trial *t) {
    const trial_staging *s = &t->staged;
    bfly_batch A = s->a.batch, B = s->b.batch, X = output(t)->batch;
    int *info = s->info.data;
    bfly_detail *details = s->details.data;
    void *workspace = s->workspace.data;
    if (t->estimates)
        return launch_with_estimates(t);
    if (t->call == CALL_SOLVE)
        return bfly_solve(s->plan, t->op, A, B, X, info, details, t->count, workspace);
    if (t->call == CALL_INVERT)
        return bfly_invert(s->plan, A, X, info, details, t->count, workspace);
    bfly_status status = bfly_factor(s->plan, A, s->factors, s->factor_info.data, NULL, workspace);
    if (status != BFLY_SUCCESS)
        return status;
    return bfly_solve_factored(s->plan, t->op, s->factors,
                               t->call == CALL_FACTORED ? A : bfly_no_batch(), B, X, info, details,
                               t->count, workspace);
}

void trial_collect(trial *t) {
    const trial_staging *s = &t->staged;
    CHECK(stored_read(output(t), t->X), "the padding of X was written");
    CHECK(test_unchanged(&s->a.elements), "A was written");
    CHECK(t->in_place || test_unchanged(&s->b.elements), "B was written");
    memcpy(t->info, test_download(&s->info), s->info.bytes);
    memcpy(t->details, test_download(&s->details), s->details.bytes);
    if (t->estimates)
        memcpy(t->errors, test_download(&s->errors), s->errors.bytes);
    if (has_factors(t)) {
        const int *info = test_download(&s->factor_info);
        for (int64_t k = 0; k < (t->a.shared ? 1 : t->count); k++)
            judge_factoring(t, k, info[k]);
    }
}

void trial_release(trial *t) {
    trial_staging *s = &t->staged;
    bfly_factors_destroy(s->factors);
    bfly_plan_destroy(s->plan);
    stored_destroy(&s->a);
    stored_destroy(&s->b);
    stored_destroy(&s->x);
    test_buffer_destroy(&s->info);
    test_buffer_destroy(&s->details);
    test_buffer_destroy(&s->errors);
    test_buffer_destroy(&s->factor_info);
    test_buffer_destroy(&s->workspace);
    *s = (trial_staging){0};
}

void trial_run(trial *t) {
    trial_stage(t);
    REQUIRE(trial_launch(t));
    trial_collect(t);
    trial_release(t);
}

void trial_check(trial *t) {
    trial_run(t);
    trial_judge(t);
}
