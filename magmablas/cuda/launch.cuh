// What every CUDA operation does around its kernels: switch device, launch, and report errors.
#pragma once

#include "bfly/device/arch/collectives.cuh"
#include "common/error.h"
#include "common/types.h"
#include "cuda/device.cuh"

namespace bfly::cuda {

using namespace device::detail;

constexpr int64_t max_blocks = 0x7fffffff;     // of grid.x
constexpr size_t max_static_shared = 28 << 10; // bytes, in any kernel

// Turns a CUDA error into a status and a message that says what was being done.
inline bfly_status check(cudaError_t error, const char *doing) {
    if (error == cudaSuccess)
        return BFLY_SUCCESS;
    cudaGetLastError(); // so that it is not reported again
    return bfly_fail(error == cudaErrorMemoryAllocation ? BFLY_ERROR_MEMORY : BFLY_ERROR_DEVICE,
                     "CUDA failed while %s: %s", doing, cudaGetErrorString(error));
}

inline cudaStream_t stream_of(bfly_context context) {
    return static_cast<cudaStream_t>(context.stream);
}

inline int attribute(bfly_context context, cudaDeviceAttr which) {
    int value = 0;
    cudaDeviceGetAttribute(&value, which, context.device);
    return value;
}

struct Launch {
    dim3 blocks;
    dim3 threads;
    size_t shared_bytes = 0;
    bool early = false; // the kernel begins with await_previous_kernel(), so it may start sooner
};

// Queues a kernel on the context's device and stream.
template <class... Parameters, class... Arguments>
bfly_status launch(bfly_context context, Launch shape, void (*kernel)(Parameters...),
                   const Arguments &...arguments) {
    constexpr size_t default_shared_limit = 48 << 10;
    constexpr int first_early_version = 90; // in older code, await_previous_kernel() is empty
    OnDevice scope(context.device);
    const bool large = shape.shared_bytes + max_static_shared > default_shared_limit;
    cudaFuncAttributes function{};
    if (large || shape.early)
        BFLY_TRY(check(cudaFuncGetAttributes(&function, kernel), "loading a kernel"));
    if (large && shape.shared_bytes > static_cast<size_t>(function.maxDynamicSharedSizeBytes)) {
        // Always the device's limit, since other threads may launch this kernel with other sizes.
        int limit = attribute(context, cudaDevAttrMaxSharedMemoryPerBlockOptin) -
                    static_cast<int>(function.sharedSizeBytes);
        BFLY_TRY(
            check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, limit),
                  "reserving shared memory"));
    }
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config{};
    config.gridDim = shape.blocks;
    config.blockDim = shape.threads;
    config.dynamicSmemBytes = shape.shared_bytes;
    config.stream = stream_of(context);
    config.attrs = &early;
    config.numAttrs = shape.early && function.ptxVersion >= first_early_version ? 1 : 0;
    return check(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

} // namespace bfly::cuda
