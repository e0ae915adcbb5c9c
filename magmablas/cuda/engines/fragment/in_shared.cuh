// The factors of a system of any number of fragments, which a thread block holds in shared memory.
//
//     0 1 2 3    Warp w has border w: row w of fragments up to the diagonal, and column w down to
//     1 1 2 3    it. In the Large kernel the first borders may lie in the workspace instead, and
//     2 2 2 3    rows may be interchanged.
//     3 3 3 3
#pragma once

#include "cuda/engines/fragment/invert.cuh"
#include "cuda/engines/fragment/pivots.cuh"
#include "cuda/engines/fragment/prepare.cuh"
#include "cuda/engines/fragment/triangle.cuh"

namespace bfly::cuda {

// A barrier for the block, which its warps may reach at different places in the code.
BFLY_DEVICE void wait_for_block() {
    __barrier_sync(0);
}

// A thread block's shared memory besides the matrix: two sets of vectors, two of scales, and the
// pivots.
template <class T> constexpr size_t fragment_vector_bytes(int order) {
    return order * 2 * (fragment_order * sizeof(double) + sizeof(real_t<work_t<T>>) + 1);
}

template <class Scalar, bool Large, bool SingleRhs, int Warps, bool Hermitian = false>
class SharedSystem {
  public:
    using T = Scalar;
    static constexpr int runs = 1;
    static constexpr bool large = Large, single_rhs = SingleRhs, holds_rhs = false,
                          hermitian = Hermitian;

  private:
    using Work = work_t<T>;
    using Real = real_t<Work>;
    using Wide = wide_t<T>;
    static constexpr int f = fragment_order, partners = 1 << butterfly_levels;
    static constexpr int least_fragments = 5;             // to a side, since a warp holds any fewer
    static constexpr int batch = is_complex_v<T> ? 4 : 8; // fragments of A in flight

    const Problem &problem_;
    const Matrix<T> a_;
    const int count_ = blockDim.x / warp_size, order_ = f * count_, spilled_borders_;
    const int warp_ = uniform_warp();
    const int row_ = own_row(warp_);

  public:
    // Shared memory, in the order that fragment_vector_bytes() counts.
    Slot<double> *const vectors = dynamic_shared<Slot<double>>();
    Real *const row_scale = reinterpret_cast<Real *>(vectors + 2 * count_);
    Real *const col_scale = row_scale + order_;
    short *const origin = reinterpret_cast<short *>(col_scale + order_);
    PivotKeys pivots;

  private:
    const int spilled_slots_ = spilled_borders_ * spilled_borders_;
    Slot<Work> *const shared_ = reinterpret_cast<Slot<Work> *>(origin + order_) - spilled_slots_;
    Slot<Work> *const spilled_ =
        reinterpret_cast<Slot<Work> *>(problem_.spare_factors) + blockIdx.x * spilled_slots_;

    Fragment<Wide> diagonal_; // of the border; in the end, its inverse negated

    // Fragments (i, j) and (j, i) are slots 2 j and 2 j + 1 of border i.
    BFLY_DEVICE Slot<Work> *border(int i) const {
        return (Large && i < spilled_borders_ ? spilled_ : shared_) + i * i;
    }

    // Fragment (i, j) after steps 0 to k - 1.
    BFLY_DEVICE Fragment<Wide> caught_up(int i, int j, int k) const {
        constexpr int unroll = !is_complex_v<T> ? 4 : sizeof(T) > 8 ? 2 : 1; // as registers allow
        ProductSum<Wide> sum = slot(i, j).load();
        const Slot<Work> *l = border(i), *u = border(j) + 1;
#pragma unroll unroll
        for (int step = 0; step < k; step++, l += 2, u += 2)
            sum.add(l->load(), u->transposed());
        return sum.total();
    }

    BFLY_DEVICE void load_triangle() const {
        const Triangle<T> triangle = {a_, problem_.n};
        if (threadIdx.x < order_)
            row_scale[threadIdx.x] = col_scale[threadIdx.x] = triangle.scale(threadIdx.x);
        // Neighbouring warps would have rows of unlike lengths, so each takes every count_-th.
        const int all = count_ * (count_ + 1) / 2;
        int i = 0, j = warp_;
#pragma unroll 1
        for (int first = 0; first < all; first += batch * count_) {
            Fragment<T> given[batch];
            int rows[batch], cols[batch];
#pragma unroll
            for (int b = 0; b < batch; b++, j += count_) {
                for (; j > i; i++)
                    j -= i + 1;
                given[b] = triangle.fragment(rows[b] = i, cols[b] = j);
            }
            if (first == 0)
                __syncthreads();
#pragma unroll
            for (int b = 0; b < batch && rows[b] < count_; b++)
                border(rows[b])[2 * cols[b]].store(
                    triangle.scaled(given[b], rows[b], cols[b], row_scale));
        }
        __syncthreads();
    }

    // Crout's order. Warp k inverts its diagonal fragment while the later ones bring row and column
    // k up to date. For that each keeps its own diagonal up to date, unless rows are to move.
    BFLY_DEVICE void eliminate() {
        Slot<Work> *const own = border(warp_);
        Slot<Wide> &in_transit = *reinterpret_cast<Slot<Wide> *>(vectors);
        auto &scratch = *reinterpret_cast<InversionScratch<T> *>(vectors);
        static_assert(sizeof scratch <= 2 * least_fragments * sizeof *vectors);
        diagonal_ = converted<Wide>(own[2 * warp_].load());
#pragma unroll 1
        for (int k = 0; k < count_; k++) {
            Fragment<Wide> below;
            if (pivoted()) {
                if (warp_ >= k)
                    own[2 * k].store(converted<Work>(caught_up(warp_, k, k)));
                __syncthreads();
                interchange_rows(*this, k);
                if (warp_ >= k)
                    below = diagonal_ = converted<Wide>(own[2 * k].load());
            }
            if (warp_ == k) {
                Fragment<Wide> turned;
                pivots.invert(diagonal_, turned, scratch);
                in_transit.store(diagonal_);
            } else if constexpr (Hermitian) {
                if (warp_ > k) {
                    below = caught_up(warp_, k, k);
                    own[2 * k + 1].store_adjoint(converted<Work>(below));
                }
            } else {
                // Row k of U. The idle warps before k help out: warp k - d updates fragment k + d.
                const int j = warp_ < k ? 2 * k - warp_ : warp_;
                if (k > 0 && (warp_ < k ? j < count_ : j > 2 * k))
                    border(j)[2 * k + 1].store(converted<Work>(caught_up(k, j, k)));
                if (warp_ > k && !pivoted())
                    below = caught_up(warp_, k, k);
            }
            __syncthreads();
            Fragment<Work> l;
            if (warp_ > k) {
                l = ProductSum<Wide>{}.add(below, in_transit.transposed()).template total<Work>();
                own[2 * k].store(l);
            }
            __syncthreads();
            if (warp_ > k && !pivoted())
                diagonal_ = ProductSum<Wide>{diagonal_}.add(l, own[2 * k + 1].transposed()).total();
        }
    }

    // t = U^-1 L^-1 t. Each step's fragment of the factors is read before the step's barrier.
    BFLY_DEVICE Wide substitute(Wide t) const {
        Slot<double> *const forward = vectors, *const backward = vectors + count_;
        const Slot<Work> *const own = border(warp_);
        VectorSum<Wide> sum = {{{t, Wide(0)}}};
        __syncthreads();
#pragma unroll 1
        for (int k = 0; k < warp_; k++) {
            const Fragment<Wide> l = converted<Wide>(own[2 * k].load());
            wait_for_block();
            sum.add(l, forward[k].transposed());
        }
        forward[warp_].store(parts(sum.total()));
        for (int k = warp_; k < count_; k++)
            wait_for_block();
#pragma unroll 1
        for (int k = count_ - 1; k > warp_; k--) {
            const Fragment<Wide> u = converted<Wide>(border(k)[2 * warp_ + 1].load());
            wait_for_block();
            sum.add(u, backward[k].transposed());
        }
        forward[warp_].store(parts(sum.total()));
        __syncwarp();
        t = VectorSum<Wide>{}.add(diagonal_, forward[warp_].transposed()).total();
        backward[warp_].store(parts(t));
        for (int k = warp_; k >= 0; k--)
            wait_for_block();
        return -t;
    }

    // -L^-T U^-T t. It is rare, so every step simply has a barrier.
    BFLY_DEVICE Wide substitute_transposed(Wide t) const {
        Slot<double> *const given = vectors, *const solved = vectors + count_;
        VectorSum<Wide> sum = {{{t, Wide(0)}}};
        __syncthreads();
#pragma unroll 1
        for (int k = 0; k < count_; k++) {
            if (warp_ == k) {
                given[k].store(parts(sum.total()));
                __syncwarp();
                sum = VectorSum<Wide>{}.add(transposed(diagonal_), given[k].transposed());
                solved[k].store(parts(sum.total()));
            }
            __syncthreads();
            if (warp_ > k)
                sum.add(slot(k, warp_).transposed(), solved[k].transposed());
        }
#pragma unroll 1
        for (int k = count_ - 1; k >= 0; k--) {
            if (warp_ == k)
                given[k].store(parts(sum.total()));
            __syncthreads();
            if (warp_ < k)
                sum.add(slot(k, warp_).transposed(), given[k].transposed());
        }
        return sum.total();
    }

    // Puts the vectors in shared memory, and returns a reader of the lane's column.
    BFLY_DEVICE auto share(Work t) const {
        auto *const all = reinterpret_cast<Work(*)[fragment_slots]>(vectors);
        all[row_][lane_pair()] = t;
        __syncthreads();
        return [all](int i) { return all[i][lane_pair()]; };
    }

    // The lane's entry of M t, or of M^T t, for the butterfly of the rows or of the columns.
    template <bool Back> BFLY_DEVICE Work mixed(Work t, bool columns = Back) const {
        const auto column = share(t);
        const int unit = problem_.unit,
                  run = (row_ >= unit) + (row_ >= 2 * unit) + (row_ >= 3 * unit);
        Work v[partners];
#pragma unroll
        for (int r = 0; r < partners; r++)
            v[r] = column(row_ + unit * (r - run));
        mix_vector<Back>(v, problem_.butterfly<Work>(columns), row_ - unit * run);
        return run == 0 ? v[0] : run == 1 ? v[1] : run == 2 ? v[2] : v[3];
    }

  public:
    BFLY_DEVICE SharedSystem(const Problem &problem, Matrix<T> a)
        : problem_(problem), a_(a), spilled_borders_(Large ? problem.spilled_borders : 0) {
        if (pivoted())
            origin[row_] = row_;
        if constexpr (Hermitian)
            load_triangle();
        else
            FragmentPreparation<SharedSystem>(problem, *this, a, border(spilled_borders_)).run();
        eliminate();
    }

    BFLY_DEVICE bool is_definite() const {
        return !block_any(!pivots.positive);
    }

    BFLY_DEVICE int fragments() const {
        return count_;
    }
    BFLY_DEVICE int first() const {
        return warp_;
    }
    BFLY_DEVICE bool pivoted() const {
        return Large && problem_.route == BFLY_ROUTE_PARTIAL_PIVOTING;
    }
    static BFLY_DEVICE int thread() {
        return threadIdx.x;
    }
    static BFLY_DEVICE void sync() {
        __syncthreads();
    }

    BFLY_DEVICE Slot<Work> &slot(unsigned i, unsigned j) const {
        return i < j ? border(j)[2 * i + 1] : border(i)[2 * j];
    }

    // Replaces each key by the largest in the lane's column.
    template <int Keys> BFLY_DEVICE void across_warps(unsigned (&keys)[Keys]) const {
        __shared__ unsigned partial[Keys][Warps][fragment_slots];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < Keys; k++)
            if (keys[k] = column_max(keys[k]); lane_row() == 0)
                partial[k][warp_][lane_pair()] = keys[k];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < Keys; k++) {
#pragma unroll
            for (int w = 0; w < Warps; w += f)
                keys[k] = max(keys[k], partial[k][min(w + lane_row(), count_ - 1)][lane_pair()]);
            keys[k] = column_max(keys[k]);
        }
    }

    // Calls visit(j, fragment) along the warp's row of the caller's A, which is padded with zeros.
    template <class Visit> BFLY_DEVICE void for_each_in_row(Visit visit) const {
        const T *at = &a_(row_, 2 * lane_pair());
        int left = row_ < problem_.n ? problem_.n - 2 * lane_pair() : 0;
#pragma unroll 1
        for (int first = 0; first < count_; first += batch, left -= f * batch) {
            Fragment<T> a[batch];
#pragma unroll
            for (int j = 0; j < batch; j++, at = opaque(at + f * a_.col))
                if constexpr (Hermitian)
                    a[j] = Triangle<T>{a_, problem_.n}.fragment(warp_, first + j);
                else
                    a[j] = {{f * j < left ? in_global(at) : T(0),
                             f * j + 1 < left ? in_global(at + a_.col) : T(0)}};
#pragma unroll
            for (int j = 0; j < batch && first + j < count_; j++)
                visit(first + j, [&](int) { return a[j]; });
        }
    }

    // ||A^-T t||_1, in which the order of the rows plays no part.
    BFLY_DEVICE Real transposed_solution_norm(Work (&t)[runs]) const {
        const bool mixing = !Hermitian && problem_.route == BFLY_ROUTE_RBT;
        if (mixing)
            t[0] = mixed<false>(t[0], true);
        t[0] = Work(substitute_transposed(t[0]));
        if (mixing)
            t[0] = mixed<true>(t[0], false);
        __syncthreads();
        const auto column = share(t[0]);
        Real sum = 0;
#pragma unroll 1
        for (int i = lane_row(); i < order_; i += f)
            sum += abs1(column(i));
        __syncthreads();
        return column_sum(sum);
    }

    BFLY_DEVICE void apply_inverse(Work (&t)[runs]) const {
        const bool mixing = !Hermitian && problem_.route == BFLY_ROUTE_RBT;
        if (pivoted())
            t[0] = share(t[0])(origin[row_]);
        if (mixing)
            t[0] = mixed<false>(t[0]);
        t[0] = Work(substitute(t[0]));
        if (mixing)
            t[0] = mixed<true>(t[0]);
    }
};

} // namespace bfly::cuda
