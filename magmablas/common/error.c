/* The message of each thread's latest error. */
#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>

enum { MESSAGE_SIZE = 320 };
static _Thread_local char message[MESSAGE_SIZE];

bfly_status bfly_fail(bfly_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return status;
}

const char *bfly_last_error(void) {
    return message;
}
