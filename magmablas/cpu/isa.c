/* Chooses the instruction set at run time. */
#include "cpu/isa.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

static bfly_isa chosen;

static bfly_isa widest_supported(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))
        return BFLY_ISA_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return BFLY_ISA_AVX2;
#endif
    return BFLY_ISA_BASELINE;
}

static void choose(void) {
    const char *wanted = getenv("BFLY_CPU_ISA");
    chosen = widest_supported();
    if (chosen >= BFLY_ISA_COUNT)
        chosen = BFLY_ISA_COUNT - 1;
    for (bfly_isa isa = BFLY_ISA_BASELINE; wanted && isa < chosen; isa++)
        if (strcasecmp(wanted, bfly_isa_name(isa)) == 0)
            chosen = isa;
}

bfly_isa bfly_cpu_isa(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return chosen;
}

const char *bfly_isa_name(bfly_isa isa) {
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    return names[isa];
}
