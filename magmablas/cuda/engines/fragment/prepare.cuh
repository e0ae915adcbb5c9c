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

    template <bool Columns> BFLY_DEVICE void note_peaks(int first, int part) const {
        unsigned peak[side] = {};
        for_each_entry([&](int r, int c) {
            peak[Columns ? c : r] = raise_key(peak[Columns ? c : r], tile_[r][c]);
        });
#pragma unroll
        for (int k = 0; k < side; k++)
            peaks_[part * pitch_ + first + unit_ * k] = peak[k];
    }

    BFLY_DEVICE void choose(Real *scales) const {
        __syncthreads();
        unsigned peak = 0;
#pragma unroll 1
        for (int part = lane_pair(); part < unit_; part += side)
            peak = max(peak, peaks_[part * pitch_ + threadIdx.x / side]);
        if (peak = row_max(peak); lane_pair() == 0)
            scales[threadIdx.x / side] = scale_for<Real>(peak);
        __syncthreads();
    }

  public:
    // `scratch` has room for a quarter of the matrix, and may be where the fragments go.
    BFLY_DEVICE FragmentPreparation(const Problem &problem, const System &system, Matrix<T> a,
                                    void *scratch)
        : problem_(problem), system_(system), a_(a), peaks_(static_cast<unsigned *>(scratch)) {}

    BFLY_DEVICE void run() {
        const bool kept = !System::large && unit_ <= lines;
        for_each_tile([&](int p, int q) {
            load(p, q);
            note_peaks<false>(p, q);
        });
        choose(system_.row_scale);
        for_each_tile([&](int p, int q) {
            if (!kept)
                load(p, q);
            apply<false>(system_.row_scale, p);
            note_peaks<true>(q, p);
        });
        choose(system_.col_scale);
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
