// Inverts a diagonal fragment, without pivoting. Both functions return the key of the largest
// squared modulus of the pivots, which are those that LU would meet. Past `steps` rows and columns
// d must be the identity, and the result is of no use there.
#pragma once

#include "cuda/device/fragment.cuh"

namespace bfly::cuda {

// d = -d^-1, by Gauss-Jordan elimination.
//
// Step k is d -= (d e - s e) (e^T d + s e^T) / pivot, with e the k-th unit vector. For any s well
// above the pivots that replaces row and column k by those of the inverse, times s, so that no lane
// needs a case of its own.
template <class V> BFLY_DEVICE unsigned gauss_jordan(Fragment<V> &d, int steps) {
    constexpr real_t<V> s = 0x1p24;
    const int g = lane_row(), t = lane_pair();
    unsigned largest = 0;
#pragma unroll
    for (int k = 0; k < fragment_order; k++) {
        if (k >= steps)
            break;
        const int e = k % 2, holder = k / 2; // where column k is, in a row of lanes
        V row[] = {shuffle(d.at[0], 4 * k + t), shuffle(d.at[1], 4 * k + t)};
        const V pivot = shuffle(d.at[e], 4 * k + holder);
        const V column = shuffle(d.at[e], holder, 4) - (g == k ? s : 0);
        row[e] = row[e] + (t == holder ? s : 0);
        const real_t<V> square = bfly::norm(pivot);
        const V multiplier = mul(column, bfly::conj(pivot)) * quick_reciprocal(square);
        d = {{minus_product(d.at[0], multiplier, row[0]),
              minus_product(d.at[1], multiplier, row[1])}};
        largest = raise_key(largest, square);
    }
    d = {{d.at[0] * (-1 / (s * s)), d.at[1] * (-1 / (s * s))}};
    return largest;
}

// d = -d^-1. For complex single that is found in single precision, and mended by a step of Newton's
// method, N + N (I + d N): this error would otherwise be the one that calls for refinement.
template <class V>
BFLY_DEVICE unsigned invert_negated(Fragment<wide_t<V>> &d, Slot<V> &scratch,
                                    int steps = fragment_order) {
    using Wide = wide_t<V>;
    if constexpr (std::is_same_v<V, Wide>) {
        return gauss_jordan(d, steps);
    } else {
        Fragment<V> rough = converted<V>(d);
        const unsigned largest = gauss_jordan(rough, steps);
        scratch.store(rough);
        __syncwarp();
        const int column = lane_row() - 2 * lane_pair();
        const Fragment<Wide> identity = {{Wide(column == 0), Wide(column == 1)}};
        const Fragment<Wide> error_transposed =
            ProductSum<Wide>{identity}.add(scratch.transposed(), d).total();
        d = ProductSum<Wide>{rough}.add(rough, error_transposed).total();
        return largest;
    }
}

// What the inversions have shown of the pivots, in one lane.
struct PivotKeys {
    unsigned largest_square = 0;
    unsigned largest_inverse = 0; // among the lane's entries of the inverses

    template <class V>
    BFLY_DEVICE void invert(Fragment<wide_t<V>> &d, Slot<V> &scratch, int steps = fragment_order) {
        largest_square = max(largest_square, invert_negated(d, scratch, steps));
        largest_inverse = max(largest_inverse, max(key(d.at[0]), key(d.at[1])));
    }
};

} // namespace bfly::cuda
