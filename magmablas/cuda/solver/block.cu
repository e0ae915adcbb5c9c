// Instantiates the block kernels of one scalar type (BFLY_TYPE).
#include "cuda/solver/block/crout.cuh"
#include "cuda/solver/block/measures.cuh"
#include "cuda/solver/block/panels.cuh"
#include "cuda/solver/block/raw.cuh"

namespace bfly::cuda {

template <> const BlockKernels &block_kernels<BFLY_TYPE>() {
    using T = scalar_t<BFLY_TYPE>;
    static const BlockKernels kernels = {
        prepare<T>,       factor_leaf<T>, solve_leaves<T>, solve_panels<T>, solve_factored<T>,
        solve_pivoted<T>, rcond<T>,       logdet<T>,       getrf<T>,        getrs<T>};
    return kernels;
}

} // namespace bfly::cuda
