// The threads that hold one system in a strip kernel, and their shared memory.
//
// A team is a P x 1 grid: thread p holds the whole rows p + P i.
#pragma once

#include "bfly/device/engines/tile/team.cuh"
#include "cuda/device/problem.cuh"

namespace bfly::cuda {

// The kernels are straight code, too long for the instruction cache. The four warps of a block
// start together, and so share the cost of fetching it.
constexpr int strip_threads = 4 * warp_size;

template <class Scalar, int Order, int Lanes, int Unit, int Registers>
struct Strips : Grid<Scalar, Order, Lanes, 1, Registers, 1, strip_threads> {
    static constexpr int unit = Unit; // of the butterflies
};

} // namespace bfly::cuda

template <class T, int N, int P, int Unit, int Registers>
struct bfly::device::detail::Store<bfly::cuda::Strips<T, N, P, Unit, Registers>> {
    // The caller's matrix, padded. The last column is b on its way in, and x on its way out.
    T augmented[N][N + 1];
    real_t<T> row_scale[N], col_scale[N];

    BFLY_DEVICE T &vector(int i) { return augmented[i][N]; }
};
