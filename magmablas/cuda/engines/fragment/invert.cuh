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

#ifndef GJ
#define GJ 2
#endif
BFLY_DEVICE unsigned gauss_jordan_mma(Plane &d, Plane &dt, int steps) {
    constexpr double s = 0x1p24;
    const int g = lane_row(), t = lane_pair();
    dt = {};
    accumulate(dt, {{double(g == 2 * t), double(g == 2 * t + 1)}}, d);
    unsigned largest = 0;
    if constexpr (GJ == 1) {
#pragma unroll
    for (int k = 0; k < fragment_order; k++) {
        if (k >= steps)
            break;
        const int e = k % 2, holder = k / 2;
        const double pivot = shuffle(d.at[e], 4 * k + holder), shift = g == k ? s : 0;
        const double column = (t == holder ? shift - d.at[e] : 0) * quick_reciprocal(pivot), row = dt.at[e] + shift;
        multiply_8x4(d.at, column, row);
        multiply_8x4(dt.at, row, column);
        largest = raise_key(largest, pivot);
    }
    } else {
#pragma unroll
    for (int step = 0; step < 4; step++) {
        const int e = step % 2, half = step / 2;
        if (4 * half + e >= steps)
            break;
        const int own = 2 * half + t % 2, other = own ^ 1;
        const auto entry = [&](int i, int j) { return shuffle(d.at[e], 4 * (2 * i + e) + j); };
        const double a = entry(own, own), b = entry(other, other), c = entry(other, own), f = entry(own, other);
        const double shift = g == 2 * t + e ? s : 0;
        const double mine = t / 2 == half ? shift - d.at[e] : 0, theirs = shuffle(mine, threadIdx.x % warp_size ^ 1);
        const double column = ::fma(mine, b, -theirs * c) * quick_reciprocal(::fma(a, b, -c * f)), row = dt.at[e] + shift;
        multiply_8x4(d.at, column, row);
        multiply_8x4(dt.at, row, column);
        largest = raise_key(raise_key(largest, a), c);
    }
    }
    d = {{d.at[0] * (-1 / (s * s)), d.at[1] * (-1 / (s * s))}};
    dt = {{dt.at[0] * (-1 / (s * s)), dt.at[1] * (-1 / (s * s))}};
    return key(from_key<double>(largest) * from_key<double>(largest));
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
    BFLY_DEVICE void invert(Fragment<wide_t<V>> &d, Slot<V> &scratch, int steps = fragment_order, Plane *turned = nullptr) {
        if constexpr (GJ > 0 && !is_complex_v<V>) {
            Plane dt;
            largest_square = max(largest_square, gauss_jordan_mma(d, dt, steps));
            if (turned) *turned = dt;
        } else
        largest_square = max(largest_square, invert_negated(d, scratch, steps));
        largest_inverse = max(largest_inverse, max(key(d.at[0]), key(d.at[1])));
    }
};

} // namespace bfly::cuda
