/* Splits a Matrix Market file into lines and words, and converts words to numbers. */
#include "scanner.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";
static const char BLANKS[] = " \t\f\v";

void mtx_explain(mtx_scanner *s, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(s->error->cause, sizeof s->error->cause, format, arguments);
    va_end(arguments);
}

/* The next character, with every kind of line end as \n. */
static int next_character(FILE *file) {
    const int c = getc(file);
    if (c != '\r')
        return c;
    const int following = getc(file);
    if (following != '\n' && following != EOF)
        ungetc(following, file);
    return '\n';
}

/* Reads into `text` the line that starts with c. A skipped comment may be of any length. */
static bool read_line(mtx_scanner *s, int c, bool skip_comments) {
    int length = 0;
    bool in_comment = false;
    for (; c != '\n' && c != EOF; c = next_character(s->file)) {
        if (c == '\0')
            return MTX_FAIL(s, "a zero byte: unpack a compressed file, or save UTF-16 as UTF-8");
        in_comment = in_comment || (skip_comments && c == '%');
        if (in_comment)
            continue;
        if (length == MTX_MAX_LINE)
            return MTX_FAIL(s, "the line is longer than %d characters", MTX_MAX_LINE);
        s->text[length++] = (char)c;
    }
    s->text[length] = '\0';
    return true;
}

/* Words are printable ASCII, so a message may quote them. */
static bool split_words(mtx_scanner *s) {
    const size_t mark = strlen(BYTE_ORDER_MARK);
    const bool marked = s->error->line == 1 && strncmp(s->text, BYTE_ORDER_MARK, mark) == 0;
    char *text = s->text + (marked ? mark : 0);
    for (const char *c = text; *c; c++)
        if ((*c < ' ' || *c > '~') && !strchr(BLANKS, *c))
            return MTX_FAIL(s, "character %td is not plain ASCII: retype it (a no-break space?)",
                            c - text + 1);
    char *rest = NULL;
    for (char *word = strtok_r(text, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest)) {
        if (s->word_count < MTX_MAX_WORDS)
            s->words[s->word_count] = word;
        s->word_count++;
    }
    return true;
}

bool mtx_next_line(mtx_scanner *s, bool skip_comments) {
    s->word_count = 0;
    while (s->word_count == 0 && !feof(s->file) && !ferror(s->file)) {
        const int first = next_character(s->file);
        if (first == EOF && s->error->line > 0)
            break;
        s->error->line++;
        if (!read_line(s, first, skip_comments) || !split_words(s))
            return false;
    }
    return !ferror(s->file) || MTX_FAIL(s, "cannot read the file: %s", strerror(errno));
}

bool mtx_integer(mtx_scanner *s, int word, const char *what, long long least, long long most,
                 long long *value) {
    char *end = NULL;
    errno = 0;
    *value = strtoll(s->words[word], &end, 10);
    if (*end != '\0')
        return MTX_FAIL(s, "%s, '%.40s', is not a whole number", what, s->words[word]);
    if (errno == ERANGE || *value < least || *value > most)
        return MTX_FAIL(s, "%s is %.40s, but must be from %lld to %lld", what, s->words[word],
                        least, most);
    return true;
}

bool mtx_real(mtx_scanner *s, int word, double *value) {
    char *text = s->words[word];
    char *end = NULL;
    errno = 0;
    *value = strtod(text, &end);
    if (*end == 'D' || *end == 'd') {
        char *exponent = end;
        const char letter = *exponent;
        *exponent = 'e';
        errno = 0;
        *value = strtod(text, &end);
        *exponent = letter;
    }
    if (*end != '\0')
        return MTX_FAIL(s, "'%.40s' is not a number%s", text,
                        *end == ',' ? ": use a decimal point, and blanks between numbers" : "");
    if (errno == ERANGE && (isinf(*value) || *value == 0))
        return MTX_FAIL(s, "%.40s is out of the range of a double", text);
    return true;
}
