// Scales a matrix of F x F fragments in a warp's registers by powers of two, and notes the scales.
// a[i][j] is the lane's entry in row i of fragments, and in column j of the lane's own.
#pragma once

#include "cuda/device/fragment.cuh"

namespace bfly::cuda {

BFLY_DEVICE int own_column(int j) {
    return fragment_order * (j / 2) + 2 * lane_pair() + j % 2;
}

// Whether the matrix is balanced, by the largest entry of each row and column. The key of the
// largest of all goes to `top`. The padding, past n, does not count.
template <class Real, int F, class Entry>
BFLY_DEVICE bool is_balanced(Entry a, int n, unsigned &top) {
    unsigned rows[F] = {}, cols[2 * F] = {};
#pragma unroll
    for (int i = 0; i < F; i++)
#pragma unroll
        for (int j = 0; j < 2 * F; j++) {
            const unsigned own = raise_key(0, a(i, j));
            rows[i] = max(rows[i], own);
            cols[j] = max(cols[j], own);
        }
    const bool padding = own_row(F - 1) >= n;
    top = 0;
#pragma unroll
    for (int i = 0; i < F; i++)
        top = max(top, i + 1 == F && padding ? 0 : rows[i]);
    top = warp_max(top);
    const unsigned enough = key(bfly_least_balanced(from_key<Real>(top)));
    unsigned row_bits = padding << (F - 1), col_bits = 0;
#pragma unroll
    for (int i = 0; i < F; i++)
        row_bits |= (rows[i] >= enough) << i;
#pragma unroll
    for (int j = 0; j < 2 * F; j++)
        col_bits |= (cols[j] >= enough || (j / 2 == F - 1 && own_column(j) >= n)) << j;
    row_bits = across_lanes<1, 4>(row_bits, Or{});
    col_bits = across_lanes<4, warp_size>(col_bits, Or{});
    return __all_sync(whole_warp, row_bits == (1U << F) - 1 && col_bits == (1U << 2 * F) - 1);
}

// Of each row, then of each column.
template <int F, class Entry, class Real>
BFLY_DEVICE void choose_line_scales(Entry a, Real *row_scale, Real *col_scale) {
    unsigned cols[2 * F] = {};
#pragma unroll
    for (int i = 0; i < F; i++) {
        unsigned peak = 0;
#pragma unroll
        for (int j = 0; j < 2 * F; j++)
            peak = raise_key(peak, a(i, j));
        const Real scale = scale_for<Real>(row_max(peak));
        if (lane_pair() == 0)
            row_scale[own_row(i)] = scale;
#pragma unroll
        for (int j = 0; j < 2 * F; j++)
            cols[j] = raise_key(cols[j], a(i, j) * scale);
    }
#pragma unroll
    for (int j = 0; j < 2 * F; j++)
        if (const Real scale = scale_for<Real>(column_max(cols[j])); lane_row() == 0)
            col_scale[own_column(j)] = scale;
}

// Returns whether one scale serves all but the padding, so that the columns' are 1.
template <int F, class Entry, class Real>
BFLY_DEVICE bool choose_scales(Entry a, int n, Real *row_scale, Real *col_scale) {
    unsigned top;
    const bool even = is_balanced<Real, F>(a, n, top);
    __syncwarp();
    if (even) {
#pragma unroll
        for (int k = threadIdx.x % warp_size; k < fragment_order * F; k += warp_size) {
            row_scale[k] = k < n ? scale_for<Real>(top) : 1;
            col_scale[k] = 1;
        }
    } else {
        choose_line_scales<F>(a, row_scale, col_scale);
    }
    __syncwarp();
    return even;
}

// To the lane's columns, or to every other one from the `first`. The columns' scales may be null.
template <class V, int F, int Columns, class Real>
BFLY_DEVICE void apply_scales(V (&a)[F][Columns], int first, const Real *row_scale,
                              const Real *col_scale) {
#pragma unroll
    for (int i = 0; i < F; i++)
#pragma unroll
        for (int j = 0; j < Columns; j++)
            a[i][j] = a[i][j] * row_scale[own_row(i)];
    if (!col_scale)
        return;
#pragma unroll
    for (int j = 0; j < Columns; j++)
#pragma unroll
        for (int i = 0; i < F; i++)
            a[i][j] = a[i][j] * col_scale[own_column(first + j * (2 * F / Columns))];
}

} // namespace bfly::cuda
