// Factors a diagonal leaf of the blocked LU, and inverts the triangles of order 8 along it.
#pragma once

#include "cuda/engines/global/leaf.cuh"

namespace bfly::cuda {

// A choice that compiles to no branch, and to no choice between addresses.
template <class T> BFLY_DEVICE T select(bool first, T a, T b) {
    if constexpr (is_complex_v<T>)
        return {first ? a.real() : b.real(), first ? a.imag() : b.imag()};
    else
        return first ? a : b;
}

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

// Goes a slab at a time. Each slab moves the columns that are left 8 places
// down, so that its own diagonal block is always in the first patch. Its rows pass through
// shared memory. Rows and columns that are done, or do not exist, hold rubbish.
template <class T> class DiagonalLeaf {
    using Wide = wide_t<T>;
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

    // The right-hand sides are one more patch, at this place in the shared rows.
    static constexpr int rhs_place = leaf_order - slab;
    Matrix<T, int> columns_; // from the row that is at hand
    const int width_;
    Patch<Wide> rhs_;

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
        for (int f = 1; f <= patches; f++)
            (f < patches ? leaf_.sum[f] : rhs_).for_each([&](Wide x, int row, int col) {
                if ((row < slab) == upper_half)
                    rows()(i, (f - 1) * slab + col) = x;
            });
        const Fragment<Wide> *const half = leaf_.sum[0].half;
        T lu[] = {T(select(upper_half, half[0].at[0], half[1].at[0])),
                  T(select(upper_half, half[0].at[1], half[1].at[1]))};
        T work[2];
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

    BFLY_DEVICE void store_rhs() const {
        if (const int i = threadIdx.x % slab, c = threadIdx.x / slab; c < width_)
            columns_(i, c) = T(rows()(i, rhs_place + c));
    }

    BFLY_DEVICE void update(Patch<Wide> l) {
        multiply_add(rhs_, -l, RightPatch<Wide>::load(corner(rows(), 0, rhs_place)));
#pragma unroll
        for (int f = 0; f < patches - 1; f++) {
            if (f * slab >= size_ - slab)
                return;
            leaf_.sum[f] = leaf_.sum[f + 1];
            multiply_add(leaf_.sum[f], -l, RightPatch<Wide>::load(corner(rows(), 0, f * slab)));
        }
    }

  public:
    BFLY_DEVICE DiagonalLeaf(const CroutStep &step, CroutMatrix<T> m)
        : leaf_(m.lu, step.order, step.first, step.first, step.first),
          a_(corner(m.lu, step.first, step.first)), size_(min(leaf_order, step.order - step.first)),
          inverses_(m.inverses), columns_(corner(m.columns, step.first, 0)), width_(step.width),
          rhs_(leaf_.take_updates(m.columns, step.first, width_)) {}

    BFLY_DEVICE void factor() {
#pragma unroll 1
        for (; size_ > 0; size_ -= slab, line_ -= slab, inverses_++) {
            if (line_ == 0 || line_ == -slab)
                factor_block(line_ == 0);
            __syncthreads();
            const Patch<Wide> l = divide();
            __syncthreads();
            if (leaf_.active && line_ >= 0)
                update(l);
            store_rhs();
            a_ = corner(a_, slab, slab);
            columns_ = corner(columns_, slab, 0);
        }
    }
};

} // namespace bfly::cuda
