/* The precision of each of the four scalar types. */
#ifndef BFLY_DEVICE_PRECISION_H
#define BFLY_DEVICE_PRECISION_H

#include <stdbool.h>

#include "bfly.h"
#include "bfly/device/portable.h"

BFLY_INLINE bool bfly_is_complex(bfly_type type) {
    return type == BFLY_C || type == BFLY_Z;
}

BFLY_INLINE bool bfly_is_double(bfly_type type) {
    return type == BFLY_D || type == BFLY_Z;
}

/* The unit roundoff. */
BFLY_INLINE float bfly_eps(bfly_type type) {
    return bfly_is_double(type) ? 0x1p-53F : 0x1p-24F;
}

#endif
