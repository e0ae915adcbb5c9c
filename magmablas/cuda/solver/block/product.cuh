// Matrix products by warps. Where the device has fast FP64 matrix instructions, every type uses
// them, so single precision sums in double. Elsewhere sums are in the type's own precision.
#pragma once

#include "cuda/solver/kernels.cuh"
#include "cuda/solver/matrix_unit.cuh"

#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
#define BFLY_FP64_MMA 1
#else
#define BFLY_FP64_MMA 0
#endif

namespace bfly::cuda {

template <class T>
using sum_t = std::conditional_t<!BFLY_FP64_MMA, T,
                                 std::conditional_t<is_complex_v<T>, complex<double>, double>>;

constexpr int quad = 4; // the lanes with one lane_row()
constexpr int patch_rows = 16, patch_cols = 8;

// A lane's share of a 16 x 8 block: a left factor, or a sum.
template <class T> struct Patch {
    static constexpr int size = 4;
    T at[size];

    // Calls visit(entry, i, j) for each entry, with its place in the block.
    template <class Visit> BFLY_DEVICE void for_each(Visit visit) {
#pragma unroll
        for (int e = 0; e < size; e++)
            visit(at[e], lane_row() + patch_rows / 2 * (e / 2), lane_pair() + quad * (e % 2));
    }

    // The block that starts m. Past `rows` and `cols` it is zero.
    template <class M> BFLY_DEVICE static Patch load(M m, int rows = INT_MAX, int cols = INT_MAX) {
        Patch block = {};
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

    template <class To> BFLY_DEVICE Patch<To> as() const {
        return {{To(at[0]), To(at[1]), To(at[2]), To(at[3])}};
    }
    BFLY_DEVICE Patch operator-() const {
        return {{-at[0], -at[1], -at[2], -at[3]}};
    }
};

// A lane's share of an 8 x 8 right factor.
template <class T> struct alignas(sizeof(T) < 8 ? 8 : 16) RightPatch {
    T at[2];

    BFLY_DEVICE static int row(int e) { return lane_pair() + quad * e; }
    BFLY_DEVICE static int col() { return lane_row() / 2 + quad * (lane_row() % 2); }

    template <class M>
    BFLY_DEVICE static RightPatch load(M m, int rows = INT_MAX, int cols = INT_MAX) {
        RightPatch block = {};
#pragma unroll
        for (int e = 0; e < 2; e++)
            if ((row(e) < rows) & (col() < cols))
                block.at[e] = m(row(e), col());
        return block;
    }

    template <class To> BFLY_DEVICE RightPatch<To> as() const {
        return {{To(at[0]), To(at[1])}};
    }
};

// A warp's right factor in shared memory. Real parts lie together, as the instructions want them.
template <class T> struct SharedPatch {
    struct alignas(2 * sizeof(real_t<T>)) {
        real_t<T> upper, lower;
    } parts[is_complex_v<T> ? 2 : 1][warp_size];

    BFLY_DEVICE void put(RightPatch<T> b) {
        parts[0][threadIdx.x % warp_size] = {bfly::real(b.at[0]), bfly::real(b.at[1])};
        if constexpr (is_complex_v<T>)
            parts[1][threadIdx.x % warp_size] = {b.at[0].imag(), b.at[1].imag()};
    }

    BFLY_DEVICE RightPatch<T> get() const {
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
BFLY_DEVICE void multiply_add(Patch<double> &c, Patch<double> a, RightPatch<double> b) {
    double upper[] = {c.at[0], c.at[1]}, lower[] = {c.at[2], c.at[3]};
    multiply_16x8(upper, {a.at[0], a.at[1]}, lower, {a.at[2], a.at[3]}, b.at);
    c = {{upper[0], upper[1], lower[0], lower[1]}};
}

// The real or the imaginary parts of a patch.
template <bool Imaginary, template <class> class Kind>
BFLY_DEVICE Kind<double> plane(const Kind<complex<double>> &z) {
    Kind<double> x;
#pragma unroll
    for (size_t e = 0; e < sizeof x / sizeof(double); e++)
        x.at[e] = Imaginary ? z.at[e].imag() : z.at[e].real();
    return x;
}

BFLY_DEVICE void multiply_add(Patch<complex<double>> &c, Patch<complex<double>> a,
                              RightPatch<complex<double>> b) {
    Patch<double> re = plane<false>(c), im = plane<true>(c);
    multiply_add(re, plane<false>(a), plane<false>(b));
    multiply_add(im, plane<false>(a), plane<true>(b));
    multiply_add(re, -plane<true>(a), plane<true>(b));
    multiply_add(im, plane<true>(a), plane<false>(b));
#pragma unroll
    for (int e = 0; e < Patch<double>::size; e++)
        c.at[e] = {re.at[e], im.at[e]};
}
#else
template <class T> BFLY_DEVICE void multiply_add(Patch<T> &c, Patch<T> a, RightPatch<T> b) {
#pragma unroll 1
    for (int from = 0; from < quad; from++)
#pragma unroll
        for (int k = 0; k < 2; k++) {
            const int lane = 2 * quad * lane_pair() + from;
            const T left[] = {shuffle(a.at[k], from, quad), shuffle(a.at[2 + k], from, quad)};
            const T right[] = {shuffle(b.at[k], lane), shuffle(b.at[k], lane + quad)};
#pragma unroll
            for (int e = 0; e < Patch<T>::size; e++)
                c.at[e] = bfly::fma(left[e / 2], right[e % 2], c.at[e]);
        }
}
#endif

template <class T> BFLY_DEVICE Patch<sum_t<T>> product(Patch<sum_t<T>> a, RightPatch<T> b) {
    Patch<sum_t<T>> c = {};
    multiply_add(c, a, b.template as<sum_t<T>>());
    return c;
}

// c -= a b by a warp, for at most 16 rows and 8 Count columns of c, all in global memory.
template <int Count, class T>
BFLY_DEVICE void subtract_rows(Matrix<T> c, Matrix<T> a, Matrix<T> b, int rows, int cols,
                               int depth) {
    using Wide = sum_t<T>;
    constexpr int steps = sizeof(T) == 4 ? 4 : 32 / sizeof(T) / Count; // whose loads fly together
    Patch<Wide> sum[Count];
#pragma unroll
    for (int f = 0, j = 0; f < Count; f++, j += patch_cols)
        sum[f] = Patch<T>::load(corner(c, 0, j), rows, cols - j).template as<Wide>();
#pragma unroll 1
    for (; depth > 0; depth -= steps * patch_cols) {
        __builtin_assume(__isGlobal(a.data));
        __builtin_assume(__isGlobal(b.data));
        Patch<T> left[steps];
        RightPatch<T> right[steps][Count];
#pragma unroll
        for (int step = 0, k = 0; step < steps; step++, k += patch_cols) {
            left[step] = Patch<T>::load(a, rows, depth - k);
#pragma unroll
            for (int f = 0, j = 0; f < Count; f++, j += patch_cols)
                right[step][f] = RightPatch<T>::load(corner(b, 0, j), depth - k, cols - j);
            a = corner(a, 0, patch_cols);
            b = corner(b, patch_cols, 0);
        }
#pragma unroll
        for (int e = 0; e < steps * Count; e++)
            multiply_add(sum[e % Count], -left[e / Count].template as<Wide>(),
                         right[e / Count][e % Count].template as<Wide>());
    }
#pragma unroll
    for (int f = 0, j = 0; f < Count; f++, j += patch_cols)
        sum[f].store(corner(c, 0, j), rows, cols - j);
}

// c -= a b by a whole block, with no barrier. c is rows x cols, with at most Width columns.
template <int Width, class T>
BFLY_DEVICE void subtract_product(Matrix<T> c, Matrix<T> a, Matrix<T> b, int rows, int cols,
                                  int depth) {
    for (int top = threadIdx.x / warp_size * patch_rows; top < rows;
         top += blockDim.x / warp_size * patch_rows)
        subtract_rows<ceil_div(Width, patch_cols)>(corner(c, top, 0), corner(a, top, 0), b,
                                                   rows - top, cols, depth);
}

} // namespace bfly::cuda
