// The matrices of a batch, which lie in global memory.
#pragma once

#include "bfly/device/matrix.cuh"
#include "cuda/launch.cuh"

namespace bfly::cuda {

template <class T> BFLY_DEVICE Matrix<T> matrix_of(const bfly_view &view, int64_t s) {
    T *data = static_cast<T *>(bfly_view_matrix(&view, s, sizeof(T)));
    __builtin_assume(__isGlobal(data));
    return {data, view.row, view.col};
}

// *address, for memory that is global.
template <class T> BFLY_DEVICE T in_global(const T *address) {
    __builtin_assume(__isGlobal(address));
    return *address;
}

} // namespace bfly::cuda
