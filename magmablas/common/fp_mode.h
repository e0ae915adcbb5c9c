/* Shields bfly's arithmetic from the caller's floating-point environment. */
#ifndef BFLY_COMMON_FP_MODE_H
#define BFLY_COMMON_FP_MODE_H

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "bfly tests for NaN and Inf, so it cannot be compiled with -ffast-math or -ffinite-math-only"
#endif

/* From here to the end of the block, the thread rounds to nearest, keeps subnormal numbers and
 * traps nothing. Then its former mode and exception flags return. Put it before all arithmetic. */
#define BFLY_DEFAULT_FP_MODE                                                                       \
    const bfly_fp_state callers_fp_state __attribute__((cleanup(bfly_fp_leave), unused)) =         \
        bfly_fp_enter()

#ifdef __x86_64__
/* <fenv.h> would also save and load the x87 unit, which bfly does not use, and that takes about as
 * long as a small solve. */
#include <xmmintrin.h>

typedef unsigned bfly_fp_state;

static inline bfly_fp_state bfly_fp_enter(void) {
    const bfly_fp_state state = _mm_getcsr();
    if ((state & ~(unsigned)_MM_EXCEPT_MASK) != _MM_MASK_MASK)
        _mm_setcsr(_MM_MASK_MASK);
    return state;
}

static inline void bfly_fp_leave(const bfly_fp_state *state) {
    _mm_setcsr(*state);
}
#else
#include <fenv.h>

typedef fenv_t bfly_fp_state;

static inline bfly_fp_state bfly_fp_enter(void) {
    bfly_fp_state state;
    fegetenv(&state);
    fesetenv(FE_DFL_ENV);
    return state;
}

static inline void bfly_fp_leave(const bfly_fp_state *state) {
    fesetenv(state);
}
#endif

#endif
