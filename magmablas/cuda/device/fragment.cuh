// Fragments: 8 x 8 matrices, spread over a warp as the FP64 tensor cores need them. Every lane
// takes part in all here.
//
//     lane 4 g + t holds          column  0  1 | 2  3 | 4  5 | 6  7
//     (g, 2 t) and (g, 2 t + 1)    row g  t = 0 | t = 1 | t = 2 | t = 3
#pragma once

#include "cuda/device/problem.cuh"

namespace bfly::cuda {

// Whether the cards that an architecture's code is meant for have FP64 tensor cores as fast as
// FP32.
__host__ __device__ constexpr bool has_fp64_code(int architecture) {
    return architecture == 80 || architecture == 90 || architecture == 100;
}
constexpr bool compiled_with_fp64 = has_fp64_code(compiled_architecture);

constexpr int fragment_order = 8;

// To a side of a matrix of order n.
__host__ __device__ constexpr int fragments_for(int n) {
    return ceil_div(n, fragment_order);
}

// g and t.
BFLY_DEVICE int lane_row() {
    return threadIdx.x % warp_size / 4;
}
BFLY_DEVICE int lane_pair() {
    return threadIdx.x % 4;
}

// The type in which a matrix is mixed and its factors are kept. For real single it is double, so
// that the probe cannot miss a matrix that is exactly singular.
template <class T> using work_t = std::conditional_t<is_complex_v<T>, T, double>;
inline bfly_type work_type(bfly_type type) {
    return type == BFLY_S ? BFLY_D : type;
}

template <class V> struct Fragment {
    V at[2];

    BFLY_DEVICE Fragment operator-() const { return {{-at[0], -at[1]}}; }
};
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

template <class V> BFLY_DEVICE Fragment<V> transposed(Fragment<V> f) {
    Fragment<V> result;
#pragma unroll
    for (int e = 0; e < 2; e++) {
        const int holder = 4 * (2 * lane_pair() + e) + lane_row() / 2;
        const V even = shuffle(f.at[0], holder), odd = shuffle(f.at[1], holder);
        result.at[e] = lane_row() % 2 ? odd : even;
    }
    return result;
}

// ---- Products

// c += x y^T.
BFLY_DEVICE void accumulate(Plane &c, Plane x, Plane y) {
    multiply_8x8(c.at, x.at, y.at);
}

BFLY_DEVICE Fragment<complex<double>> from_planes(Plane re, Plane im) {
    return {{{re.at[0], im.at[0]}, {re.at[1], im.at[1]}}};
}

BFLY_DEVICE void accumulate(Fragment<complex<double>> &c, Fragment<complex<double>> x, Plane y) {
    Plane re = real_plane(c), im = imag_plane(c);
    multiply_16x8(re.at, real_plane(x).at, im.at, imag_plane(x).at, y.at);
    c = from_planes(re, im);
}

// The same for two fragments, one above the other, with one y.
BFLY_DEVICE void accumulate(Plane (&c)[2], const Plane (&x)[2], Plane y) {
    multiply_16x8(c[0].at, x[0].at, c[1].at, x[1].at, y.at);
}

BFLY_DEVICE void accumulate(Fragment<complex<double>> (&c)[2],
                            const Fragment<complex<double>> (&x)[2], Fragment<complex<double>> y) {
    Plane re[] = {real_plane(c[0]), real_plane(c[1])}, im[] = {imag_plane(c[0]), imag_plane(c[1])};
    accumulate(re, {real_plane(x[0]), real_plane(x[1])}, real_plane(y));
    accumulate(im, {real_plane(x[0]), real_plane(x[1])}, imag_plane(y));
    accumulate(re, {-imag_plane(x[0]), -imag_plane(x[1])}, imag_plane(y));
    accumulate(im, {imag_plane(x[0]), imag_plane(x[1])}, real_plane(y));
    c[0] = from_planes(re[0], im[0]);
    c[1] = from_planes(re[1], im[1]);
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

constexpr int fragment_slots = 4;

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

// ---- Bands. The tensor cores take two real fragments at once, as they do the planes of a complex
// one, if those have the same right factor.

template <int Height> using Band = std::integral_constant<int, Height>;

// Calls visit(i, band) for the bands that cover rows first to last - 1 of all `Rows`. A row always
// has the same partner, so that the two can lie together in the registers.
template <class V, int Rows, class Visit>
BFLY_DEVICE void for_each_band(int first, int last, Visit visit) {
#pragma unroll
    for (int i = 0; i < Rows; i++) {
        const int partner = (Rows - i) % 2 ? i - 1 : i + 1;
        if (i < first || i >= last)
            continue;
        if (is_complex_v<V> || partner < first || partner >= last)
            visit(i, Band<1>{});
        else if constexpr (!is_complex_v<V> && Rows > 1)
            if (partner > i)
                visit(i, Band<2>{});
    }
}

BFLY_DEVICE Plane &plane_of(ProductSum<double> &sum) {
    return sum.by_real;
}
BFLY_DEVICE Plane &plane_of(VectorSum<double> &sum) {
    return sum.by_part;
}

// sum[h].add(x(h), y) for each row h of a band.
template <class Sum, int Height, class Left, class Right>
BFLY_DEVICE void add_to_band(Sum *sum, Band<Height>, Left x, Right y) {
    if constexpr (Height == 1)
        sum->add(x(0), y);
    else
        multiply_16x8(plane_of(sum[0]).at, real_plane(x(0)).at, plane_of(sum[1]).at,
                      real_plane(x(1)).at, y.at);
}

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

    BFLY_DEVICE Fragment<V> adjoint() const {
        const Fragment<V> f = transposed();
        return {{bfly::conj(f.at[0]), bfly::conj(f.at[1])}};
    }

    BFLY_DEVICE void store_adjoint(Fragment<V> f) {
        set(2 * lane_pair(), lane_row(), bfly::conj(f.at[0]));
        set(2 * lane_pair() + 1, lane_row(), bfly::conj(f.at[1]));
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
template <class V> BFLY_DEVICE V column_sum(V value) {
    return across_lanes<4, warp_size>(value, Sum{});
}
template <class Int> BFLY_DEVICE Int column_max(Int value) {
    return across_lanes<4, warp_size>(value, Max{});
}

} // namespace bfly::cuda
