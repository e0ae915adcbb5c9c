// The fragment kernels for general systems of one scalar type (BFLY_TYPE).
#include "cuda/kernels/fragment.cuh"

#include "cuda/engines/fragment/in_warp.cuh"

namespace bfly::cuda {

using Scalar = scalar_t<BFLY_TYPE>;

template <> Kernel kernel_for<BFLY_TYPE, Family::warp_fragments>(int n) {
    return warp_kernel<WarpSystem, BFLY_TYPE, false>(n);
}

template <> Kernel kernel_for<BFLY_TYPE, Family::shared_fragments>(int n) {
    constexpr int warps = bfly_shared_fragment_warps[BFLY_TYPE];
    return on_block<Scalar>(shared_solver<Scalar, false, false, warps>,
                            shared_solver<Scalar, false, true, warps>, n, warps);
}

template <> Kernel kernel_for<BFLY_TYPE, Family::large_fragments>(int n) {
    constexpr int warps = fragments_for(largest_order(BFLY_ENGINE_SHARED_FRAGMENTS, BFLY_TYPE));
    constexpr auto solver = shared_solver<Scalar, true, false, warps>;
    return on_block<Scalar>(solver, solver, n, warps);
}

} // namespace bfly::cuda
