// CUDA's devices, streams, memory and copies.
#include <algorithm>
#include <cstdio>
#include <cstring>

#include "cuda/launch.cuh"

namespace bfly::cuda {
namespace {

// ---- Kernels -----------------------------------------------------------------------------------

// Threads step through an array by the size of the grid.
Launch grid_for(int64_t count) {
    constexpr int64_t threads = 256, most_blocks = 2048;
    return {static_cast<unsigned>(std::min(ceil_div(count, threads), most_blocks)),
            static_cast<unsigned>(threads)};
}

__device__ int64_t first_item() {
    return int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ int64_t item_step() {
    return int64_t{gridDim.x} * blockDim.x;
}

__global__ void set_pointers_kernel(void **pointers, char *base, int64_t stride, int64_t count) {
    for (int64_t k = first_item(); k < count; k += item_step())
        pointers[k] = base + k * stride;
}

// A value of up to 16 bytes.
struct Words {
    static constexpr int most = 4;
    uint32_t word[most];
    int count;
};

__global__ void fill_kernel(uint32_t *array, const int64_t *index, int64_t count, Words value) {
    for (int64_t k = first_item(); k < count; k += item_step())
        for (int w = 0; w < Words::most; w++)
            if (w < value.count)
                array[index[k] * value.count + w] = value.word[w];
}

// `found` lies across the bus, so a block writes it at most once.
__global__ void find_nonzero_kernel(const int *values, int64_t count, int *found) {
    int any = 0;
    for (int64_t k = first_item(); k < count; k += item_step())
        any |= values[k];
    if (__syncthreads_or(any) && threadIdx.x == 0)
        *found = 1;
}

constexpr int stretch_threads = 256;

// A block takes one stretch.
__global__ void copy_nonzero_kernel(const int *values, int64_t count, int *copy, int *flags) {
    constexpr int share = BFLY_STRETCH / stretch_threads;
    const int64_t first = int64_t{blockIdx.x} * BFLY_STRETCH + threadIdx.x;
    int own[share], any = 0;
    for (int i = 0; i < share; i++) {
        const int64_t k = first + i * stretch_threads;
        own[i] = k < count ? values[k] : 0;
        any |= own[i];
    }
    if (!__syncthreads_or(any))
        return;
    for (int i = 0; i < share; i++)
        if (first + i * stretch_threads < count)
            copy[first + i * stretch_threads] = own[i];
    if (threadIdx.x == 0)
        flags[blockIdx.x] = 1;
}

bfly_status set_pointers(bfly_context context, void **pointers, void *base, int64_t stride_bytes,
                         int64_t count) {
    return launch(context, grid_for(count), set_pointers_kernel, pointers,
                  static_cast<char *>(base), stride_bytes, count);
}

bfly_status fill(bfly_context context, void *array, const int64_t *index, int64_t count,
                 const void *value, size_t bytes) {
    Words words{{}, static_cast<int>(bytes / sizeof(uint32_t))};
    std::memcpy(words.word, value, bytes);
    return launch(context, grid_for(count), fill_kernel, static_cast<uint32_t *>(array), index,
                  count, words);
}

bfly_status find_nonzero(bfly_context context, const int *values, int64_t count, int *found) {
    return launch(context, grid_for(count), find_nonzero_kernel, values, count, found);
}

bfly_status copy_nonzero(bfly_context context, const int *values, int64_t count, int *copy,
                         int *flags) {
    const Launch shape = {dim3(ceil_div<int64_t>(count, BFLY_STRETCH)), dim3(stretch_threads)};
    return launch(context, shape, copy_nonzero_kernel, values, count, copy, flags);
}

// ---- Devices and streams -----------------------------------------------------------------------

int device_count() {
    int count = 0;
    if (cudaGetDeviceCount(&count) == cudaSuccess)
        return count;
    cudaGetLastError();
    return 0;
}

bfly_status usable(cudaError_t error, int device) {
    if (error == cudaSuccess)
        return BFLY_SUCCESS;
    cudaGetLastError();
    return bfly_fail(BFLY_ERROR_NO_DEVICE, "CUDA device %d is unusable: %s", device,
                     error == cudaErrorInsufficientDriver
                         ? "there is no NVIDIA driver, or it is too old for this build"
                         : cudaGetErrorString(error));
}

bfly_status lacks_code(int device, const cudaDeviceProp &card) {
    const int architecture = 10 * card.major + card.minor;
    cudaGetLastError();
    return bfly_fail(
        BFLY_ERROR_NO_DEVICE,
        "CUDA device %d is unusable: this bfly has no code for the %s (sm_%d). Rebuild "
        "it with -DCMAKE_CUDA_ARCHITECTURES=%d, or CUDAARCHS=%d for pip and ./run",
        device, card.name, architecture, architecture, architecture);
}

bfly_status identify(int device, char *name, size_t name_size) {
    int count = 0;
    BFLY_TRY(usable(cudaGetDeviceCount(&count), device));
    if (device >= count)
        return bfly_fail(BFLY_ERROR_NO_DEVICE, "there is no CUDA device %d: this machine has %d",
                         device, count);
    cudaDeviceProp properties{};
    BFLY_TRY(usable(cudaGetDeviceProperties(&properties, device), device));
    OnDevice scope(device);
    cudaFuncAttributes function{}; // loading a kernel shows whether there is code for this card
    const cudaError_t error = cudaFuncGetAttributes(&function, find_nonzero_kernel);
    if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction ||
        error == cudaErrorUnsupportedPtxVersion)
        return lacks_code(device, properties);
    BFLY_TRY(usable(error, device));
    std::snprintf(name, name_size, "%s", properties.name);
    return BFLY_SUCCESS;
}

bfly_status select_device(int device) {
    return usable(cudaSetDevice(device), device);
}

bfly_status stream_create(bfly_context *context) {
    OnDevice scope(context->device);
    cudaStream_t stream = nullptr;
    BFLY_TRY(check(cudaStreamCreate(&stream), "creating a stream"));
    context->stream = stream;
    return BFLY_SUCCESS;
}

void stream_destroy(bfly_context context) {
    OnDevice scope(context.device);
    cudaStreamDestroy(stream_of(context));
}

bfly_status sync(bfly_context context) {
    OnDevice scope(context.device);
    return check(cudaStreamSynchronize(stream_of(context)), "running a queue's work");
}

bfly_status order(bfly_context earlier, bfly_context later) {
    OnDevice scope(earlier.device);
    cudaEvent_t event = nullptr;
    BFLY_TRY(check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event"));
    cudaError_t error = cudaEventRecord(event, stream_of(earlier));
    if (error == cudaSuccess)
        error = cudaStreamWaitEvent(stream_of(later), event, 0);
    cudaEventDestroy(event); // CUDA keeps it until the wait is over
    return check(error, "ordering two streams");
}

// ---- Memory ------------------------------------------------------------------------------------

bfly_status allocate(bfly_context context, bfly_memory kind, size_t bytes, void **memory) {
    OnDevice scope(context.device);
    return kind == BFLY_MEMORY_PINNED
               ? check(cudaMallocHost(memory, bytes), "allocating pinned memory")
               : check(cudaMalloc(memory, bytes), "allocating device memory");
}

void release(bfly_context context, bfly_memory kind, void *memory) {
    OnDevice scope(context.device);
    if (kind == BFLY_MEMORY_PINNED)
        cudaFreeHost(memory);
    else
        cudaFree(memory);
}

bfly_memory locate(bfly_context context, const void *memory) {
    OnDevice scope(context.device);
    cudaPointerAttributes pointer{};
    if (cudaPointerGetAttributes(&pointer, memory) != cudaSuccess) {
        // The device has failed. The call's next step says how, which is more use than a guess.
        cudaGetLastError();
        return BFLY_MEMORY_DEVICE;
    }
    switch (pointer.type) {
    case cudaMemoryTypeDevice:
        return pointer.device == context.device ? BFLY_MEMORY_DEVICE : BFLY_MEMORY_FOREIGN;
    case cudaMemoryTypeManaged:
        return BFLY_MEMORY_DEVICE;
    case cudaMemoryTypeHost:
        return BFLY_MEMORY_PINNED;
    default:
        return BFLY_MEMORY_HOST;
    }
}

bfly_status copy(bfly_context context, void *to, size_t to_pitch, const void *from,
                 size_t from_pitch, size_t run_bytes, size_t runs) {
    constexpr size_t max_pitch = INT32_MAX; // of a two-dimensional copy
    OnDevice scope(context.device);
    cudaStream_t stream = stream_of(context);
    if (to_pitch == run_bytes && from_pitch == run_bytes) {
        run_bytes *= runs;
        runs = 1;
    }
    if (runs > 1 && std::max(to_pitch, from_pitch) <= max_pitch)
        return check(cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, run_bytes, runs,
                                       cudaMemcpyDefault, stream),
                     "copying");
    for (size_t run = 0; run < runs; run++)
        BFLY_TRY(check(cudaMemcpyAsync(static_cast<char *>(to) + run * to_pitch,
                                       static_cast<const char *>(from) + run * from_pitch,
                                       run_bytes, cudaMemcpyDefault, stream),
                       "copying"));
    return BFLY_SUCCESS;
}

} // namespace
} // namespace bfly::cuda

const bfly_runtime_ops bfly_cuda_runtime = {
    bfly::cuda::device_count,   bfly::cuda::identify,     bfly::cuda::stream_create,
    bfly::cuda::stream_destroy, bfly::cuda::sync,         bfly::cuda::order,
    bfly::cuda::allocate,       bfly::cuda::release,      bfly::cuda::locate,
    bfly::cuda::copy,           bfly::cuda::set_pointers, bfly::cuda::fill,
    bfly::cuda::find_nonzero,   bfly::cuda::copy_nonzero, bfly::cuda::current_device,
    bfly::cuda::select_device,
};
