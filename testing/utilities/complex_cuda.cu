// bfly/complex.h under nvcc, on the host and in device code, beside cuComplex.h.
#include <cuComplex.h>
#include <cuda_runtime.h>

#include "complex_cxx.hpp"
#include "harness.h"

static __global__ void evaluate_kernel(precision in, operation op, sample *samples, int count) {
    for (int i = static_cast<int>(threadIdx.x); i < count; i += static_cast<int>(blockDim.x))
        evaluate(in, op, samples[i]);
}

static __global__ void rules_kernel(int *line) {
    *line = broken_rule<cuFloatComplex, cuDoubleComplex>();
}

// One block, on the test's queue.
template <class Kernel, class... Arguments>
static void run(unsigned threads, Kernel kernel, Arguments... arguments) {
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(1);
    config.blockDim = dim3(threads);
    config.stream = static_cast<cudaStream_t>(bfly_queue_stream(test.queue));
    cudaError_t error = cudaLaunchKernelEx(&config, kernel, arguments...);
    (void)CHECK(error == cudaSuccess, "the launch failed: %s", cudaGetErrorString(error));
}

bool subject_evaluate(bool gpu, precision in, operation op, sample *samples, int count) {
    constexpr unsigned threads = 256;
    if (!gpu)
        return evaluate_on_host(in, op, samples, count);
    run(threads, evaluate_kernel, in, op, samples, count);
    return true;
}

void subject_check_rules(bool gpu, int *line) {
    if (gpu)
        run(1, rules_kernel, line);
    else
        *line = broken_rule_on_host<cuFloatComplex, cuDoubleComplex>();
}
