// The panels of the blocked LU whose products are cuBLAS's.
#pragma once

#include "cuda/engines/global/shapes.cuh"

namespace bfly::cuda {

// With the leading diagonal block of an n x n matrix factored, L21 = A21 U11^-1 (grid.z 0) and
// U12 = L11^-1 A12 (grid.z 1). A thread holds one row of the first, or one column of the second.
// Columns are aligned to 16 bytes.
template <class T>
__global__ void __launch_bounds__(panel_threads)
    solve_panels(const __grid_constant__ RawProblem problem) {
    constexpr int packet = Packet<T>::size;
    __shared__ __align__(16) T triangle[panel_order][panel_order]; // its diagonal inverted
    const bool below = blockIdx.z == 0;
    const Matrix<T> a = matrix_of<T>(problem.lu, blockIdx.x);
    const int line = panel_order + blockIdx.y * panel_threads + threadIdx.x;
    T x[panel_order];
    if (line < problem.n && below) {
#pragma unroll
        for (int k = 0; k < panel_order; k++)
            x[k] = a(line, k);
    } else if (line < problem.n) {
#pragma unroll
        for (int k = 0; k < panel_order; k += packet)
            unpack(x + k, reinterpret_cast<const Packet<T> *>(&a(0, line))[k / packet]);
    }
#pragma unroll
    for (int e = 0; e < panel_order * panel_order; e += panel_threads) {
        const int i = threadIdx.x % panel_order, j = (e + threadIdx.x) / panel_order;
        triangle[j][i] = below ? a(j, i) : a(i, j);
    }
    __syncthreads();
    if (const int k = threadIdx.x; k < panel_order)
        triangle[k][k] = below ? quick_reciprocal(triangle[k][k]) : T(1);
    __syncthreads();
    if (line >= problem.n)
        return;
#pragma unroll
    for (int k = 0; k < panel_order; k++) {
        x[k] = mul(x[k], triangle[k][k]);
#pragma unroll
        for (int j = k + 1; j < panel_order; j++)
            x[j] = minus_product(x[j], x[k], triangle[k][j]);
    }
    if (below) {
#pragma unroll
        for (int k = 0; k < panel_order; k++)
            a(line, k) = x[k];
    } else {
#pragma unroll
        for (int k = 0; k < panel_order; k += packet)
            reinterpret_cast<Packet<T> *>(&a(0, line))[k / packet] = pack(x + k);
    }
}

} // namespace bfly::cuda
