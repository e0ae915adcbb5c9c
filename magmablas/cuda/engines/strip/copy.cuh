// How data reach and leave the teams of a strip kernel. Their threads would use a few bytes of each
// line of global memory, so the warp copies for all of them, through shared memory.
#pragma once

#include "cuda/engines/strip/team.cuh"

namespace bfly::cuda {

constexpr int cache_line = 128; // bytes

// A copier is `Lanes` consecutive lanes, which copy for one of the warp's teams after another.
template <class G, int Lanes> struct Copier {
    using T = typename G::T;
    static constexpr int copiers = warp_size / Lanes, turns = Lanes / G::P;

    const int lane = threadIdx.x % Lanes, number = threadIdx.x % warp_size / Lanes;
    Store<G> &first_store =
        Team<G>::shared_store(threadIdx.x / warp_size * copiers * turns + number);
    T *data[turns];

    // Every lane of the warp names the data of its own team.
    explicit BFLY_DEVICE Copier(T *own) {
#pragma unroll
        for (int turn = 0; turn < turns; turn++) {
            data[turn] =
                reinterpret_cast<T *>(shuffle(reinterpret_cast<uintptr_t>(own), leader(turn)));
            __builtin_assume(__isGlobal(data[turn]));
        }
    }

    BFLY_DEVICE int leader(int turn) const {
        return (number + copiers * turn) * G::P;
    }

    // Calls move(turn, entry (i, j) of a team's store, the entry at `offset` of its data).
    template <class Move>
    BFLY_DEVICE void for_each_team(int i, int j, int64_t offset, Move move) const {
        T *here = &first_store.augmented[i][j];
#pragma unroll
        for (int turn = 0; turn < turns; turn++)
            move(turn, here[turn * copiers * store_stride<G>() / sizeof(T)], data[turn][offset]);
    }

    BFLY_DEVICE void fetch(int i, int j, int64_t offset) const {
        for_each_team(i, j, offset, [](int, T &here, const T &there) { start_copy(here, there); });
    }
};

// Every lane of the warp takes part in each copy.
template <class G> class StripCopy {
    using T = typename G::T;
    static constexpr int N = G::N, matrix_lanes = 16, vector_lanes = N <= 4 ? 4 : N <= 8 ? 8 : 16;
    static_assert(N <= vector_lanes);

    const Team<G> &team_;
    const int n_;

    // A copier follows the order of the entries in memory: n lines, `pitch` entries apart.
    template <int Unroll>
    static BFLY_DEVICE void fetch_lines(const Copier<G, matrix_lanes> &copier, bool are_rows, int n,
                                        int64_t pitch) {
#pragma unroll Unroll
        for (int first = 0; first < n * N; first += matrix_lanes) {
            const unsigned entry = first + copier.lane;
            const int line = entry / N, along = entry % N;
            if (line < n && along < n)
                copier.fetch(are_rows ? line : along, are_rows ? along : line,
                             int64_t{first} + copier.lane + line * (pitch - N));
        }
    }

  public:
    BFLY_DEVICE StripCopy(const Team<G> &team, int n) : team_(team), n_(n) {}

    BFLY_DEVICE void fetch_matrix(Matrix<T> a) const {
        const Copier<G, matrix_lanes> copier(a.data);
        const bool by_rows = a.row != 1;
        const int64_t pitch = by_rows ? a.row : a.col;
        if (N * N > matrix_lanes && n_ == N && pitch == N) // so that every offset is a constant
            fetch_lines<N>(copier, by_rows, N, N);
        else
            fetch_lines<1>(copier, by_rows, n_, pitch);
    }

    // An L2 prefetch of a matrix.
    BFLY_DEVICE void prefetch_matrix(Matrix<T> a) const {
        const int64_t pitch = max(a.row, a.col);
#pragma unroll
        for (int i = 0; i < G::R; i++)
#pragma unroll
            for (int along = 0; along < N; along += cache_line / sizeof(T))
                prefetch(a.data + min(team_.row(i), n_ - 1) * pitch + min(along, n_ - 1));
    }

    // Pads the matrix with an identity block.
    BFLY_DEVICE void pad_matrix() const {
#pragma unroll 1
        for (int k = n_; k < N; k++)
#pragma unroll
            for (int i = 0; i < G::R; i++) {
                const int row = team_.row(i);
                team_.store.augmented[row][k] = T(row == k ? 1 : 0);
                if (row < n_)
                    team_.store.augmented[k][row] = T(0);
            }
    }

    BFLY_DEVICE void fetch_column(Matrix<T> b, int column) const {
        const Copier<G, vector_lanes> copier(b.data);
        if (copier.lane < n_)
            copier.fetch(copier.lane, N, copier.lane * b.row + column * b.col);
    }

    BFLY_DEVICE void store_column(Matrix<T> x, int column, bool wanted) const {
        __syncwarp();
        const Copier<G, vector_lanes> copier(x.data);
        const unsigned wanting = __ballot_sync(whole_warp, wanted);
        if (copier.lane < n_)
            copier.for_each_team(copier.lane, N, copier.lane * x.row + column * x.col,
                                 [&](int turn, T here, T &there) {
                                     if (wanting >> copier.leader(turn) & 1)
                                         there = here;
                                 });
        __syncwarp();
    }
};

} // namespace bfly::cuda
