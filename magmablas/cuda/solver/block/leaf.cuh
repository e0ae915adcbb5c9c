// Sums the updates of one leaf of the blocked LU in the registers of a block.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "cuda/solver/block/product.cuh"

namespace bfly::cuda {

// Brings a warp 16 rows of a matrix, 8 columns at a time, through a ring in shared memory.
template <class T> class Feed {
  public:
    static constexpr int stages = 32 / sizeof(T), pitch = fragment_rows + 2;
    static constexpr int stage_size = fragment_cols * pitch;
    static_assert(2 * leaf_threads / warp_size * stages * stage_size * sizeof(T) ==
                  leaf_feed_bytes);

    // Neighbouring lanes copy neighbouring entries, whichever way the matrix lies.
    BFLY_DEVICE Feed(Matrix<T, int> rows, int number)
        : ring_((number * leaf_threads + threadIdx.x) / warp_size * stages * stage_size) {
        const int lane = threadIdx.x % warp_size;
        const bool down = rows.row == 1;
        const int i = down ? lane % fragment_rows : lane / fragment_cols;
        const int j = down ? lane / fragment_rows : lane % fragment_cols;
        const int di = down ? 0 : warp_size / fragment_cols,
                  dj = down ? warp_size / fragment_rows : 0;
        from_ = {&rows(i, j), di * rows.row + dj * rows.col, fragment_cols * rows.col};
        to_ = {stage(0) + i + pitch * j, di + pitch * dj, stage_size};
    }

    BFLY_DEVICE void request(unsigned step) const {
#pragma unroll
        for (int e = 0; e < Fragment<T>::size; e++)
            __pipeline_memcpy_async(&to_(e, step % stages), &from_(e, step), sizeof(T));
    }

    // The 16 x 8 block of a step, once it has arrived.
    BFLY_DEVICE Matrix<T, int> block(unsigned step) const {
        return {stage(step), 1, pitch};
    }

  private:
    BFLY_DEVICE T *stage(unsigned step) const {
        return dynamic_shared<T>() + ring_ + step % stages * stage_size;
    }

    const int ring_;
    Matrix<T, int> from_, to_; // the lane's entries, by number and by step
};

// The leaf at (top, first) of m, which is the LU, or its transpose for a leaf of U. Each warp holds
// 16 rows, and goes along them from column 0, by 8 at a step. The 8 rows that these multiply are
// common to the block, and each warp brings a quarter of them. The order is a multiple of 16.
template <class T> struct Leaf {
    using Wide = wide_t<T>;
    static constexpr int width = fragment_cols, fragments = leaf_order / width;

    const int line = threadIdx.x / warp_size * fragment_rows; // the warp's first, in the leaf
    const int updates, steps;  // the steps before the leaf, and in all
    const bool active;         // whether the warp's rows exist
    const Matrix<T, int> part; // the warp's
    const Feed<T> own, common;
    Fragment<Wide> sum[fragments];

    // Loads the leaf, and starts to bring the common rows 0 to end - 1.
    BFLY_DEVICE Leaf(Matrix<T, int> m, int order, int top, int first, int end)
        : updates(first / width), steps(end / width), active(top + line < order),
          part(corner(m, active ? top + line : top, first)), own(corner(part, 0, -first), 0),
          common(corner(m.transposed(), first + line < order ? first + line : first, 0), 1) {
#pragma unroll 1
        for (int step = 0; step < Feed<T>::stages; step++)
            request(step);
#pragma unroll
        for (int f = 0; f < fragments; f++)
            sum[f] = Fragment<T>::load(corner(part, 0, first + f * width < order ? f * width : 0))
                         .template as<Wide>();
    }

    BFLY_DEVICE static SharedFragment<Wide> *common_rows(unsigned step) {
        __shared__ SharedFragment<Wide> rows[2][fragments];
        return rows[step % 2];
    }

    BFLY_DEVICE void request(int step) const {
        if (step < updates)
            own.request(step);
        if (step < steps)
            common.request(step);
        __pipeline_commit();
    }

    // Fills common_rows(step), and returns the warp's own block if the step is an update. It is a
    // barrier.
    BFLY_DEVICE Fragment<Wide> advance(int step) const {
        __pipeline_wait_prior(Feed<T>::stages - 1);
        __syncwarp();
#pragma unroll
        for (int i = 0; i < fragment_rows; i += width) {
            const auto right =
                RightFragment<T>::load(corner(common.block(step), i, 0).transposed());
            common_rows(step)[(line + i) / width].put(right.template as<Wide>());
        }
        const Fragment<Wide> left = Fragment<T>::load(own.block(step)).template as<Wide>();
        __syncthreads();
        request(step + Feed<T>::stages);
        return left;
    }

    // sum -= left common_rows(step), from fragment `from` on.
    BFLY_DEVICE void subtract(Fragment<Wide> left, int step, int from) {
#pragma unroll
        for (int f = from; f < fragments; f++)
            multiply_add(sum[f], -left, common_rows(step)[f].get());
    }

    BFLY_DEVICE void take_updates() {
#pragma unroll 1
        for (int step = 0; step < updates; step++)
            if (const Fragment<Wide> left = advance(step); active)
                subtract(left, step, 0);
    }
};

} // namespace bfly::cuda
