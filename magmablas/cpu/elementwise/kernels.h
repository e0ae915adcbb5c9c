/* The single-threaded elementwise kernels, each compiled once per precision and instruction set. */
#ifndef BFLY_CPU_ELEMENTWISE_KERNELS_H
#define BFLY_CPU_ELEMENTWISE_KERNELS_H

#include <stdint.h>

#include "cpu/isa.h"

/* The first two work on elements first, ..., end - 1 of their arrays. One of s and c may be NULL.
 */
typedef void bfly_divide_kernel(int64_t first, int64_t end, const void *a, const void *b,
                                const void *c, double delta, void *out);
typedef void bfly_trig_kernel(int64_t first, int64_t end, const void *x, void *s, void *c);
typedef void bfly_hash_kernel(int64_t count, const int32_t *coords, const int32_t *offset,
                              int64_t *out);

/* A kernel's variants, in the order of bfly_isa. */
#define BFLY_EACH_ISA(name) BFLY_FOR_ISAS(BFLY_JOIN_EXPANDED, name)

bfly_divide_kernel BFLY_EACH_ISA(bfly_divide_s), BFLY_EACH_ISA(bfly_divide_d);
bfly_trig_kernel BFLY_EACH_ISA(bfly_trig_s), BFLY_EACH_ISA(bfly_trig_d);
bfly_hash_kernel BFLY_EACH_ISA(bfly_hash_int);

#if BFLY_DOUBLE
typedef double real;
#else
typedef float real;
#endif

#endif
