/* What each language's use of bfly/complex.h offers to complex_judge.c. */
#ifndef TESTING_UTILITIES_COMPLEX_SUBJECT_H
#define TESTING_UTILITIES_COMPLEX_SUBJECT_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { IN_HALF, IN_FLOAT, IN_DOUBLE } precision;

/* Functions of x, then from OP_ADD on of x and y. Polar takes x's parts as modulus and angle. */
typedef enum {
    OP_CONJ,
    OP_ABS,
    OP_ARG,
    OP_PROJ,
    OP_EXP,
    OP_LOG,
    OP_LOG10,
    OP_SQRT,
    OP_SIN,
    OP_COS,
    OP_POLAR,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OPERATIONS
} operation;

typedef struct {
    double x[2], y[2], result[2];
} sample;

/* Rounds each sample's x and y to the precision, and sets its result. The samples are in the
 * memory of the host or the GPU, where the work is done. False if the precision is not offered. */
bool subject_evaluate(bool gpu, precision in, operation op, sample *samples, int count);

/* Checks the rules of types and conversions, and sets *line to that of one that is broken, or 0. */
void subject_check_rules(bool gpu, int *line);

/* Within such a check. */
#define RULE(...)                                                                                  \
    if (!(__VA_ARGS__))                                                                            \
    return __LINE__

#ifdef __cplusplus
}
#endif

#endif
