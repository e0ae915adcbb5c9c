// A thread block solves SYSTEMS packed systems with cuSolverDx, in shared memory. X starts
// as B. build.py gives the macros, and links solve(). It is cuSolverDx's function for one thread if
// there is a thread to each system, and else its function for a block.
#include <cuda_pipeline.h>

using T = SCALAR;
constexpr unsigned N = ORDER;

#if DEFINITE
extern "C" __device__ void solve(T *a, T *b, int *info);
__device__ void solve(T *a, int *, T *b, int *info) {
    solve(a, b, info);
}
#else
extern "C" __device__ void solve(T *a, int *pivots, T *b, int *info);
#endif

// Lone threads keep clear of each other's banks by one element after each system, and a block by
// one after each column.
constexpr bool lone = SYSTEMS == THREADS;
constexpr unsigned a_run = lone ? N * N : N, a_pitch = a_run + PADDING;
constexpr unsigned b_pitch = lone ? N + PADDING : N;

template <unsigned Length, unsigned Run, unsigned Pitch, bool OnlyLower>
__device__ __forceinline__ void start_copy(T *to, const T *from, unsigned end) {
    __builtin_assume(threadIdx.x < THREADS);
    constexpr unsigned packet = Run == Pitch && Run * sizeof(T) % 16 == 0 ? 16 / sizeof(T) : 1;
#pragma unroll 16
    for (unsigned first = 0; first < Length; first += THREADS * packet)
        if (const unsigned e = first + threadIdx.x * packet;
            e < end && (!OnlyLower || e % N + packet > e / N % N))
            __pipeline_memcpy_async(to + e / Run * Pitch + e % Run, from + e, packet * sizeof(T));
}

__device__ __forceinline__ void start_copies(T *a, T *b, const T *A, const T *B, unsigned systems) {
    start_copy<SYSTEMS * N * N, a_run, a_pitch, DEFINITE && !lone>(a, A, systems * N * N);
    start_copy<SYSTEMS * N, N, b_pitch, false>(b, B, systems * N);
}

// The last block of a batch may solve rubbish beside its systems, which it does not store.
extern "C" __global__ void __launch_bounds__(THREADS) peer(const T *A, T *X, int *info, int count) {
    extern __shared__ __align__(16) char shared[];
    constexpr unsigned a_length = (SYSTEMS * N * N / a_run * a_pitch + 3) / 4 * 4;
    T *a = reinterpret_cast<T *>(shared), *b = a + a_length;
    const size_t first = size_t{blockIdx.x} * SYSTEMS;
    const unsigned systems = min(count - blockIdx.x * SYSTEMS, SYSTEMS);
    if (systems == SYSTEMS)
        start_copies(a, b, A + first * N * N, X + first * N, SYSTEMS);
    else
        start_copies(a, b, A + first * N * N, X + first * N, systems);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    if constexpr (lone) {
        int pivots[N], status = 0;
        solve(a + threadIdx.x * a_pitch, pivots, b + threadIdx.x * b_pitch, &status);
        if (threadIdx.x < systems)
            info[first + threadIdx.x] = status;
        __syncthreads();
    } else {
        int *statuses = reinterpret_cast<int *>(b + SYSTEMS * N);
        solve(a, statuses + SYSTEMS, b, statuses);
        __syncthreads();
        if (threadIdx.x < systems)
            info[first + threadIdx.x] = statuses[threadIdx.x];
    }
    for (unsigned e = threadIdx.x; e < systems * N; e += THREADS)
        X[first * N + e] = b[e / N * b_pitch + e % N];
}
