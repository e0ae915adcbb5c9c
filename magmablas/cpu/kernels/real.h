/* The real type of this variant, and its range. */
#ifndef BFLY_CPU_KERNELS_REAL_H
#define BFLY_CPU_KERNELS_REAL_H

#include <float.h>
#include <stddef.h>
#include <stdint.h>

/* Inlined always, so that constant arguments unroll its loops and its arrays become registers; but
 * not for debugging or under a sanitizer, where that takes minutes a file to compile. */
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__)
#define INLINE static inline __attribute__((always_inline))
#else
#define INLINE static inline
#endif
#define OUTLINED static __attribute__((noinline))
/* For a function in which every loop of constant length is to be unrolled, as clang does anyway. */
#ifdef __clang__
#define STRAIGHT OUTLINED
#else
#define STRAIGHT OUTLINED __attribute__((optimize("peel-loops")))
#endif
// NOLINTNEXTLINE(bugprone-macro-parentheses): i is declared here
#define UNROLLED_FOR(i, count) _Pragma("GCC unroll 16") for (int i = 0; (i) < (count); (i)++)
#define RARELY(condition) __builtin_expect(!!(condition), 0)

/* SAFE_LIMIT and its reciprocal bound the sizes that one multiplication can bring to 1, with room
 * for every digit. SQUARE_LIMIT does the same for sizes that are squared. */
#if BFLY_DOUBLE
typedef double real;
typedef int64_t whole;
#define REAL_MIN DBL_MIN
#define REAL_MAX DBL_MAX
#define SAFE_LIMIT 0x1p940
#define SQUARE_LIMIT 0x1p480
#else
typedef float real;
typedef int32_t whole;
#define REAL_MIN FLT_MIN
#define REAL_MAX FLT_MAX
#define SAFE_LIMIT 0x1p90F
#define SQUARE_LIMIT 0x1p50F
#endif

enum { REAL_MAX_EXPONENT = (BFLY_DOUBLE ? DBL_MAX_EXP : FLT_MAX_EXP) - 1 };
enum { PARTS = 1 + BFLY_COMPLEX }; /* the reals in a scalar */

INLINE int least(int a, int b) {
    return a < b ? a : b;
}

#endif
