// A = U^T A V at the speed of a copy, for orders at which a block has a thread for every row.
//
// A thread loads one row of a group of four columns, so that a warp reads down columns, and applies
// V's inner level. The block exchanges those values through shared memory, where each thread
// gathers its own row of U^T A. It then applies V's outer level and stores. To keep as many bytes
// in flight in every type, a thread does this for a bundle of 16 / sizeof(T) matrices at once.
#pragma once

#include <algorithm>
#include <climits>
#include <type_traits>

#include "bfly/complex/core.h"
#include "cuda/butterfly_pairs.cuh"
#include "cuda/launch.cuh"

namespace bfly::cuda::butterfly {

constexpr int max_tiled_order = 512;
constexpr int max_threads = 1024;
constexpr int pack_bytes = 16; // the widest access to shared memory

// The same entry of each matrix of a bundle.
template <class T> struct alignas(pack_bytes) Pack {
    static constexpr int size = pack_bytes / sizeof(T);
    T of[size];
};

template <class T> __device__ T weight(const T *weights, int i) {
    return i == absent ? T(0) : weights[i];
}

// (a, b) = (wa (a + b), wb (a - b)).
template <class T> __device__ void mix(Pack<T> &a, Pack<T> &b, T wa, T wb) {
#pragma unroll
    for (int k = 0; k < Pack<T>::size; k++) {
        T sum = a.of[k] + b.of[k];
        b.of[k] = mul(wb, a.of[k] - b.of[k]);
        a.of[k] = mul(wa, sum);
    }
}

// One row of U^T, which is a sum of two terms scale (x[first] + sign x[second]).
template <class T, class Real> class RowOfU {
  public:
    __device__ RowOfU(const Pairing &pairing, const T *u, int row) {
        Pair pair = pairing.pair(outer, row);
        terms_[0] = term(pairing, u, pair.first, u[row]);
        terms_[1] = pair.second == absent
                        ? term(pairing, u, pair.first, T(0))
                        : term(pairing, u, pair.second, row == pair.first ? u[row] : -u[row]);
    }

    __device__ Pack<T> times(const Pack<T> *column) const {
        Pack<T> sum = {};
#pragma unroll
        for (const Term &t : terms_) {
            Pack<T> a = column[t.first], b = column[t.second];
#pragma unroll
            for (int k = 0; k < Pack<T>::size; k++)
                sum.of[k] = bfly::fma(t.scale, a.of[k] + t.sign * b.of[k], sum.of[k]);
        }
        return sum;
    }

  private:
    struct Term {
        T scale;
        Real sign;
        int first, second;
    };

    // Row i of the inner level, times `factor`.
    static __device__ Term term(const Pairing &pairing, const T *u, int i, T factor) {
        Pair pair = pairing.pair(inner, i);
        T scale = mul(factor, u[pairing.n + i]);
        if (pair.second == absent)
            return {scale, 0, i, i};
        return {scale, Real(i == pair.first ? 1 : -1), pair.first, pair.second};
    }

    Term terms_[2];
};

// Loads around the L1 cache, which is left to the weights.
template <class Real> __device__ Real load_once(const Real *x) {
    return __ldcg(x);
}

template <class Real> __device__ complex<Real> load_once(const complex<Real> *z) {
    using Parts = std::conditional_t<std::is_same_v<Real, float>, float2, double2>;
    Parts parts = __ldcg(reinterpret_cast<const Parts *>(z));
    return {parts.x, parts.y};
}

// One row of each matrix of a bundle. A short last bundle repeats the last matrix.
template <class T> class Rows {
  public:
    __device__ Rows(const bfly_view &a, int64_t bundle, int64_t count, int row)
        : ld_(static_cast<int>(a.col)) {
#pragma unroll
        for (int k = 0; k < Pack<T>::size; k++) {
            int64_t s = bundle * Pack<T>::size + k;
            rows_[k] =
                static_cast<T *>(bfly_view_matrix(&a, s < count ? s : count - 1, sizeof(T))) + row;
        }
    }

    __device__ Pack<T> load(int column) const {
        Pack<T> x;
#pragma unroll
        for (int k = 0; k < Pack<T>::size; k++)
            x.of[k] = column == absent ? T(0) : load_once(rows_[k] + column * ld_);
        return x;
    }

    __device__ void store(int column, Pack<T> x) const {
#pragma unroll
        for (int k = 0; k < Pack<T>::size; k++)
            if (column != absent)
                rows_[k][column * ld_] = x.of[k];
    }

  private:
    T *rows_[Pack<T>::size];
    int ld_;
};

// A task is one group of columns of one bundle. Block b does `span` tasks from b span on, in rounds
// of `lanes` tasks, with n threads for each. A chain must lie within one block.
struct Schedule {
    int lanes, span;
    int64_t tasks;

    // Each lane has a column of shared memory for each index of its group. The columns of in[2]
    // form a ring with one more, which carries a chain from round to round.
    int shared_columns() const { return Group::size * lanes + 1; }
};

template <class T, class Real>
__global__ void __launch_bounds__(max_threads)
    two_sided_tiled(Pairing pairing, Schedule schedule, bfly_view a, const T *u, const T *v,
                    int64_t count) {
    const int n = pairing.n, lanes = schedule.lanes, groups = pairing.groups();
    const int lane = static_cast<int>(threadIdx.x) / n, row = static_cast<int>(threadIdx.x) % n;
    const int64_t first_task = int64_t{blockIdx.x} * schedule.span;
    const int64_t first_bundle = first_task / groups, left = schedule.tasks - first_task;
    const int first_group = static_cast<int>(first_task - first_bundle * groups);
    const int span = left < schedule.span ? static_cast<int>(left) : schedule.span;
    const RowOfU<T, Real> row_of_u(pairing, u, row);
    Pack<T> *own = dynamic_shared<Pack<T>>() + lane * n;
    Pack<T> *ring = dynamic_shared<Pack<T>>() + 3 * lanes * n;
    const int plane = lanes * n;

    for (int start = 0, slot = lane; start < span; start += lanes) {
        const int task = first_group + start + lane;
        const int previous = slot == 0 ? lanes : slot - 1;
        const Rows<T> rows(a, first_bundle + task / groups, count, row);
        const bool busy = start + lane < span;
        const Group g = busy ? pairing.group(task % groups) : Group::none();

        Pack<T> x0 = rows.load(g.in[0]), x1 = rows.load(g.in[1]);
        Pack<T> x2 = rows.load(g.in[2]), x3 = rows.load(g.in[3]);
        // Ends the last round. Placed before any use of the loads, it keeps them all in flight.
        __syncthreads();

        if (busy) {
            T w1 = weight(v + n, g.in[1]);
            mix(x0, x1, weight(v + n, g.in[0]), g.in[0] == absent ? -w1 : w1); // alone, it is added
            mix(x2, x3, weight(v + n, g.in[2]), weight(v + n, g.in[3]));
            own[row] = x0;
            own[plane + row] = x1;
            own[2 * plane + row] = x3;
            ring[slot * n + row] = x2;
        }
        __syncthreads();

        if (g.out[0] != absent) {
            x0 = row_of_u.times(own);
            x2 = row_of_u.times(ring + (pairing.chained() ? previous : slot) * n);
            mix(x0, x2, v[g.out[0]], v[g.out[2]]);
            rows.store(g.out[0], x0);
            rows.store(g.out[2], x2);
        }
        if (g.out[1] != absent) {
            x1 = row_of_u.times(own + plane);
            x3 = row_of_u.times(own + 2 * plane);
            mix(x1, x3, v[g.out[1]], weight(v, g.out[3]));
            rows.store(g.out[1], x1);
            rows.store(g.out[3], x3);
        }
        slot = previous; // slot + lanes, in a ring of lanes + 1
    }
}

// Offsets within a matrix have 32 bits, which saves registers and instructions.
inline bool fits_tiled(int n, const bfly_view &a) {
    return n <= max_tiled_order && a.col <= INT_MAX / n;
}

// Tuned by timing blocks of 256, 512 and 1024 threads on an H100. Small ones overlap best, except
// on chains: those of middling length want more lanes, and long ones leave a batch so few blocks
// that it pays to give each a whole multiprocessor, if the last wave is then fuller.
inline int lanes_for(bfly_context context, const Pairing &pairing, int64_t bundles) {
    constexpr int usual_threads = 256, middling_from = 32, middling_to = 170;
    const int n = pairing.n;
    if (pairing.chained() && middling_from <= n && n <= middling_to)
        return 2 * usual_threads / n;
    if (!pairing.chained() || n <= usual_threads)
        return std::max(1, usual_threads / n);
    int columns = attribute(context, cudaDevAttrMaxSharedMemoryPerBlockOptin) / (n * pack_bytes);
    int most = std::clamp((columns - 1) / Group::size, 1, max_threads / n);
    int64_t multiprocessors = std::max(1, attribute(context, cudaDevAttrMultiProcessorCount));
    return ceil_div(bundles, multiprocessors) % most == 0 ? 1 : most;
}

template <class T, class Real>
bfly_status launch_tiled(bfly_context context, Pairing pairing, bfly_view a, const T *u, const T *v,
                         int64_t count) {
    constexpr int usual_rounds = 4; // over which a thread spreads the cost of its RowOfU
    const int unit = pairing.chained() ? pairing.groups() : 1;
    const int64_t bundles = ceil_div<int64_t>(count, Pack<T>::size);
    Schedule schedule;
    schedule.lanes = lanes_for(context, pairing, bundles);
    schedule.span = std::max(1, schedule.lanes * usual_rounds / unit) * unit;
    schedule.tasks = bundles * pairing.groups();
    Launch shape{static_cast<unsigned>(ceil_div<int64_t>(schedule.tasks, schedule.span)),
                 static_cast<unsigned>(schedule.lanes * pairing.n),
                 sizeof(Pack<T>) * schedule.shared_columns() * pairing.n};
    return launch(context, shape, two_sided_tiled<T, Real>, pairing, schedule, a, u, v, count);
}

} // namespace bfly::cuda::butterfly
