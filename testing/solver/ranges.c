#include "ranges.h"

#include <math.h>

double far_out(bfly_type type) {
    return test_is_double(type) ? 1e300 : 1e30;
}

test_range nth_range(bfly_type type, int k) {
    const double far = far_out(type);
    const double subnormal = test_is_double(type) ? 0x1p-1040 : 0x1p-135;
    const double highest = test_is_double(type) ? 0x1p1023 : 0x1p127;
    const test_range ranges[TEST_RANGES] = {{far, 1 / far, BFLY_INACCURATE},
                                            {1 / far, far, BFLY_NOT_FINITE},
                                            {1, far, BFLY_SOLVED},
                                            {far, 1, BFLY_SOLVED},
                                            {subnormal, subnormal, BFLY_SOLVED},
                                            {highest, highest, BFLY_SOLVED},
                                            {1, subnormal, BFLY_INACCURATE},
                                            {1, 0, BFLY_SOLVED},
                                            {0, 1, BFLY_SINGULAR},
                                            {1, INFINITY, BFLY_NOT_FINITE},
                                            {0, NAN, BFLY_NOT_FINITE}};
    return ranges[k];
}
