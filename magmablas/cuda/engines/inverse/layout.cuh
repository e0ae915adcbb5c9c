// Where the inverse engine keeps a system of F x F fragments, which has a thread block of
// W = ceil(F / 2) warps. Warp w has rows w and w + W of the fragments, its upper and lower ones.
// If F is odd, the last warp's lower rows are padding that lies outside the matrix.
#pragma once

#include "cuda/engines/inverse/split.cuh"

namespace bfly::cuda {

// A row's largest entry is scaled to between this and twice it. Mixed entries and those of the
// inverse then both lie where halves are dense.
constexpr float scaled_level = 0.25F;

// The last `Kept` columns of fragments of A stay in shared memory. The others are read again from
// the L2 cache for each residual.
template <class Scalar, int F, int Kept> struct InverseLayout {
    using T = Scalar;
    using Real = real_t<T>;
    static constexpr int fragments = F, first_kept = F - Kept, warps = (F + 1) / 2;
    static constexpr int order = fragment_order * F, threads = warps * warp_size;
    static constexpr int rows = 2 * warps * fragment_order; // that the warps have between them
    // These keep the lanes of a warp in different banks.
    static constexpr int pitch = rows + Packet<T>::size, vector_pitch = rows + 2 * Packet<T>::size;

    struct alignas(16) Pair : Fragment<Single> {};

    // What a step of the inversion shares among the warps.
    struct Panel {
        SplitSlot inverse;              // of the pivot fragment, negated
        SplitSlot row[F - 1];           // the rest of the pivot row, from the next column on
        SplitFragment below[warp_size]; // the fragment below the pivot
        Pair next[warp_size];           // the next pivot fragment, before this step's update
    };

    struct Inversion {
        Panel panels[2];
        Pair pivot[2][warp_size];
    };

    struct Vectors {
        SplitSlot right[2 * warps];
        Single mixed[fragment_slots][rows + 4];
        alignas(16) T x[fragment_slots][vector_pitch];
        alignas(16) Real weights[fragment_slots][vector_pitch];
    };

    struct Store {
        alignas(16) T a[Kept * fragment_order][pitch]; // unscaled, by columns
        union {
            Inversion inversion;
            Vectors vectors;
        };
        alignas(16) Single column_phases[butterfly_levels][order];
        Single row_phases[rows / 2], probe[rows];
        alignas(16) unsigned column_peaks[rows];
        alignas(16) unsigned partial[2][2][fragment_slots][8]; // see BlockMaximum
    };

    static BFLY_DEVICE Store &store() { return *dynamic_shared<Store>(); }

    // The lane's upper or lower row.
    static BFLY_DEVICE int row(int h) { return threadIdx.x / 4 + h * (rows / 2); }

    // The first of the lane's two columns in column j of the fragments.
    static BFLY_DEVICE int column(int j) { return fragment_order * j + 2 * lane_pair(); }
};

// Combines keys over the threads that speak for one slot. Each call is a barrier.
template <class Layout> class BlockMaximum {
    int turn_ = 0; // one call's words are read while the next call's are written

  public:
    template <int Keys, class Combine = Max>
    BFLY_DEVICE void operator()(unsigned (&keys)[Keys], Combine combine = {}) {
        auto &partial = Layout::store().partial[turn_ ^= 1];
#pragma unroll
        for (int k = 0; k < Keys; k++) {
            keys[k] = across_lanes<4, warp_size>(keys[k], combine);
            if (lane_row() == 0)
                partial[k][lane_pair()][threadIdx.x / warp_size] = keys[k];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < Keys; k++) {
            keys[k] = partial[k][lane_pair()][0];
#pragma unroll
            for (int w = 1; w < Layout::warps; w++)
                keys[k] = combine(keys[k], partial[k][lane_pair()][w]);
        }
    }
};

} // namespace bfly::cuda
