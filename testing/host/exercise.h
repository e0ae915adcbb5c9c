/* One use of every function that computes, on numbers that show any change of arithmetic: subnormal
 * inputs and answers, zeros, NaN and singular matrices among ordinary systems. */
#ifndef TESTING_EXERCISE_H
#define TESTING_EXERCISE_H

#include "testing.h"

typedef enum {
    STEP_GESV,
    STEP_SOLVE,
    STEP_INVERT,
    STEP_FACTOR, /* and solve_factored, logdet and rcond */
    STEP_LU,     /* getrf and getrs */
    STEP_GETRI,
    STEP_BUTTERFLIES,
    STEP_ELEMENTWISE,
    STEP_HASH,
    STEPS
} exercise_step;

typedef struct {
    bfly_queue *queue;
    bfly_type type;
    int n;
    int64_t count;
    test_buffer a, b;
} exercise;

/* n is at least 4. */
exercise exercise_create(bfly_queue *queue, bfly_type type, int n, int64_t count);
void exercise_destroy(exercise *e);

/* A hash of all that the step gives. Only bfly does floating-point arithmetic meanwhile. */
uint64_t exercise_run(const exercise *e, exercise_step step);

#endif
