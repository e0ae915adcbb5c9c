// The raw LU operations: a tile kernel where the matrix fits one, else a block kernel.
#include "cuda/solver/choose.cuh"

namespace bfly::cuda {

static bfly_status factor(bfly_context context, bfly_type type, int m, int n, bfly_view a,
                          bfly_view pivots, int *info, int64_t count) {
    const RawProblem problem = {m, n, 0, BFLY_NO_TRANS, a, pivots, {}, {}, info, count};
    const int order = std::max(m, n);
    const TileKernel tile = bfly_view_present(&pivots) ? tile_kernel<Job::getrf>(type, order)
                                                       : tile_kernel<Job::getrf_nopiv>(type, order);
    if (fits(context, tile))
        return launch(context, tile_launch(tile, count, tile.systems), tile.raw, problem);
    return launch(context, {dim3(count), dim3(block_threads(order)), panel_bytes(type, m)},
                  block_kernels(type).getrf, problem);
}

static bfly_status solve(bfly_context context, bfly_type type, bfly_op op, int n, int nrhs,
                         bfly_view lu, bfly_view pivots, bfly_view b, bfly_view x, int *info,
                         int64_t count) {
    constexpr int64_t max_grid_y = 65535;
    const RawProblem problem = {n, n, nrhs, op, lu, pivots, b, x, info, count};
    if (const TileKernel tile = tile_kernel<Job::getrs>(type, n); fits(context, tile))
        return launch(context, tile_launch(tile, count, tile.systems), tile.raw, problem);
    const dim3 blocks(count, std::min(ceil_div<int64_t>(nrhs, raw_columns), max_grid_y));
    return launch(context, {blocks, dim3(block_threads(n))}, block_kernels(type).getrs, problem);
}

} // namespace bfly::cuda

const bfly_lu_ops bfly_cuda_lu = {bfly::cuda::factor, bfly::cuda::solve};
