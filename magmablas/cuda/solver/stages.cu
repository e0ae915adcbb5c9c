// Finds the rows of schedule.h that serve a plan, and their kernels.
#include "cuda/solver/stages.cuh"

#include "cuda/device/fragment.cuh"

namespace bfly::cuda {
namespace {

// Takes no more teams to a thread block than the card has room for, or `count` systems need.
// Returns whether it then fits.
bool fit_teams(const Card &card, int64_t count, size_t static_bytes, Kernel &kernel) {
    while (kernel.systems > 1 && kernel.threads > warp_size &&
           (kernel.systems / 2 >= count || !fits(card, kernel, static_bytes))) {
        kernel.threads /= 2;
        kernel.systems /= 2;
        kernel.shared_bytes /= 2;
    }
    return fits(card, kernel, static_bytes);
}

Kernel tile_kernel(bfly_step step, const bfly_spec &spec) {
    return step == BFLY_STEP_UNPIVOTED ? kernel_for<Family::unpivoted>(spec.type, spec.n)
           : step == BFLY_STEP_STORED  ? kernel_for<Family::stored_tiles>(spec.type, spec.n)
                                       : kernel_for<Family::pivoted_tiles>(spec.type, spec.n);
}

Kernel lane_kernel(const Stage &stage, const bfly_spec &spec) {
    const bool single = stage.has(BFLY_ONE_RHS);
    if (spec.hermitian)
        return single ? kernel_for<Family::definite_single_lanes>(spec.type, spec.n)
                      : kernel_for<Family::definite_lanes>(spec.type, spec.n);
    return single ? kernel_for<Family::single_lanes>(spec.type, spec.n)
                  : kernel_for<Family::lanes>(spec.type, spec.n);
}

// Spills the first borders, until the rest of the factors fit.
bool fit_shared_fragments(const Card &card, const bfly_spec &spec, Stage &stage) {
    constexpr size_t static_bytes = 2 * max_window + 2560; // at most
    if (spec.hermitian) {
        stage.kernel = kernel_for<Family::definite_shared_fragments>(spec.type, spec.n);
        return fits(card, stage.kernel, static_bytes);
    }
    const size_t slot = fragment_order * fragment_order * bfly_scalar_size(work_type(spec.type));
    Kernel &kernel = stage.kernel = kernel_for<Family::shared_fragments>(spec.type, spec.n);
    stage.large = stage.row->step == BFLY_STEP_PIVOTED || !fits(card, kernel, static_bytes);
    if (stage.large)
        kernel = kernel_for<Family::large_fragments>(spec.type, spec.n);
    if (kernel.order == 0)
        return false;
    int &spilled = stage.spilled_borders;
    for (; !fits(card, kernel, static_bytes); spilled++)
        kernel.shared_bytes -= (2 * spilled + 1) * slot;
    const int64_t on_each_sm = card.shared_bytes / (kernel.shared_bytes + static_bytes);
    stage.blocks = std::min(spec.count, on_each_sm * card.sms);
    stage.spilled_bytes = stage.blocks * spilled * spilled * slot;
    return true;
}

bool fit_inverse(const Card &card, const bfly_spec &spec, Stage &stage) {
    constexpr size_t reserved = 1024; // bytes of shared memory, for each thread block
    const Kernel &kernel = stage.kernel = kernel_for<Family::inverse>(spec.type, spec.n);
    const int64_t room = (card.shared_bytes + reserved) / (kernel.shared_bytes + reserved);
    stage.blocks = std::min<int64_t>(kernel.blocks, room) * card.sms;
    return card.half_products && fits(card, kernel, 0);
}

// Returns whether the stage has a kernel that the card can run.
bool fit(const Card &card, const bfly_spec &spec, Stage &stage) {
    switch (stage.row->engine) {
    case BFLY_ENGINE_LANES:
        stage.kernel = lane_kernel(stage, spec);
        return fit_teams(card, spec.count, tile_static_shared, stage.kernel);
    case BFLY_ENGINE_STRIPS:
    case BFLY_ENGINE_TILES:
        stage.kernel = tile_kernel(stage.row->step, spec);
        return fit_teams(card, spec.count, tile_static_shared, stage.kernel);
    case BFLY_ENGINE_CHOLESKY:
        stage.kernel = stage.has(BFLY_ONE_RHS)
                           ? kernel_for<Family::single_cholesky>(spec.type, spec.n)
                           : kernel_for<Family::cholesky>(spec.type, spec.n);
        return fit_teams(card, spec.count, tile_static_shared, stage.kernel);
    case BFLY_ENGINE_TILES_AND_GLOBAL:
        stage.kernel = kernel_for<Family::fallback>(spec.type, spec.n);
        return fit_teams(card, spec.count, max_static_shared, stage.kernel);
    case BFLY_ENGINE_WARP_FRAGMENTS:
        stage.kernel = spec.hermitian
                           ? kernel_for<Family::definite_warp_fragments>(spec.type, spec.n)
                           : kernel_for<Family::warp_fragments>(spec.type, spec.n);
        return fits(card, stage.kernel);
    case BFLY_ENGINE_SHARED_FRAGMENTS:
        return fit_shared_fragments(card, spec, stage);
    case BFLY_ENGINE_SHARED_LU:
        stage.kernel = kernel_for<Family::shared_lu>(spec.type, spec.n);
        return fits(card, stage.kernel);
    case BFLY_ENGINE_WIDE:
        stage.kernel = kernel_for<Family::wide>(spec.type, spec.n);
        return fits(card, stage.kernel);
    case BFLY_ENGINE_INVERSE:
        return fit_inverse(card, spec, stage);
    default:
        return true;
    }
}

} // namespace

const GlobalKernels &global_kernels(bfly_type type) {
    constexpr const GlobalKernels &(*by_type[])() = {global_kernels<BFLY_S>, global_kernels<BFLY_D>,
                                                     global_kernels<BFLY_C>,
                                                     global_kernels<BFLY_Z>};
    return by_type[type]();
}

void Stages::choose(const Card &card, const bfly_spec &spec) {
    count_ = 0;
    for (const bfly_stage &row : bfly_stages) {
        Stage &stage = stages_[count_] = {};
        stage.row = &row;
        count_ += has_type(row, spec.type) && row.least <= spec.n && spec.n <= row.most &&
                  (stage.has(BFLY_ANY_MATRIX) || stage.has(BFLY_HERMITIAN) == spec.hermitian) &&
                  (card.fast_fp64 || !stage.has(BFLY_FAST_FP64)) && fit(card, spec, stage);
    }
}

} // namespace bfly::cuda
