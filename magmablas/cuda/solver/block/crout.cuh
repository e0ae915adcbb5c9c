// The blocked LU on the FP64 matrix instructions. It goes in Crout's order: a leaf takes all its
// updates at once, in registers, and is written once. Only triangles of order 8 are inverted.
#pragma once

#include "cuda/solver/block/leaf.cuh"
#include "cuda/solver/memory.cuh"

namespace bfly::cuda {

constexpr int slab = patch_cols; // the rows that are eliminated at a time

// A choice that compiles to no branch, and to no choice between addresses.
template <class T> BFLY_DEVICE T select(bool first, T a, T b) {
    if constexpr (is_complex_v<T>)
        return {first ? a.real() : b.real(), first ? a.imag() : b.imag()};
    else
        return first ? a : b;
}

// The inverses of the triangles of a slab's diagonal block, as each lane multiplies by them.
template <class T> struct Inverses {
    RightPatch<T> lanes[2][warp_size];

    // U^-1, or L^-T.
    BFLY_DEVICE RightPatch<T> &of(bool lower) { return lanes[lower][threadIdx.x % warp_size]; }
};

// A warp factors an 8 x 8 block, of which each lane has entries (lane_row, lane_pair + 4 c).
// In the rows and columns of `work` that are done, L^-1 and -U^-1 take the places of L and U.
template <class T> BFLY_DEVICE void factor_and_invert(T (&lu)[2], T (&work)[2]) {
    const int i = lane_row();
    work[0] = lu[0];
    work[1] = lu[1];
#pragma unroll
    for (int k = 0; k < slab; k++) {
        const T inverse = quick_reciprocal(shuffle(work[k / quad], quad * k + k % quad));
        const T l = mul(select(i == k, T(1), shuffle(work[k / quad], k % quad, quad)), inverse);
#pragma unroll
        for (int c = 0; c < 2; c++) {
            const int j = lane_pair() + quad * c;
            const T u = shuffle(work[c], quad * k + lane_pair());
            lu[c] = select(min(i, j) == k, select(i > k, l, u), lu[c]);
            // Row k holds a 1 in column k, and above row k + 1 only U^-1 still changes.
            const T row = select(j == k, T(1), select((j < k) & (i <= k), T(0), u));
            const T from = select((j == k) | ((j > k) & (i == k)), T(0), work[c]);
            work[c] = minus_product(from, l, row);
        }
    }
}

template <class T> BFLY_DEVICE Patch<sum_t<T>> product(Patch<sum_t<T>> a, RightPatch<T> b) {
    Patch<sum_t<T>> c = {};
    multiply_add(c, a, b.template as<sum_t<T>>());
    return c;
}

// What a block of a step's kernels works on. Matrices go along grid.y, and the two kernels take
// them in opposite orders, so that each starts with what the other left in the cache.
template <class T> struct CroutMatrix {
    Matrix<T, int> lu;
    Inverses<T> *inverses;
    static_assert(leaf_order / slab * sizeof(Inverses<T>) <= leaf_inverse_bytes);

    BFLY_DEVICE CroutMatrix(const CroutStep &step, bool backwards, bool transposed) {
        const unsigned k = backwards ? gridDim.y - 1 - blockIdx.y : blockIdx.y;
        lu = {static_cast<T *>(step.lu) + k * step.stride, transposed ? step.order : 1,
              transposed ? 1 : step.order};
        inverses = static_cast<Inverses<T> *>(step.inverses) + k * (leaf_order / slab);
    }
};

// Factors a diagonal leaf, a slab at a time. Each slab moves the columns that are left 8 places
// down, so that its own diagonal block is always in the first patch. Its rows pass through
// shared memory. Rows and columns that are done, or do not exist, hold rubbish.
template <class T> class DiagonalLeaf {
    using Wide = sum_t<T>;
    static constexpr int patches = Leaf<T>::patches, pitch = leaf_order + 1;
    struct Shared {
        Wide rows[2][slab][pitch]; // to the right of the diagonal block
        T inverted[slab][slab + 1];
        Inverses<T> inverses;
    };
    static_assert(sizeof(Shared) <= leaf_feed_bytes);

    Leaf<T> leaf_;
    Shared &shared_ = *dynamic_shared<Shared>(); // once the feeds have ended
    Matrix<T, int> a_;                           // what is left of the leaf,
    int size_;                                   // its order,
    int line_ = leaf_.line;                      // and the warp's first row in it
    Inverses<T> *inverses_;

    BFLY_DEVICE Matrix<Wide, int> rows() const {
        return {shared_.rows[size_ / slab % 2][0], pitch, 1};
    }

    BFLY_DEVICE void share_inverse(bool lower) {
        const RightPatch<T> inverse = RightPatch<T>::load([&](int i, int j) {
            const T entry = lower ? shared_.inverted[j][i] : -shared_.inverted[i][j];
            return select(i > j - lower, T(i == j ? 1 : 0), entry);
        });
        shared_.inverses.of(lower) = inverses_->of(lower) = inverse;
    }

    // The warp that holds the slab, in one half of its patches, shares it and factors its
    // diagonal block.
    BFLY_DEVICE void factor_block(bool upper_half) {
        const int i = lane_row(), j = lane_pair();
#pragma unroll
        for (int f = 1; f < patches; f++)
            leaf_.sum[f].for_each([&](Wide x, int row, int col) {
                if ((row < slab) == upper_half)
                    rows()(i, (f - 1) * slab + col) = x;
            });
        const Wide *const at = leaf_.sum[0].at;
        T lu[] = {T(select(upper_half, at[0], at[2])), T(select(upper_half, at[1], at[3]))},
          work[2];
        factor_and_invert(lu, work);
#pragma unroll
        for (int c = 0; c < 2; c++) {
            a_(i, j + quad * c) = lu[c];
            shared_.inverted[i][j + quad * c] = work[c];
        }
        __syncwarp();
        share_inverse(false);
        share_inverse(true);
    }

    // Each warp makes 16 columns of the slab's U, and its own rows of the L below the diagonal
    // block, which it returns.
    BFLY_DEVICE Patch<Wide> divide() const {
        const Matrix<Wide, int> part = corner(rows(), 0, leaf_.line).transposed();
        Patch<Wide> u = product(Patch<Wide>::load(part), shared_.inverses.of(true));
        Patch<Wide> l = product(leaf_.sum[0], shared_.inverses.of(false));
        u.store(part);
        u.store(corner(a_, 0, slab + leaf_.line).transposed(), size_ - slab - leaf_.line);
        l.for_each([&](Wide x, int i, int j) {
            if ((line_ + i >= slab) & leaf_.active)
                a_(line_ + i, j) = T(x);
        });
        return l;
    }

    BFLY_DEVICE void update(Patch<Wide> l) {
#pragma unroll
        for (int f = 0; f < patches - 1; f++) {
            if (f * slab >= size_ - slab)
                return;
            leaf_.sum[f] = leaf_.sum[f + 1];
            multiply_add(leaf_.sum[f], -l, RightPatch<Wide>::load(corner(rows(), 0, f * slab)));
        }
    }

  public:
    BFLY_DEVICE DiagonalLeaf(CroutMatrix<T> m, int order, int first)
        : leaf_(m.lu, order, first, first), a_(corner(m.lu, first, first)),
          size_(min(leaf_order, order - first)), inverses_(m.inverses) {}

    BFLY_DEVICE void factor() {
        leaf_.take_updates();
#pragma unroll 1
        for (;; size_ -= slab, line_ -= slab, a_ = corner(a_, slab, slab), inverses_++) {
            if (line_ == 0 || line_ == -slab)
                factor_block(line_ == 0);
            if (size_ == slab)
                return;
            __syncthreads();
            const Patch<Wide> l = divide();
            __syncthreads();
            if (leaf_.active && line_ >= 0)
                update(l);
        }
    }
};

// Updates and factors the step's diagonal leaf.
template <class T>
__global__ void __launch_bounds__(leaf_threads, 2) factor_leaf(const CroutStep step) {
    DiagonalLeaf<T>({step, true, false}, step.order, step.first).factor();
}

// What a leaf is divided by: the 8 x 8 blocks of the diagonal leaf's U or L^T, those on the
// diagonal inverted. They lie in shared memory as the lanes multiply by them, once the feeds have
// ended.
template <class T> class Divisor {
    static constexpr int slabs = leaf_order / slab;
    T at_[slabs * (slabs + 1) / 2][2][warp_size];

    BFLY_DEVICE T &entry(int f, int g, int e) {
        return at_[g * (g + 1) / 2 + f][e][threadIdx.x % warp_size];
    }

  public:
    BFLY_DEVICE void request(const CroutMatrix<T> &m, int first, bool lower) {
        static_assert(sizeof(Divisor) <= leaf_feed_bytes);
#pragma unroll 1
        for (int f = 0; f < slabs; f++)
            for (int g = f + warp_number(); g < slabs; g += leaf_threads / warp_size)
#pragma unroll
                for (int e = 0; e < 2; e++) {
                    const T *from = f == g ? &m.inverses[f].of(lower).at[e]
                                           : &m.lu(first + f * slab + RightPatch<T>::row(e),
                                                   first + g * slab + RightPatch<T>::col());
                    start_copy(entry(f, g, e), *from);
                }
    }

    BFLY_DEVICE RightPatch<T> block(int f, int g) {
        return {{entry(f, g, 0), entry(f, g, 1)}};
    }
};

// Then updates the leaves below it and to its right, which alternate along grid.x, and divides them
// by its triangles.
template <class T>
__global__ void __launch_bounds__(leaf_threads, 2) solve_leaves(const CroutStep step) {
    const bool of_u = blockIdx.x % 2;
    const CroutMatrix<T> m(step, false, of_u);
    Divisor<T> &divisor = *dynamic_shared<Divisor<T>>();
    if (step.first == 0)
        divisor.request(m, step.first, of_u);
    Leaf<T> leaf(m.lu, step.order, step.first + (1 + blockIdx.x / 2) * leaf_order, step.first);
    if (step.first > 0) {
        leaf.take_updates();
        divisor.request(m, step.first, of_u);
    }
    finish_copies();
    __syncthreads();
    if (!leaf.active)
        return;
#pragma unroll
    for (int f = 0; f < leaf.patches; f++) {
        Patch<sum_t<T>> quotient = product(leaf.sum[f], divisor.block(f, f));
#pragma unroll
        for (int g = f + 1; g < leaf.patches; g++)
            multiply_add(leaf.sum[g], -quotient, divisor.block(f, g).template as<sum_t<T>>());
        quotient.store(corner(leaf.part, 0, f * slab));
    }
}

} // namespace bfly::cuda
