// The format in which every engine stores factors.
#pragma once

#include "bfly/device/progress.cuh"
#include "cuda/device/view.cuh"

namespace bfly::cuda {

// The factors of one system, padded with an identity block to order N:
//     (M_U R A C M_V^T)(rows.origin[i], cols.origin[j]) = (L U)(i, j),
// with R = diag(2^rows.exponent), C likewise, and butterflies only on the route BFLY_ROUTE_RBT.
struct FactorSide {
    short *exponent, *origin;
};
template <class T> struct Factors {
    Matrix<T> lu; // as LAPACK leaves it
    FactorSide rows, cols;
    FactorStatus *status;

    BFLY_DEVICE Factors(void *memory, int order) {
        lu = {static_cast<T *>(memory), 1, order};
        short *shorts = reinterpret_cast<short *>(lu.data + order * order);
        rows = {shorts, shorts + order};
        cols = {shorts + 2 * order, shorts + 3 * order};
        status = reinterpret_cast<FactorStatus *>(shorts + 4 * order);
    }

    // Makes these the factors of A^T, whose upper triangle has the unit diagonal.
    BFLY_DEVICE void transpose() {
        const FactorSide side = rows;
        rows = cols;
        cols = side;
        lu = lu.transposed();
    }
};

inline size_t factor_size(bfly_type type, size_t order) {
    const size_t alignment = order < 64 ? 32 : 128; // a sector, or a cache line
    const size_t bytes =
        order * order * bfly_scalar_size(type) + 4 * order * sizeof(short) + sizeof(FactorStatus);
    return ceil_div(bytes, alignment) * alignment;
}

} // namespace bfly::cuda
