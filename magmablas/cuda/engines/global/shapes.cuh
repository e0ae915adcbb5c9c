// What the global engine's kernels and their host code must agree on. This engine gives a system to
// one thread block, and works in global memory at any order.
#pragma once

#include <algorithm>

#include "bfly/device/random.h"
#include "cuda/device/problem.cuh"
#include "cuda/device/raw.cuh"

namespace bfly::cuda {

constexpr int max_global_threads = 256;
constexpr int streaming_threads_in_all = 512; // on an SM, of prepare and solve_factored
constexpr int global_slots = 4;               // vectors that a thread block solves for at a time
constexpr int scratch_arrays = 5;             // of that many vectors, in a thread block's scratch
constexpr int raw_columns = 8;    // right-hand sides that a thread block of getrs solves at a time
constexpr int pivoted_panel = 16; // columns that it factors between updates
constexpr size_t max_panel_bytes = 40 << 10; // of shared memory for them

constexpr int blocked_multiple = 16; // the blocked LU pads its order to a multiple of this
// Crout's LU works on square submatrices, its leaves.
constexpr int leaf_order = 64, leaf_threads = 128;
constexpr size_t leaf_inverse_bytes = 16 << 10;     // of workspace for each matrix, at most
constexpr size_t leaf_feed_bytes = 36 << 10;        // of shared memory for a leaf's loads in flight
constexpr int panel_order = 32, panel_threads = 64; // of the LU on cuBLAS

constexpr int wide_slots = 32, wide_arrays = 3; // as above, for the wide engine
constexpr int wide_rows = 64;                   // of one of its products
__host__ __device__ constexpr int wide_blocks_per_sm(bfly_type type) {
    return type == BFLY_Z ? 1 : 2;
}

constexpr int least_crew_order = 528, least_wide_crew_order = 4 * wide_rows;
constexpr size_t crew_bytes = 512;

// Columns in shared memory are this much further apart than they are long, which spreads a patch
// over the banks.
__host__ __device__ constexpr int column_skew(size_t scalar_size) {
    return static_cast<int>(32 / scalar_size);
}

// phase 2^exponent.
struct Determinant {
    bfly_pair phase = {1, 0};
    int exponent = 0;
};

// The lanes that share the determinant of one matrix.
__host__ __device__ inline int determinant_lanes(int order) {
    return order <= 16 ? 1 : order <= 64 ? 8 : warp_size;
}

// Where a solve's factors come from. Fresh ones are the blocked LU's, and are yet to be probed.
// Crout's LU also divides the first right-hand sides by L, which spares reading L for them. Those
// of the k-th system lie in the scratch of the k-th block.
enum class Origin { stored, fresh, fresh_with_columns };

// The leaves beside the diagonal that the blocked LU computes. Of a Hermitian matrix, Crout's LU
// takes those whose columns lie together in the caller's triangle, and mirrors them.
enum class Leaves { all, of_l, of_u };

__host__ __device__ inline Leaves leaves_for(const Problem &problem, Origin origin) {
    if (!problem.hermitian || origin != Origin::fresh_with_columns)
        return Leaves::all;
    return problem.job.a.row == 1 ? Leaves::of_l : Leaves::of_u;
}

// The step of Crout's LU whose diagonal leaf starts at row and column `first`. The matrix is what
// earlier sections have left: see trailing.cuh.
struct CroutStep {
    void *lu;
    int64_t stride; // between matrices, in entries
    void *inverses; // for each matrix, what the step's first kernel leaves to its second
    void *columns;  // the blocks' scratch, with `width` right-hand sides for each matrix
    int width, pitch, order, first;
    Leaves leaves;
};

// The shared memory of a kernel that factors a matrix of this many rows.
inline size_t panel_bytes(bfly_type type, int rows) {
    return std::min(rows * bfly_scalar_size(type) * pivoted_panel, max_panel_bytes);
}

// A thread block's share of the scratch.
__host__ __device__ inline size_t scratch_bytes(size_t scalar_size, int order) {
    return size_t{scratch_arrays * global_slots} * order * scalar_size;
}
inline size_t scratch_bytes(bfly_type type, int order) {
    return scratch_bytes(bfly_scalar_size(type), order);
}
inline size_t wide_scratch_bytes(bfly_type type, int order) {
    return size_t{wide_arrays * wide_slots} * order * bfly_scalar_size(type);
}

// The threads of a block: about one to a row.
inline int global_threads(int rows) {
    return std::min(ceil_div(rows, warp_size) * warp_size, max_global_threads);
}

// The threads of a block of prepare or solve_factored. Loads in flight set their speed, so the
// fewer the systems, the larger the blocks.
inline int streaming_threads(int64_t count, int sms) {
    return streaming_threads_in_all / (count <= sms ? 1 : count <= 2 * sms ? 2 : 4);
}

} // namespace bfly::cuda
