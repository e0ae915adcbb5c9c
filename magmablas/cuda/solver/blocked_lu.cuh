// LU without pivoting for matrices too large for a tile.
#pragma once

#include "cuda/kernels/kernels.cuh"

namespace bfly::cuda {

struct BlockedLu {
    bfly_type type;
    int order; // a multiple of blocked_multiple
    bool on_cublas;

    size_t workspace_bytes(int64_t count) const;

    // If cuBLAS is needed, loads it and makes its handle for the device, the first time.
    bfly_status start(bfly_context context) const;

    // The origin of its factors, to the kernels before and after it.
    Origin origin() const { return on_cublas ? Origin::fresh : Origin::fresh_with_columns; }

    // Factors in place what the kernel `prepare` has made of a problem.
    bfly_status factor(bfly_context context, const Problem &problem, void *workspace) const;
};

} // namespace bfly::cuda
