// Scales and mixes a matrix on its way into the warps' registers, in single precision.
//
// No entry need leave its thread: the rows have one level of butterflies, which pairs a warp's
// upper with its lower ones, and the columns have two, whose unit is a fragment.
#pragma once

#include "cuda/engines/inverse/matrix.cuh"

namespace bfly::cuda {

// What scaling has found, in one lane.
struct InverseScales {
    float row[2];  // 0 outside the matrix
    float row_sum; // the larger 1-norm of the lane's two scaled rows
    bool balanced; // whether C is the identity, and so column_peaks is not set

    template <class Layout> BFLY_DEVICE float column(int j) const {
        return balanced ? 1 : scaled_level * scale_for<float>(Layout::store().column_peaks[j]);
    }
};

template <class Layout> BFLY_DEVICE Single row_phase() {
    return Layout::store().row_phases[Layout::row(0)];
}

template <class Layout> BFLY_DEVICE Butterfly<Single> column_butterfly() {
    return {Layout::store().column_phases[0], Layout::order, fragment_order};
}

// Once for all the systems of a thread block. A lower row outside the matrix gets the phase 0, and
// so copies the upper one.
template <class Layout> BFLY_DEVICE void keep_tables(const Problem &problem) {
    auto &store = Layout::store();
    const int i = threadIdx.x;
    const bool inside = i < Layout::order;
    for (int level = 0; level < butterfly_levels && inside; level++)
        store.column_phases[level][i] = problem.butterfly<Single>(true).phase(level, i);
    if (i < Layout::rows)
        store.probe[i] = inside ? static_cast<const Single *>(problem.probe)[i] : Single(0);
    if (Layout::rows / 2 <= i && i < Layout::rows)
        store.row_phases[i - Layout::rows / 2] =
            inside ? problem.butterfly<Single>(false).phase(0, i) : Single(0);
}

template <class Layout> class InversePreparation {
    static constexpr int F = Layout::fragments;
    FragmentPair (&m_)[F];
    BlockMaximum<Layout> &across_block_;
    InverseScales scales_;

    // Calls visit(j, e) for each of the lane's columns.
    template <class Visit> static BFLY_DEVICE void for_each_column(Visit visit) {
#pragma unroll
        for (int k = 0; k < 2 * F; k++)
            visit(k / 2, k % 2);
    }

    BFLY_DEVICE void scale_rows() {
#pragma unroll
        for (int h = 0; h < 2; h++) {
            unsigned peaks[2] = {};
            for_each_column([&](int j, int e) { peaks[e] = raise_key(peaks[e], m_[j].get(h, e)); });
            const float scale = scaled_level * scale_for<float>(row_max(max(peaks[0], peaks[1])));
            scales_.row[h] = Layout::row(h) < Layout::order ? scale : 0;
            for_each_column(
                [&](int j, int e) { m_[j].set(h, e, m_[j].get(h, e) * scales_.row[h]); });
        }
    }

    // Notes the rows' norms. Returns a bit for each of the lane's columns that has a large entry.
    BFLY_DEVICE unsigned measure() {
        float sums[2] = {};
        unsigned large = 0;
        for_each_column([&](int j, int e) {
            const float upper = abs1(m_[j].get(0, e)), lower = abs1(m_[j].get(1, e));
            sums[0] += upper;
            sums[1] += lower;
            if (fmaxf(upper, lower) >= bfly_least_balanced(2 * scaled_level))
                large |= 1U << (2 * j + e);
        });
        scales_.row_sum = from_key<float>(max(key(row_sum(sums[0])), key(row_sum(sums[1]))));
        return large;
    }

    BFLY_DEVICE void scale_columns() {
        unsigned *const peaks = Layout::store().column_peaks;
        if (threadIdx.x < Layout::rows)
            peaks[threadIdx.x] = key(scaled_level) * (threadIdx.x >= Layout::order);
        __syncthreads();
        for_each_column([&](int j, int e) {
            const unsigned peak =
                column_max(raise_key(raise_key(0, m_[j].get(0, e)), m_[j].get(1, e)));
            if (lane_row() == 0)
                atomicMax(&peaks[Layout::column(j) + e], peak);
        });
        __syncthreads();
        for_each_column([&](int j, int e) {
            const float scale = scales_.column<Layout>(Layout::column(j) + e);
            m_[j].set(0, e, m_[j].get(0, e) * scale);
            m_[j].set(1, e, m_[j].get(1, e) * scale);
        });
        measure();
    }

    BFLY_DEVICE void mix(int j, int h, int other_j, int other_h, int e, Single phase) {
        Single a = m_[j].get(h, e), b = m_[other_j].get(other_h, e);
        mix_pair<false>(a, b, phase);
        m_[j].set(h, e, a);
        m_[other_j].set(other_h, e, b);
    }

  public:
    BFLY_DEVICE InversePreparation(FragmentPair (&m)[F], BlockMaximum<Layout> &across_block)
        : m_(m), across_block_(across_block) {}

    BFLY_DEVICE InverseScales run(const KeptMatrix<Layout> &a) {
        a.template for_each_column<F>([&](int j, const auto &entries) {
#pragma unroll
            for (int k = 0; k < 4; k++)
                m_[j].set(k % 2, k / 2, Single(entries.at[k % 2][k / 2]));
        });
        scale_rows();
        unsigned large[] = {measure()};
        across_block_(large, Or{});
        scales_.balanced = __all_sync(whole_warp, large[0] == ~0U >> (warp_size - 2 * F));
        if (!scales_.balanced)
            scale_columns();
        const Single phase_of_rows = row_phase<Layout>();
        for_each_column([&](int j, int e) { mix(j, 0, j, 1, e, phase_of_rows); });
#pragma unroll
        for (int e = 0; e < 2; e++)
            for_each_pair<F, false>(column_butterfly<Layout>(), Layout::column(0) + e,
                                    [&](int i, int j, Single phase) {
                                        mix(i, 0, j, 0, e, phase);
                                        mix(i, 1, j, 1, e, phase);
                                    });
        return scales_;
    }
};

} // namespace bfly::cuda
