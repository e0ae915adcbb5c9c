/* The instruction sets that CPU kernels are compiled for, and the choice among them. */
#ifndef BFLY_CPU_ISA_H
#define BFLY_CPU_ISA_H

typedef enum { BFLY_ISA_BASELINE, BFLY_ISA_AVX2, BFLY_ISA_AVX512 } bfly_isa;

/* The list f(x, isa), ... over the instruction sets of this build, in the order of bfly_isa. */
#if BFLY_ISA_COUNT == 1
#define BFLY_FOR_ISAS(f, x) f(x, baseline)
#elif BFLY_ISA_COUNT == 2
#define BFLY_FOR_ISAS(f, x) f(x, baseline), f(x, avx2)
#else
#define BFLY_FOR_ISAS(f, x) f(x, baseline), f(x, avx2), f(x, avx512)
#endif

/* The widest of them that this processor runs, or a narrower one named by the environment variable
 * BFLY_CPU_ISA. It is chosen once in a process. */
bfly_isa bfly_cpu_isa(void);

/* "baseline", "avx2" or "avx512". */
const char *bfly_isa_name(bfly_isa isa);

/* In a file that is compiled once per variant, `name` with the variant's suffix, as in name_c_avx2.
 */
#define BFLY_VARIANT_NAME(name) BFLY_JOIN(name, BFLY_VARIANT)
#define BFLY_JOIN(name, suffix) BFLY_JOIN_EXPANDED(name, suffix)
#define BFLY_JOIN_EXPANDED(name, suffix) name##_##suffix

#endif
