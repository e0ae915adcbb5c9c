// Scales and mixes a matrix on its way into a block's fragments. A thread takes the 4 x 4 entries
// that are each other's partners in the butterflies; with more such tiles than threads, it takes
// several in turn, and reads them from the cache again for each of the three passes.
#pragma once

#include "cuda/device/fragment.cuh"

namespace bfly::cuda {

template <class System> class FragmentPreparation {
    using T = typename System::T;
    using V = work_t<T>;
    using Real = real_t<V>;
    static constexpr int side = 1 << butterfly_levels, f = fragment_order;
    static constexpr int lines = warp_size * side / f; // of tiles, that the block takes at a time

    const Problem &problem_;
    const System &system_;
    const Matrix<T> a_;
    const int unit_ = problem_.unit, pitch_ = problem_.order + 1;
    unsigned *const peaks_; // of each tile's part of each row or column
    V tile_[side][side];

    // Calls visit(p, q) for each of the thread's tiles. Neighbours take neighbouring entries.
    template <class Visit> BFLY_DEVICE void for_each_tile(Visit visit) const {
        const unsigned thread = System::large ? opaque(threadIdx.x) : threadIdx.x;
        const unsigned along = thread % unit_;
#pragma unroll 1
        for (unsigned line = thread / unit_; line < unit_; line += lines)
            visit(a_.row == 1 ? along : line, a_.row == 1 ? line : along);
    }

    template <class Visit> static BFLY_DEVICE void for_each_entry(Visit visit) {
#pragma unroll
        for (int e = 0; e < side * side; e++)
            visit(e % side, e / side);
    }

    // Only the last row and column of a tile can be padding.
    BFLY_DEVICE void load(int p, int q) {
        constexpr int last = side - 1;
        const bool low = p + last * unit_ >= problem_.n, right = q + last * unit_ >= problem_.n;
        const int64_t down = unit_ * a_.row, across = unit_ * a_.col;
        const T *column = &a_(p, q);
#pragma unroll
        for (int c = 0; c < side; c++, column = opaque(column + across)) {
            const T *at = column;
#pragma unroll
            for (int r = 0; r < side; r++, at = opaque(at + down))
                tile_[r][c] = (r == last && low) || (c == last && right)
                                  ? T(r == c && p == q ? 1 : 0)
                                  : in_global(at);
        }
    }

    template <bool Columns> BFLY_DEVICE void apply(const Real *scales, int first) {
        for_each_entry([&](int r, int c) {
            tile_[r][c] = tile_[r][c] * scales[first + unit_ * (Columns ? c : r)];
        });
    }

    BFLY_DEVICE unsigned *peaks(bool columns) const {
        return peaks_ + columns * unit_ * pitch_;
    }

    template <bool Columns> BFLY_DEVICE void note_peaks(int first, int part) const {
        unsigned peak[side] = {};
        for_each_entry([&](int r, int c) {
            peak[Columns ? c : r] = raise_key(peak[Columns ? c : r], tile_[r][c]);
        });
#pragma unroll
        for (int k = 0; k < side; k++)
            peaks(Columns)[part * pitch_ + first + unit_ * k] = peak[k];
    }

    // Of the row or column that four neighbouring threads share.
    BFLY_DEVICE unsigned own_peak(bool columns) const {
        unsigned peak = 0;
#pragma unroll 4
        for (int part = lane_pair(); part < unit_; part += side)
            peak = max(peak, peaks(columns)[part * pitch_ + threadIdx.x / side]);
        return row_max(peak);
    }

    static BFLY_DEVICE void set_scale(Real *scales, Real scale) {
        if (lane_pair() == 0)
            scales[threadIdx.x / side] = scale;
    }

    // Chooses the rows' scales. Returns whether one serves for all, so that the columns' are 1.
    BFLY_DEVICE bool choose_for_rows() const {
        __syncthreads();
        const bool inside = threadIdx.x / side < problem_.n;
        const unsigned of_row = own_peak(false), least = min(of_row, own_peak(true));
        unsigned extremes[] = {inside ? of_row : 0, inside ? ~least : 0};
        system_.across_warps(extremes);
        const Real top = from_key<Real>(extremes[0]);
        const bool even = ~extremes[1] >= key(bfly_least_balanced(top));
        set_scale(system_.row_scale, scale_for<Real>(even && inside ? extremes[0] : of_row));
        set_scale(system_.col_scale, 1);
        __syncthreads();
        return even;
    }

  public:
    // `scratch` has room for two keys for every four entries, and may be where the fragments go.
    BFLY_DEVICE FragmentPreparation(const Problem &problem, const System &system, Matrix<T> a,
                                    void *scratch)
        : problem_(problem), system_(system), a_(a), peaks_(static_cast<unsigned *>(scratch)) {}

    BFLY_DEVICE void run() {
        const bool kept = !System::large && unit_ <= lines;
        for_each_tile([&](int p, int q) {
            load(p, q);
            note_peaks<false>(p, q);
            note_peaks<true>(q, p);
        });
        if (!choose_for_rows()) {
            for_each_tile([&](int p, int q) {
                if (!kept)
                    load(p, q);
                apply<false>(system_.row_scale, p);
                note_peaks<true>(q, p);
            });
            __syncthreads();
            set_scale(system_.col_scale, scale_for<Real>(own_peak(true)));
            __syncthreads();
        } else if (kept) {
            for_each_tile([&](int p, int) { apply<false>(system_.row_scale, p); });
        }
        for_each_tile([&](unsigned p, unsigned q) {
            if (!kept) {
                load(p, q);
                apply<false>(system_.row_scale, p);
            }
            apply<true>(system_.col_scale, q);
            if (problem_.route == BFLY_ROUTE_RBT)
                mix_tile(tile_, problem_.butterfly<V>(false), problem_.butterfly<V>(true), p, q);
            for_each_entry([&](int r, int c) {
                const unsigned i = p + unit_ * r, j = q + unit_ * c;
                if (r > c) // which settles the triangle of most entries
                    __builtin_assume(i / f >= j / f);
                else if (r + 1 < c)
                    __builtin_assume(i / f < j / f);
                system_.slot(i / f, j / f).set(i % f, j % f, tile_[r][c]);
            });
        });
        __syncthreads();
    }
};

} // namespace bfly::cuda
