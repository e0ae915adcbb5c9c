// Fragments: 8 x 8 matrices in double precision, spread over a warp as its matrix instructions need
// them. Lane 4 g + t holds the entries (g, 2 t) and (g, 2 t + 1). Every lane takes part in all
// here.
#pragma once

#include <type_traits>

#include "cuda/solver/kernels.cuh"
#include "cuda/solver/matrix_unit.cuh"

namespace bfly::cuda {

template <class T> using wide_t = std::conditional_t<is_complex_v<T>, complex<double>, double>;

// The type in which a matrix is mixed and its factors are kept. For real single it is double, so
// that the probe cannot miss a matrix that is exactly singular.
template <class T> using work_t = std::conditional_t<is_complex_v<T>, T, double>;

template <class V> struct Fragment { V at[2]; };
using Plane = Fragment<double>;

// The lane's row of a matrix, in row i of its fragments.
BFLY_DEVICE int own_row(int i) {
    return fragment_order * i + lane_row();
}

template <class V> BFLY_DEVICE Plane real_plane(Fragment<V> f) {
    return {{bfly::real(f.at[0]), bfly::real(f.at[1])}};
}
template <class V> BFLY_DEVICE Plane imag_plane(Fragment<V> f) {
    return {{bfly::imag(f.at[0]), bfly::imag(f.at[1])}};
}

template <class To, class From> BFLY_DEVICE Fragment<To> converted(Fragment<From> f) {
    return {{To(f.at[0]), To(f.at[1])}};
}

// ---- Products

// c += x y^T.
BFLY_DEVICE void accumulate(Plane &c, Plane x, Plane y) {
    multiply_8x8(c.at, x.at, y.at);
}

BFLY_DEVICE void accumulate(Fragment<complex<double>> &c, Fragment<complex<double>> x, Plane y) {
    Plane re = real_plane(c), im = imag_plane(c);
    multiply_16x8(re.at, real_plane(x).at, im.at, imag_plane(x).at, y.at);
    c = {{{re.at[0], im.at[0]}, {re.at[1], im.at[1]}}};
}

// a + i b, or a alone if they are real.
template <class V> BFLY_DEVICE V joined(V a, V b) {
    if constexpr (is_complex_v<V>)
        return V(a.real() - b.imag(), a.imag() + b.real());
    else
        return a;
}

// A fragment plus products x y^T. The two parts of y are summed apart, so nothing is rearranged.
template <class V> struct ProductSum {
    Fragment<V> by_real = {}, by_imag = {};

    ProductSum() = default;
    template <class From>
    BFLY_DEVICE ProductSum(Fragment<From> first) : by_real(converted<V>(first)) {}

    template <class X, class Y> BFLY_DEVICE ProductSum &add(Fragment<X> x, Fragment<Y> y) {
        accumulate(by_real, converted<V>(x), real_plane(y));
        if constexpr (is_complex_v<V>)
            accumulate(by_imag, converted<V>(x), imag_plane(y));
        return *this;
    }

    template <class To = V> BFLY_DEVICE Fragment<To> total() const {
        return {
            {To(joined(by_real.at[0], by_imag.at[0])), To(joined(by_real.at[1], by_imag.at[1]))}};
    }
};

// ---- Vectors. Lane 4 g + t holds entry g of column t of four. As a factor in a product they are a
// plane whose columns 2 t and 2 t + 1 are the two parts of column t.

constexpr int mma_columns = 4;

template <class V> BFLY_DEVICE Plane parts(V x) {
    return {{bfly::real(x), bfly::imag(x)}};
}

// A vector plus products of fragments with vectors, whose planes come transposed.
template <class V> struct VectorSum {
    Fragment<V> by_part = {};

    template <class From> BFLY_DEVICE VectorSum &add(Fragment<From> a, Plane x) {
        if constexpr (std::is_same_v<From, complex<float>>) // lest all factors be kept converted
            for (From &z : a.at)
                z = {opaque(z.real()), opaque(z.imag())};
        accumulate(by_part, converted<V>(a), x);
        return *this;
    }

    BFLY_DEVICE V total() const { return joined(by_part.at[0], by_part.at[1]); }
};

// ---- In memory

// A fragment's place, in planes of 8-byte words. Each is shuffled so that a warp can read the
// fragment or its transpose with no two lanes in one bank.
template <class V> struct Slot {
    static constexpr bool split = sizeof(V) > sizeof(double);
    std::conditional_t<split, double, V> planes[split ? 2 : 1][fragment_order * fragment_order];

    static BFLY_DEVICE int place(int i, int j) {
        return fragment_order * (i ^ (i >> 1 & 1)) + (i ^ j);
    }

    BFLY_DEVICE V get(int i, int j) const {
        if constexpr (split)
            return V(planes[0][place(i, j)], planes[1][place(i, j)]);
        else
            return planes[0][place(i, j)];
    }

    BFLY_DEVICE void set(int i, int j, V value) {
        if constexpr (split) {
            planes[0][place(i, j)] = value.real();
            planes[1][place(i, j)] = value.imag();
        } else {
            planes[0][place(i, j)] = value;
        }
    }

    BFLY_DEVICE Fragment<V> load() const {
        return {{get(lane_row(), 2 * lane_pair()), get(lane_row(), 2 * lane_pair() + 1)}};
    }

    BFLY_DEVICE Fragment<V> transposed() const {
        return {{get(2 * lane_pair(), lane_row()), get(2 * lane_pair() + 1, lane_row())}};
    }

    BFLY_DEVICE void store(Fragment<V> f) {
        set(lane_row(), 2 * lane_pair(), f.at[0]);
        set(lane_row(), 2 * lane_pair() + 1, f.at[1]);
    }
};

// The largest `value` of the lanes that hold one row of a fragment, or one pair of its columns.
template <class Int> BFLY_DEVICE Int row_max(Int value) {
    return across_lanes<1, 4>(value, Max{});
}
template <class V> BFLY_DEVICE V row_sum(V value) {
    return across_lanes<1, 4>(value, Sum{});
}
template <class Int> BFLY_DEVICE Int column_max(Int value) {
    return across_lanes<4, warp_size>(value, Max{});
}

} // namespace bfly::cuda
