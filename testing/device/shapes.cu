// The test kernels of one scalar type (LETTER). Between them, the four types have each first route
// with each kind of group and both kinds of solve.
#include "shapes.h"

#include <bfly/device.cuh>

namespace {

using namespace bfly::device;

// Beside idlers, every other group of a warp works, or the first half of a block.
template <int Threads> struct Places {
    static constexpr int groups = Threads < 32 ? 32 / Threads : 1;
    static constexpr int threads = groups * Threads;
};

// One thread has its operands in registers. A group reads them where they lie.
template <class T, int N, bool InRegisters> struct Held {
    T entries[N];

    __device__ explicit Held(const T *from) {
#pragma unroll
        for (int i = 0; i < N; i++)
            entries[i] = from[i];
    }
    __device__ const T *data() const {
        return entries;
    }
};
template <class T, int N> struct Held<T, N, false> {
    const T *entries;

    __device__ explicit Held(const T *from) : entries(from) {}
    __device__ const T *data() const { return entries; }
};

template <class T, int N, class Solver, bool ByVectors>
__global__ void __launch_bounds__(2 * Places<Solver::threads>::threads) solve_all(device_job job) {
    constexpr int threads = Solver::threads, groups = Places<threads>::groups;
    const int thread = threadIdx.x + blockDim.x * threadIdx.y, rank = thread % threads;
    const int spread = job.with_idlers ? 2 : 1, group = thread / threads / spread;
    const int k = blockIdx.x * groups + group;
    if (thread / threads % spread != 0 || k >= job.count || (job.with_deserter && rank == 1))
        return;
    const Held<T, N * N, threads == 1> a(static_cast<const T *>(job.A) + k * N * N);
    auto &work = detail::dynamic_shared<typename Solver::workspace>()[group];
    auto factors = Solver::factor(column_major(a.data(), N), work, job.tolerance);

    const int width = ByVectors || job.one_by_one ? 1 : job.nrhs;
    int worst = BFLY_SOLVED;
    report all = {};
    for (int j = 0; j < job.nrhs; j += width) {
        const T *b = static_cast<const T *>(job.B) + (k * job.nrhs + j) * N;
        T *x = static_cast<T *>(job.X) + (k * job.nrhs + j) * N;
        report own;
        if constexpr (ByVectors)
            worst = max(worst, factors.solve(b, x, &own));
        else
            worst = max(worst, factors.solve(column_major(b, N), column_major(x, N), width, &own));
        all = {own.error <= all.error ? all.error : own.error,
               own.backward_error <= all.backward_error ? all.backward_error : own.backward_error,
               own.route, max(own.refinements, all.refinements)};
    }
    if (rank == k % threads) { // any thread will do
        job.info[k] = worst;
        job.errors[k] = all.error;
        job.details[k] = {all.backward_error, static_cast<int16_t>(all.route),
                          static_cast<int16_t>(all.refinements)};
    }
}

// Blocks have two dimensions.
template <class T, int N, class Solver, bool ByVectors> const char *run(const device_job *job) {
    using Block = Places<Solver::threads>;
    constexpr unsigned width = 8;
    const auto kernel = solve_all<T, N, Solver, ByVectors>;
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3((job->count + Block::groups - 1) / Block::groups);
    config.blockDim = dim3(width, Block::threads * (job->with_idlers ? 2 : 1) / width);
    config.dynamicSmemBytes = Block::groups * Solver::shared_bytes;
    cudaError_t error = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                             static_cast<int>(config.dynamicSmemBytes));
    if (error == cudaSuccess)
        error = cudaLaunchKernelEx(&config, kernel, *job);
    if (error == cudaSuccess)
        error = cudaDeviceSynchronize();
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

constexpr bfly_structure general = BFLY_GENERAL, definite = BFLY_POSITIVE_DEFINITE;
constexpr bool vectors = true, matrices = false;
constexpr int fastest = 0;

template <class T, int N, bfly_structure Structure, int Threads, bool ByVectors>
constexpr device_shape shape() {
    using Solver = solver<T, N, Structure, Threads>;
    return {N, Structure, Solver::threads, ByVectors, run<T, N, Solver, ByVectors>};
}

// clang-format off
#if LETTER == 's'
using T = float;
const device_shape shapes[] = {
    shape<T,  1, general,  1,       matrices>(),
    shape<T,  8, general,  1,       vectors>(),
    shape<T,  5, definite, 1,       matrices>(),
    shape<T, 16, general,  fastest, vectors>(),
    shape<T, 30, definite, fastest, matrices>(),
    shape<T, 37, general,  64,      matrices>(), {}};
#define SHAPES device_shapes_S
#elif LETTER == 'd'
using T = double;
const device_shape shapes[] = {
    shape<T,  3, general,  1,       matrices>(),
    shape<T,  5, general,  2,       vectors>(),
    shape<T, 10, general,  fastest, matrices>(),
    shape<T,  6, definite, 1,       vectors>(),
    shape<T, 19, general,  fastest, matrices>(),
    shape<T, 63, general,  32,      matrices>(),
    shape<T, 64, definite, fastest, vectors>(), {}};
#define SHAPES device_shapes_D
#elif LETTER == 'c'
using T = bfly::complex<float>;
const device_shape shapes[] = {
    shape<T,  4, general,  1,       vectors>(),
    shape<T,  3, definite, 4,       matrices>(),
    shape<T,  4, definite, 1,       matrices>(),
    shape<T, 16, definite, 32,      matrices>(),
    shape<T, 23, general,  32,      matrices>(),
    shape<T, 64, general,  fastest, vectors>(), {}};
#define SHAPES device_shapes_C
#else
using T = bfly::complex<double>;
const device_shape shapes[] = {
    shape<T,  3, general,  1,       matrices>(),
    shape<T,  2, definite, 1,       vectors>(),
    shape<T,  8, general,  fastest, vectors>(),
    shape<T, 11, definite, fastest, vectors>(),
    shape<T, 48, general,  256,     matrices>(), {}};
#define SHAPES device_shapes_Z
#endif
// clang-format on

} // namespace

const device_shape *const SHAPES = shapes;
