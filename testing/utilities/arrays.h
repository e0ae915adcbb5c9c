/* The ways to place a call's arrays, and the cases of test_utilities. */
#ifndef TESTING_UTILITIES_ARRAYS_H
#define TESTING_UTILITIES_ARRAYS_H

#include "draw.h"
#include "testing.h"

enum { MAX_ARRAYS = 4 };

typedef struct {
    const char *name;
    int shift[MAX_ARRAYS]; /* of each array from an aligned address, in steps of its alignment */
    bool on_host[MAX_ARRAYS];
} placement;

extern const placement in_queue_memory;

/* An input ends where its allocation does, for sanitizers; an output lies between guard bytes. */
typedef struct {
    test_buffer buffer;
    void *data;
    size_t start, bytes;
} array;

/* The call's array number `which`. It is an output, filled with garbage, if contents is NULL. */
array array_create(const placement *where, int which, size_t alignment, const void *contents,
                   size_t bytes);

/* Its contents on the host, after a check that nothing around them was written. */
const void *array_read(const array *a);
void array_destroy(array *a);

/* Calls `check` with counts around every vector, block and thread boundary, in every placement.
 * On a GPU it adds a host batch of several chunks, given the bytes that one item takes. */
void for_each_shape(void (*check)(bfly_type, int64_t count, const placement *), bfly_type type,
                    size_t item_bytes);

bfly_status call_divide(bfly_type type, int64_t count, const void *a, const void *b, const void *c,
                        double delta, void *out);

typedef enum { SIN, COS, SINCOS, TRIG_FUNCTIONS } trig_function;
bfly_status call_trig(trig_function function, bfly_type type, int64_t count, const void *x, void *s,
                      void *c);

void divide_shapes(bfly_type type);
void divide_whole_range(bfly_type type);
void divide_hard_cases(bfly_type type);
void divide_special_values(bfly_type type);
void divide_errors(bfly_type type);
void trig_shapes(bfly_type type);
void trig_hard_cases(bfly_type type);
void trig_whole_range(bfly_type type);
void trig_errors(bfly_type type);
void hash_known_values(void);
void hash_shapes(void);
void hash_many_offsets(void);
void hash_errors(void);

#endif
