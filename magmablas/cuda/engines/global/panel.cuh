// One step of blocked forward substitution, by a thread block: with a panel of L,
//
//     [ L11 ]   t1 = L11^-1 t1
//     [ L21 ]   t2 = t2 - L21 t1
//
// The shared LU updates its columns with it.
#pragma once

#include "cuda/engines/global/product.cuh"

namespace bfly::cuda {

// For at most panel_order columns of the panel, and of t. It lies in shared memory.
template <class T> class PanelStep {
    using Wide = wide_t<T>;
    using View = Matrix<T, int>;
    static constexpr int most_cols = panel_order;

    RightPanel<Wide, panel_order, most_cols> solved_; // -t1
    T triangle_[panel_order][panel_order + 1];

    // A warp takes a few columns at a time, with a lane for each row.
    BFLY_DEVICE void divide(int depth, View t, int cols) {
        constexpr int batch = most_cols / (max_global_threads / warp_size);
        const int i = threadIdx.x % warp_size, row = min(i, depth - 1);
        for (int left = uniform_warp() * batch; left < cols;
             left += blockDim.x / warp_size * batch) {
            T own[batch];
#pragma unroll
            for (int c = 0; c < batch; c++)
                own[c] = t(row, min(left + c, cols - 1));
#pragma unroll 4
            for (int k = 0; k < depth - 1; k++) {
                const T l = triangle_[k][row];
#pragma unroll
                for (int c = 0; c < batch; c++) {
                    const T next = minus_product(own[c], l, shuffle(own[c], k));
                    own[c] = i > k ? next : own[c];
                }
            }
            __syncwarp();
#pragma unroll
            for (int c = 0; c < batch; c++) {
                solved_.column(left + c)[i] = i < depth ? -Wide(own[c]) : Wide(0);
                if (i < depth && left + c < cols)
                    t(i, left + c) = own[c];
            }
        }
    }

    // Of at most patch_rows rows, by a warp.
    template <int Depth>
    BFLY_DEVICE void update(View lower, int depth, View t, int rows, int cols) const {
        constexpr int steps = Depth / patch_cols;
        constexpr int group = sizeof(T) > 8 ? 1 : is_complex_v<T> ? 2 : most_cols / patch_cols;
        Patch<T> left[steps];
#pragma unroll
        for (int k = 0; k < steps; k++)
            left[k] =
                Patch<T>::load(corner(lower, 0, k * patch_cols), rows, depth - k * patch_cols);
#pragma unroll 1
        for (int first = 0; first < cols; first += group * patch_cols) {
            Patch<T> before[group];
#pragma unroll
            for (int f = 0, j = first; f < group; f++, j += patch_cols)
                before[f] = Patch<T>::load(corner(t, 0, j), rows, cols - j);
#pragma unroll
            for (int f = 0, j = first; f < group; f++, j += patch_cols) {
                if (j >= cols)
                    break;
                Patch<Wide> sum = before[f].wide();
#pragma unroll
                for (int k = 0; k < steps; k++)
                    multiply_add(sum, left[k].wide(), solved_.block(k, j));
                sum.store(corner(t, 0, j), rows, cols - j);
            }
        }
    }

  public:
    // Reads L11. The last step must have ended, and a barrier must come before the next.
    BFLY_DEVICE void read(View lower, int depth) {
        constexpr int warps = max_global_threads / warp_size, batch = panel_order / warps;
        const int i = threadIdx.x % warp_size, first = threadIdx.x / warp_size;
        if (first >= warps)
            return;
        T entry[batch];
#pragma unroll
        for (int e = 0; e < batch; e++)
            entry[e] = lower(min(i, depth - 1), min(first + e * warps, depth - 1));
#pragma unroll
        for (int e = 0; e < batch; e++)
            triangle_[first + e * warps][i] = entry[e];
    }

    // `rows` counts those of t1 too, and depth is at most Depth. It ends with a barrier.
    template <int Depth>
    BFLY_DEVICE void take(bool fast_fp64, View lower, int depth, View t, int rows, int cols) {
        divide(depth, t, cols);
        __syncthreads();
        if constexpr (compiled_with_fp64)
            for (int top = depth + uniform_warp() * patch_rows; fast_fp64 && top < rows;
                 top += blockDim.x / warp_size * patch_rows)
                update<Depth>(corner(lower, top, 0), depth, corner(t, top, 0), rows - top, cols);
        for (int i = depth + threadIdx.x; !fast_fp64 && i < rows; i += blockDim.x)
            subtract_row(corner(t, i, 0), corner(lower, i, 0), t, cols, depth);
        __syncthreads();
    }
};

} // namespace bfly::cuda
