/* Checks a call in MAGMA's manner. A routine lists its arguments in the order of MAGMA's prototype,
 * so that the place of a bad one in the list is its position. */
#ifndef BFLY_CONTROL_MAGMA_ARGUMENTS_H
#define BFLY_CONTROL_MAGMA_ARGUMENTS_H

#include <limits.h>

#define BFLY_MAGMA_CUDA 0 /* the library's side is the same with and without CUDA's types */
#include "bfly/magma/bfly_magma/library.h"

#include "../batch.h"

typedef enum {
    ARGUMENT_OMITTED, /* not in this routine's prototype: it takes up no position */
    ARGUMENT_NUMBER,
    ARGUMENT_SIZE, /* a number which, if 0, leaves the call nothing to do, and no use for arrays */
    ARGUMENT_ARRAY,
    ARGUMENT_REQUIRED /* a pointer that even an empty call needs */
} argument_kind;

typedef struct {
    argument_kind kind;
    const char *name;
    int64_t value, least, most;
    bfly_operand operand;
} argument;

enum { MAX_ARRAYS = 4 }; /* in one list */

static inline argument number(const char *name, int64_t value, int64_t least, int64_t most) {
    return (argument){ARGUMENT_NUMBER, name, value, least, most, {0}};
}

static inline argument leading(const char *name, int64_t ld, int rows) {
    return number(name, ld, rows, INT_MAX);
}

static inline argument order(const char *name, int n) {
    return (argument){ARGUMENT_SIZE, name, n, 0, BFLY_MAX_N, {0}};
}

static inline argument amount(const char *name, int count) {
    return (argument){ARGUMENT_SIZE, name, count, 0, INT_MAX, {0}};
}

static inline argument array(bfly_operand operand) {
    return (argument){.kind = ARGUMENT_ARRAY, .name = operand.name, .operand = operand};
}

/* An array of pointers to matrices. */
static inline argument matrices(const char *name, int use, const void *pointers, int ld,
                                bfly_type type, int rows, int cols, int count) {
    return array(bfly_matrices(name, use, bfly_pointers(pointers, ld), bfly_scalar(type), rows,
                               cols, count));
}

static inline argument outcomes(int use, const int *dinfo, int count) {
    return array(bfly_array("dinfo", use, dinfo, BFLY_ELEMENT(int), 1, count));
}

static inline argument required(const char *name, const void *pointer) {
    return (argument){.kind = ARGUMENT_REQUIRED, .name = name, .value = pointer != NULL};
}

static inline argument only_if(bool present, argument a) {
    return present ? a : (argument){.kind = ARGUMENT_OMITTED};
}

/* 0, or minus the position of a bad argument, which bfly_last_error() then names. Of two arrays
 * that overlap, the later is the bad one. */
int bfly_magma_check(const bfly_queue *queue, const argument *list, int length);

/* MAGMA's code for the status of work on a queue. */
int bfly_magma_code(const bfly_queue *queue, bfly_status status);

#endif
