/* What an integration does not show of sunbfly.h: exact answers, bad blocks and wrong shapes. */
#include <math.h>
#include <nvector/nvector_serial.h>
#include <sunmatrix/sunmatrix_dense.h>

#include "sunbfly.h"
#include "testing.h"

enum { N = 5, COUNT = 37 };

static SUNContext context;
static SUNMatrix A;
static SUNLinearSolver solver;
static N_Vector x, b;

/* Block k of I - J / 2, where J has 2 (k + 2) below its diagonal; and b for x = 1, 2, 3... */
static void start(void) {
    SUNMatrix J = SUNMatrix_Bfly(N, COUNT, context);
    A = SUNMatClone(J);
    solver = SUNLinSol_Bfly(A, test.queue, BFLY_METHOD_AUTO, context);
    x = N_VNew_Serial(N * COUNT, context);
    b = N_VClone(x);
    for (int k = 0; k < COUNT; k++) {
        for (int i = 0; i < N; i++) {
            if (i > 0)
                SUNMatrix_BflyBlock(J, k)[i + (i - 1) * N] = 2 * (k + 2);
            N_VGetArrayPointer(b)[k * N + i] = i + 1 - (k + 2) * i;
        }
    }
    CHECK(SUNMatCopy(J, A) == 0 && SUNMatScaleAddI(-0.5, A) == 0, "forming the matrix failed");
    SUNMatDestroy(J);
}

static void finish(void) {
    N_VDestroy(b);
    N_VDestroy(x);
    SUNLinSolFree(solver);
    SUNMatDestroy(A);
}

static void answers(void) {
    start();
    CHECK(SUNLinSolSetup(solver, A) == 0 && SUNLinSolSolve(solver, A, x, b, 0) == 0 &&
              SUNLinSolSolve(solver, A, b, b, 0) == 0,
          "a call failed at block %ld", (long)SUNLinSolLastFlag(solver));
    for (int i = 0; i < N * COUNT; i++)
        CHECK(fabs(N_VGetArrayPointer(x)[i] - (i % N + 1)) < 1e-7 &&
                  N_VGetArrayPointer(b)[i] == N_VGetArrayPointer(x)[i],
              "unknown %d is %g", i, N_VGetArrayPointer(x)[i]);
    finish();
}

static void bad_blocks(void) {
    start();
    SUNMatrix_BflyBlock(A, 20)[0] = 0;
    CHECK(SUNLinSolSetup(solver, A) > 0 && SUNLinSolLastFlag(solver) == 21, "a singular block");
    SUNMatrix_BflyBlock(A, 20)[0] = 1;
    CHECK(SUNLinSolSetup(solver, A) == 0 && SUNLinSolLastFlag(solver) == 0, "the mended block");
    N_VGetArrayPointer(b)[3 * N] = NAN;
    CHECK(SUNLinSolSolve(solver, A, x, b, 0) > 0 && SUNLinSolLastFlag(solver) == 4, "NaN in b");
    CHECK(SUNMatZero(A) == 0 && SUNLinSolSetup(solver, A) > 0, "a zero matrix");
    finish();
}

static void wrong_shapes(void) {
    start();
    SUNMatrix longer = SUNMatrix_Bfly(N, COUNT + 1, context), dense = SUNDenseMatrix(N, N, context);
    N_Vector shorter = N_VNew_Serial(N, context);
    CHECK(!SUNMatrix_Bfly(0, 1, context) && !SUNMatrix_Bfly(1, 0, context), "an empty matrix");
    CHECK(!SUNLinSol_Bfly(dense, test.queue, BFLY_METHOD_AUTO, context), "a dense matrix");
    CHECK(!SUNLinSol_Bfly(A, test.queue, (bfly_method)-1, context), "no such method");
    CHECK(SUNMatCopy(longer, A) < 0 && SUNLinSolSetup(solver, longer) < 0, "more blocks");
    CHECK(SUNLinSolSetup(solver, A) == 0 && SUNLinSolSolve(solver, A, shorter, b, 0) < 0,
          "a short vector");
    N_VDestroy(shorter);
    SUNMatDestroy(dense);
    SUNMatDestroy(longer);
    finish();
}

int main(int argc, char **argv) {
    static const test_case cases[] = {
        {"answers", .once = answers},
        {"bad_blocks", .once = bad_blocks},
        {"wrong_shapes", .once = wrong_shapes},
    };
    if (SUNContext_Create(SUN_COMM_NULL, &context) != 0)
        return EXIT_FAILURE;
    const int status = test_main(argc, argv, cases, TEST_LENGTH(cases));
    SUNContext_Free(&context);
    return status;
}
