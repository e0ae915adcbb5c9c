/* conj(a) b conj(c) / (|c|^2 + delta): with vectors, and one by one where the range is at risk. */
#include <string.h>

#include "common/elementwise.h"
#include "kernels.h"

enum { RUN = 64 }; /* elements that are tested together */

static inline bfly_pair element(const real *array, int64_t i) {
    return (bfly_pair){array[2 * i], array[2 * i + 1]};
}

static inline void set_element(real *array, int64_t i, bfly_pair z) {
    array[2 * i] = (real)z.re;
    array[2 * i + 1] = (real)z.im;
}

/* Returns whether the plain formula was right for all of them. */
static bool divide_plainly(int64_t count, const real *a, const real *b, const real *c, double delta,
                           real *restrict out) {
    double exceptions = 0; /* as wide as the tests, which lets them vectorize */
#pragma omp simd reduction(+ : exceptions)
    for (int64_t i = 0; i < count; i++) {
        double denominator = bfly_denominator(element(c, i), delta);
        set_element(out, i,
                    bfly_quotient(element(a, i), element(b, i), element(c, i), denominator));
        exceptions +=
            bfly_is_ordinary(element(a, i), element(b, i), element(c, i), denominator, !BFLY_DOUBLE)
                ? 0
                : 1;
    }
    return exceptions == 0;
}

/* The results wait in a buffer, since out may be an input that the scaled formula reads again. */
static void divide_run(int64_t count, const real *a, const real *b, const real *c, double delta,
                       real *out) {
    real results[2 * RUN];
    if (!divide_plainly(count, a, b, c, delta, results))
        for (int64_t i = 0; i < count; i++)
            if (!bfly_is_ordinary(element(a, i), element(b, i), element(c, i),
                                  bfly_denominator(element(c, i), delta), !BFLY_DOUBLE))
                set_element(
                    results, i,
                    bfly_scaled_quotient(element(a, i), element(b, i), element(c, i), delta));
    memcpy(out, results, 2 * (size_t)count * sizeof(real));
}

void BFLY_VARIANT_NAME(bfly_divide)(int64_t first, int64_t end, const void *a, const void *b,
                                    const void *c, double delta, void *out) {
    for (int64_t i = first; i < end; i += RUN)
        divide_run(end - i < RUN ? end - i : RUN, (const real *)a + 2 * i, (const real *)b + 2 * i,
                   (const real *)c + 2 * i, delta, (real *)out + 2 * i);
}
