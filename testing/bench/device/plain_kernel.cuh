// A plain kernel on <bfly/device.cuh>: it loads, solves and stores packed systems with one column.
#pragma once

#include <cuda_pipeline.h>

#include <bfly/device.cuh>

template <class T, int N, class Solver, int Registers> struct PlainKernel {
    static constexpr int threads = Solver::threads;
    static constexpr int block = threads > 64 ? threads : 64, systems = block / threads;
    static constexpr int resident_blocks = 65536 / (block * Registers);

    // The smallest groups have the block copy their matrices, to lines that start in different
    // banks.
    static constexpr bool copied = threads <= 2;
    struct alignas(16) Line {
        T at[N * N + 16 / sizeof(T)];
    };
    struct alignas(16) Vector {
        T at[N];
    };
    static constexpr size_t line_bytes = copied ? systems * sizeof(Line) : 0;
    static constexpr size_t shared_bytes = line_bytes + systems * Solver::shared_bytes;

    static __device__ void copy(Line *lines, const T *A, int count) {
        constexpr unsigned packet = 16 / sizeof(T), packets = N * N / packet;
        static_assert(N % packet == 0);
#pragma unroll
        for (unsigned pass = 0; pass < packets / threads; pass++)
            if (const unsigned e = pass * block + threadIdx.x; e / packets < count)
                __pipeline_memcpy_async(lines[e / packets].at + e % packets * packet,
                                        A + e * packet, 16);
        __pipeline_commit();
    }

    static __device__ void solve(const T *A, const T *B, T *X, int *info, int count) {
        using bfly::device::column_major;
        extern __shared__ __align__(16) char shared[];
        const int own = threadIdx.x / threads;
        const size_t first = size_t{blockIdx.x} * systems, k = first + own;
        Line *lines = reinterpret_cast<Line *>(shared);
        const T *a = copied ? lines[own].at : A + k * N * N;
        Vector x;
        if constexpr (threads == 1)
            x = reinterpret_cast<const Vector *>(B)[min(k, size_t(count - 1))];
        if constexpr (copied) {
            copy(lines, A + first * N * N, count - static_cast<int>(first));
            __pipeline_wait_prior(0);
            __syncthreads();
        }
        if (k >= count)
            return;
        if constexpr (threads == 1) {
            info[k] = Solver::factor(column_major(a, N)).solve(x.at, x.at);
            reinterpret_cast<Vector *>(X)[k] = x;
        } else {
            auto &work = reinterpret_cast<typename Solver::workspace *>(shared + line_bytes)[own];
            info[k] = Solver::factor(column_major(a, N), work).solve(B + k * N, X + k * N);
        }
    }
};

template <class Kernel, class T>
__global__ void __launch_bounds__(Kernel::block, Kernel::resident_blocks)
    solve_plainly(const T *A, const T *B, T *X, int *info, int count) {
    Kernel::solve(A, B, X, info, count);
}

template <class T, int N, int Registers, int Threads = 0>
cudaError_t start_plainly(cudaStream_t stream, const void *A, const void *B, void *X, int *info,
                          int count) {
    using Kernel = PlainKernel<T, N, bfly::device::solver<T, N, BFLY_GENERAL, Threads>, Registers>;
    static const cudaError_t prepared =
        cudaFuncSetAttribute(solve_plainly<Kernel, T>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             Kernel::shared_bytes);
    const int blocks = (count + Kernel::systems - 1) / Kernel::systems;
    solve_plainly<Kernel><<<blocks, Kernel::block, Kernel::shared_bytes, stream>>>(
        static_cast<const T *>(A), static_cast<const T *>(B), static_cast<T *>(X), info, count);
    return prepared != cudaSuccess ? prepared : cudaGetLastError();
}
