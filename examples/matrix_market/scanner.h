/* The lines, words and numbers of a Matrix Market file. Every function that returns false has left
 * a message. */
#ifndef MATRIX_MARKET_SCANNER_H
#define MATRIX_MARKET_SCANNER_H

#include "reader.h"

enum { MTX_MAX_LINE = 1024, MTX_MAX_WORDS = 5 }; /* the format's own limits */

typedef struct {
    FILE *file;
    mtx_error *error; /* its line is the current one */
    char text[MTX_MAX_LINE + 1];
    char *words[MTX_MAX_WORDS];
    int word_count; /* may pass MTX_MAX_WORDS; 0 at the end of the file */
} mtx_scanner;

/* Sets the cause of the error. */
void mtx_explain(mtx_scanner *s, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define MTX_FAIL(...) (mtx_explain(__VA_ARGS__), false)

/* Moves to the next line that has words. With `skip_comments`, a % ends a line's words. */
bool mtx_next_line(mtx_scanner *s, bool skip_comments);

/* A word as a number. `what` names it in the message. */
bool mtx_integer(mtx_scanner *s, int word, const char *what, long long least, long long most,
                 long long *value);
bool mtx_real(mtx_scanner *s, int word, double *value);

#endif
