/* Keeps complex division within range, for C, C++ and device code. */
#ifndef BFLY_COMPLEX_RANGE_H
#define BFLY_COMPLEX_RANGE_H

#include <math.h>

#include "qualifiers.h"

/* A power of two that moves re + im i away from both ends of the range of double, and is 1 for
 * most numbers. The compilers' divisions overflow or lose digits only at those ends. */
static inline BFLY_HOST_DEVICE double bfly_range_scale(double re, double im) {
    const double huge = 0x1p1020, shrink = 0x1p-4, tiny = 0x1p-960, grow = 0x1p128;
    double size = fabs(re) + fabs(im);
    return size > huge ? shrink : size < tiny ? grow : 1;
}

#endif
