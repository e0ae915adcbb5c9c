/* Reads error messages. */
#include "refusal.h"

#include <ctype.h>
#include <string.h>

/* The message of an error that no test provokes. */
#define STALE "-12345"

void forget_error(void) {
    bfly_queue *queue = NULL;
    bfly_queue_create(&queue, -12345);
}

static bool has_word(const char *text, const char *word) {
    for (const char *at = strstr(text, word); at; at = strstr(at + 1, word))
        if ((at == text || !isalpha((unsigned char)at[-1])) &&
            !isalpha((unsigned char)at[strlen(word)]))
            return true;
    return false;
}

void judge_refusal(const char *call, bfly_status status, bfly_status expected, const char *word) {
    const char *message = bfly_last_error();
    CHECK(status == expected && has_word(message, word) && !strstr(message, STALE),
          "%s gave %d, \"%s\"; expected %d and \"%s\"", call, status, message, expected, word);
}
