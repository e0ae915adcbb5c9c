/* Everything in the precision that magma_v2.h has just described; then forgets that precision. */
#include "memory.h"
#include "routines.h"
#ifdef BFLY_MAGMA_REAL
#include "arithmetic.h"
#endif

#undef BFLY_MAGMA
#undef BFLY_MAGMA_T
#undef BFLY_MAGMA_TYPE
#undef BFLY_MAGMA_REAL
