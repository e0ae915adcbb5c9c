/* Complex scalars with the mathematics of C's Annex G. Header-only.
 *
 * In C they are bfly_cfloat and bfly_cdouble, with type-generic functions. In C++17 and in CUDA
 * device code they are bfly::complex<T>, for half, float and double. Kernels that only add, scale
 * and multiply-add compile faster with bfly/complex/core.h alone. */
#ifndef BFLY_COMPLEX_H
#define BFLY_COMPLEX_H

#ifdef __cplusplus
#include "complex/core.h"
#include "complex/functions.h"
#include "complex/interop.h"
#else
#include "complex/generic.h"
#endif

#endif
