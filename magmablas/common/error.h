/* How every layer reports an error to the calling thread. */
#ifndef BFLY_COMMON_ERROR_H
#define BFLY_COMMON_ERROR_H

#include "bfly.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Sets the text of bfly_last_error() and returns `status`. */
bfly_status bfly_fail(bfly_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#ifdef __cplusplus
}
#endif

/* Returns from the enclosing function if `call` gives an error. */
#define BFLY_TRY(call)                                                                             \
    do {                                                                                           \
        bfly_status tried_ = (call);                                                               \
        if (tried_ < 0)                                                                            \
            return tried_;                                                                         \
    } while (0)

#endif
