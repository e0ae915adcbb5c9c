// Launches: what a card would refuse, and the loop over thread blocks.
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

#include "block.h"
#include "poison.h"

// Every __shared__ variable lies between these: see shared.ld.
extern "C" uint64_t emulator_shared_begin[], emulator_shared_end[];

namespace emulator {
namespace {

constexpr int default_shared_bytes = 48 << 10;

struct Kernel {
    int max_dynamic_bytes = 0; // until it is set
    bool launched = false;
};

std::mutex device; // held while a kernel runs
auto &kernels = *new std::map<const void *, Kernel>;

bool is_within(dim3 shape, dim3 most) {
    return shape.x - 1 < most.x && shape.y - 1 < most.y && shape.z - 1 < most.z;
}

bool is_valid(dim3 grid, dim3 block) {
    return is_within(grid, {INT32_MAX, 65535, 65535}) &&
           is_within(block, {max_threads, max_threads, 64}) &&
           block.x * block.y * block.z <= max_threads;
}

// Poisons the __shared__ variables. Returns how many bytes of them had been written.
size_t poison_static_shared() {
    size_t words = 0;
    for (uint64_t *word = emulator_shared_begin; word != emulator_shared_end; word++)
        words += std::exchange(*word, ~uint64_t{0}) != ~uint64_t{0};
    return words * sizeof(uint64_t);
}

// Appends the kernel's address, as nm shows it, to the file that BFLY_EMULATOR_LOG names.
void log_launch(const void *kernel) {
    const char *path = std::getenv("BFLY_EMULATOR_LOG");
    if (!path)
        return;
    Dl_info object;
    FILE *log = std::fopen(path, "a");
    if (!log || !dladdr(kernel, &object))
        fault("cannot write to BFLY_EMULATOR_LOG");
    std::fprintf(log, "%016tx\n",
                 static_cast<const char *>(kernel) - static_cast<const char *>(object.dli_fbase));
    std::fclose(log);
}

} // namespace

cudaError_t launch(const cudaLaunchConfig_t &config, Call call) {
    const std::lock_guard lock(device);
    Kernel &kernel = kernels[call.kernel];
    if (!call.kernel || !is_valid(config.gridDim, config.blockDim))
        return cudaErrorInvalidConfiguration;
    const bool opted_in = kernel.max_dynamic_bytes > 0;
    const size_t limit = opted_in ? card()->shared_bytes : default_shared_bytes;
    if (config.dynamicSmemBytes > (opted_in ? size_t(kernel.max_dynamic_bytes) : limit))
        return cudaErrorLaunchOutOfResources;
    if (!std::exchange(kernel.launched, true)) {
        log_launch(call.kernel);
        poison_static_shared();
    }
    bool trapped = false;
    gridDim = config.gridDim;
    blockDim = config.blockDim;
    for (blockIdx.z = 0; blockIdx.z < gridDim.z; blockIdx.z++)
        for (blockIdx.y = 0; blockIdx.y < gridDim.y; blockIdx.y++)
            for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++)
                trapped |= !run_block(call, config.dynamicSmemBytes);
    // The kernel has at least as much static shared memory as it wrote.
    const size_t static_bytes = poison_static_shared();
    const bool fits =
        static_bytes <= default_shared_bytes && static_bytes + config.dynamicSmemBytes <= limit;
    if (trapped)
        return cudaErrorLaunchFailure;
    return fits ? cudaSuccess : cudaErrorLaunchOutOfResources;
}

} // namespace emulator

using namespace emulator;

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *kernel) {
    const std::lock_guard lock(device);
    const int architecture = card()->architecture;
    *attributes = {0, kernels[kernel].max_dynamic_bytes, architecture, architecture};
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute, int value) {
    const std::lock_guard lock(device);
    if (value < 0 || value > card()->shared_bytes)
        return cudaErrorInvalidValue;
    kernels[kernel].max_dynamic_bytes = value;
    return cudaSuccess;
}
