// Instantiates the fragment kernels of one scalar type (BFLY_TYPE).
#include "cuda/solver/mma/block.cuh"
#include "cuda/solver/mma/warp.cuh"

namespace bfly::cuda {

using Scalar = scalar_t<BFLY_TYPE>;
constexpr MmaTuning tuning = mma_tuning[BFLY_TYPE];

template <int Fragments> static WarpKernel warp_kernel() {
    constexpr auto row = tuning.warp[Fragments - least_warp_fragments];
    if constexpr (row.registers == 0) {
        return {};
    } else {
        using Held = std::conditional_t<row.wide, wide_t<Scalar>, work_t<Scalar>>;
        using Any = WarpSystem<Scalar, Held, Fragments, false>;
        using Lone = WarpSystem<Scalar, Held, Fragments, true>;
        return {warp_solver<Any, row.registers, row.warps>,
                warp_solver<Lone, row.registers, row.warps>, row.warps,
                sizeof(typename Any::Store)};
    }
}

template <> const MmaKernels &mma_kernels<BFLY_TYPE>() {
    static const MmaKernels kernels = {
        {warp_kernel<2>(), warp_kernel<3>(), warp_kernel<4>(), warp_kernel<5>()},
        block_solver<Scalar, false, false, tuning.block_warps>,
        block_solver<Scalar, false, true, tuning.block_warps>,
        block_solver<Scalar, true, false, fragments_for(tuning.most)>};
    return kernels;
}

} // namespace bfly::cuda
