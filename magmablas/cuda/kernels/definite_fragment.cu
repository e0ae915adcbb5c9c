// The fragment kernels for Hermitian systems of one scalar type (BFLY_TYPE).
#include "cuda/engines/fragment/hermitian_warp.cuh"
#include "cuda/kernels/fragment.cuh"

namespace bfly::cuda {

template <bfly_type Type> static Kernel shared_kernel(int n) {
    using T = scalar_t<Type>;
    constexpr int warps = bfly_shared_fragment_warps[Type];
    if constexpr (first_stage(BFLY_STEP_AHEAD, BFLY_ENGINE_SHARED_FRAGMENTS, Type).most == 0)
        return {};
    else
        return on_block<T>(shared_solver<T, false, false, warps, true>,
                           shared_solver<T, false, true, warps, true>, n, warps);
}

template <> Kernel kernel_for<BFLY_TYPE, Family::definite_warp_fragments>(int n) {
    return warp_kernel<HermitianWarpSystem, BFLY_TYPE, true>(n);
}

template <> Kernel kernel_for<BFLY_TYPE, Family::definite_shared_fragments>(int n) {
    return shared_kernel<BFLY_TYPE>(n);
}

} // namespace bfly::cuda
