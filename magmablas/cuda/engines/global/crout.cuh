// The blocked LU on the FP64 tensor cores. It goes in Crout's order: a leaf takes all of a
// section's updates at once, in registers. Only triangles of order 8 are inverted.
#pragma once

#include "cuda/engines/global/diagonal.cuh"

namespace bfly::cuda {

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
            for (int g = f + uniform_warp(); g < slabs; g += leaf_threads / warp_size)
#pragma unroll
                for (int e = 0; e < 2; e++) {
                    const T *from = f == g ? &m.inverses[f].of(lower).at[e]
                                           : &m.lu(first + f * slab + RightPatch<T>::row(e),
                                                   first + g * slab + RightPatch<T>::col());
                    start_copy(entry(f, g, e), *from);
                }
    }

    BFLY_DEVICE Fragment<T> block(int f, int g) {
        return {{entry(f, g, 0), entry(f, g, 1)}};
    }
};

// Updates one of the leaves below the step's diagonal leaf or to its right, which alternate along
// grid.x if all are computed, and divides it by that one's triangle.
template <class T> BFLY_DEVICE void solve_leaf(const CroutStep &step) {
    const bool mirrored = step.leaves != Leaves::all;
    const bool of_u = mirrored ? step.leaves == Leaves::of_u : blockIdx.x % 2;
    const int top = step.first + (1 + (mirrored ? blockIdx.x : blockIdx.x / 2)) * leaf_order;
    const CroutMatrix<T> m(step, false, of_u);
    Divisor<T> &divisor = *dynamic_shared<Divisor<T>>();
    if (step.first == 0)
        divisor.request(m, step.first, of_u);
    Leaf<T> leaf(m.lu, step.order, top, step.first, step.first);
    if (step.first > 0) {
        leaf.take_updates([](auto, int) {});
        divisor.request(m, step.first, of_u);
    }
    // U = D L^H, with the pivots in D.
    __shared__ real_t<T> to_mirror[leaf_order];
    if (const int k = step.first + threadIdx.x; mirrored && threadIdx.x < leaf_order) {
        const real_t<T> pivot = bfly::real(m.lu(k, k));
        to_mirror[threadIdx.x] = of_u ? quick_reciprocal(pivot) : pivot;
    }
    finish_copies();
    __syncthreads();
    if (!leaf.active)
        return;
#pragma unroll
    for (int f = 0; f < leaf.patches; f++) {
        Patch<wide_t<T>> quotient = product(leaf.sum[f], divisor.block(f, f));
#pragma unroll
        for (int g = f + 1; g < leaf.patches; g++)
            multiply_add(leaf.sum[g], -quotient, divisor.block(f, g));
        quotient.store(corner(leaf.part, 0, f * slab));
        if (mirrored)
            quotient.for_each([&](wide_t<T> z, int i, int j) {
                m.lu(step.first + f * slab + j, top + leaf.line + i) =
                    bfly::conj(T(z)) * to_mirror[f * slab + j];
            });
    }
}

} // namespace bfly::cuda
