// How a thread block is shared among the systems of the Cholesky engine, and how they are read.
#pragma once

#include <algorithm>

#include "bfly/device/engines/cholesky/factors.cuh"
#include "cuda/device/view.cuh"

namespace bfly::cuda {

// A team is the P threads of one system. Small teams share a warp, and keep in step.
template <int P>
using CholeskyTeam =
    std::conditional_t<(P > warp_size), ThreadBlock<P>, Lanes<std::min(P, warp_size), true>>;

template <class T, int N, int P, int Q, int Registers>
struct CholeskyBlock : CholeskyShape<T, N, CholeskyTeam<P>, Q> {
    using Shape = CholeskyShape<T, N, CholeskyTeam<P>, Q>;
    static constexpr int threads = P < warp_size ? 2 * warp_size : P, teams = threads / P;
    static constexpr int resident_blocks = std::min(65536 / (threads * Registers), 32);

    // From one team's store to the next. It puts what the teams of a warp read in different banks.
    static constexpr size_t banks = 128, run = Q * sizeof(T) % banks;
    static constexpr size_t stride =
        ceil_div(sizeof(CholeskyStore<Shape>) - run, banks) * banks + run;

    static BFLY_DEVICE int team() { return teams == 1 ? 0 : threadIdx.x / P; }

    static BFLY_DEVICE int team_count() { return teams == 1 ? 1 : blockDim.x / P; }

    // The place of the thread's system in the job, if each team has one. It may be past the end.
    static BFLY_DEVICE int64_t system() {
        return static_cast<int64_t>(blockIdx.x) * team_count() + team();
    }

    static BFLY_DEVICE CholeskyTeam<P> group() {
        if constexpr (P > warp_size)
            return {static_cast<int>(threadIdx.x)};
        else
            return CholeskyTeam<P>(threadIdx.x);
    }

    static BFLY_DEVICE CholeskyStore<Shape> &store() {
        return *reinterpret_cast<CholeskyStore<Shape> *>(dynamic_shared<char>() +
                                                         team() * static_cast<int>(stride));
    }
};

// Calls visit(i, j, m(i, j)) for the lower triangle of m, along the lines that lie together.
template <class Shape, class T, class Visit>
BFLY_DEVICE void for_each_stored(const Cholesky<Shape> &factors, Matrix<T> m, Visit visit) {
    if (m.row == 1)
        factors.template for_each_in_triangle<false>(
            [&](int i, int j) { visit(i, j, m.data[i + j * m.col]); });
    else
        factors.template for_each_in_triangle<true>(
            [&](int i, int j) { visit(i, j, m.data[i * m.row + j]); });
}

template <class Shape, class T>
BFLY_DEVICE void start_copy_of_a(const Cholesky<Shape> &factors, Matrix<T> a) {
    for_each_stored(factors, a, [&](int i, int j, const T &entry) {
        start_copy(factors.store.a(i, j), entry);
    });
}

template <class Shape, class T>
BFLY_DEVICE void start_copy_of_l(const Cholesky<Shape> &factors, Matrix<T> l) {
    for_each_stored(factors, l, [&](int i, int j, const T &entry) {
        start_copy(factors.store.l(i, j), entry);
    });
    factors.pad([&](int i, int j) -> T & { return factors.store.l(i, j); });
}

} // namespace bfly::cuda
