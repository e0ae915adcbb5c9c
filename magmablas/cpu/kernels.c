/* Picks the kernels for a type, a size and this processor. */
#include "cpu/kernels.h"

#include "cpu/isa.h"

#define TYPES(prefix, isa) prefix##_s_##isa, prefix##_d_##isa, prefix##_c_##isa, prefix##_z_##isa
#define VARIANTS(prefix) BFLY_FOR_ISAS(TYPES, prefix)

extern const bfly_kernels VARIANTS(bfly_across), VARIANTS(bfly_within);
bfly_team_work VARIANTS(bfly_prbt);

static int variant(bfly_type type) {
    return (int)bfly_cpu_isa() * (BFLY_Z + 1) + (int)type;
}

const bfly_kernels *bfly_cpu_kernels(bfly_type type, int n, int64_t count, int threads) {
    enum { GROUPS_PER_THREAD = 2 };
    static const bfly_kernels *const across[] = {VARIANTS(&bfly_across)};
    static const bfly_kernels *const within[] = {VARIANTS(&bfly_within)};
    const bfly_kernels *kernels = across[variant(type)];
    if (n <= BFLY_REPEATABLE_ORDER)
        return kernels;
    const bool fills_lanes = count / kernels->group / GROUPS_PER_THREAD >= threads;
    const bool widest = bfly_is_complex(type) && bfly_cpu_isa() == BFLY_ISA_AVX512;
    const int limit = widest ? BFLY_WIDEST_ACROSS_LIMIT : BFLY_ACROSS_LIMIT;
    return n <= limit && fills_lanes ? kernels : within[variant(type)];
}

bfly_team_work *bfly_cpu_prbt(bfly_type type) {
    static bfly_team_work *const prbt[] = {VARIANTS(bfly_prbt)};
    return prbt[variant(type)];
}
