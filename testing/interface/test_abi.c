/* The values and layouts that compiled programs depend on. They may be added to, never changed. */
#include <magma_v2.h>

#include "testing.h"

#define FROZEN(expression, value)                                                                  \
    CHECK((long)(expression) == (value), "%s is %ld, not %d", #expression, (long)(expression),     \
          value)
#define FIELD(type, member, offset, bytes)                                                         \
    (FROZEN(offsetof(type, member), offset),                                                       \
     FROZEN(sizeof(__typeof__(((type *)NULL)->member)), bytes))

static void outcomes(void) {
    FROZEN(BFLY_SUCCESS, 0);
    FROZEN(BFLY_CHECK_INFO, 1);
    FROZEN(BFLY_ERROR_ARGUMENT, -1);
    FROZEN(BFLY_ERROR_LIMIT, -2);
    FROZEN(BFLY_ERROR_MEMORY, -3);
    FROZEN(BFLY_ERROR_NO_DEVICE, -4);
    FROZEN(BFLY_ERROR_DEVICE, -5);
    FROZEN(BFLY_SOLVED, 0);
    FROZEN(BFLY_ILL_CONDITIONED, 1);
    FROZEN(BFLY_INACCURATE, 2);
    FROZEN(BFLY_SINGULAR, 3);
    FROZEN(BFLY_NOT_FINITE, 4);
    FROZEN(BFLY_UNCHECKED, 5);
    FROZEN(BFLY_ROUTE_RBT, 0);
    FROZEN(BFLY_ROUTE_NOPIV, 1);
    FROZEN(BFLY_ROUTE_PARTIAL_PIVOTING, 2);
    FROZEN(BFLY_ROUTE_COMPLETE_PIVOTING, 3);
    FROZEN(BFLY_ROUTE_CHOLESKY, 4);
}

static void choices(void) {
    FROZEN(BFLY_DEVICE_AUTO, -2);
    FROZEN(BFLY_DEVICE_CPU, -1);
    FROZEN(BFLY_S, 0);
    FROZEN(BFLY_D, 1);
    FROZEN(BFLY_C, 2);
    FROZEN(BFLY_Z, 3);
    FROZEN(BFLY_COL_MAJOR, 0);
    FROZEN(BFLY_ROW_MAJOR, 1);
    FROZEN(BFLY_NO_TRANS, 0);
    FROZEN(BFLY_TRANS, 1);
    FROZEN(BFLY_CONJ_TRANS, 2);
    FROZEN(BFLY_METHOD_AUTO, 0);
    FROZEN(BFLY_METHOD_RBT, 1);
    FROZEN(BFLY_METHOD_PIVOT, 2);
    FROZEN(BFLY_METHOD_NOPIV, 3);
    FROZEN(BFLY_LOWER, 0);
    FROZEN(BFLY_UPPER, 1);
    FROZEN(BFLY_GENERAL, 0);
    FROZEN(BFLY_POSITIVE_DEFINITE, 1);
    FROZEN(BFLY_TASK_SOLVE, 0);
    FROZEN(BFLY_TASK_INVERT, 1);
    FROZEN(BFLY_TASK_FACTOR, 2);
    FROZEN(BFLY_TASK_SOLVE_FACTORED, 3);
    CHECK(BFLY_MAX_N >= 8192 && BFLY_MAX_REFINEMENTS >= 10, "a limit was lowered");
}

static void magma(void) {
    FROZEN(sizeof(magma_int_t), 4);
    FROZEN(MagmaFalse, 0);
    FROZEN(MagmaTrue, 1);
    FROZEN(MagmaNoTrans, 111);
    FROZEN(MagmaTrans, 112);
    FROZEN(MagmaConjTrans, 113);
    FROZEN(MagmaUpper, 121);
    FROZEN(MagmaLower, 122);
    FROZEN(MagmaFull, 123);
    FROZEN(BFLY_MAGMA_DEVICE, 0);
    FROZEN(BFLY_MAGMA_PINNED, 1);
    FROZEN(BFLY_MAGMA_HOST, 2);
}

/* On a 64-bit machine. Only bfly_options and bfly_call may grow. */
static void layouts(void) {
    FROZEN(sizeof(bfly_status), 4);
    FROZEN(sizeof(bfly_cfloat), 8);
    FROZEN(sizeof(bfly_cdouble), 16);

    FROZEN(sizeof(bfly_batch), 40);
    FIELD(bfly_batch, data, 0, 8);
    FIELD(bfly_batch, pointers, 8, 8);
    FIELD(bfly_batch, ld, 16, 8);
    FIELD(bfly_batch, stride, 24, 8);
    FIELD(bfly_batch, layout, 32, 4);

    FROZEN(sizeof(bfly_detail), 8);
    FIELD(bfly_detail, backward_error, 0, 4);
    FIELD(bfly_detail, route, 4, 2);
    FIELD(bfly_detail, refinements, 6, 2);

    FIELD(bfly_options, size, 0, 8);
    FIELD(bfly_options, seed, 8, 8);
    FIELD(bfly_options, sizes, 16, 8);
    FIELD(bfly_options, method, 24, 4);
    FIELD(bfly_options, max_refinements, 28, 4);
    FIELD(bfly_options, skip_check, 32, 4);
    FIELD(bfly_options, caller_workspace, 36, 4);
    FIELD(bfly_options, tolerance, 40, 8);
    FIELD(bfly_options, structure, 48, 4);
    FIELD(bfly_options, uplo, 52, 4);

    FIELD(bfly_call, size, 0, 8);
    FIELD(bfly_call, task, 8, 4);
    FIELD(bfly_call, op, 12, 4);
    FIELD(bfly_call, count, 16, 8);
    FIELD(bfly_call, A, 24, 40);
    FIELD(bfly_call, B, 64, 40);
    FIELD(bfly_call, X, 104, 40);
    FIELD(bfly_call, factors, 144, 8);
    FIELD(bfly_call, info, 152, 8);
    FIELD(bfly_call, details, 160, 8);
    FIELD(bfly_call, errors, 168, 8);
    FIELD(bfly_call, workspace, 176, 8);

    FROZEN(sizeof(bfly_tally), 432);
    FIELD(bfly_tally, count, 0, 48);
    FIELD(bfly_tally, first, 48, 384);
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"outcomes", .once = outcomes},
        {"choices", .once = choices},
        {"magma", .once = magma},
        {"layouts", .once = layouts},
    };
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
