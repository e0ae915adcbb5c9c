// LU without pivoting for matrices too large for a tile.
#pragma once

#include "cuda/launch.cuh"

namespace bfly::cuda {

struct BlockedLu {
    bfly_context context;
    bfly_type type;
    int order; // a multiple of blocked_multiple
    bool on_cublas;

    size_t workspace_bytes(int64_t count) const;

    // If cuBLAS is needed, loads it and makes its handle for the device, the first time.
    bfly_status start() const;

    // Factors in place `count` column-major matrices that are `stride` entries apart.
    bfly_status factor(void *matrices, int64_t stride, int count, void *workspace) const;
};

BlockedLu choose_blocked_lu(bfly_context context, bfly_type type, int order);

} // namespace bfly::cuda
