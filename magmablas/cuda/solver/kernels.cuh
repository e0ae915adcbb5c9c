// The kernels of each scalar type, as the host code sees them.
#pragma once

#include "common/random.h"
#include "cuda/solver/mma/tuning.cuh"
#include "cuda/solver/problem.cuh"

namespace bfly::cuda {

// Tile kernels hold a whole system in registers and shared memory.
enum class Job {
    unpivoted,   // the checked solver on the routes RBT and NOPIV
    pivoted,     // the checked solver with partial pivoting
    stored,      // the checked solver from stored factors
    getrf_nopiv, // the raw operations
    getrf,
    getrs,
};

struct TileKernel {
    void (*solver)(Problem);
    void (*raw)(RawProblem);
    int order, unit; // order 0: there is no kernel that large
    int threads, systems;
    size_t shared_bytes;
};

// The smallest tile kernel that holds order n.
template <bfly_type Type, Job J> TileKernel tile_kernel(int n);

// The kernel that takes pending systems of order n through partial pivoting and the final routes,
// and keeps no factors.
template <bfly_type Type> TileKernel fallback_kernel(int n);

// Fragment kernels factor in double precision with the matrix instructions, and keep no factors.
// The second argument is the number of shells of fragments that lie in the workspace. A lone
// kernel takes only a checked solve with one column of B, which leaves it registers enough.
using MmaKernel = void (*)(Problem, int);

struct WarpKernel {
    MmaKernel any, lone;
    int warps;           // of a block
    size_t shared_bytes; // of each warp
};

struct MmaKernels {
    WarpKernel warp[most_warp_fragments - least_warp_fragments + 1];
    MmaKernel block, lone_block, large;
};

template <bfly_type Type> const MmaKernels &mma_kernels();

// A block's shared memory besides the matrix: two sets of vectors, two of scales, and the pivots.
constexpr size_t mma_fixed_bytes(int fragments, size_t real_size) {
    return fragments * fragment_order * 2 * (fragment_order * sizeof(double) + real_size + 1);
}

// phase 2^exponent.
struct Determinant {
    bfly_pair phase = {1, 0};
    int exponent = 0;
};

// Where a solve's factors come from. Fresh ones are the blocked LU's, and are yet to be probed.
// Crout's LU also divides the first right-hand sides by L, which spares reading L for them. Those
// of the k-th system lie in the scratch of the k-th block.
enum class Origin { stored, fresh, fresh_with_columns };

// The step of Crout's LU whose diagonal leaf starts at row and column `first`.
struct CroutStep {
    void *lu;
    int64_t stride; // between matrices, in entries
    void *inverses; // for each matrix, what the step's first kernel leaves to its second
    void *columns;  // the blocks' scratch, with `width` right-hand sides for each matrix
    int width, order, first;
};

// Block kernels give a system to one thread block, and work in global memory at any size.
struct BlockKernels {
    void (*prepare)(Problem, Origin); // scales and transforms A into the job's factors
    void (*factor_leaf)(CroutStep);   // the two halves of a step of Crout's LU
    void (*solve_leaves)(CroutStep);
    void (*solve_panels)(RawProblem); // beside a factored diagonal block, in the LU on cuBLAS
    void (*solve_factored)(Problem, Origin);
    void (*solve_pivoted)(Problem); // the final routes, which leave nothing pending
    void (*rcond)(Problem, void *);
    void (*logdet)(Problem, Determinant, void *, void *);
    void (*getrf)(RawProblem);
    void (*getrs)(RawProblem);
};

template <bfly_type Type> const BlockKernels &block_kernels();

constexpr int max_block_threads = 256;
constexpr int streaming_threads_in_all = 512; // on a multiprocessor, of prepare and solve_factored
constexpr int block_columns = 4;              // right-hand sides that a block solves at a time
constexpr int block_vectors = 4;              // arrays of that many columns in a block's scratch
constexpr int raw_columns = 8;  // right-hand sides that a block of getrs solves at a time
constexpr int block_panel = 16; // columns that a block factors between updates
constexpr size_t max_panel_bytes = 40 << 10; // of shared memory for them

// How many of the columns that are left a block takes in one round. The probe has a place too.
__host__ __device__ inline int round_width(int left, bool probing) {
    return min(block_columns - probing, left);
}

constexpr int blocked_multiple = 16; // the blocked route pads its order to a multiple of this
constexpr int leaf_order = 64, leaf_threads = 128;  // of the square parts of Crout's LU
constexpr size_t leaf_inverse_bytes = 16 << 10;     // of workspace for each matrix, at most
constexpr size_t leaf_feed_bytes = 36 << 10;        // of shared memory for a leaf's loads in flight
constexpr int panel_order = 32, panel_threads = 64; // of the LU on cuBLAS

} // namespace bfly::cuda
