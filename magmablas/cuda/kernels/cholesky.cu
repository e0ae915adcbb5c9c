// The Cholesky kernels of one scalar type (BFLY_TYPE).
#include "cuda/kernels/cholesky.cuh"

#include "cuda/engines/cholesky/raw.cuh"
#include "cuda/kernels/kernels.cuh"

namespace bfly::cuda {

using Scalar = scalar_t<BFLY_TYPE>;

// In the raw kernels, a problem without right-hand sides is potrf's.
template <class Block>
__global__ void __launch_bounds__(Block::threads)
    cholesky_raw(const __grid_constant__ RawProblem problem) {
    const int64_t s = min(Block::system(), problem.count - 1);
    const auto group = Block::group();
    const Cholesky<typename Block::Shape> factors(group, Block::store(), problem.n);
    if (problem.nrhs == 0)
        potrf_in_team(problem, factors, s, s == Block::system());
    else
        potrs_in_team(problem, factors, s, s == Block::system());
}

template <class T>
__global__ void __launch_bounds__(max_global_threads, sizeof(T) > 8 ? 1 : 2)
    large_cholesky_raw(const __grid_constant__ RawProblem problem) {
    if (problem.nrhs > 0)
        return potrs_in_global<T>(problem, blockIdx.x);
    __shared__ typename GlobalCholesky<T>::Store store;
    const int info =
        GlobalCholesky<T>(matrix_of<T>(problem.lu, blockIdx.x), problem.n, store).factor();
    if (threadIdx.x == 0)
        problem.info[blockIdx.x] = info;
}

template <Family F, int Row = 0> static Kernel search(int n) {
    if constexpr (Row == BFLY_CHOLESKY_SHAPES) {
        return {};
    } else {
        constexpr bfly_cholesky_shape row = bfly_cholesky_shapes[Row];
        constexpr bool raw = F == Family::raw_cholesky, single = F == Family::single_cholesky;
        constexpr bfly_cholesky_kernel own = single ? row.single_rhs : row.general;
        if constexpr (row.type == BFLY_TYPE && own.threads > 0 && (!raw || row.has_raw_kernel)) {
            using Block =
                CholeskyBlock<Scalar, row.order, own.threads, own.slot_threads, own.registers>;
            Kernel kernel = {};
            if constexpr (raw)
                kernel.raw = cholesky_raw<Block>;
            else
                kernel.solver = kernel.single_rhs = cholesky_solver<Block, single>;
            kernel.order = row.order;
            kernel.threads = Block::threads;
            kernel.systems = Block::teams;
            kernel.shared_bytes = Block::teams * Block::stride;
            if (n <= row.order)
                return kernel;
        }
        return search<F, Row + 1>(n);
    }
}

template <> Kernel kernel_for<BFLY_TYPE, Family::cholesky>(int n) {
    return search<Family::cholesky>(n);
}

template <> Kernel kernel_for<BFLY_TYPE, Family::single_cholesky>(int n) {
    return search<Family::single_cholesky>(n);
}

template <> Kernel kernel_for<BFLY_TYPE, Family::raw_cholesky>(int n) {
    return search<Family::raw_cholesky>(n);
}

template <> Kernel kernel_for<BFLY_TYPE, Family::large_raw_cholesky>(int n) {
    Kernel kernel = {};
    kernel.raw = large_cholesky_raw<Scalar>;
    kernel.order = n;
    kernel.threads = max_global_threads;
    kernel.systems = 1;
    return kernel;
}

} // namespace bfly::cuda
