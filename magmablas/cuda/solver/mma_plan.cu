// Fits the fragment kernels to a plan and a device.
#include "cuda/solver/mma_plan.cuh"

#include "cuda/solver/choose.cuh"
#include "cuda/solver/tables.cuh"

namespace bfly::cuda {
namespace {

void shape_warps(const WarpKernel &kernel, MmaPlan &plan) {
    plan.unpivoted = kernel.any;
    plan.lone = kernel.lone;
    plan.systems = kernel.warps;
    plan.threads = kernel.warps * warp_size;
    plan.shared_bytes = kernel.warps * kernel.shared_bytes;
}

void shape_block(bfly_context context, const bfly_spec &spec, bfly_type work, MmaPlan &plan) {
    constexpr size_t static_bytes = 2 * max_window + 2560; // at most
    const MmaKernels &kernels = mma_kernels(spec.type);
    int &spilled = plan.spilled_shells;
    const int fragments = fragments_for(spec.n);
    const size_t slot = fragment_order * fragment_order * bfly_scalar_size(work);
    const size_t limit = attribute(context, cudaDevAttrMaxSharedMemoryPerBlockOptin);
    plan.shared_bytes =
        mma_fixed_bytes(fragments, bfly_real_size(work)) + fragments * fragments * slot;
    for (; plan.shared_bytes + static_bytes > limit; spilled++)
        plan.shared_bytes -= (2 * spilled + 1) * slot;
    plan.large = kernels.large;
    const bool whole = spilled == 0 && fragments <= mma_tuning[spec.type].block_warps;
    plan.unpivoted = whole ? kernels.block : kernels.large;
    plan.lone = whole ? kernels.lone_block : kernels.large;
    plan.systems = 1;
    plan.threads = warp_size * fragments;
    const int64_t together = limit / (plan.shared_bytes + static_bytes); // on a multiprocessor
    plan.blocks =
        std::min(spec.count, together * attribute(context, cudaDevAttrMultiProcessorCount));
    plan.spilled_bytes = plan.blocks * spilled * spilled * slot;
    plan.tables.unit = plan.tables.order >> butterfly_levels;
}

} // namespace

bfly_status plan_mma(bfly_context context, const bfly_spec &spec, MmaPlan &plan) {
    const MmaTuning &tuning = mma_tuning[spec.type];
    if (spec.n < tuning.least || spec.n > tuning.most || !has_fast_double(context))
        return BFLY_SUCCESS;
    const int fragments = fragments_for(spec.n);
    const bfly_type work = spec.type == BFLY_S ? BFLY_D : spec.type;
    Tables &tables = plan.tables;
    tables.order = fragments * fragment_order;
    if (fragments <= most_warp_fragments && tuning.warp[fragments - least_warp_fragments].registers)
        shape_warps(mma_kernels(spec.type).warp[fragments - least_warp_fragments], plan);
    else
        shape_block(context, spec, work, plan);
    BFLY_TRY(make_tables(context, spec, work, tables));
    // The two differ only in real single, whose factors here, being double, are good enough to
    // judge.
    tables.limits.fast_suspicion = tables.limits.final_suspicion;
    return BFLY_SUCCESS;
}

} // namespace bfly::cuda
