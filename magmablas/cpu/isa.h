/* The instruction sets that CPU kernels are compiled for, and the choice among them. */
#ifndef BFLY_CPU_ISA_H
#define BFLY_CPU_ISA_H

typedef enum { BFLY_ISA_BASELINE, BFLY_ISA_AVX2, BFLY_ISA_AVX512 } bfly_isa;

/* The widest set that this processor runs, or a narrower one named by the environment variable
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
