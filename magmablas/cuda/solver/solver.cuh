// What the checked solver settles when a plan is made: its kernels, tables and workspace.
#pragma once

#include "cuda/solver/blocked_lu.cuh"
#include "cuda/solver/choose.cuh"
#include "cuda/solver/mma_plan.cuh"

namespace bfly::cuda {

// The workspace holds the blocks' scratch, then the blocked LU's, then the blocks' spare factors.
struct Solver {
    bfly_context context;
    bfly_spec spec;
    TileKernel unpivoted, pivoted, stored, fallback;
    bool tiled;
    MmaPlan mma;
    const BlockKernels *block;
    BlockedLu blocked;          // unless tiled
    cudaStream_t second_stream; // of the blocked route, or null
    int processors;
    int64_t blocks; // the most blocks of a block kernel, each with scratch and spare factors
    size_t blocked_offset, scratch_bytes, workspace_bytes;
    Problem common; // the part of a problem that no job changes
    Determinant of_butterflies;
};

bfly_status create_solver(bfly_context context, const bfly_spec *spec, void **solver);
void destroy_solver(void *solver);

} // namespace bfly::cuda
