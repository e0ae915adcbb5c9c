// Sums the updates of one leaf of the blocked LU in the registers of a block.
#pragma once

#include "cuda/engines/global/patch.cuh"

namespace bfly::cuda {

constexpr int slab = patch_cols; // the rows of a leaf that are eliminated at a time

// The inverses of the triangles of a slab's diagonal block, as each lane multiplies by them.
template <class T> struct Inverses {
    RightPatch<T> lanes[2][warp_size];

    // U^-1, or L^-T.
    BFLY_DEVICE RightPatch<T> &of(bool lower) { return lanes[lower][threadIdx.x % warp_size]; }
};

// What a block of a step's kernels works on. Matrices go along grid.y, and the two kernels take
// them in opposite orders, so that each starts with what the other left in the cache.
template <class T> struct CroutMatrix {
    Matrix<T, int> lu;
    Inverses<T> *inverses;
    Matrix<T, int> columns;
    static_assert(leaf_order / slab * sizeof(Inverses<T>) <= leaf_inverse_bytes);

    BFLY_DEVICE CroutMatrix(const CroutStep &step, bool backwards, bool transposed) {
        const unsigned k = backwards ? gridDim.y - 1 - blockIdx.y : blockIdx.y;
        lu = {static_cast<T *>(step.lu) + k * step.stride, transposed ? step.pitch : 1,
              transposed ? 1 : step.pitch};
        inverses = static_cast<Inverses<T> *>(step.inverses) + k * (leaf_order / slab);
        columns = {static_cast<T *>(step.columns) + k * scratch_arrays * global_slots * step.pitch,
                   1, step.pitch};
    }
};

// Brings a warp 16 rows of a matrix, 8 columns at a step, through a ring in shared memory.
template <class T> class Feed {
  public:
    static constexpr int stages = 32 / sizeof(T), pitch = patch_rows + 2;
    static constexpr int stage_size = patch_cols * pitch;
    static_assert(2 * leaf_threads / warp_size * stages * stage_size * sizeof(T) ==
                  leaf_feed_bytes);

    // Neighbouring lanes copy neighbouring entries, whichever way the matrix lies.
    BFLY_DEVICE Feed(Matrix<T, int> rows, int number)
        : ring_((number * leaf_threads / warp_size + uniform_warp()) * stages * stage_size) {
        const int lane = threadIdx.x % warp_size;
        const bool down = rows.row == 1;
        const int i = down ? lane % patch_rows : lane / patch_cols;
        const int j = down ? lane / patch_rows : lane % patch_cols;
        const int di = down ? 0 : warp_size / patch_cols;
        const int dj = down ? warp_size / patch_rows : 0;
        from_ = {&rows(i, j), di * rows.row + dj * rows.col, patch_cols * rows.col};
        to_ = {stage(0) + i + pitch * j, di + pitch * dj, stage_size};
    }

    // Steps are asked for in turn.
    BFLY_DEVICE void request(unsigned step, bool wanted) {
#pragma unroll
        for (int e = 0; e < Patch<T>::size; e++)
            if (wanted)
                start_copy(to_(e, step % stages), from_(e, 0));
        from_ = corner(from_, 0, 1);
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
template <class T> class Leaf {
    using Wide = wide_t<T>;
    static constexpr int width = patch_cols;
    static constexpr int receiving_patch = 5; // late enough for the loads, early enough to hide

  public:
    static constexpr int patches = leaf_order / width;
    const int line = uniform_warp() * patch_rows; // the warp's first, in the leaf
    const bool active;                            // whether the warp's rows exist
    const Matrix<T, int> part;                    // the warp's
    Patch<Wide> sum[patches];

    // Its updates are those of the first `depth` columns.
    BFLY_DEVICE Leaf(Matrix<T, int> m, int order, int top, int first, int depth)
        : active(top + line < order), part(corner(m, active ? top + line : top, first)),
          steps_(depth / width), own_(corner(part, 0, -first), 0),
          common_(corner(m.transposed(), first + line < order ? first + line : first, 0), 1) {
#pragma unroll 1
        for (int step = 0; step < Feed<T>::stages; step++)
            request(step);
#pragma unroll
        for (int f = 0; f < patches; f++)
            sum[f] =
                Patch<T>::load(corner(part, 0, first + f * width < order ? f * width : 0)).wide();
    }

    // Tensor cores leave most issue slots free, so the next step is prepared among them.
    // Afterwards the block may reuse its dynamic shared memory.
    // also(left, step) is called with what each step multiplies by.
    template <class Also> BFLY_DEVICE void take_updates(Also also) {
        if (steps_ == 0)
            return;
        Patch<Wide> next = receive(0);
#pragma unroll 1
        for (int step = 0; step < steps_; step++) {
            const Patch<Wide> left = -next;
            __syncthreads();
#pragma unroll
            for (int f = 0; f < patches; f++) {
                multiply_add(sum[f], left, common_rows(step)[f].get());
                if (f == 0)
                    request(step + Feed<T>::stages);
                if (f == receiving_patch)
                    next = receive(step + 1);
            }
            also(left, step);
        }
        __syncthreads();
    }

    // The same, also for the warp's rows of `count` right-hand sides, which it returns. Those have
    // the leaf's top at row `top`.
    BFLY_DEVICE Patch<Wide> take_updates(Matrix<T, int> columns, int top, int count) {
        Patch<Wide> rhs =
            Patch<T>::load(corner(columns, top + line, 0), active ? patch_rows : 0, count).wide();
        RightPatch<T> next = RightPatch<T>::load(columns, slab, count);
        take_updates([&](Patch<Wide> left, int) {
            multiply_add(rhs, left, next);
            columns = corner(columns, slab, 0);
            next = RightPatch<T>::load(columns, slab, count);
        });
        return rhs;
    }

  private:
    BFLY_DEVICE static SharedPatch<T> *common_rows(unsigned step) {
        __shared__ SharedPatch<T> rows[2][patches];
        return rows[step % 2];
    }

    // Fills the warp's quarter of common_rows(step), and returns its own block.
    BFLY_DEVICE Patch<Wide> receive(int step) const {
        finish_stages<Feed<T>::stages - 1>();
        __syncwarp();
#pragma unroll
        for (int i = 0; i < patch_rows; i += width)
            common_rows(step)[(line + i) / width].put(
                RightPatch<T>::load(corner(common_.block(step), i, 0).transposed()));
        return Patch<T>::load(own_.block(step)).wide();
    }

    BFLY_DEVICE void request(int step) {
        own_.request(step, step < steps_);
        common_.request(step, step < steps_);
        commit_copies();
    }

    const int steps_;
    Feed<T> own_, common_;
};

} // namespace bfly::cuda
