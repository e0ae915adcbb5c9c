/* Tests bfly/utilities.h against higher precision. With the operand "every-float", the case
 * "trig over the whole range" tries all 2^32 floats. */
#include "arrays.h"

/* In a single-precision type, and then in its double. */
static void in_both_precisions(void (*check)(bfly_type), bfly_type single) {
    for (bfly_type type = single; type <= single + 1; type++) {
        test_context("type %c", test_letter(type));
        check(type);
    }
}

static void divide(void) {
    in_both_precisions(divide_hard_cases, BFLY_C);
    in_both_precisions(divide_special_values, BFLY_C);
    in_both_precisions(divide_whole_range, BFLY_C);
    in_both_precisions(divide_shapes, BFLY_C);
}

static void trig(void) {
    in_both_precisions(trig_hard_cases, BFLY_S);
    in_both_precisions(trig_shapes, BFLY_S);
}

static void trig_range(void) {
    in_both_precisions(trig_whole_range, BFLY_S);
}

static void errors(void) {
    hash_errors();
    in_both_precisions(divide_errors, BFLY_C);
    in_both_precisions(trig_errors, BFLY_S);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"divide", .once = divide},
        {"trig", .once = trig},
        {"trig over the whole range", .once = trig_range},
        {"hash known values", .once = hash_known_values},
        {"hash in every shape", .once = hash_shapes},
        {"hash with many offsets", .once = hash_many_offsets},
        {"error exits", .once = errors},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
