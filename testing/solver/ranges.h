/* Systems at the ends of a type's range, for the tests of the library and of the device header. */
#ifndef TESTING_RANGES_H
#define TESTING_RANGES_H

#include "testing.h"

/* A sound A and b, of size 1, get this outcome when they are multiplied by a and b. */
typedef struct {
    double a, b;
    int info;
} test_range;

enum { TEST_RANGES = 11 };

/* Far enough out that a product of two entries is out of range. */
double far_out(bfly_type type);

test_range nth_range(bfly_type type, int k);

#endif
