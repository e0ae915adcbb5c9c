// How the host finds the kernels of a type, and shapes their launches.
#pragma once

#include <algorithm>

#include "cuda/solver/kernels.cuh"

namespace bfly::cuda {

template <Job J> TileKernel tile_kernel(bfly_type type, int n) {
    constexpr TileKernel (*by_type[])(int) = {tile_kernel<BFLY_S, J>, tile_kernel<BFLY_D, J>,
                                              tile_kernel<BFLY_C, J>, tile_kernel<BFLY_Z, J>};
    return by_type[type](n);
}

inline TileKernel fallback_kernel(bfly_type type, int n) {
    constexpr TileKernel (*by_type[])(int) = {fallback_kernel<BFLY_S>, fallback_kernel<BFLY_D>,
                                              fallback_kernel<BFLY_C>, fallback_kernel<BFLY_Z>};
    return by_type[type](n);
}

inline const BlockKernels &block_kernels(bfly_type type) {
    constexpr const BlockKernels &(*by_type[])() = {block_kernels<BFLY_S>, block_kernels<BFLY_D>,
                                                    block_kernels<BFLY_C>, block_kernels<BFLY_Z>};
    return by_type[type]();
}

inline const MmaKernels &mma_kernels(bfly_type type) {
    constexpr const MmaKernels &(*by_type[])() = {mma_kernels<BFLY_S>, mma_kernels<BFLY_D>,
                                                  mma_kernels<BFLY_C>, mma_kernels<BFLY_Z>};
    return by_type[type]();
}

// Whether the device has matrix instructions in double precision, at the speed of single.
inline bool has_fast_double(bfly_context context) {
    return attribute(context, cudaDevAttrComputeCapabilityMajor) >= 8 &&
           attribute(context, cudaDevAttrSingleToDoublePrecisionPerfRatio) <= 2;
}

constexpr size_t tile_static_shared = 2 * max_window + 256; // bytes, at most

// Whether there is such a kernel, and the device has the shared memory for it.
inline bool fits(bfly_context context, const TileKernel &kernel,
                 size_t static_bytes = tile_static_shared) {
    const size_t limit = attribute(context, cudaDevAttrMaxSharedMemoryPerBlockOptin);
    return kernel.order > 0 && kernel.shared_bytes + static_bytes <= limit;
}

// The kernel with no more teams to a block than the device has room for, or `count` systems need.
inline TileKernel fitted(bfly_context context, TileKernel kernel, int64_t count,
                         size_t static_bytes = tile_static_shared) {
    while (kernel.systems > 1 && kernel.threads > warp_size &&
           (kernel.systems / 2 >= count || !fits(context, kernel, static_bytes))) {
        kernel.threads /= 2;
        kernel.systems /= 2;
        kernel.shared_bytes /= 2;
    }
    return kernel;
}

// A tile kernel's launch over `count` systems, `window` to a block.
inline Launch tile_launch(const TileKernel &kernel, int64_t count, int window) {
    return {dim3(ceil_div<int64_t>(count, window)), dim3(kernel.threads), kernel.shared_bytes};
}

// The shared memory of a block kernel that factors a matrix of this many rows.
inline size_t panel_bytes(bfly_type type, int rows) {
    return std::min(rows * bfly_scalar_size(type) * block_panel, max_panel_bytes);
}

// A block's share of the scratch.
inline size_t block_scratch_bytes(bfly_type type, int order) {
    return size_t{block_vectors * block_columns} * order * bfly_scalar_size(type);
}

// The threads of a block kernel: about one to a row.
inline unsigned block_threads(int rows) {
    return std::min(ceil_div(rows, warp_size) * warp_size, max_block_threads);
}

// The threads of a block of prepare or solve_factored. Loads in flight set their speed, so the
// fewer the systems, the larger the blocks.
inline unsigned streaming_threads(int64_t count, int processors) {
    return streaming_threads_in_all / (count <= processors ? 1 : count <= 2 * processors ? 2 : 4);
}

} // namespace bfly::cuda
