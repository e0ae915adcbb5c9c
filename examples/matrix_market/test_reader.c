/* Tests of the Matrix Market reader, on files held in strings. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reader.h"
#include "testing.h"

#define BANNER "%%MatrixMarket matrix "
#define COORDINATE BANNER "coordinate real general\n"
#define ARRAY BANNER "array real general\n"

enum { MAX_SIZE = 100, LONG_LINE = 5000 };

typedef struct {
    const char *name, *text;
    double complex by_rows[9];
} good_file;

typedef struct {
    const char *text;
    int line;
    const char *cause;
} bad_file;

// clang-format off
static const good_file KINDS[] = {
    {"array", ARRAY "2 2\n1\n2\n3\n4\n", {1, 3, 2, 4}},
    {"array integer", BANNER "array integer general\n2 2\n1\n-2\n+3\n4\n", {1, 3, -2, 4}},
    {"array double", BANNER "array double general\n2 2\n1.5\n-2\n3\n4\n", {1.5, 3, -2, 4}},
    {"unsigned", BANNER "coordinate unsigned-integer symmetric\n2 2 2\n1 1 7\n2 1 9223372036854775808\n",
     {7, 0x1p63, 0x1p63, 0}},
    {"array complex", BANNER "array complex general\n2 2\n1 2\n3 4\n5 6\n7 8\n",
     {1 + 2 * I, 5 + 6 * I, 3 + 4 * I, 7 + 8 * I}},
    {"array symmetric", BANNER "array real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n",
     {1, 2, 3, 2, 4, 5, 3, 5, 6}},
    {"array skew", BANNER "array real skew-symmetric\n3 3\n1\n2\n3\n",
     {0, -1, -2, 1, 0, -3, 2, 3, 0}},
    {"array skew of order 1", BANNER "array real skew-symmetric\n1 1\n", {0}},
    {"array hermitian", BANNER "array complex hermitian\n2 2\n1 0\n2 3\n4 0\n",
     {1, 2 - 3 * I, 2 + 3 * I, 4}},
    {"array complex symmetric", BANNER "array complex symmetric\n2 2\n1 1\n2 3\n4 0\n",
     {1 + I, 2 + 3 * I, 2 + 3 * I, 4}},
    {"coordinate", COORDINATE "2 2 2\n2 1 5\n1 2 .5\n", {0, 0.5, 5, 0}},
    {"no entries", COORDINATE "2 2 0\n", {0}},
    {"pattern", BANNER "coordinate pattern general\n2 2 2\n1 2\n2 2\n", {0, 1, 0, 1}},
    {"pattern symmetric", BANNER "coordinate pattern symmetric\n2 2 1\n2 1\n", {0, 1, 1, 0}},
    {"integer skew", BANNER "coordinate integer skew-symmetric\n2 2 2\n2 1 7\n1 1 0\n",
     {0, -7, 7, 0}},
    {"complex skew", BANNER "coordinate complex skew-symmetric\n2 2 1\n2 1 1 2\n",
     {0, -1 - 2 * I, 1 + 2 * I, 0}},
    {"hermitian", BANNER "coordinate complex hermitian\n2 2 2\n1 1 4 0\n2 1 1 2\n",
     {4, 1 - 2 * I, 1 + 2 * I, 0}},
    {"upper triangle", BANNER "coordinate complex hermitian\n2 2 1\n1 2 1 2\n",
     {0, 1 + 2 * I, 1 - 2 * I, 0}},
    {"duplicates", COORDINATE "2 2 3\n1 2 1\n2 2 4\n1 2 2\n", {0, 3, 0, 4}},
    {"symmetric duplicates", BANNER "coordinate real symmetric\n2 2 3\n2 1 1\n2 1 2\n1 1 5\n",
     {5, 3, 3, 0}},
};

/* Each is the matrix [1.5 0; -200 0.25]. */
static const struct { const char *name, *text; } SPELLINGS[] = {
    {"plain", COORDINATE "2 2 3\n1 1 1.5\n2 1 -200\n2 2 0.25\n"},
    {"no last line end", COORDINATE "2 2 3\n1 1 1.5\n2 1 -200\n2 2 0.25"},
    {"CRLF", BANNER "array real general\r\n% c\r\n2 2\r\n1.5\r\n-200\r\n0\r\n0.25\r\n"},
    {"CR", BANNER "array real general\r% c\r2 2\r1.5\r-200\r0\r0.25\r"},
    {"byte order mark", "\xEF\xBB\xBF" ARRAY "2 2\n1.5\n-200\n0\n0.25\n"},
    {"mixed case", "%%matrixMARKET Matrix ARRAY Real GeNeRaL\n2 2\n1.5\n-2E2\n0\n25e-2\n"},
    {"one percent sign", "%MatrixMarket matrix array real general\n2 2\n1.5\n-200\n0\n0.25\n"},
    {"blank lines", "\n \n" ARRAY "\n\t\n2 2\n\n1.5\n\n-200\n0\n0.25\n\n \n"},
    {"blanks", "  " COORDINATE " 2\t2  3 \n\t1 1\t1.5\t\n 02  +1  -200.\n2 2 .25 \n"},
    {"comments", ARRAY "%% \xC3\xA9 %s\n2 2 % size\n1.5\n % 9\n-200%9\n0\n0.25\n% end"},
    {"Fortran", ARRAY "2 2\n0.15D+01\n-2.d2\n0.0D0\n25D-2\n"},
};

static const bad_file BAD_HEADERS[] = {
    {"", 1, "empty"},
    {"2 2\n1\n2\n3\n4\n", 1, "must start with a banner"},
    {"MatrixMarket matrix array real general\n", 1, "must start with a banner"},
    {BANNER "array unsigned-integer skew-symmetric\n", 1, "cannot be skew-symmetric"},
    {BANNER "array real\n", 1, "five words"},
    {BANNER "array real general too\n", 1, "five words"},
    {"%%MatrixMarket vector array real general\n", 1, "'vector' in place of matrix"},
    {BANNER "dense real general\n", 1, "'dense' in place of coordinate or array"},
    {BANNER "array %s%n general\n", 1, "'%s%n' in place of real"},
    {BANNER "array real \x1b[2J\n", 1, "character 34 is not plain ASCII"},
    {BANNER "array pattern general\n", 1, "pattern must be in coordinate"},
    {ARRAY "% only this\n", 2, "ends before its size line"},
    {ARRAY "2 2 4\n", 2, "rows and columns"},
    {COORDINATE "\n2 2\n", 3, "rows, columns and entries"},
    {ARRAY "2 3\n", 2, "2 x 3, but must be square"},
    {ARRAY "0 0\n", 2, "rows is 0, but must be from 1 to 100"},
    {ARRAY "2 -2\n", 2, "columns is -2"},
    {ARRAY "2.0 2\n", 2, "'2.0', is not a whole number"},
    {ARRAY "101 101\n", 2, "rows is 101, but must be from 1 to 100"},
    {ARRAY "4294967298 4294967298\n", 2, "rows is 4294967298"},
    {ARRAY "99999999999999999999 2\n", 2, "rows is 99999999999999999999"},
    {COORDINATE "2 2 -1\n", 2, "entries is -1"},
    {COORDINATE "2 2 99999999999999999999\n", 2, "entries is 99999999999999999999"},
};

static const bad_file BAD_ENTRIES[] = {
    {ARRAY "2 2\n1\n2\n3\n", 5, "ends after 3 of its 4 entries"},
    {COORDINATE "2 2 9000000000000\n1 1 1\n", 3, "ends after 1 of its 9000000000000"},
    {COORDINATE "2 2 2\n1 1 1\n2 2", 4, "has 2 words, but an entry of a 'coordinate real' file has 3"},
    {ARRAY "1 1\n1\n\n2\n", 5, "data follows the 1 entries"},
    {BANNER "array real symmetric\n2 2\n1\n2\n2\n3\n", 6, "data follows the 3 entries"},
    {ARRAY "2 2\n1 2\n3 4\n", 3, "has 2 words"},
    {COORDINATE "1 1 1\n1 1 1 2 3 4 5 6\n", 3, "has 8 words"},
    {BANNER "array complex general\n1 1\n1\n", 3, "has 1 words"},
    {COORDINATE "2 2 1\r\n\r\n0 1 1\r\n", 4, "row is 0, but must be from 1 to 2"},
    {COORDINATE "2 2 1\r\r1 3 1\r", 4, "column is 3"},
    {ARRAY "1 1\n1,5\n", 3, "'1,5' is not a number: use a decimal point"},
    {COORDINATE "1 1 1\n1\xC2\xA0" "1 1\n", 3, "character 2 is not plain ASCII"},
    {ARRAY "1 1\n1.5x\n", 3, "'1.5x' is not a number"},
    {ARRAY "1 1\n1D\n", 3, "'1D' is not a number"},
    {ARRAY "1 1\n1D999\n", 3, "1D999 is out of the range"},
    {ARRAY "1 1\n1e-999\n", 3, "1e-999 is out of the range"},
    {BANNER "array integer general\n1 1\n1.5\n", 3, "not an integer"},
    {BANNER "array unsigned-integer general\n1 1\n1.5\n", 3, "not an integer"},
    {BANNER "array unsigned-integer general\n1 1\n-1\n", 3, "-1 is negative"},
    {BANNER "array complex hermitian\n1 1\n1 1\n", 3, "must be real"},
    {BANNER "coordinate real skew-symmetric\n2 2 1\n2 2 1\n", 3, "must be zero"},
    {BANNER "coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n", 4, "(1, 2) and (2, 1) are both"},
};
// clang-format on

static bool read_bytes(const char *text, size_t bytes, int rows, mtx_matrix *m, mtx_error *error) {
    FILE *file = fmemopen((void *)text, bytes, "rb");
    if (!file)
        abort();
    const bool read = mtx_read(file, rows, MAX_SIZE, m, error);
    fclose(file);
    return read;
}

/* The matrix, or one of no rows after a failed check. */
static mtx_matrix expect_read(const char *name, const char *text, int rows) {
    mtx_matrix m;
    mtx_error error;
    CHECK(read_bytes(text, strlen(text), rows, &m, &error), "%s: line %lld: %s", name, error.line,
          error.cause);
    return m;
}

static void expect_matrix(const good_file *file) {
    const mtx_matrix m = expect_read(file->name, file->text, MTX_SQUARE);
    CHECK(m.is_complex == (strstr(file->text, "complex") != NULL), "%s: wrong field", file->name);
    for (int k = 0; k < TEST_LENGTH(file->by_rows) && m.rows > 0; k++) {
        const double complex found =
            k < m.rows * m.columns ? m.entries[k / m.columns + k % m.columns * m.rows] : 0;
        CHECK(found == file->by_rows[k], "%s: entry %d by rows is %g%+gi", file->name, k,
              creal(found), cimag(found));
    }
    free(m.entries);
}

static void expect_refusal(const bad_file *file, size_t bytes, int rows) {
    mtx_matrix m;
    mtx_error error;
    const bool read = read_bytes(file->text, bytes, rows, &m, &error);
    CHECK(!read && !m.entries && error.line == file->line && strstr(error.cause, file->cause),
          "expected line %d and \"%s\", but got line %lld and \"%s\"", file->line, file->cause,
          error.line, error.cause);
    free(m.entries);
}

static void expect_refusals(const bad_file *files, int count, int rows) {
    for (int i = 0; i < count; i++)
        expect_refusal(&files[i], strlen(files[i].text), rows);
}

static void fields_and_symmetries(void) {
    for (int i = 0; i < TEST_LENGTH(KINDS); i++)
        expect_matrix(&KINDS[i]);
}

static void spellings(void) {
    for (int i = 0; i < TEST_LENGTH(SPELLINGS); i++)
        expect_matrix(&(good_file){SPELLINGS[i].name, SPELLINGS[i].text, {1.5, 0, -200, 0.25}});
}

static void extreme_values(void) {
    const mtx_matrix m =
        expect_read("extremes", BANNER "array complex general\n2 1\n1 NaN\n-Inf 5e-324\n", 2);
    if (m.entries)
        CHECK(creal(m.entries[0]) == 1 && isnan(cimag(m.entries[0])) &&
                  creal(m.entries[1]) == -INFINITY && cimag(m.entries[1]) == 0x1p-1074,
              "NaN, Inf or a subnormal number was not kept as it is");
    free(m.entries);
}

static void right_hand_sides(void) {
    const mtx_matrix m = expect_read("2 x 3", COORDINATE "2 3 1\n1 3 7\n", 2);
    CHECK(m.rows == 2 && m.columns == 3 && m.entries[4] == 7, "a 2 x 3 matrix was misread");
    free(m.entries);
    const bad_file files[] = {{ARRAY "3 1\n1\n2\n3\n", 2, "has 3 rows, but must have 2"},
                              {ARRAY "2 101\n", 2, "columns is 101"},
                              {BANNER "array real symmetric\n2 3\n", 2, "must be square"}};
    expect_refusals(files, TEST_LENGTH(files), 2);
}

static void bad_headers(void) {
    expect_refusals(BAD_HEADERS, TEST_LENGTH(BAD_HEADERS), MTX_SQUARE);
    static const char utf16[] = "\xFF\xFE%\0%\0M\0";
    expect_refusal(&(bad_file){utf16, 1, "UTF-16"}, sizeof utf16 - 1, MTX_SQUARE);
}

static void bad_entries(void) {
    expect_refusals(BAD_ENTRIES, TEST_LENGTH(BAD_ENTRIES), MTX_SQUARE);
}

static void long_lines(void) {
    char text[2 * LONG_LINE];
    snprintf(text, sizeof text, "%s%%%0*d\n1 1\n3\n", ARRAY, LONG_LINE, 0);
    expect_matrix(&(good_file){"long comment", text, {3}});
    snprintf(text, sizeof text, "%s1 1\n%0*d\n", ARRAY, LONG_LINE, 3);
    expect_refusals(&(bad_file){text, 3, "longer than 1024"}, 1, MTX_SQUARE);
}

int main(int argc, char **argv) {
    const test_case cases[] = {{"fields and symmetries", .once = fields_and_symmetries},
                               {"spellings", .once = spellings},
                               {"extreme values", .once = extreme_values},
                               {"right-hand sides", .once = right_hand_sides},
                               {"bad headers", .once = bad_headers},
                               {"bad entries", .once = bad_entries},
                               {"long lines", .once = long_lines}};
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
