// The raw LU operations: a tile kernel where the matrix fits one, else the global engine's.
#include "cuda/solver/stages.cuh"

namespace bfly::cuda {

static bfly_status factor(bfly_context context, bfly_type type, int m, int n, bfly_view a,
                          bfly_view pivots, int *info, int64_t count) {
    Card card;
    BFLY_TRY(describe_card(context, card));
    const RawProblem problem = {m,  n,    0,     BFLY_NO_TRANS, a, pivots, {},
                                {}, info, count, card.fast_fp64};
    const int order = std::max(m, n);
    const Kernel tile = bfly_view_present(&pivots) ? kernel_for<Family::getrf>(type, order)
                                                   : kernel_for<Family::getrf_nopiv>(type, order);
    if (fits(card, tile))
        return launch(context, launch_shape(tile, count, tile.systems), tile.raw, problem);
    return launch(context, {dim3(count), dim3(global_threads(order)), panel_bytes(type, m)},
                  global_kernels(type).getrf, problem);
}

static bfly_status solve(bfly_context context, bfly_type type, bfly_op op, int n, int nrhs,
                         bfly_view lu, bfly_view pivots, bfly_view b, bfly_view x, int *info,
                         int64_t count) {
    constexpr int64_t max_grid_y = 65535;
    Card card;
    BFLY_TRY(describe_card(context, card));
    const RawProblem problem = {n, n, nrhs, op, lu, pivots, b, x, info, count, card.fast_fp64};
    if (const Kernel tile = kernel_for<Family::getrs>(type, n); fits(card, tile))
        return launch(context, launch_shape(tile, count, tile.systems), tile.raw, problem);
    const dim3 blocks(count, std::min(ceil_div<int64_t>(nrhs, raw_columns), max_grid_y));
    return launch(context, {blocks, dim3(global_threads(n))}, global_kernels(type).getrs, problem);
}

} // namespace bfly::cuda

const bfly_lu_ops bfly_cuda_lu = {bfly::cuda::factor, bfly::cuda::solve};
