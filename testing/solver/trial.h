/* A trial is a batch of systems on the host, one way of handing it to bfly, and what came back.
 * A test creates one, changes what it is about, and calls trial_check(). */
#ifndef TESTING_TRIAL_H
#define TESTING_TRIAL_H

#include "storage.h"

enum { METHODS = BFLY_METHOD_NOPIV + 1, OPS = BFLY_CONJ_TRANS + 1 };

typedef enum {
    CALL_SOLVE,
    CALL_FACTORED,     /* bfly_factor, then bfly_solve_factored with A */
    CALL_INVERT,       /* needs nrhs = n; B becomes the identity */
    CALL_FACTORS_ONLY, /* as CALL_FACTORED, without A */
    CALLS
} trial_call;

/* The trial's objects in the queue's memory, from trial_stage() to trial_release(). */
typedef struct {
    bfly_plan *plan;
    bfly_factors *factors;
    stored_batch a, b, x;
    test_buffer info, details, errors, factor_info, workspace;
} trial_staging;

typedef struct {
    bfly_type type;
    int n, nrhs;
    int64_t count;
    void *A, *B;           /* packed, as batch_shape describes */
    test_family *families; /* by which each outcome is judged */

    bfly_queue *queue;
    trial_call call;
    bfly_op op;
    bfly_options options;
    storage a, b, x; /* a shared operand is that of system 0 */
    bool in_place;
    bool estimates; /* calls bfly_run, to get `errors` too */

    void *X;
    int *info;
    bfly_detail *details;
    float *errors;

    trial_staging staged;
} trial;

/* As a family: each one before TEST_FAMILIES in turn. */
#define EVERY_FAMILY TEST_ALL_FAMILIES

/* Matrices of the family and Gaussian right-hand sides, packed, for bfly_solve on test.queue. */
trial trial_create(bfly_type type, test_family family, int n, int nrhs, int64_t count);
void trial_destroy(trial *t);

/* Replaces matrix k. Set options.sizes first. */
void trial_draw(trial *t, int64_t k, test_family family, uint64_t seed);

/* Makes each column of B a product op(A) x, by test_product(). */
void trial_draw_products(const trial *t, uint64_t seed);

/* Multiplies one row, or one column, of matrix k. */
void trial_scale_line(const trial *t, int64_t k, bool is_row, int line, double factor);

/* A copy of A as bfly is given it, for the caller to free. If the structure is Hermitian, whatever
 * bfly must ignore is garbage. */
void *trial_triangles(const trial *t);

/* System k. */
int trial_order(const trial *t, int64_t k);
int trial_columns(const trial *t, int64_t k);
void *trial_a(const trial *t, int64_t k);
void *trial_b(const trial *t, int64_t k);
void *trial_x(const trial *t, int64_t k);

/* Runs the trial, and checks that inputs and padding are untouched. */
void trial_run(trial *t);

/* The steps of trial_run(). Only trial_launch() calls a solver, and it calls nothing else. */
void trial_stage(trial *t);
void trial_load(trial *t);
bfly_status trial_launch(const trial *t);
void trial_collect(trial *t);
void trial_release(trial *t);

/* Puts the trial's settings before later failure messages. */
void trial_describe(const trial *t);

/* trial_run(), then trial_judge(). */
void trial_check(trial *t);

#endif
