// The threads that hold one system in a tile kernel, and their shared memory.
//
// A team is a P x Q grid, and thread (p, q) holds the entries (p + P i, q + Q j) of the matrix. The
// P threads of one q are a group: they lie in one warp, and hold entries p + P i of a vector, so
// a team solves for Q right-hand sides at a time. Small teams share a warp.
#pragma once

#include "bfly/device/engine.cuh"
#include "bfly/device/group.cuh"
#include "bfly/device/matrix.cuh"

namespace bfly::device::detail {

template <class Scalar, int Order, int GridRows, int GridCols, int Registers, int Unroll,
          int Threads = 64>
struct Grid {
    using T = Scalar;
    using Real = real_t<T>;
    static constexpr int N = Order, P = GridRows, Q = GridCols, R = N / P, C = N / Q;
    static constexpr int size = P * Q;
    static constexpr int lanes = size < warp_size ? size : warp_size; // of the team in one warp
    static constexpr int threads = size > warp_size ? size : Threads; // of a block, at most
    static constexpr int teams = threads / size;
    static constexpr int resident_blocks = 65536 / (threads * Registers);
    static constexpr int unroll = Unroll; // of the steps of the elimination
    static constexpr int sweep_unroll = 8;
    // Whether blocks are one-dimensional, and all teams of a warp take every branch together.
    static constexpr bool in_step = true;
    static_assert(R * P == N && P % Q == 0 && warp_size % P == 0 && N % 2 == 0);
};

template <class G> struct Store {
    using T = typename G::T;
    using Real = typename G::Real;
    static constexpr int N = G::N, ld = N + 1; // odd, so that rows and columns span the banks

    static constexpr int pitch = (G::R | 1) * G::P; // puts the groups' vectors in different banks

    T factors[N * ld];
    T pivot_inverse[N];
    T vector[G::Q][pitch];   // per group: y on its way to the residual, then A y
    Real bound[G::Q][pitch]; // per group: the weights w, then |A| w
    Real row_scale[N], col_scale[N];
    Real row_sum[N];      // of the scaled matrix
    Real largest_scale;   // of the columns
    float probe_solution; // its norm, from the group that has it
    unsigned char row_origin[N], col_origin[N], swap[N];

    BFLY_DEVICE T &lu(int i, int j) { return factors[i + j * ld]; }
};

// Bytes from one team's store to the next: an odd number of the runs that a team reads at once,
// which puts the teams of a warp in different banks.
template <class G> __host__ __device__ constexpr size_t store_stride() {
    constexpr size_t banks = 128, run = (G::size <= 4 ? G::P : G::lanes) * sizeof(typename G::T);
    if (G::Q == 1)
        return (ceil_div(sizeof(Store<G>), run) | 1) * run;
    return ceil_div(sizeof(Store<G>) - run % banks, banks) * banks + run % banks;
}

template <class G> struct Team {
    Store<G> &store;
    const unsigned in_block = G::in_step ? threadIdx.x : thread_in_block();
    const int thread = in_block % G::size;
    const int p = thread % G::P, q = thread / G::P;
    const int warp = G::size > warp_size ? shuffle(static_cast<int>(in_block / warp_size), 0) : 0;
    const Lanes<G::lanes, G::in_step> lanes{in_block}; // its threads in this warp

    static BFLY_DEVICE int count() { return G::teams == 1 ? 1 : blockDim.x / G::size; }
    static BFLY_DEVICE int number() { return G::teams == 1 ? 0 : threadIdx.x / G::size; }

    static BFLY_DEVICE Store<G> &shared_store(int team = number()) {
        return *reinterpret_cast<Store<G> *>(dynamic_shared<char>() +
                                             team * static_cast<int>(store_stride<G>()));
    }

    BFLY_DEVICE int row(int i) const { return p + G::P * i; }
    BFLY_DEVICE int col(int j) const { return q + G::Q * j; }

    BFLY_DEVICE void sync() const {
        if constexpr (G::size > warp_size)
            __syncthreads();
        else
            lanes.sync();
    }

    // Whether `condition` holds in any thread of the team.
    BFLY_DEVICE bool any(bool condition) const {
        return G::size > warp_size ? block_any(condition) : lanes.any(condition);
    }

    // The same over all teams that keep in step with this one: the test for branches and loops.
    BFLY_DEVICE bool any_in_step(bool condition) const {
        return G::size > 1 && G::size <= warp_size ? lanes.any_in_step(condition) : any(condition);
    }

    // The value of the group's thread `source`.
    template <class Value> BFLY_DEVICE Value from(Value value, int source) const {
        if constexpr (is_complex_v<Value>)
            return Value(from(value.real(), source), from(value.imag(), source));
        else
            return G::P == 1 ? value : __shfl_sync(lanes.mask(), value, source, G::P);
    }

    // As across_lanes(), within the team.
    template <int Low, int High, class Value, class Combine>
    BFLY_DEVICE Value across(Value value, Combine combine) const {
#pragma unroll
        for (int bits = Low; bits < High; bits *= 2)
            value = combine(value, lanes.across(value, bits));
        return value;
    }

    template <class Key> BFLY_DEVICE Key group_max(Key value) const {
        return across<1, G::P>(value, Max{});
    }

    // The largest key of value(i), and then the largest magnitude(i), over a group's vector.
    template <class Value> BFLY_DEVICE unsigned peak(Value value) const {
        unsigned largest = 0;
#pragma unroll
        for (int i = 0; i < G::R; i++)
            largest = max(largest, key(value(i)));
        return group_max(largest);
    }
    template <class Magnitude> BFLY_DEVICE typename G::Real norm(Magnitude magnitude) const {
        return from_key<typename G::Real>(peak(magnitude));
    }

    BFLY_DEVICE unsigned team_max(unsigned value) const {
        if constexpr (G::size > warp_size)
            return ThreadBlock<G::size>{thread}.largest(value);
        else
            return across<1, G::size>(value, Max{});
    }
};

// Loads entries (p + P i, q + Q j) of an unpadded N x N matrix, so that every offset is a constant.
// Where the entries of a line are consecutive, they come in packets.
template <int P, int Q, bool RowMajor, class T, int R, int C>
BFLY_DEVICE void load_packed(T (&tile)[R][C], const T *a, int p, int q) {
    constexpr int N = P * R, along = RowMajor ? Q : P, across = RowMajor ? P : Q;
    constexpr int packet = along == 1 && N % Packet<T>::size == 0 ? Packet<T>::size : 1;
    a += RowMajor ? q + p * N : p + q * N;
#pragma unroll
    for (int line = 0; line < N / across; line++)
#pragma unroll
        for (int k = 0; k < N / along; k++) {
            const T *from = a + across * line * N;
            T &to = RowMajor ? tile[line][k] : tile[k][line];
            if constexpr (packet == 1) {
                to = from[along * k];
            } else {
                const Packet<T> run = reinterpret_cast<const Packet<T> *>(from)[k / packet];
                to = run.at[k % packet];
            }
        }
}

// Loads entries (p + P i, q + Q j) of an m x n matrix, padded with `padding` times the identity.
template <int P, int Q, class T, int R, int C>
BFLY_DEVICE void load_tile(T (&tile)[R][C], Matrix<T> a, int m, int n, int p, int q, T padding) {
    constexpr int N = P * R;
    const bool packed =
        m == N && n == N && a.row + a.col == N + 1 &&
        ((P > 1 && Q > 1) || reinterpret_cast<uintptr_t>(a.data) % sizeof(Packet<T>) == 0);
    if (packed && a.row == 1)
        return load_packed<P, Q, false>(tile, a.data, p, q);
    if (packed)
        return load_packed<P, Q, true>(tile, a.data, p, q);
#pragma unroll
    for (int i = 0; i < R; i++) {
        const int row = p + P * i;
        const T *from = &a(row, q);
#pragma unroll
        for (int j = 0; j < C; j++, from += Q * a.col) {
            const int col = q + Q * j;
            tile[i][j] = row < m && col < n ? *from : row == col ? padding : T(0);
        }
    }
}

// The same of any other matrix, whose entries are a(i, j).
template <int P, int Q, class T, int R, int C, class Entries>
BFLY_DEVICE void load_tile(T (&tile)[R][C], const Entries &a, int m, int n, int p, int q,
                           T padding) {
    __builtin_assume(0 <= p && p < P && 0 <= q && q < Q);
#pragma unroll
    for (int j = 0; j < C; j++)
#pragma unroll
        for (int i = 0; i < R; i++) {
            const int row = p + P * i, col = q + Q * j;
            tile[i][j] = row < m && col < n ? a(row, col) : row == col ? padding : T(0);
        }
}

// Calls visit(i, j, row, col) for each entry of a thread's tile.
template <class G, class Visit> BFLY_DEVICE void for_each_entry(const Team<G> &team, Visit visit) {
#pragma unroll
    for (int j = 0; j < G::C; j++)
#pragma unroll
        for (int i = 0; i < G::R; i++)
            visit(i, j, team.row(i), team.col(j));
}

// The unit vector of the place where a group's v is largest.
template <class G>
BFLY_DEVICE void unit_at_largest(const Team<G> &team, const typename G::T (&v)[G::R],
                                 typename G::T (&unit)[G::R]) {
    constexpr unsigned last_row = 127;
    unsigned best = 0;
#pragma unroll
    for (int i = 0; i < G::R; i++)
        best = max(best, (key(v[i]) | last_row) - team.row(i));
    const int place = last_row - (team.group_max(best) & last_row);
#pragma unroll
    for (int i = 0; i < G::R; i++)
        unit[i] = typename G::T(team.row(i) == place ? 1 : 0);
}

// Calls visit(i) for each i < N, spread over the team.
template <class G, class Visit> BFLY_DEVICE void for_each_index(const Team<G> &team, Visit visit) {
#pragma unroll
    for (int first = 0; first < G::N; first += G::size)
        if (first + team.thread < G::N)
            visit(first + team.thread);
}

} // namespace bfly::device::detail
