// Inverts a diagonal fragment by Gauss-Jordan elimination, without interchanges.
//
// A step is d -= (d E - s E) P^-1 (E^T d + s E^T), with P the pivot and E its unit vectors. For any
// s well above the pivots that replaces their rows and columns by those of the inverse, times s, so
// that no lane needs a case of its own. In double precision P is 2 x 2, and the product is on the
// tensor cores.
#pragma once

#include "cuda/device/fragment.cuh"

namespace bfly::cuda {

// Where the lanes of a warp show each other a complex fragment: by part, by pair of columns, and by
// row. The padding spreads all that they read together over the banks.
struct SharedFragment {
    struct alignas(16) Pair : Plane {};
    static constexpr int pitch = fragment_order + 2;
    Pair planes[2][4 * pitch + 4];

    BFLY_DEVICE Pair &at(int part, int i, int pair) { return planes[part][pair * pitch + i]; }

    BFLY_DEVICE Fragment<complex<double>> entries(int i, int pair) {
        const Pair re = at(0, i, pair), im = at(1, i, pair);
        return from_planes(re, im);
    }
};

// The shared memory in which a warp inverts the fragments of a matrix of this type.
template <class T>
using InversionScratch =
    std::conditional_t<std::is_same_v<T, complex<float>>, Slot<T>, SharedFragment>;

// Inverts fragments, and notes in each lane what that shows of the pivots.
class PivotKeys {
    static constexpr float s = 0x1p24F;

    template <class V> static BFLY_DEVICE Fragment<V> unshifted(Fragment<V> d) {
        constexpr real_t<V> factor = -1 / (s * s);
        return {{d.at[0] * factor, d.at[1] * factor}};
    }

    // A complex double fragment's pivots are in rows 2 k and 2 k + 1. Term t of a step's product is
    // part t % 2 of pivot row t / 2, times that row's multiplier.
    BFLY_DEVICE void eliminate(Fragment<complex<double>> &d, SharedFragment &shared, int steps) {
        using V = complex<double>;
        const int g = lane_row(), t = lane_pair(), own = t / 2, part = t % 2;
        const auto cross = [](Fragment<V> a, Fragment<V> b) {
            return minus_product(mul(a.at[0], b.at[1]), a.at[1], b.at[0]);
        };
        Plane re = real_plane(d), im = imag_plane(d);
#pragma unroll
        for (int k = 0; k < fragment_order / 2; k++) {
            if (2 * k >= steps)
                break;
            shared.at(0, g, t) = {re};
            shared.at(1, g, t) = {im};
            __syncwarp();
            const Fragment<V> first = shared.entries(2 * k + own, k);
            const Fragment<V> second = shared.entries(2 * k + 1 - own, k);
            Fragment<V> column = shared.entries(g, k);
            double row = shared.at(part, 2 * k + own, g / 2).at[g % 2];
            __syncwarp();
#pragma unroll
            for (int e = 0; e < 2; e++)
                column.at[e] = column.at[e] - (g == 2 * k + e ? double{s} : 0);
            row += g == 2 * k + own && part == 0 ? double{s} : 0;
            const V minor = cross(first, second); // the determinant, negated for the second row
            const V turned =
                V(part ? minor.imag() : minor.real(), part ? minor.real() : -minor.imag());
            const V multiplier =
                mul(cross(column, second), turned) * -quick_reciprocal(bfly::norm(minor));
            multiply_8x4(re.at, multiplier.real(), row);
            multiply_8x4(im.at, multiplier.imag(), row);
            largest_pivot = max(largest_pivot, max(key(abs1(first.at[0])), key(abs1(first.at[1]))));
            positive &= own == 1 || (first.at[0].real() > 0 && minor.real() > 0);
        }
        d = unshifted(from_planes(re, im));
    }

    // Complex single is quicker in its own precision. The error of its result N would call for
    // refinement, so a step of Newton's method follows: N + N (I + d N).
    BFLY_DEVICE void eliminate(Fragment<complex<double>> &d, Slot<complex<float>> &shared,
                               int steps) {
        using V = complex<float>;
        using Wide = complex<double>;
        const int g = lane_row(), t = lane_pair();
        Fragment<V> rough = converted<V>(d);
        float largest = 0; // of the pivots' squared moduli
#pragma unroll
        for (int k = 0; k < fragment_order; k++) {
            if (k >= steps)
                break;
            const int e = k % 2, holder = k / 2; // where column k is, in a row of lanes
            V row[] = {shuffle(rough.at[0], 4 * k + t), shuffle(rough.at[1], 4 * k + t)};
            const V pivot = shuffle(rough.at[e], 4 * k + holder);
            const V column = shuffle(rough.at[e], holder, 4) - (g == k ? float{s} : 0);
            row[e] = row[e] + (t == holder ? float{s} : 0);
            const float square = bfly::norm(pivot);
            const V multiplier = mul(column, bfly::conj(pivot)) * quick_reciprocal(square);
            rough = {{minus_product(rough.at[0], multiplier, row[0]),
                      minus_product(rough.at[1], multiplier, row[1])}};
            largest = fmaxf(largest, square);
            positive &= pivot.real() > 0;
        }
        largest_pivot =
            max(largest_pivot, key(double{rough_reciprocal(rough_reciprocal_root(largest))}));
        shared.store(rough = unshifted(rough));
        __syncwarp();
        const Fragment<Wide> identity = {{Wide(g == 2 * t), Wide(g == 2 * t + 1)}};
        const Fragment<Wide> error_transposed =
            ProductSum<Wide>{identity}.add(shared.transposed(), d).total();
        d = ProductSum<Wide>{rough}.add(rough, error_transposed).total();
        __syncwarp();
    }

    // A real fragment's pivots are in rows k and k + 2. The columns of its transpose are the rows
    // that a step needs, so that is kept up to date too.
    BFLY_DEVICE void eliminate(Plane &d, Plane &turned, int steps) {
        const int g = lane_row(), t = lane_pair();
        turned = {};
        accumulate(turned, {{double(g == 2 * t), double(g == 2 * t + 1)}}, d);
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
            largest_pivot = max(max(largest_pivot, key(first)), max(key(second), key(below)));
            positive &= first > 0 && determinant > 0;
        }
        d = unshifted(d);
        turned = unshifted(turned);
    }

  public:
    // Keys of doubles: the largest over the warp is that of all pivots, or of all their inverses.
    unsigned largest_pivot = 0, largest_inverse = 0;
    bool positive = true; // in all lanes, if the fragments were Hermitian and definite

    // d = -d^-1, and if that is real, `turned` is its transpose. Past `steps` rows and columns d
    // must be the identity, and the result is of no use there.
    template <class V, class Scratch>
    BFLY_DEVICE void invert(Fragment<V> &d, Fragment<V> &turned, Scratch &scratch,
                            int steps = fragment_order) {
        if constexpr (is_complex_v<V>)
            eliminate(d, scratch, steps);
        else
            eliminate(d, turned, steps);
        largest_inverse = max(largest_inverse, max(key(d.at[0]), key(d.at[1])));
    }
};

} // namespace bfly::cuda
