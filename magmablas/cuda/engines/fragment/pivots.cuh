// Partial pivoting for a column of fragments. A thread to a row eliminates on a copy in single
// precision, which is enough to rank the candidates; the factors are then made from the rows
// chosen.
#pragma once

#include "cuda/device/fragment.cuh"

namespace bfly::cuda {

template <class Narrow> struct PivotSearch {
    static constexpr int max_warps = 8; // with rows
    static constexpr unsigned last_row = 511;
    static_assert(max_warps * warp_size <= last_row);

    // Each warp's best row, for even steps and odd.
    struct Candidate {
        unsigned rank;
        Narrow entries[fragment_order];
    } candidates[2][max_warps];
    int chosen[fragment_order];

    // Finds the rows to interchange with rows `top` onwards, in turn. The thread's `entries` are in
    // row top + threadIdx.x, of `height`.
    BFLY_DEVICE void run(Narrow (&entries)[fragment_order], int height) {
        const int warp = threadIdx.x / warp_size, warps = ceil_div(height, warp_size);
        int row = threadIdx.x;
#pragma unroll
        for (int k = 0; k < fragment_order; k++) {
            const bool open = row >= k && row < height;
            const unsigned rank = open ? (key(abs1(entries[k])) | last_row) - row : 0;
            Candidate *const offered = candidates[k % 2];
            if (rank == warp_max(rank) && warp < warps && (open || threadIdx.x % warp_size == 0)) {
                offered[warp].rank = rank;
#pragma unroll
                for (int j = k; j < fragment_order; j++)
                    offered[warp].entries[j] = entries[j];
            }
            __syncthreads();
            const unsigned lane = threadIdx.x % warp_size;
            const unsigned ranked = lane < warps ? offered[lane].rank : 0, best = warp_max(ranked);
            const Narrow *pivots =
                offered[__ffs(__ballot_sync(whole_warp, ranked == best)) - 1].entries;
            const Narrow multiplier = mul(entries[k], quick_reciprocal(pivots[k]));
#pragma unroll
            for (int j = k + 1; j < fragment_order; j++)
                entries[j] = minus_product(entries[j], multiplier, pivots[j]);
            const int winner = last_row - (best & last_row);
            row = row == winner ? k : row == k ? winner : row;
            if (threadIdx.x == 0)
                chosen[k] = winner;
        }
        __syncthreads();
    }
};

// Chooses the pivots of column k of fragments, which is up to date, and moves their rows whole.
template <class System> BFLY_DEVICE void interchange_rows(const System &system, int k) {
    using Narrow = std::conditional_t<is_complex_v<typename System::T>, complex<float>, float>;
    constexpr int f = fragment_order;
    __shared__ PivotSearch<Narrow> search;
    const int order = f * system.fragments(),
              own = min(f * k + static_cast<int>(threadIdx.x), order - 1);
    Narrow entries[f];
#pragma unroll
    for (int j = 0; j < f; j++)
        entries[j] = Narrow(system.slot(own / f, k).get(own % f, j));
    search.run(entries, order - f * k);
#pragma unroll 1
    for (int i = 0, j = threadIdx.x; i < f && j < order; i++) {
        const int other = f * k + search.chosen[i];
        auto &upper = system.slot(k, j / f), &lower = system.slot(other / f, j / f);
        const auto leaving = upper.get(i, j % f);
        upper.set(i, j % f, lower.get(other % f, j % f));
        lower.set(other % f, j % f, leaving);
        if (j == 0)
            exchange(system.origin[f * k + i], system.origin[other]);
    }
    __syncthreads();
}

} // namespace bfly::cuda
