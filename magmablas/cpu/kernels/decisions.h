/* bfly/device/rule.h, deciding for a whole group at once. */
#ifndef BFLY_CPU_KERNELS_DECISIONS_H
#define BFLY_CPU_KERNELS_DECISIONS_H

#include "cpu/kernels/layout.h"

#define BFLY_MEASURE vreal
#define BFLY_WHERE(comparison) where(comparison)
#define BFLY_UNLESS(comparison) where(~(comparison))
#define BFLY_CONSTANT splat
#define BFLY_LARGER larger
#define BFLY_SMALLER smaller
#include "bfly/device/rule.h"

#endif
