// LU without pivoting for matrices too large for a tile, with its products on cuBLAS.
#pragma once

#include "cuda/launch.cuh"

namespace bfly::cuda {

constexpr int wide_panel = 128; // the columns after which all the rest is updated
constexpr size_t blocked_lu_workspace = 4 << 20;

// Loads cuBLAS and makes its handle for the context's device, the first time.
bfly_status prepare_blocked_lu(bfly_context context);

// Factors in place `count` column-major matrices of a strided view, whose order is a multiple of 4.
bfly_status blocked_lu(bfly_context context, bfly_type type, int order, bfly_view a, int count,
                       void *workspace);

} // namespace bfly::cuda
