// Matrix products by warps. Where the device has fast FP64 matrix instructions, every type uses
// them, so single precision sums in double. Elsewhere sums are in the type's own precision.
#pragma once

#include "cuda/solver/kernels.cuh"

#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
#define BFLY_FP64_MMA 1
#else
#define BFLY_FP64_MMA 0
#endif

namespace bfly::cuda {

template <class T>
using wide_t = std::conditional_t<!BFLY_FP64_MMA, T,
                                  std::conditional_t<is_complex_v<T>, complex<double>, double>>;

// A warp is 8 quads of lanes.
constexpr int quad = 4;
BFLY_DEVICE int quad_number() {
    return threadIdx.x % warp_size / quad;
}
BFLY_DEVICE int place_in_quad() {
    return threadIdx.x % quad;
}

constexpr int fragment_rows = 16, fragment_cols = 8;

// A lane's share of a 16 x 8 block: a left factor, or a sum.
template <class T> struct Fragment {
    static constexpr int size = 4;
    T at[size];

    // Calls visit(entry, i, j) for each entry, with its place in the block.
    template <class Visit> BFLY_DEVICE void for_each(Visit visit) {
#pragma unroll
        for (int e = 0; e < size; e++)
            visit(at[e], quad_number() + fragment_rows / 2 * (e / 2),
                  place_in_quad() + quad * (e % 2));
    }

    // The block that starts m. Past `rows` and `cols` it is zero.
    template <class M>
    BFLY_DEVICE static Fragment load(M m, int rows = INT_MAX, int cols = INT_MAX) {
        Fragment block = {};
        block.for_each([&](T &x, int i, int j) {
            if ((i < rows) & (j < cols))
                x = m(i, j);
        });
        return block;
    }

    template <class To, class Index>
    BFLY_DEVICE void store(Matrix<To, Index> m, int rows = INT_MAX, int cols = INT_MAX) {
        for_each([&](T x, int i, int j) {
            if ((i < rows) & (j < cols))
                m(i, j) = To(x);
        });
    }

    template <class To> BFLY_DEVICE Fragment<To> as() const {
        return {{To(at[0]), To(at[1]), To(at[2]), To(at[3])}};
    }
    BFLY_DEVICE Fragment operator-() const {
        return {{-at[0], -at[1], -at[2], -at[3]}};
    }
};

// A lane's share of an 8 x 8 right factor.
template <class T> struct RightFragment {
    T at[2];

    template <class M>
    BFLY_DEVICE static RightFragment load(M m, int rows = INT_MAX, int cols = INT_MAX) {
        const int i = place_in_quad(), j = quad_number() / 2 + quad * (quad_number() % 2);
        RightFragment block = {};
#pragma unroll
        for (int e = 0; e < 2; e++)
            if ((i + quad * e < rows) & (j < cols))
                block.at[e] = m(i + quad * e, j);
        return block;
    }

    template <class To> BFLY_DEVICE RightFragment<To> as() const {
        return {{To(at[0]), To(at[1])}};
    }
};

// A warp's right factor in shared memory. Real parts lie together, as the instructions want them.
template <class T> struct SharedFragment {
    struct alignas(2 * sizeof(real_t<T>)) {
        real_t<T> upper, lower;
    } parts[is_complex_v<T> ? 2 : 1][warp_size];

    BFLY_DEVICE void put(RightFragment<T> b) {
        parts[0][threadIdx.x % warp_size] = {bfly::real(b.at[0]), bfly::real(b.at[1])};
        if constexpr (is_complex_v<T>)
            parts[1][threadIdx.x % warp_size] = {b.at[0].imag(), b.at[1].imag()};
    }

    BFLY_DEVICE RightFragment<T> get() const {
        const auto re = parts[0][threadIdx.x % warp_size];
        if constexpr (is_complex_v<T>) {
            const auto im = parts[1][threadIdx.x % warp_size];
            return {{T(re.upper, im.upper), T(re.lower, im.lower)}};
        } else {
            return {{re.upper, re.lower}};
        }
    }
};

#if BFLY_FP64_MMA
// c += a b.
BFLY_DEVICE void multiply_add(Fragment<double> &c, Fragment<double> a, RightFragment<double> b) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7},"
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+d"(c.at[0]), "+d"(c.at[1]), "+d"(c.at[2]), "+d"(c.at[3])
        : "d"(a.at[0]), "d"(a.at[2]), "d"(a.at[1]), "d"(a.at[3]), "d"(b.at[0]), "d"(b.at[1]));
#else
#pragma unroll
    for (int e = 0; e < Fragment<double>::size; e++)
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(c.at[e & 2]), "+d"(c.at[e | 1])
            : "d"(a.at[e]), "d"(b.at[e % 2]));
#endif
}

// The real or the imaginary parts of a fragment.
template <bool Imaginary, template <class> class Kind>
BFLY_DEVICE Kind<double> parts(const Kind<complex<double>> &z) {
    Kind<double> x;
#pragma unroll
    for (size_t e = 0; e < sizeof x / sizeof(double); e++)
        x.at[e] = Imaginary ? z.at[e].imag() : z.at[e].real();
    return x;
}

BFLY_DEVICE void multiply_add(Fragment<complex<double>> &c, Fragment<complex<double>> a,
                              RightFragment<complex<double>> b) {
    Fragment<double> re = parts<false>(c), im = parts<true>(c);
    multiply_add(re, parts<false>(a), parts<false>(b));
    multiply_add(im, parts<false>(a), parts<true>(b));
    multiply_add(re, -parts<true>(a), parts<true>(b));
    multiply_add(im, parts<true>(a), parts<false>(b));
#pragma unroll
    for (int e = 0; e < Fragment<double>::size; e++)
        c.at[e] = {re.at[e], im.at[e]};
}
#else
template <class T>
BFLY_DEVICE void multiply_add(Fragment<T> &c, Fragment<T> a, RightFragment<T> b) {
#pragma unroll 1
    for (int from = 0; from < quad; from++)
#pragma unroll
        for (int k = 0; k < 2; k++) {
            const int lane = 2 * quad * place_in_quad() + from;
            const T left[] = {shuffle(a.at[k], from, quad), shuffle(a.at[2 + k], from, quad)};
            const T right[] = {shuffle(b.at[k], lane), shuffle(b.at[k], lane + quad)};
#pragma unroll
            for (int e = 0; e < Fragment<T>::size; e++)
                c.at[e] = bfly::fma(left[e / 2], right[e % 2], c.at[e]);
        }
}
#endif

// c -= a b by a warp, for at most 16 rows and 8 Count columns of c, all in global memory.
template <int Count, class T>
BFLY_DEVICE void subtract_strip(Matrix<T> c, Matrix<T> a, Matrix<T> b, int rows, int cols,
                                int depth) {
    using Wide = wide_t<T>;
    constexpr int steps = sizeof(T) == 4 ? 4 : 32 / sizeof(T) / Count; // whose loads fly together
    Fragment<Wide> sum[Count];
#pragma unroll
    for (int f = 0, j = 0; f < Count; f++, j += fragment_cols)
        sum[f] = Fragment<T>::load(corner(c, 0, j), rows, cols - j).template as<Wide>();
#pragma unroll 1
    for (; depth > 0; depth -= steps * fragment_cols) {
        __builtin_assume(__isGlobal(a.data));
        __builtin_assume(__isGlobal(b.data));
        Fragment<T> left[steps];
        RightFragment<T> right[steps][Count];
#pragma unroll
        for (int step = 0, k = 0; step < steps; step++, k += fragment_cols) {
            left[step] = Fragment<T>::load(a, rows, depth - k);
#pragma unroll
            for (int f = 0, j = 0; f < Count; f++, j += fragment_cols)
                right[step][f] = RightFragment<T>::load(corner(b, 0, j), depth - k, cols - j);
            a = corner(a, 0, fragment_cols);
            b = corner(b, fragment_cols, 0);
        }
#pragma unroll
        for (int e = 0; e < steps * Count; e++)
            multiply_add(sum[e % Count], -left[e / Count].template as<Wide>(),
                         right[e / Count][e % Count].template as<Wide>());
    }
#pragma unroll
    for (int f = 0, j = 0; f < Count; f++, j += fragment_cols)
        sum[f].store(corner(c, 0, j), rows, cols - j);
}

// c -= a b by a whole block, with no barrier. c is rows x cols, with at most Width columns.
template <int Width, class T>
BFLY_DEVICE void subtract_product(Matrix<T> c, Matrix<T> a, Matrix<T> b, int rows, int cols,
                                  int depth) {
    for (int top = threadIdx.x / warp_size * fragment_rows; top < rows;
         top += blockDim.x / warp_size * fragment_rows)
        subtract_strip<ceil_div(Width, fragment_cols)>(corner(c, top, 0), corner(a, top, 0), b,
                                                       rows - top, cols, depth);
}

} // namespace bfly::cuda
