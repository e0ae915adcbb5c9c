// A general system of a few fragments, in one warp. A copy of A stays in shared memory, for the
// residuals.
#pragma once

#include "cuda/engines/fragment/scale.cuh"
#include "cuda/engines/fragment/warp_factors.cuh"

namespace bfly::cuda {

// Above 6 fragments to a side the registers could not hold all of A.
template <int F> constexpr Upper general_upper = F > 6 ? Upper::in_store : Upper::in_registers;

template <class T, class Held, int F, bool SingleRhs>
class WarpSystem : public WarpFactors<T, Held, F, general_upper<F>> {
    using Base = WarpFactors<T, Held, F, general_upper<F>>;
    using Base::lu_, Base::N, Base::upper;
    using Work = work_t<T>;
    using Real = real_t<Work>;
    static constexpr int ld = N + Packet<T>::size; // spreads a fragment over the banks
    static constexpr bool in_halves = general_upper<F> == Upper::in_store;

  public:
    using Base::col_scale, Base::row_scale, Base::thread;
    static constexpr bool single_rhs = SingleRhs, holds_rhs = SingleRhs, hermitian = false;

    struct Store : Base::Store {
        T copy[N * ld]; // of A, and in its row N, of a single_rhs column of B
    };

  private:
    const Problem &problem_;
    Store &store_;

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

  public:
    BFLY_DEVICE WarpSystem(const Problem &problem, Store &store, int64_t s)
        : Base(store), problem_(problem), store_(store) {
        copy_in(s);
        prepare();
        this->eliminate(problem.n);
    }

    BFLY_DEVICE T &rhs(int i) const {
        return store_.copy[N + ld * i];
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
        this->substitute_transposed(t);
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
        this->substitute(t);
        if (problem_.route == BFLY_ROUTE_RBT)
            mix_vector<true>(t, butterfly(true), lane_row());
    }
};

} // namespace bfly::cuda
