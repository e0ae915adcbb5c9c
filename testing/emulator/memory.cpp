// Device and pinned memory. Both are the host's, poisoned at first and with a red zone on each
// side.
#include <cuda_runtime.h>

#include <cstdlib>
#include <map>
#include <mutex>

#include "poison.h"

using namespace emulator;

namespace {

constexpr size_t alignment = 256, max_allocation = size_t{4} << 30;
static_assert(red_zone % alignment == 0);

struct Allocation {
    size_t bytes;
    cudaMemoryType type;
};

std::mutex table;
auto &allocations = *new std::map<const char *, Allocation, std::greater<>>;

cudaError_t allocate(void **memory, size_t bytes, cudaMemoryType type) {
    void *zone = nullptr;
    if (bytes > max_allocation || posix_memalign(&zone, alignment, bytes + 2 * red_zone) != 0)
        return cudaErrorMemoryAllocation;
    poison(zone, bytes + 2 * red_zone);
    char *start = static_cast<char *>(zone) + red_zone;
    const std::lock_guard lock(table);
    allocations[start] = {bytes, type};
    *memory = start;
    return cudaSuccess;
}

cudaError_t release(void *memory, cudaMemoryType type) {
    if (!memory)
        return cudaSuccess;
    char *start = static_cast<char *>(memory);
    const std::lock_guard lock(table);
    const auto found = allocations.find(start);
    if (found == allocations.end() || found->second.type != type)
        return cudaErrorInvalidValue;
    if (!is_intact(start - red_zone) || !is_intact(start + found->second.bytes))
        fault("something wrote just outside an allocation that is now being freed");
    allocations.erase(found);
    std::free(start - red_zone);
    return cudaSuccess;
}

// What is left, from `address` on, of the allocation that holds it.
Allocation rest_of(const void *address) {
    const char *at = static_cast<const char *>(address);
    const std::lock_guard lock(table);
    const auto found = allocations.lower_bound(at);
    if (found == allocations.end() || size_t(at - found->first) >= found->second.bytes)
        return {SIZE_MAX, cudaMemoryTypeUnregistered};
    return {found->second.bytes - (at - found->first), found->second.type};
}

} // namespace

cudaError_t cudaMalloc(void **memory, size_t bytes) {
    return allocate(memory, bytes, cudaMemoryTypeDevice);
}

cudaError_t cudaMallocHost(void **memory, size_t bytes) {
    return allocate(memory, bytes, cudaMemoryTypeHost);
}

cudaError_t cudaFree(void *memory) {
    return release(memory, cudaMemoryTypeDevice);
}

cudaError_t cudaFreeHost(void *memory) {
    return release(memory, cudaMemoryTypeHost);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *address) {
    *attributes = {rest_of(address).type, 0};
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t) {
    if (bytes > rest_of(to).bytes)
        return cudaErrorInvalidValue;
    std::memset(to, byte, bytes);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind, cudaStream_t) {
    if (width == 0 || height == 0)
        return cudaSuccess;
    const auto holds = [=](const void *array, size_t pitch) {
        return width <= pitch && (height - 1) * pitch + width <= rest_of(array).bytes;
    };
    if (!holds(to, to_pitch) || !holds(from, from_pitch))
        return cudaErrorInvalidValue;
    for (size_t row = 0; row < height; row++)
        std::memmove(static_cast<char *>(to) + row * to_pitch,
                     static_cast<const char *>(from) + row * from_pitch, width);
    return cudaSuccess;
}
