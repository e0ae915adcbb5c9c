/* Reads a Matrix Market file into a dense matrix: array or coordinate, any field and symmetry.
 *
 * Lines may end in LF, CRLF or CR. Blank lines, comments and a UTF-8 byte order mark are passed
 * over, letter case plays no part, and an exponent may be Fortran's, as in 1.5D3. Entries that a
 * coordinate file repeats are added up. The field may also be `double` or SciPy's
 * `unsigned-integer`, and the banner may start with one %. */
#ifndef MATRIX_MARKET_READER_H
#define MATRIX_MARKET_READER_H

#include <complex.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct {
    int rows, columns;
    bool is_complex;
    double complex *entries; /* column-major; the caller frees them */
} mtx_matrix;

enum { MTX_CAUSE_BYTES = 200 };
typedef struct {
    long long line;              /* from 1 */
    char cause[MTX_CAUSE_BYTES]; /* printable ASCII */
} mtx_error;

enum { MTX_SQUARE = 0 };

/* Reads a matrix that has `rows` rows, or is MTX_SQUARE, and has no side over `max_size`. Any other
 * is refused before memory is allocated. On failure, fills `error` and leaves `entries` NULL. */
bool mtx_read(FILE *file, int rows, int max_size, mtx_matrix *matrix, mtx_error *error);

#endif
