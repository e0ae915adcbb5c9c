/* The orders at which tests run, chosen by where the kernels change. */
#ifndef TESTING_SIZES_H
#define TESTING_SIZES_H

#include <stdbool.h>
#include <stdint.h>

/* These two give the order after n, or 0 at the end, within what --n admits:
 *     for (int n = next_size(0); n; n = next_size(n)) */

/* Both sides of every change of kernel. With --quick, one order for each kernel. */
int next_size(int n);

/* One order for each kind of kernel, for features that do not depend on the exact one. */
int next_sample_size(int n);

/* Whether a GPU may solve with a rough inverse, whose passes do not count as refinement. */
bool has_rough_inverse(char type, int n);

/* Enough systems to fill more than one vector or thread block, and a part of another. */
int64_t batch_count(int n);

#endif
