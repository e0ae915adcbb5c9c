// The caller's matrix, as the inverse engine reads it: once to invert it, and for each residual.
#pragma once

#include "cuda/engines/inverse/layout.cuh"

namespace bfly::cuda {

// Starts a matrix on its way to the L2 cache.
template <class Layout> BFLY_DEVICE void prefetch_matrix(const Problem &problem, int64_t s) {
    using T = typename Layout::T;
    constexpr int per_line = 128 / sizeof(T), lanes = 8;
    const Matrix<T> a = matrix_of<T>(problem.job.a, s);
    const int64_t pitch = a.row == 1 ? a.col : a.row;
#pragma unroll 1
    for (int line = threadIdx.x / lanes; line < problem.n; line += Layout::threads / lanes)
#pragma unroll
        for (int first = 0; first < Layout::order; first += lanes * per_line) {
            const int along = first + threadIdx.x % lanes * per_line;
            prefetch(a.data + line * pitch + min(along, problem.n - 1));
        }
}

template <class Layout> class KeptMatrix {
    using T = typename Layout::T;
    using Real = real_t<T>;
    static constexpr int first_column = fragment_order * Layout::first_kept;

    const Problem &problem_;
    const int64_t number_;

  public:
    // A lane's entries in one column of the fragments: by row, then by column.
    struct Entries {
        T at[2][2];
    };

    BFLY_DEVICE KeptMatrix(const Problem &problem, int64_t number)
        : problem_(problem), number_(number) {}

    // Copies the kept columns, and pads them with an identity block. It ends with a barrier.
    BFLY_DEVICE void copy() const {
        constexpr int pitch = Layout::pitch;
        const Matrix<T> a = matrix_of<T>(problem_.job.a, number_);
        const int n = problem_.n, along = threadIdx.x % Layout::rows;
        const int parity = threadIdx.x / Layout::rows;
        T *const kept = Layout::store().a[0];
        const auto copy_lines = [&](T *to, int to_step, int first, int end, int64_t from_step) {
            const T *from = a.data + along + (first + parity) * from_step;
            const int inside = along < n ? n - parity : 0;
#pragma unroll 8
            for (int line = first; line < end; line += 2, to += 2 * to_step, from += 2 * from_step)
                start_copy(*to, from, line < inside);
        };
        const bool in_kept_column = first_column <= along && along < Layout::order;
        if (a.row == 1)
            copy_lines(kept + parity * pitch + along, pitch, first_column, Layout::order, a.col);
        else if (in_kept_column)
            copy_lines(kept + (along - first_column) * pitch + parity, 1, 0, Layout::rows, a.row);
        finish_copies();
        if (in_kept_column && along >= n && along % 2 == parity) // this thread's own copy
            kept[(along - first_column) * pitch + along] = T(1);
        __syncthreads();
    }

    // For j from first_kept on.
    static BFLY_DEVICE Entries kept(int j) {
        Entries entries;
#pragma unroll
        for (int k = 0; k < 4; k++)
            entries.at[k % 2][k / 2] =
                Layout::store().a[Layout::column(j) + k / 2 - first_column][Layout::row(k % 2)];
        return entries;
    }

    // Calls visit(j, entries) for each column of the fragments, with that many calls in a loop.
    template <int Unroll, class Visit> BFLY_DEVICE void for_each_column(Visit visit) const {
        if constexpr (Layout::first_kept > 0) {
            const Matrix<T> a = matrix_of<T>(problem_.job.a, number_);
            const T *upper = &a(Layout::row(0), Layout::column(0));
            const int64_t down = Layout::rows / 2 * a.row;
            const bool has_lower = Layout::row(1) < problem_.n;
#pragma unroll Unroll
            for (int j = 0; j < Layout::first_kept; j++, upper += fragment_order * a.col)
                visit(j, Entries{{{in_global(upper), in_global(upper + a.col)},
                                  {has_lower ? in_global(upper + down) : T(0),
                                   has_lower ? in_global(upper + down + a.col) : T(0)}}});
        }
#pragma unroll Unroll
        for (int j = Layout::first_kept; j < Layout::fragments; j++)
            visit(j, kept(j));
    }
};

// A lane's two rows of A times the x of a slot, and of |A| times its weights.
template <class Total> struct RowProducts {
    Total sum[2] = {};
    real_t<Total> bound[2] = {};

    // Adds the `other` of the lane whose number differs by `mask`.
    template <bool Bounded> BFLY_DEVICE void add_from(int mask, const RowProducts &other) {
#pragma unroll
        for (int h = 0; h < 2; h++) {
            sum[h] = sum[h] + shuffle_xor(other.sum[h], mask);
            if (Bounded)
                bound[h] += shuffle_xor(other.bound[h], mask);
        }
    }
};

// The products for `Slots` slots from `first` on. A lane sums a quarter of the columns for each,
// and ends with the totals of slot first + lane_pair() % Slots.
template <class Total, int Slots, bool Bounded, class Layout>
BFLY_DEVICE RowProducts<Total> multiply_rows(const KeptMatrix<Layout> &a, int first) {
    using T = typename Layout::T;
    struct alignas(16) Unknowns : Fragment<T> {};
    struct alignas(sizeof(T)) Weights : Fragment<real_t<T>> {};
    const auto &vectors = Layout::store().vectors;
    RowProducts<Total> of[Slots];
    constexpr int unroll = Slots * sizeof(Total) <= 16 ? 4 : Slots * sizeof(Total) <= 32 ? 2 : 1;
    a.template for_each_column<unroll>([&](int j, const auto &entries) {
#pragma unroll
        for (int s = 0; s < Slots; s++) {
            const auto x =
                reinterpret_cast<const Unknowns &>(vectors.x[first + s][Layout::column(j)]);
            const auto weights = Bounded ? reinterpret_cast<const Weights &>(
                                               vectors.weights[first + s][Layout::column(j)])
                                         : Weights{};
#pragma unroll
            for (int k = 0; k < 4; k++) {
                const int h = k % 2, e = k / 2;
                of[s].sum[h] = bfly::fma(Total(entries.at[h][e]), Total(x.at[e]), of[s].sum[h]);
                if (Bounded)
                    of[s].bound[h] += abs1(entries.at[h][e]) * weights.at[e];
            }
        }
    });
#pragma unroll
    for (int mask = 2; mask > 0; mask /= 2)
#pragma unroll
        for (int s = 0; s < mask && s < Slots; s++) {
            RowProducts<Total> other = of[mask < Slots ? s + mask : s];
            if (mask < Slots && lane_pair() & mask)
                exchange(of[s], other);
            of[s].template add_from<Bounded>(mask, other);
        }
    return of[0];
}

// The same for all the slots of complex double, on FP64 tensor cores.
template <bool Bounded, class Layout>
BFLY_DEVICE RowProducts<complex<double>> multiply_fragments(const KeptMatrix<Layout> &a) {
    const auto &vectors = Layout::store().vectors;
    // Column g of the right factor is part g % 2 of slot g / 2.
    const int slot = lane_row() / 2, part = lane_row() % 2;
    const auto *const x = reinterpret_cast<const double *>(vectors.x[slot]) + part;
    Plane by_real[2] = {}, by_imag[2] = {}, bound[2] = {};
    a.template for_each_column<4>([&](int j, const auto &entries) {
        const int column = Layout::column(j);
        const auto plane = [&](int h, auto of) {
            return Plane{{of(entries.at[h][0]), of(entries.at[h][1])}};
        };
        const auto add = [&](Plane(&sum)[2], auto of, Plane right) {
            accumulate(sum, {plane(0, of), plane(1, of)}, right);
        };
        const Plane parts = {{x[2 * column], x[2 * column + 2]}};
        add(
            by_real, [](complex<double> z) { return z.real(); }, parts);
        add(
            by_imag, [](complex<double> z) { return z.imag(); }, parts);
        if (const double *weights = &vectors.weights[slot][column]; Bounded)
            add(bound, [](complex<double> z) { return abs1(z); }, {{weights[0], weights[1]}});
    });
    RowProducts<complex<double>> rows;
#pragma unroll
    for (int h = 0; h < 2; h++) {
        rows.sum[h] = {by_real[h].at[0] - by_imag[h].at[1], by_real[h].at[1] + by_imag[h].at[0]};
        rows.bound[h] = bound[h].at[0];
    }
    return rows;
}

} // namespace bfly::cuda
