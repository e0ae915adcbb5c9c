/* MAGMA's names for bfly's butterflies, batched LU and Cholesky, and checked solver, for C, C++ and
 * CUDA programs that link with -lbfly. docs/magma.md lists what is here and what differs.
 *
 * A bad argument touches nothing, and makes a routine return minus its position. After that or any
 * other error, also in a routine that returns void, bfly_last_error() says what was wrong. */
#ifndef BFLY_MAGMA_V2_H
#define BFLY_MAGMA_V2_H

#ifdef MAGMA_TYPES_H
#error "bfly's magma_v2.h cannot be used beside MAGMA's own headers: use bfly.h there"
#endif
#ifdef MAGMA_ILP64
#error "bfly's magma_v2.h has 32-bit integers only: do not define MAGMA_ILP64"
#endif

#include "bfly_magma/runtime.h"

/* Older argument lists are overloads in C++, and in C have names of their own. */
#ifdef __cplusplus
#define BFLY_MAGMA_OLD(name) BFLY_MAGMA(magmablas_, name)
#else
#define BFLY_MAGMA_OLD(name) BFLY_MAGMA(bfly_old_magmablas_, name)
#endif

#define BFLY_MAGMA(prefix, name) prefix##i##name
#define BFLY_MAGMA_T magma_int_t
#include "bfly_magma/memory.h"
#undef BFLY_MAGMA
#undef BFLY_MAGMA_T

#define BFLY_MAGMA(prefix, name) prefix##s##name
#define BFLY_MAGMA_T float
#define BFLY_MAGMA_TYPE BFLY_S
#include "bfly_magma/precision.h"

#define BFLY_MAGMA(prefix, name) prefix##d##name
#define BFLY_MAGMA_T double
#define BFLY_MAGMA_TYPE BFLY_D
#include "bfly_magma/precision.h"

#define BFLY_MAGMA(prefix, name) prefix##c##name
#define BFLY_MAGMA_T magmaFloatComplex
#define BFLY_MAGMA_TYPE BFLY_C
#define BFLY_MAGMA_REAL float
#include "bfly_magma/precision.h"

#define BFLY_MAGMA(prefix, name) prefix##z##name
#define BFLY_MAGMA_T magmaDoubleComplex
#define BFLY_MAGMA_TYPE BFLY_Z
#define BFLY_MAGMA_REAL double
#include "bfly_magma/precision.h"

/* In C, the number of arguments picks the list: the new ones have 6 or 7, the old ones 4 or 5. */
#ifndef __cplusplus
#define BFLY_MAGMA_EIGHTH(a1, a2, a3, a4, a5, a6, a7, a8, ...) a8
#define BFLY_MAGMA_EITHER(f, ...)                                                                  \
    BFLY_MAGMA_EIGHTH(__VA_ARGS__, f, f, bfly_old_##f, bfly_old_##f, f, f, f, f)(__VA_ARGS__)
#define magmablas_sprbt_mv(...) BFLY_MAGMA_EITHER(magmablas_sprbt_mv, __VA_ARGS__)
#define magmablas_sprbt_mtv(...) BFLY_MAGMA_EITHER(magmablas_sprbt_mtv, __VA_ARGS__)
#define magmablas_sprbt_mv_batched(...) BFLY_MAGMA_EITHER(magmablas_sprbt_mv_batched, __VA_ARGS__)
#define magmablas_sprbt_mtv_batched(...) BFLY_MAGMA_EITHER(magmablas_sprbt_mtv_batched, __VA_ARGS__)
#define magmablas_dprbt_mv(...) BFLY_MAGMA_EITHER(magmablas_dprbt_mv, __VA_ARGS__)
#define magmablas_dprbt_mtv(...) BFLY_MAGMA_EITHER(magmablas_dprbt_mtv, __VA_ARGS__)
#define magmablas_dprbt_mv_batched(...) BFLY_MAGMA_EITHER(magmablas_dprbt_mv_batched, __VA_ARGS__)
#define magmablas_dprbt_mtv_batched(...) BFLY_MAGMA_EITHER(magmablas_dprbt_mtv_batched, __VA_ARGS__)
#define magmablas_cprbt_mv(...) BFLY_MAGMA_EITHER(magmablas_cprbt_mv, __VA_ARGS__)
#define magmablas_cprbt_mtv(...) BFLY_MAGMA_EITHER(magmablas_cprbt_mtv, __VA_ARGS__)
#define magmablas_cprbt_mv_batched(...) BFLY_MAGMA_EITHER(magmablas_cprbt_mv_batched, __VA_ARGS__)
#define magmablas_cprbt_mtv_batched(...) BFLY_MAGMA_EITHER(magmablas_cprbt_mtv_batched, __VA_ARGS__)
#define magmablas_zprbt_mv(...) BFLY_MAGMA_EITHER(magmablas_zprbt_mv, __VA_ARGS__)
#define magmablas_zprbt_mtv(...) BFLY_MAGMA_EITHER(magmablas_zprbt_mtv, __VA_ARGS__)
#define magmablas_zprbt_mv_batched(...) BFLY_MAGMA_EITHER(magmablas_zprbt_mv_batched, __VA_ARGS__)
#define magmablas_zprbt_mtv_batched(...) BFLY_MAGMA_EITHER(magmablas_zprbt_mtv_batched, __VA_ARGS__)
#endif

#endif
