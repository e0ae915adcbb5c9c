// What the checked solver settles when a plan is made: its stages, tables and workspace.
#pragma once

#include "cuda/solver/blocked_lu.cuh"
#include "cuda/solver/stages.cuh"

namespace bfly::cuda {

// The workspace holds the thread blocks' scratch, then what the blocked LU, crews and parts need,
// and then spare factors.
struct Solver {
    bfly_context context;
    bfly_spec spec;
    Card card;
    Stages stages;
    bool tiled; // whether pivoted tiles or Cholesky serve; stored factors are padded as they are
    const GlobalKernels *global;
    BlockedLu blocked;          // unless tiled
    cudaStream_t second_stream; // of the blocked LU, or null
    int64_t blocks;             // the most of a global kernel, each with scratch and spare factors
    const Stage *wide;          // or null
    int64_t narrow_blocks,
        wide_blocks;    // the most of the global and the wide engine with scratch alone
    int64_t most_parts; // at a time
    size_t blocked_offset, crews_offset, parts_offset, scratch_bytes, workspace_bytes;
    Problem common;         // the part of a problem that no job changes
    Tables fragment_tables; // that engine stores no factors, so it has butterflies of its own
    Tables inverse_tables;  // likewise, in single precision
    Determinant of_butterflies;
};

bfly_status create_solver(bfly_context context, const bfly_spec *spec, void **solver);
void destroy_solver(void *solver);

} // namespace bfly::cuda
