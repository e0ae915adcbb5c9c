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
    static constexpr bool in_halves = F > 6;        // the registers could not hold all of A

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

    // Scales and mixes the lane's entries, or those of one of its two columns in each fragment.
    template <int Columns> BFLY_DEVICE void finish(Work (&a)[F][Columns], int first, bool even) {
        constexpr int width = Columns / F;
        apply_scales(a, first, row_scale, even ? nullptr : col_scale);
        if (problem_.route == BFLY_ROUTE_RBT)
            mix_tile(a, butterfly(false), butterfly(true), lane_row(), 2 * lane_pair() + first, 1);
#pragma unroll
        for (int i = 0; i < F; i++)
#pragma unroll
            for (int j = 0; j < Columns; j++)
                if (width == 1 && i < j)
                    upper(i, j).set(lane_row(), 2 * lane_pair() + first, a[i][j]);
                else
                    lu_[i][j / width].at[first + j % width] = a[i][j];
    }

    BFLY_DEVICE void prepare() {
        Work a[F][in_halves ? F : 2 * F];
        const auto entry = [&](int i, int j) { return Work(given(i, j / 2).at[j % 2]); };
        const auto load = [&](int first, int step) {
#pragma unroll
            for (int i = 0; i < F; i++)
#pragma unroll
                for (int j = first; j < 2 * F; j += step)
                    a[i][j / step] = entry(i, j);
        };
        if constexpr (in_halves) {
            const bool even = choose_scales<F>(entry, problem_.n, row_scale, col_scale);
#pragma unroll
            for (int e = 0; e < 2; e++) {
                load(e, 2);
                finish(a, e, even);
                __syncwarp();
            }
        } else {
            load(0, 1);
            finish(a, 0,
                   choose_scales<F>([&](int i, int j) { return a[i][j]; }, problem_.n, row_scale,
                                    col_scale));
        }
    }

    // A band of fragments from (i, j) down, after steps 0 to k - 1.
    template <int Height>
    BFLY_DEVICE void catch_up(int i, int j, int k, Band<Height> band, Fragment<Wide> *to) const {
        ProductSum<Wide> sum[Height];
#pragma unroll
        for (int h = 0; h < Height; h++)
            sum[h] = in_halves && i + h < j ? upper(i + h, j).load() : lu_[i + h][j];
#pragma unroll
        for (int m = 0; m < k; m++)
            add_to_band(
                sum, band, [&](int h) { return lu_[i + h][m]; }, upper(m, j).transposed());
#pragma unroll
        for (int h = 0; h < Height; h++)
            to[h] = k == 0 ? sum[h].by_real : sum[h].total();
    }

    // Crout's order. Fragments are transposed on their way through shared memory.
    BFLY_DEVICE void eliminate() {
        Slot<Wide> &in_transit = *reinterpret_cast<Slot<Wide> *>(vectors);
        Slot<Work> &scratch = *reinterpret_cast<Slot<Work> *>(&in_transit + 1);
#pragma unroll
        for (int k = 0; k < F; k++) {
            Fragment<Wide> row, column[F];
#pragma unroll
            for (int j = k + 1; j < F && (k > 0 || !in_halves); j++) {
                catch_up(k, j, k, Band<1>{}, &row);
                upper(k, j).store(converted<Held>(row));
            }
            for_each_band<Wide, F>(k, F,
                                   [&](int i, auto band) { catch_up(i, k, k, band, column + i); });
            inverse_[k] = column[k];
            [[maybe_unused]] Plane turned;
            pivots.invert(inverse_[k], scratch,
                          k + 1 < F ? fragment_order : problem_.n - k * fragment_order, &turned);
            __syncwarp();
            if (k + 1 == F)
                break;
            Fragment<Wide> right;
            if constexpr (GJ > 0 && !is_complex_v<T>) {
                right = turned;
            } else {
                in_transit.store(inverse_[k]);
                __syncwarp();
                right = in_transit.transposed();
            }
            for_each_band<Wide, F>(k + 1, F, [&](int i, auto band) {
                ProductSum<Wide> sum[band.value];
                add_to_band(
                    sum, band, [&](int h) { return column[i + h]; }, right);
#pragma unroll
                for (int h = 0; h < band.value; h++)
                    lu_[i + h][k] = sum[h].template total<Held>();
            });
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
            for_each_band<Wide, F>(k + 1, F, [&](int i, auto band) {
                add_to_band(
                    sum + i, band, [&](int h) { return lu_[i + h][k]; }, x);
            });
        }
#pragma unroll
        for (int k = F - 1; k >= 0; k--) {
            const Wide negated =
                VectorSum<Wide>{}.add(inverse_[k], operand(k, sum[k].total())).total();
            t[k] = -Work(negated);
            const Plane x = k > 0 ? operand(F + k, negated) : Plane{};
            for_each_band<Wide, F>(0, k, [&](int i, auto band) {
                add_to_band(
                    sum + i, band, [&](int h) { return upper(i + h, k).load(); }, x);
            });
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

    template <class Visit> BFLY_DEVICE void for_each_in_row(Visit visit) const {
#pragma unroll
        for (int j = 0; j < F; j++)
            visit(j, [&](int i) { return given(i, j); });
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
