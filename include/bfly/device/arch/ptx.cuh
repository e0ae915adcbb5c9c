// Every line of PTX in the library, and every test of the architecture that is being compiled for.
// The emulator has a file of the same name, which gives these functions the same meaning on a host.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#define BFLY_DEVICE __device__ __forceinline__

namespace bfly::device::detail {

// The architecture that this code is for, such as 90; 0 in the compiler's pass for the host.
#ifdef __CUDA_ARCH__
constexpr int compiled_architecture = __CUDA_ARCH__ / 10;
#else
constexpr int compiled_architecture = 0;
#endif

// ---- The device and the launch

// At least as many as the device has.
BFLY_DEVICE unsigned sm_count() {
    unsigned count;
    asm("mov.u32 %0, %%nsmid;" : "=r"(count));
    return count;
}

// Lets an early launch behind this kernel begin, once every block of this one has said so.
BFLY_DEVICE void allow_next_launch() {
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}

// Waits until the previous kernel in the stream has ended, and its writes can be seen.
BFLY_DEVICE void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
}

// The thread block's dynamic shared memory.
template <class T> __device__ T *dynamic_shared() {
    extern __shared__ __align__(16) char bfly_shared[];
    return reinterpret_cast<T *>(bfly_shared);
}

// ---- Registers

// A value that the compiler must take as it stands, and not work out again from its origins: which
// it would do with 64-bit products for a pointer, or once for a whole loop and then spill.
template <class T> BFLY_DEVICE const T *opaque(const T *pointer) {
    asm volatile("" : "+l"(pointer));
    return pointer;
}
BFLY_DEVICE unsigned opaque(unsigned value) {
    asm volatile("" : "+r"(value));
    return value;
}
BFLY_DEVICE float opaque(float value) {
    asm volatile("" : "+f"(value));
    return value;
}

// 1 / x to about 20 bits, in one instruction. Subnormal numbers count as zero.
BFLY_DEVICE float rough_reciprocal(float x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
BFLY_DEVICE double rough_reciprocal(double x) {
    asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
    return x;
}

// 1 / sqrt(x), likewise.
BFLY_DEVICE float rough_reciprocal_root(float x) {
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
BFLY_DEVICE double rough_reciprocal_root(double x) {
    asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
    return x;
}

// The largest value in the warp. Every lane takes part.
BFLY_DEVICE unsigned warp_max(unsigned value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(~0U, value);
#else
#pragma unroll
    for (int mask = 1; mask < 32; mask *= 2)
        value = max(value, __shfl_xor_sync(~0U, value, mask));
    return value;
#endif
}

// ---- Memory

// An L2 prefetch of the line at `address`.
BFLY_DEVICE void prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// An L2 prefetch of a run of memory, by one thread. Only cards from sm_90 on can make it.
BFLY_DEVICE void prefetch_run([[maybe_unused]] const void *start, [[maybe_unused]] unsigned bytes) {
#if __CUDA_ARCH__ >= 900
    const auto address = reinterpret_cast<uintptr_t>(start), skipped = -address % 16;
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(address + skipped),
                 "r"((bytes - static_cast<unsigned>(skipped)) / 16 * 16));
#endif
}

// An asynchronous copy of 4, 8 or 16 bytes from global to shared memory. It goes through L1, which
// joins the requests of lanes that read one line.
template <class T> BFLY_DEVICE void start_copy(T &to, const T &from) {
#if __CUDA_ARCH__ >= 800
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(&to));
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(&from),
                 "n"(sizeof(T))
                 : "memory");
#else
    to = from;
#endif
}

// The same, or zero if the scalar is not `there`.
template <class T> BFLY_DEVICE void start_copy(T &to, const T *from, bool there) {
#if __CUDA_ARCH__ >= 800
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(&to));
    asm volatile("{.reg .pred absent; setp.eq.u32 absent, %3, 0; cp.async.ca.shared.global [%0], "
                 "[%1], %2, absent;}" ::"r"(address),
                 "l"(from), "n"(sizeof(T)), "r"(+there)
                 : "memory");
#else
    to = there ? *from : T{};
#endif
}

// Waits for all of the thread's copies.
BFLY_DEVICE void finish_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// Makes a stage of the copies that the thread has started since its last stage.
BFLY_DEVICE void commit_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits for all of the thread's stages but the latest `Open`.
template <int Open> BFLY_DEVICE void finish_stages() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(Open) : "memory");
#endif
}

// ---- FP64 tensor cores, from sm_80 on. Every lane takes part.
//
// Lane 4 g + t holds entry (g, t) of a left factor and (t, g) of a right one, with 4 added to t for
// its second entry; and entries (g, 2 t) and (g, 2 t + 1) of a sum.

// c += a b, for 8 x 4 times 4 x 8.
BFLY_DEVICE void multiply_8x4(double (&c)[2], double a, double b) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(c[0]), "+d"(c[1])
        : "d"(a), "d"(b));
}

// c += a b, for 8 x 8 times 8 x 8.
BFLY_DEVICE void multiply_8x8(double (&c)[2], const double (&a)[2], const double (&b)[2]) {
    multiply_8x4(c, a[0], b[0]);
    multiply_8x4(c, a[1], b[1]);
}

// Two such products with one right factor, which Hopper makes in the time of one.
BFLY_DEVICE void multiply_16x8(double (&c)[2], const double (&a)[2], double (&lower_c)[2],
                               const double (&lower_a)[2], const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(lower_c[0]), "+d"(lower_c[1])
        : "d"(a[0]), "d"(lower_a[0]), "d"(a[1]), "d"(lower_a[1]), "d"(b[0]), "d"(b[1]));
#else
    multiply_8x8(c, a, b);
    multiply_8x8(lower_c, lower_a, b);
#endif
}

// ---- FP16 tensor cores, from sm_80 on. A word holds two halves, and a plane of 8 x 8 halves is a
// word in each lane: lane 4 g + t has entries (g, 2 t) and (g, 2 t + 1).

// The nearest halves.
BFLY_DEVICE unsigned to_halves(float first, float second) {
    unsigned word;
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(word) : "f"(first), "f"(second));
    return word;
}

template <int Which> BFLY_DEVICE float from_half(unsigned word) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(static_cast<unsigned short>(word >> 16 * Which)));
    return value;
}

// to[k][lane] = words[k], in shared memory. Every lane takes part, here and below.
BFLY_DEVICE void store_planes(unsigned (&to)[4][32], const unsigned (&words)[4]) {
    const unsigned lane = threadIdx.x % 32;
#if __CUDA_ARCH__ >= 900
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to)) + 16 * lane;
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(address),
                 "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3])
                 : "memory");
#else
#pragma unroll
    for (int k = 0; k < 4; k++)
        to[k][lane] = words[k];
#endif
}

// The transposes of four planes in shared memory.
BFLY_DEVICE void load_transposed_planes(unsigned (&words)[4], const unsigned (&from)[4][32]) {
    const auto address =
        static_cast<unsigned>(__cvta_generic_to_shared(from)) + 16 * (threadIdx.x % 32);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
}

// [c01; c23] += [a0 a2; a1 a3] [b0; b1], in planes, of which b's come transposed. The sums are
// rounded towards zero.
BFLY_DEVICE void multiply_halves(float (&c)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// The same for a = leading + rest and b = b[0, 1] + b[2, 3], without the product of the two rests.
BFLY_DEVICE void multiply_split(float (&c)[4], const unsigned (&leading)[4],
                                const unsigned (&rest)[4], const unsigned (&b)[4]) {
    multiply_halves(c, rest, b[0], b[1]);
    multiply_halves(c, leading, b[2], b[3]);
    multiply_halves(c, leading, b[0], b[1]);
}

} // namespace bfly::device::detail
