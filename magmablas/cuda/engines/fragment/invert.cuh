// Inverts a diagonal fragment by Gauss-Jordan elimination, without pivoting.
//
// A step is d -= (d e - s e) (e^T d + s e^T) / pivot, with e the pivot's unit vector. For any s
// well above the pivots that replaces its row and column by those of the inverse, times s, so that
// no lane needs a case of its own.
#pragma once

#include "cuda/device/fragment.cuh"

namespace bfly::cuda {

// Inverts fragments, and notes in each lane what that shows of the pivots.
class PivotKeys {
    static constexpr float s = 0x1p24F;

    template <class V> static BFLY_DEVICE Fragment<V> unshifted(Fragment<V> d) {
        constexpr real_t<V> factor = -1 / (s * s);
        return {{d.at[0] * factor, d.at[1] * factor}};
    }

    template <class Real>
    BFLY_DEVICE Fragment<complex<Real>> eliminate(Fragment<complex<Real>> d, int steps) {
        using V = complex<Real>;
        const int g = lane_row(), t = lane_pair();
#pragma unroll
        for (int k = 0; k < fragment_order; k++) {
            if (k >= steps)
                break;
            const int e = k % 2, holder = k / 2; // where column k is, in a row of lanes
            V row[] = {shuffle(d.at[0], 4 * k + t), shuffle(d.at[1], 4 * k + t)};
            const V pivot = shuffle(d.at[e], 4 * k + holder);
            const V column = shuffle(d.at[e], holder, 4) - (g == k ? Real{s} : 0);
            row[e] = row[e] + (t == holder ? Real{s} : 0);
            const Real square = bfly::norm(pivot);
            const V multiplier = mul(column, bfly::conj(pivot)) * quick_reciprocal(square);
            d = {{minus_product(d.at[0], multiplier, row[0]),
                  minus_product(d.at[1], multiplier, row[1])}};
            largest_square = raise_key(largest_square, square);
            positive &= pivot.real() > 0;
        }
        return unshifted(d);
    }

    // A real fragment takes pivots of 2 x 2, in rows k and k + 2, on the tensor cores. The columns
    // of its transpose are the rows that a step needs, so that is kept up to date too.
    BFLY_DEVICE void eliminate(Plane &d, Plane &turned, int steps) {
        const int g = lane_row(), t = lane_pair();
        turned = {};
        accumulate(turned, {{double(g == 2 * t), double(g == 2 * t + 1)}}, d);
        unsigned largest = 0;
#pragma unroll
        for (int step = 0; step < fragment_order / 2; step++) {
            const int e = step % 2, half = step / 2;
            if (4 * half + e >= steps)
                break;
            const int own = 2 * half + t % 2, other = own ^ 1;
            const auto entry = [&](int i, int j) { return shuffle(d.at[e], 4 * (2 * i + e) + j); };
            const double first = entry(own, own), second = entry(other, other);
            const double below = entry(other, own), beside = entry(own, other);
            const double determinant = ::fma(first, second, -below * beside);
            const double shift = g == 2 * t + e ? s : 0, mine = t / 2 == half ? shift - d.at[e] : 0;
            const double column =
                ::fma(mine, second, -shuffle_xor(mine, 1) * below) * quick_reciprocal(determinant);
            const double row = turned.at[e] + shift;
            multiply_8x4(d.at, column, row);
            multiply_8x4(turned.at, row, column);
            largest = max(max(largest, key(first)), max(key(second), key(below)));
            positive &= first > 0 && determinant > 0;
        }
        const double size = from_key<double>(largest);
        largest_square = raise_key(largest_square, size * size);
        d = unshifted(d);
        turned = unshifted(turned);
    }

  public:
    unsigned largest_square = 0;  // the key of a pivot's squared modulus
    unsigned largest_inverse = 0; // among the lane's entries of the inverses
    bool positive = true;         // in every lane, if the fragments were Hermitian and definite

    // d = -d^-1, and if that is real, `turned` is its transpose. Past `steps` rows and columns d
    // must be the identity, and the result is of no use there.
    //
    // Complex single is inverted in single precision, and mended by a step of Newton's method,
    // N + N (I + d N): this error would otherwise be the one that calls for refinement.
    template <class V>
    BFLY_DEVICE void invert(Fragment<wide_t<V>> &d, Fragment<wide_t<V>> &turned, Slot<V> &scratch,
                            int steps = fragment_order) {
        using Wide = wide_t<V>;
        if constexpr (!is_complex_v<V>) {
            eliminate(d, turned, steps);
        } else if constexpr (std::is_same_v<V, Wide>) {
            d = eliminate(d, steps);
        } else {
            const Fragment<V> rough = eliminate(converted<V>(d), steps);
            scratch.store(rough);
            __syncwarp();
            const int column = lane_row() - 2 * lane_pair();
            const Fragment<Wide> identity = {{Wide(column == 0), Wide(column == 1)}};
            const Fragment<Wide> error_transposed =
                ProductSum<Wide>{identity}.add(scratch.transposed(), d).total();
            d = ProductSum<Wide>{rough}.add(rough, error_transposed).total();
        }
        largest_inverse = max(largest_inverse, max(key(d.at[0]), key(d.at[1])));
    }
};

} // namespace bfly::cuda
