/* Checks that a call is refused with the right status and a message that names the cause. */
#ifndef TESTING_REFUSAL_H
#define TESTING_REFUSAL_H

#include "testing.h"

/* `word` must stand in the new message as a word of its own. */
#define REFUSED(call, status, word) (forget_error(), judge_refusal(#call, (call), status, word))
#define INVALID(call, word) REFUSED(call, BFLY_ERROR_ARGUMENT, word)

void forget_error(void);
void judge_refusal(const char *call, bfly_status status, bfly_status expected, const char *word);

#endif
