// The factors of a system of a few fragments, which one warp holds in its registers.
// A copy of A stays in shared memory, for the residuals.
#pragma once

#include "cuda/engines/fragment/invert.cuh"
#include "cuda/engines/fragment/scale.cuh"

namespace bfly::cuda {

template <class Scalar, class Held, int Fragments, bool SingleRhs> class WarpSystem {
  public:
    using T = Scalar;
    static constexpr int runs = Fragments;
    static constexpr bool single_rhs = SingleRhs, holds_rhs = SingleRhs;

  private:
    using Work = work_t<T>;
    using Real = real_t<Work>;
    using Wide = wide_t<T>;
    static constexpr int F = Fragments, N = fragment_order * F;
    static constexpr int ld = N + Packet<T>::size; // spreads a fragment over the banks

  public:
    struct Store {
        Slot<Held> upper[F * (F - 1) / 2]; // the fragments above the diagonal, by columns
        Slot<double> vectors[2 * F];
        Real row_scale[N], col_scale[N];
        T copy[N * ld]; // of A, and in its row N, of a single_rhs column of B
    };

  private:
    const Problem &problem_;
    Store &store_;
    Fragment<Held> lu_[F][F]; // of which those below the diagonal stay here
    Fragment<Wide> inverse_[F];

    BFLY_DEVICE Slot<Held> &upper(int i, int j) const { return store_.upper[j * (j - 1) / 2 + i]; }

    // The padding is not mixed, so that its steps of the elimination can be left out.
    BFLY_DEVICE Butterfly<Work> butterfly(bool columns) const {
        return {static_cast<const complex<Real> *>(problem_.phases) +
                    columns * butterfly_levels * N,
                N, fragment_order, problem_.n - 1};
    }

    BFLY_DEVICE Fragment<T> given(int i, int j) const {
        const T *at =
            store_.copy + fragment_order * (i + ld * j) + lane_row() + 2 * ld * lane_pair();
        return {{at[0], at[ld]}};
    }

    // Copies entry `at` of every line, which is a column or a row: whichever lies together.
    template <int Along, int Across>
    BFLY_DEVICE void copy_lines(const T *from, int64_t step, int at) const {
        T *const to = store_.copy + Along * at;
        from += at;
#pragma unroll
        for (int line = 0; line < N; line++, from += step)
            start_copy(to[line * Across], from,
                       at < problem_.n && (line <= N - fragment_order || line < problem_.n));
    }

    BFLY_DEVICE void copy_in(int64_t s) const {
        const Matrix<T> a = matrix_of<T>(problem_.job.a, s);
#pragma unroll 1
        for (int first = 0; first < N; first += warp_size)
            if (const int at = first + thread(); at < N && a.row == 1)
                copy_lines<1, ld>(a.data, a.col, at);
            else if (at < N)
                copy_lines<ld, 1>(a.data, a.row, at);
#pragma unroll
        for (int first = 0; first < N && holds_rhs; first += warp_size)
            if (const int i = first + thread(); i < N)
                start_copy(rhs(i), &matrix_of<T>(problem_.job.b, s)(i, 0), i < problem_.n);
        finish_copies();
        __syncwarp();
        if (const int k = problem_.n + thread(); k < N)
            store_.copy[k + ld * k] = T(1);
        __syncwarp();
    }

    BFLY_DEVICE void prepare() {
        Work a[F][2 * F];
#pragma unroll
        for (int i = 0; i < F; i++)
#pragma unroll
            for (int j = 0; j < 2 * F; j++)
                a[i][j] = given(i, j / 2).at[j % 2];
        scale_in_warp(a, problem_.n, row_scale, col_scale);
        if (problem_.route == BFLY_ROUTE_RBT)
            mix_tile(a, butterfly(false), butterfly(true), lane_row(), 2 * lane_pair(), 1);
#pragma unroll
        for (int i = 0; i < F; i++)
#pragma unroll
            for (int j = 0; j < F; j++)
                lu_[i][j] = {{a[i][2 * j], a[i][2 * j + 1]}};
    }

    // Fragment (i, j) after all the steps before its own.
    BFLY_DEVICE Fragment<Wide> caught_up(int i, int j) const {
        if (i == 0 || j == 0)
            return converted<Wide>(lu_[i][j]);
        ProductSum<Wide> sum = lu_[i][j];
#pragma unroll
        for (int k = 0; k < min(i, j); k++)
            sum.add(lu_[i][k], upper(k, j).transposed());
        return sum.total();
    }

    // Crout's order. Fragments are transposed on their way through shared memory.
    BFLY_DEVICE void eliminate() {
        Slot<Wide> &in_transit = *reinterpret_cast<Slot<Wide> *>(vectors);
        Slot<Work> &scratch = *reinterpret_cast<Slot<Work> *>(&in_transit + 1);
#pragma unroll
        for (int k = 0; k < F; k++) {
#pragma unroll
            for (int j = k + 1; j < F; j++)
                upper(k, j).store(k == 0 ? lu_[k][j] : converted<Held>(caught_up(k, j)));
            inverse_[k] = caught_up(k, k);
            pivots.invert(inverse_[k], scratch,
                          k + 1 < F ? fragment_order : problem_.n - k * fragment_order);
            __syncwarp();
            if (k + 1 == F)
                break;
            in_transit.store(inverse_[k]);
            __syncwarp();
#pragma unroll
            for (int i = k + 1; i < F; i++)
                lu_[i][k] = ProductSum<Wide>{}
                                .add(caught_up(i, k), in_transit.transposed())
                                .template total<Held>();
        }
    }

    // A vector as a factor in products, by way of one of the vectors' places.
    BFLY_DEVICE Plane operand(int place, Wide x) const {
        vectors[place].store(parts(x));
        __syncwarp();
        return vectors[place].transposed();
    }

    BFLY_DEVICE void substitute(Work (&t)[F]) const {
        VectorSum<Wide> sum[F];
#pragma unroll
        for (int k = 0; k < F; k++)
            sum[k] = {{{t[k], Wide(0)}}};
#pragma unroll
        for (int k = 0; k + 1 < F; k++) {
            const Plane x = operand(k, sum[k].total());
#pragma unroll
            for (int i = k + 1; i < F; i++)
                sum[i].add(lu_[i][k], x);
        }
#pragma unroll
        for (int k = F - 1; k >= 0; k--) {
            const Wide negated =
                VectorSum<Wide>{}.add(inverse_[k], operand(k, sum[k].total())).total();
            t[k] = -Work(negated);
            const Plane x = k > 0 ? operand(F + k, negated) : Plane{};
#pragma unroll
            for (int i = k - 1; i >= 0; i--)
                sum[i].add(upper(i, k).load(), x);
        }
    }

    // t = -L^-T U^-T t.
    BFLY_DEVICE void substitute_transposed(Work (&t)[F]) const {
        VectorSum<Wide> sum[F];
#pragma unroll
        for (int k = 0; k < F; k++)
            sum[k] = {{{t[k], Wide(0)}}};
#pragma unroll
        for (int k = 0; k < F; k++) {
            sum[k] = VectorSum<Wide>{}.add(transposed(inverse_[k]), operand(k, sum[k].total()));
            const Plane x = operand(F + k, sum[k].total());
#pragma unroll
            for (int i = k + 1; i < F; i++)
                sum[i].add(upper(k, i).transposed(), x);
        }
#pragma unroll
        for (int k = F - 1; k >= 0; k--) {
            t[k] = Work(sum[k].total());
            const Plane x = operand(k, sum[k].total());
#pragma unroll
            for (int i = k - 1; i >= 0; i--)
                sum[i].add(transposed(lu_[k][i]), x);
        }
    }

  public:
    Slot<double> *const vectors = store_.vectors;
    Real *const row_scale = store_.row_scale, *const col_scale = store_.col_scale;
    PivotKeys pivots;

    BFLY_DEVICE WarpSystem(const Problem &problem, Store &store, int64_t s)
        : problem_(problem), store_(store) {
        copy_in(s);
        prepare();
        eliminate();
    }

    static BFLY_DEVICE int fragments() {
        return F;
    }
    static BFLY_DEVICE int thread() {
        return threadIdx.x % warp_size;
    }
    static BFLY_DEVICE int first() {
        return 0;
    }
    static BFLY_DEVICE bool pivoted() {
        return false;
    }
    static BFLY_DEVICE void sync() {
        __syncwarp();
    }

    BFLY_DEVICE T &rhs(int i) const {
        return store_.copy[N + ld * i];
    }

    template <int Keys> static BFLY_DEVICE void across_warps(unsigned (&keys)[Keys]) {
        __syncwarp();
#pragma unroll
        for (unsigned &value : keys)
            value = column_max(value);
    }

    template <class Visit> BFLY_DEVICE void for_each_in_row(int i, Visit visit) const {
#pragma unroll
        for (int j = 0; j < F; j++)
            visit(j, given(i, j));
    }

    // ||A^-T t||_1.
    BFLY_DEVICE Real transposed_solution_norm(Work (&t)[F]) const {
        if (problem_.route == BFLY_ROUTE_RBT)
            mix_vector<false>(t, butterfly(true), lane_row());
        substitute_transposed(t);
        if (problem_.route == BFLY_ROUTE_RBT)
            mix_vector<true>(t, butterfly(false), lane_row());
        Real sum = 0;
#pragma unroll
        for (int k = 0; k < F; k++)
            sum += abs1(t[k]);
        return column_sum(sum);
    }

    BFLY_DEVICE void apply_inverse(Work (&t)[F]) const {
        if (problem_.route == BFLY_ROUTE_RBT)
            mix_vector<false>(t, butterfly(false), lane_row());
        substitute(t);
        if (problem_.route == BFLY_ROUTE_RBT)
            mix_vector<true>(t, butterfly(true), lane_row());
    }
};

} // namespace bfly::cuda
