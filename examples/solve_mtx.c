/* Solves A X = B in double precision for Matrix Market files, and says how it went.
 *
 *     solve_mtx [cpu|gpu] A.mtx [B.mtx]
 *
 * Given B it prints X. Without, b = A 1, so that x should be all ones. The exit status is 0 if the
 * system is solved, 2 if it is flagged, and 1 for an error. */
#include <errno.h>

#include "example.h"
#include "matrix_market/reader.h"

enum { EXIT_FLAGGED = 2 };

static mtx_matrix read_file(const char *path, int rows) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        fprintf(stderr, "%s: %s\n", path, strerror(errno));
        exit(EXIT_FAILURE);
    }
    mtx_matrix matrix;
    mtx_error error;
    const bool read = mtx_read(file, rows, BFLY_MAX_N, &matrix, &error);
    fclose(file);
    if (!read) {
        fprintf(stderr, "%s: line %lld: %s\n", path, error.line, error.cause);
        exit(EXIT_FAILURE);
    }
    return matrix;
}

static mtx_matrix row_sums(const mtx_matrix *A) {
    const mtx_matrix b = {A->rows, 1, A->is_complex, allocate(A->rows, sizeof *b.entries)};
    for (size_t j = 0; j < (size_t)A->columns; j++)
        for (int i = 0; i < A->rows; i++)
            b.entries[i] += A->entries[i + j * A->rows];
    return b;
}

/* The matrix in the queue's memory, as complex numbers or as their real parts. */
static void *upload(bfly_queue *queue, const mtx_matrix *M, bfly_type type) {
    const size_t length = (size_t)M->rows * M->columns;
    if (type == BFLY_Z)
        return on_queue(queue, M->entries, length * sizeof *M->entries);
    double *reals = allocate(length, sizeof *reals);
    for (size_t i = 0; i < length; i++)
        reals[i] = creal(M->entries[i]);
    void *memory = on_queue(queue, reals, length * sizeof *reals);
    free(reals);
    return memory;
}

/* Returns the outcome. X holds one double for each real entry, and two for each complex one. */
static int solve(bfly_queue *queue, bfly_type type, const mtx_matrix *A, const mtx_matrix *B,
                 double *X, size_t x_bytes, bfly_detail *detail, float *estimate) {
    void *dA = upload(queue, A, type);
    void *dX = upload(queue, B, type);
    int *dinfo = on_queue(queue, NULL, sizeof *dinfo);
    bfly_detail *ddetail = on_queue(queue, NULL, sizeof *ddetail);
    float *destimate = on_queue(queue, NULL, sizeof *destimate);

    bfly_plan *plan = NULL;
    check(bfly_plan_create(&plan, queue, type, A->rows, B->columns, 1, NULL));
    const bfly_batch in_place = bfly_strided(dX, 0, (int64_t)B->rows * B->columns);
    const bfly_call call = {
        sizeof call,        .A = bfly_strided(dA, 0, (int64_t)A->rows * A->rows),
        .B = in_place,      .X = in_place,
        .count = 1,         .info = dinfo,
        .details = ddetail, .errors = destimate};
    check(bfly_run(plan, &call));

    int info = 0;
    check(bfly_copy(queue, X, dX, x_bytes));
    check(bfly_copy(queue, &info, dinfo, sizeof info));
    check(bfly_copy(queue, detail, ddetail, sizeof *detail));
    check(bfly_copy(queue, estimate, destimate, sizeof *estimate));
    bfly_plan_destroy(plan);
    bfly_free(queue, dA);
    bfly_free(queue, dX);
    bfly_free(queue, dinfo);
    bfly_free(queue, ddetail);
    bfly_free(queue, destimate);
    return info;
}

/* With every digit, so that the X that is printed is the X that was checked. */
static void print_solution(const double *X, int parts, int n, int nrhs) {
    puts("X:");
    for (size_t i = 0; i < (size_t)n; i++)
        for (size_t j = 0; j < (size_t)nrhs; j++) {
            const double *x = X + parts * (i + j * n);
            printf(" %.17g", x[0]);
            if (parts == 2)
                printf("%+.17gi", x[1]);
            if (j + 1 == (size_t)nrhs)
                putchar('\n');
        }
}

static double distance_from_ones(const double *x, int parts, int n) {
    double distance = 0;
    for (int i = 0; i < n; i++, x += parts)
        distance = fmax(distance, hypot(x[0] - 1, parts == 2 ? x[1] : 0));
    return distance;
}

int main(int argc, char **argv) {
    bfly_queue *queue = open_queue(&argc, &argv, 1, 2, "A.mtx [B.mtx]");
    const mtx_matrix A = read_file(argv[1], MTX_SQUARE);
    const mtx_matrix B = argc == 3 ? read_file(argv[2], A.rows) : row_sums(&A);
    const int parts = A.is_complex || B.is_complex ? 2 : 1;
    const size_t x_bytes = (size_t)B.rows * B.columns * parts * sizeof(double);
    double *X = allocate(1, x_bytes);

    bfly_detail detail;
    float estimate = NAN;
    const int info =
        solve(queue, parts == 2 ? BFLY_Z : BFLY_D, &A, &B, X, x_bytes, &detail, &estimate);

    printf("matrix:         %d x %d, %s\n", A.rows, A.rows, parts == 2 ? "complex" : "real");
    printf("device:         %s\n", bfly_queue_name(queue));
    printf("outcome:        %s\n", bfly_info_name(info));
    printf("route:          %s\n", bfly_route_name(detail.route));
    if (info != BFLY_SINGULAR && info != BFLY_NOT_FINITE) {
        printf("refinements:    %d\n", detail.refinements);
        printf("backward error: %.2e\n", detail.backward_error);
        printf("error estimate: %.2e\n", estimate);
        if (argc == 3)
            print_solution(X, parts, B.rows, B.columns);
        else
            printf("max |x - 1|:    %.2e\n", distance_from_ones(X, parts, A.rows));
    }
    free(A.entries);
    free(B.entries);
    free(X);
    bfly_queue_destroy(queue);
    return info == BFLY_SOLVED ? EXIT_SUCCESS : EXIT_FLAGGED;
}
