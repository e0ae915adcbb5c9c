/* The structure of a Matrix Market file: its banner, its size line and its entries. */
#include "reader.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "scanner.h"

enum { COORDINATE, ARRAY };
enum { REAL, DOUBLE, INTEGER, UNSIGNED_INTEGER, COMPLEX, PATTERN };
enum { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN };
static const char *const OBJECTS[] = {"matrix", NULL};
static const char *const FORMATS[] = {"coordinate", "array", NULL};
static const char *const FIELDS[] = {"real",    "double",  "integer", "unsigned-integer",
                                     "complex", "pattern", NULL};
static const char *const SYMMETRIES[] = {"general", "symmetric", "skew-symmetric", "hermitian",
                                         NULL};

typedef struct {
    int format, field, symmetry;
    long long entry_count;
} header;

/* ---- The header ----------------------------------------------------------------------------- */

static bool choose(mtx_scanner *s, int word, const char *const *names, const char *expected,
                   int *choice) {
    for (*choice = 0; names[*choice]; ++*choice)
        if (strcasecmp(s->words[word], names[*choice]) == 0)
            return true;
    return MTX_FAIL(s, "the banner has '%.40s' in place of %s", s->words[word], expected);
}

static bool read_banner(mtx_scanner *s, header *h) {
    if (!mtx_next_line(s, false))
        return false;
    if (s->word_count == 0)
        return MTX_FAIL(s, "the file is empty");
    /* printf turns the two signs into one, so many programs write a banner with one. */
    const char *tag = s->words[0] + (strncmp(s->words[0], "%%", 2) == 0);
    if (s->word_count != MTX_MAX_WORDS || strcasecmp(tag, "%MatrixMarket") != 0)
        return MTX_FAIL(s, "the file must start with a banner of five words, such as '%s'",
                        "%%MatrixMarket matrix coordinate real general");
    int object = 0;
    if (!choose(s, 1, OBJECTS, "matrix", &object) ||
        !choose(s, 2, FORMATS, "coordinate or array", &h->format) ||
        !choose(s, 3, FIELDS, "real, double, integer, unsigned-integer, complex or pattern",
                &h->field) ||
        !choose(s, 4, SYMMETRIES, "general, symmetric, skew-symmetric or hermitian", &h->symmetry))
        return false;
    if (h->format == ARRAY && h->field == PATTERN)
        return MTX_FAIL(s, "a pattern must be in coordinate format, not an array");
    if (h->field == UNSIGNED_INTEGER && h->symmetry == SKEW_SYMMETRIC)
        return MTX_FAIL(s, "unsigned integers cannot be skew-symmetric: write 'integer'");
    return true;
}

/* The first row that an array file stores of a column. */
static int first_row(const header *h, int column) {
    return h->symmetry == GENERAL ? 0 : column + (h->symmetry == SKEW_SYMMETRIC);
}

static bool read_size(mtx_scanner *s, header *h, int wanted_rows, int max_size, mtx_matrix *m) {
    if (!mtx_next_line(s, true))
        return false;
    if (s->word_count == 0)
        return MTX_FAIL(s, "the file ends before its size line");
    if (s->word_count != (h->format == ARRAY ? 2 : 3))
        return MTX_FAIL(s, "the size line must hold the numbers of %s",
                        h->format == ARRAY ? "rows and columns" : "rows, columns and entries");
    long long rows = 0;
    long long columns = 0;
    if (!mtx_integer(s, 0, "the number of rows", 1, max_size, &rows) ||
        !mtx_integer(s, 1, "the number of columns", 1, max_size, &columns))
        return false;
    if (rows != columns && (wanted_rows == MTX_SQUARE || h->symmetry != GENERAL))
        return MTX_FAIL(s, "the matrix is %lld x %lld, but must be square", rows, columns);
    if (wanted_rows != MTX_SQUARE && rows != wanted_rows)
        return MTX_FAIL(s, "the matrix has %lld rows, but must have %d", rows, wanted_rows);

    *m = (mtx_matrix){(int)rows, (int)columns, h->field == COMPLEX, NULL};
    if (h->format == COORDINATE)
        return mtx_integer(s, 2, "the number of entries", 0, LLONG_MAX, &h->entry_count);
    for (int j = 0; j < columns; j++)
        h->entry_count += rows - first_row(h, j);
    return true;
}

/* ---- The entries ---------------------------------------------------------------------------- */

static double complex *at(const mtx_matrix *m, long long i, long long j) {
    return m->entries + i + j * m->rows;
}

/* Moves to the entry after the first `done`, and reads its value. */
static bool read_value(mtx_scanner *s, const header *h, long long done, double complex *value) {
    if (!mtx_next_line(s, true))
        return false;
    if (s->word_count == 0)
        return MTX_FAIL(s, "the file ends after %lld of its %lld entries", done, h->entry_count);
    const int indices = h->format == COORDINATE ? 2 : 0;
    const int part_count = h->field == PATTERN ? 0 : 1 + (h->field == COMPLEX);
    if (s->word_count != indices + part_count)
        return MTX_FAIL(s, "the line has %d words, but an entry of a '%s %s' file has %d",
                        s->word_count, FORMATS[h->format], FIELDS[h->field], indices + part_count);
    union {
        double parts[2];
        double complex whole;
    } z = {{1, 0}};
    for (int part = 0; part < part_count; part++)
        if (!mtx_real(s, indices + part, &z.parts[part]))
            return false;
    if ((h->field == INTEGER || h->field == UNSIGNED_INTEGER) && z.parts[0] != trunc(z.parts[0]))
        return MTX_FAIL(s, "'%.40s' is not an integer, as the banner says", s->words[indices]);
    if (h->field == UNSIGNED_INTEGER && z.parts[0] < 0)
        return MTX_FAIL(s, "%.40s is negative, but the banner says unsigned", s->words[indices]);
    *value = z.whole;
    return true;
}

/* Under a symmetry an entry may lie in either triangle, but its mirror image must not be given too:
 * such a file could mean one value or their sum. */
static bool add_entry(mtx_scanner *s, const header *h, const mtx_matrix *m, long long i,
                      long long j, double complex value) {
    if (i == j && h->symmetry == SKEW_SYMMETRIC && value != 0)
        return MTX_FAIL(s, "the diagonal of a skew-symmetric matrix must be zero");
    if (i == j && h->symmetry == HERMITIAN && cimag(value) != 0)
        return MTX_FAIL(s, "the diagonal of a hermitian matrix must be real");
    if (i != j && h->symmetry != GENERAL && value != 0 && *at(m, j, i) != 0)
        return MTX_FAIL(s,
                        "(%lld, %lld) and (%lld, %lld) are both given: store one triangle, or "
                        "write 'general' in the banner",
                        i + 1, j + 1, j + 1, i + 1);
    *at(m, i, j) += value;
    return true;
}

static bool read_coordinates(mtx_scanner *s, const header *h, const mtx_matrix *m) {
    for (long long done = 0; done < h->entry_count; done++) {
        double complex value = 0;
        long long i = 0;
        long long j = 0;
        if (!read_value(s, h, done, &value) || !mtx_integer(s, 0, "the row", 1, m->rows, &i) ||
            !mtx_integer(s, 1, "the column", 1, m->columns, &j) ||
            !add_entry(s, h, m, i - 1, j - 1, value))
            return false;
    }
    return true;
}

static bool read_array(mtx_scanner *s, const header *h, const mtx_matrix *m) {
    long long done = 0;
    for (int j = 0; j < m->columns; j++)
        for (int i = first_row(h, j); i < m->rows; i++) {
            double complex value = 0;
            if (!read_value(s, h, done++, &value) || !add_entry(s, h, m, i, j, value))
                return false;
        }
    return true;
}

static bool read_end(mtx_scanner *s, const header *h) {
    if (!mtx_next_line(s, true))
        return false;
    return s->word_count == 0 ||
           MTX_FAIL(s, "data follows the %lld entries that the header announces", h->entry_count);
}

static double complex mirror_image(const header *h, double complex value) {
    return h->symmetry == SYMMETRIC ? value : h->symmetry == HERMITIAN ? conj(value) : -value;
}

static void fill_triangles(const header *h, const mtx_matrix *m) {
    for (int j = 0; j < m->columns; j++)
        for (int i = j + 1; i < m->rows; i++) {
            *at(m, i, j) += mirror_image(h, *at(m, j, i));
            *at(m, j, i) = mirror_image(h, *at(m, i, j));
        }
}

bool mtx_read(FILE *file, int rows, int max_size, mtx_matrix *matrix, mtx_error *error) {
    *matrix = (mtx_matrix){0};
    *error = (mtx_error){0};
    mtx_scanner s = {.file = file, .error = error};
    header h = {0};
    mtx_matrix m = {0};
    if (!read_banner(&s, &h) || !read_size(&s, &h, rows, max_size, &m))
        return false;
    m.entries = calloc((size_t)m.rows * (size_t)m.columns, sizeof *m.entries);
    if (!m.entries)
        return MTX_FAIL(&s, "no memory for a dense %d x %d matrix", m.rows, m.columns);
    if (!(h.format == ARRAY ? read_array : read_coordinates)(&s, &h, &m) || !read_end(&s, &h)) {
        free(m.entries);
        return false;
    }
    if (h.symmetry != GENERAL)
        fill_triangles(&h, &m);
    *matrix = m;
    return true;
}
