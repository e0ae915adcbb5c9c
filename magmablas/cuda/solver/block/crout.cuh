// The kernels of the blocked LU, which goes in Crout's order: a leaf takes all its updates at once,
// in registers, and is written once. Only triangles of order 8 are inverted.
#pragma once

#include "cuda/solver/block/leaf.cuh"

namespace bfly::cuda {

constexpr int slab = fragment_cols; // the rows that are eliminated at a time

// The inverses of L and U, in their places, for the diagonal block of a slab.
template <class T> struct alignas(16) Triangles {
    T at[slab][slab];

    // A warp factors the block, of which each lane has entries (quad_number, place_in_quad + 4 c).
    // In `work`, the inverses grow where elimination has made zeros.
    BFLY_DEVICE void factor(T (&lu)[2]) {
        const int i = quad_number();
        T work[] = {lu[0], lu[1]};
#pragma unroll
        for (int k = 0; k < slab; k++) {
            const T in_column = work[k / quad];
            const T inverse = quick_reciprocal(shuffle(in_column, quad * k + k % quad));
            const T below = shuffle(in_column, k % quad, quad);
            const T l = mul(i == k ? T(1) : below, inverse);
#pragma unroll
            for (int c = 0; c < 2; c++) {
                const int j = place_in_quad() + quad * c;
                const T u = shuffle(work[c], quad * k + place_in_quad());
                if (min(i, j) == k)
                    lu[c] = i > k ? l : u;
                if (j == k)
                    work[c] = i > k ? -l : l;
                else if (max(i, j) > k)
                    work[c] = minus_product(i == k ? T(0) : work[c], l, u);
            }
        }
        at[i][place_in_quad()] = work[0];
        at[i][place_in_quad() + quad] = work[1];
    }

    // left U^-1, or left L^-T.
    BFLY_DEVICE Fragment<T> divide(Fragment<T> left, bool by_l) {
        const auto inverse = [&](int i, int j) {
            T x = at[by_l ? j : i][by_l ? i : j];
            if (i > j - by_l)
                x = T(i == j ? 1 : 0);
            return x;
        };
        Fragment<T> quotient = {};
        multiply_add(quotient, left, RightFragment<T>::load(inverse));
        return quotient;
    }
};

// What the two kernels of a step are given, as one of their blocks sees it. Matrices go along
// grid.y.
template <class T> BFLY_DEVICE Matrix<T, int> lu_of(const CroutStep &step, bool transposed) {
    return {static_cast<T *>(step.lu) + blockIdx.y * step.stride, transposed ? step.order : 1,
            transposed ? 1 : step.order};
}
template <class T> BFLY_DEVICE Triangles<wide_t<T>> *triangles_of(const CroutStep &step) {
    static_assert(leaf_order / slab * sizeof(Triangles<wide_t<T>>) <= leaf_inverse_bytes);
    return reinterpret_cast<Triangles<wide_t<T>> *>(step.inverses +
                                                    blockIdx.y * leaf_inverse_bytes);
}

// Factors a diagonal leaf, a slab at a time. The slab passes through shared memory.
template <class T> class DiagonalLeaf {
    using Wide = wide_t<T>;
    static constexpr int pitch = leaf_order + fragment_cols + 1; // a fragment may overhang
    struct Shared {
        Wide rows[2][slab][pitch];
        Triangles<Wide> triangles;
    };
    static_assert(sizeof(Shared) <= leaf_feed_bytes);

    const Matrix<T, int> a_;
    const int size_;
    Triangles<Wide> *const inverses_;
    Leaf<T> leaf_;
    Shared &shared_ = *dynamic_shared<Shared>(); // once the feeds have ended

    BFLY_DEVICE Matrix<Wide, int> rows(int k) const {
        return {shared_.rows[k / slab % 2][0], pitch, 1};
    }

    // The warp that holds the slab shares it, and factors its diagonal block.
    BFLY_DEVICE void factor_block(int k) {
        const int i = quad_number(), j = place_in_quad();
#pragma unroll
        for (int f = 0; f < leaf_.fragments; f++)
            leaf_.sum[f].for_each([&](Wide x, int row, int col) {
                if (row / slab == k / slab % 2)
                    rows(k)(i, f * slab + col) = x;
            });
        Wide lu[] = {rows(k)(i, k + j), rows(k)(i, k + j + quad)};
        shared_.triangles.factor(lu);
#pragma unroll
        for (int c = 0; c < 2; c++) {
            a_(k + i, k + j + quad * c) = T(lu[c]);
            inverses_[k / slab].at[i][j + quad * c] = shared_.triangles.at[i][j + quad * c];
        }
    }

    // Makes the slab's part of U, 16 columns in each warp.
    BFLY_DEVICE void divide_rows(int k) const {
        const int left = k + slab + leaf_.line;
        if (left >= size_)
            return;
        const Matrix<Wide, int> part = corner(rows(k), 0, left).transposed();
        Fragment<T> u = shared_.triangles.divide(Fragment<Wide>::load(part), true).template as<T>();
        u.store(part);
        u.store(corner(a_, k, left).transposed(), size_ - left);
    }

    // Makes and returns the warp's part of the columns of L. Rows that are done get rubbish.
    BFLY_DEVICE Fragment<T> divide_columns(int k) const {
        Fragment<Wide> columns = leaf_.sum[0];
#pragma unroll
        for (int f = 1; f < leaf_.fragments; f++)
            if (f * slab == k)
                columns = leaf_.sum[f];
        Fragment<T> l = shared_.triangles.divide(columns, false).template as<T>();
        l.for_each([&](T x, int i, int j) {
            if (leaf_.line + i >= k + slab)
                leaf_.part(i, k + j) = x;
        });
        return l;
    }

    BFLY_DEVICE void update(int k, Fragment<Wide> l) {
#pragma unroll
        for (int f = 1; f < leaf_.fragments; f++)
            if (f * slab > k)
                multiply_add(leaf_.sum[f], -l,
                             RightFragment<Wide>::load(corner(rows(k), 0, f * slab)));
    }

  public:
    BFLY_DEVICE explicit DiagonalLeaf(const CroutStep &step)
        : a_(corner(lu_of<T>(step, false), step.first, step.first)),
          size_(min(leaf_order, step.order - step.first)), inverses_(triangles_of<T>(step)),
          leaf_(lu_of<T>(step, false), step.order, step.first, step.first, step.first) {}

    BFLY_DEVICE void factor() {
        leaf_.take_updates();
#pragma unroll 1
        for (int k = 0; k < size_; k += slab) {
            const bool below = leaf_.active && leaf_.line + fragment_rows > k + slab;
            if (leaf_.line == k / fragment_rows * fragment_rows)
                factor_block(k);
            __syncthreads();
            divide_rows(k);
            Fragment<T> l = {};
            if (below)
                l = divide_columns(k);
            __syncthreads();
            if (below)
                update(k, l.template as<Wide>());
        }
    }
};

// Updates and factors the step's diagonal leaf.
template <class T>
__global__ void __launch_bounds__(leaf_threads, 2) factor_leaf(const CroutStep step) {
    DiagonalLeaf<T>(step).factor();
}

// Then updates the leaves below it and to its right, which alternate along grid.x, and divides them
// by its triangles.
template <class T>
__global__ void __launch_bounds__(leaf_threads, 2) solve_leaves(const CroutStep step) {
    using Wide = wide_t<T>;
    __shared__ Triangles<Wide> triangles[Leaf<T>::fragments];
    const bool of_u = blockIdx.x % 2;
    // They arrive with the leaf's first step.
    using Bytes = Packet<char>;
    for (size_t e = threadIdx.x; e < sizeof triangles / sizeof(Bytes); e += leaf_threads)
        __pipeline_memcpy_async(reinterpret_cast<Bytes *>(triangles) + e,
                                reinterpret_cast<Bytes *>(triangles_of<T>(step)) + e,
                                sizeof(Bytes));
    Leaf<T> leaf(lu_of<T>(step, of_u), step.order, step.first + (1 + blockIdx.x / 2) * leaf_order,
                 step.first, step.first + leaf_order);
    leaf.take_updates();
#pragma unroll
    for (int f = 0; f < leaf.fragments; f++) {
        leaf.advance(leaf.updates + f);
        if (!leaf.active)
            continue;
        Fragment<T> quotient = triangles[f].divide(leaf.sum[f], of_u).template as<T>();
        quotient.store(corner(leaf.part, 0, f * slab));
        leaf.subtract(quotient.template as<Wide>(), leaf.updates + f, f + 1);
    }
}

} // namespace bfly::cuda
