// The raw Cholesky operations: in shared memory where the matrix fits, else in global memory.
#include "cuda/solver/stages.cuh"

namespace bfly::cuda {

// Where the systems are too few to fill the card, several thread blocks share each one's columns.
static bfly_status run(bfly_context context, bfly_type type, const RawProblem &problem) {
    constexpr int64_t blocks_per_sm = 16;
    Card card;
    BFLY_TRY(describe_card(context, card));
    Kernel kernel = kernel_for<Family::raw_cholesky>(type, problem.n);
    if (!fits(card, kernel))
        kernel = kernel_for<Family::large_raw_cholesky>(type, problem.n);
    Launch shape = launch_shape(kernel, problem.count, kernel.systems);
    shape.blocks.y =
        std::clamp<int64_t>(ceil_div<int64_t>(problem.nrhs, raw_columns), 1,
                            ceil_div<int64_t>(card.sms * blocks_per_sm, shape.blocks.x));
    return launch(context, shape, kernel.raw, problem);
}

static bfly_status potrf(bfly_context context, bfly_type type, int n, bfly_view a, int *info,
                         int64_t count) {
    return run(context, type, {n, n, 0, BFLY_NO_TRANS, a, {}, {}, {}, info, count, false});
}

static bfly_status potrs(bfly_context context, bfly_type type, bool conjugate, int n, int nrhs,
                         bfly_view l, bfly_view b, int64_t count) {
    const bfly_op op = conjugate ? BFLY_TRANS : BFLY_NO_TRANS;
    return run(context, type, {n, n, nrhs, op, l, {}, b, b, nullptr, count, false});
}

} // namespace bfly::cuda

const bfly_cholesky_ops bfly_cuda_cholesky = {bfly::cuda::potrf, bfly::cuda::potrs};
