/* Tests bfly/utilities.h against long double. With the operand "every-float", the case
 * "trig over the whole range" tries all 2^32 floats. */
#include "arrays.h"

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"divide in every shape", .per_type = divide_shapes},
        {"divide over the whole range", .per_type = divide_whole_range},
        {"divide hard cases", .per_type = divide_hard_cases},
        {"divide special values", .per_type = divide_special_values},
        {"divide errors", .per_type = divide_errors},
        {"trig in every shape", .per_type = trig_shapes},
        {"trig hard cases", .per_type = trig_hard_cases},
        {"trig over the whole range", .per_type = trig_whole_range},
        {"trig errors", .per_type = trig_errors},
        {"hash known values", .once = hash_known_values},
        {"hash in every shape", .once = hash_shapes},
        {"hash with many offsets", .once = hash_many_offsets},
        {"hash errors", .once = hash_errors},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
