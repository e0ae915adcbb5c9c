// Whether the fragment kernels serve a plan, which of them, and in what shape.
#pragma once

#include "cuda/solver/kernels.cuh"

namespace bfly::cuda {

struct MmaPlan {
    MmaKernel unpivoted;  // null if they do not serve the plan
    MmaKernel lone;       // the same, for one checked column of B
    MmaKernel large;      // which can also pivot; null at the orders of the warp kernels
    int threads, systems; // of a block
    size_t shared_bytes;
    int spilled_shells;   // of fragments, which lie in the workspace
    int64_t blocks;       // the most that the large kernel may have
    size_t spilled_bytes; // of all of them
    Tables tables;
};

bfly_status plan_mma(bfly_context context, const bfly_spec &spec, MmaPlan &plan);

} // namespace bfly::cuda
