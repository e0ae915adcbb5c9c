// CUDA's keywords and intrinsics, in plain C++.
#pragma once

// CUDA's are within 2 ulps. glibc's are not, at huge angles, so trigonometry.cpp replaces them.
extern "C" {
double sin(double) noexcept asm("emulator_sin");
double cos(double) noexcept asm("emulator_cos");
void sincos(double, double *, double *) noexcept asm("emulator_sincos");
}

#include <math.h>

#include <cstring>
#include <type_traits>

#include "emulator.h"

// ---- Keywords. A tag becomes part of a symbol's name, even in a template, where GCC ignores a
// section attribute. shared.ld gathers the variables by it, and `unlaunched` lists the kernels.

#define __global__ __attribute__((abi_tag("kernel")))
#define __shared__ static __attribute__((abi_tag("shared")))
#define __device__
#define __host__
#define __forceinline__ inline
#define __noinline__
#define __grid_constant__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(fact) ((fact) ? (void)0 : emulator::fault("it is false that " #fact))

struct alignas(8) float2 {
    float x, y;
};
struct alignas(16) double2 {
    double x, y;
};

namespace emulator {

// The leading bytes of `from`, with zeros after them.
template <class To, class From> To bits_as(From from) {
    To to{};
    std::memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

inline unsigned lane() {
    return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warp_size;
}

} // namespace emulator

// ---- Arithmetic

template <class A, class B, class T = std::common_type_t<A, B>> constexpr T min(A a, B b) {
    if constexpr (std::is_floating_point_v<T>)
        return fmin(T(a), T(b));
    else
        return T(b) < T(a) ? T(b) : T(a);
}
template <class A, class B, class T = std::common_type_t<A, B>> constexpr T max(A a, B b) {
    if constexpr (std::is_floating_point_v<T>)
        return fmax(T(a), T(b));
    else
        return T(a) < T(b) ? T(b) : T(a);
}

// clang-format off
inline float __frcp_rn(float x) { return 1 / x; }
inline double __drcp_rn(double x) { return 1 / x; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline float __fadd_rn(float a, float b) { return a + b; }
inline double __dadd_rn(double a, double b) { return a + b; }
inline int __ffs(unsigned bits) { return __builtin_ffs(static_cast<int>(bits)); }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }

inline unsigned __float_as_uint(float x) { return emulator::bits_as<unsigned>(x); }
inline float __uint_as_float(unsigned bits) { return emulator::bits_as<float>(bits); }
inline long long __double_as_longlong(double x) { return emulator::bits_as<long long>(x); }
inline int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
inline double __hiloint2double(unsigned high, unsigned low) {
    return emulator::bits_as<double>(uint64_t{high} << 32 | low);
}

// ---- Memory. A thread is never interrupted, so every update is atomic.

inline bool __isGlobal(const void *) { return true; }
inline void __threadfence() {}
template <class T> T __ldcg(const T *address) { return *address; }
template <class T> T __ldcs(const T *address) { return *address; }
// clang-format on

template <class T> T atomicExch(T *address, std::common_type_t<T> value) {
    const T old = *address;
    *address = value;
    return old;
}
template <class T> T atomicAdd(T *address, std::common_type_t<T> value) {
    return atomicExch(address, *address + value);
}
template <class T> T atomicOr(T *address, std::common_type_t<T> value) {
    return atomicExch(address, *address | value);
}
template <class T> T atomicMax(T *address, std::common_type_t<T> value) {
    return atomicExch(address, max(*address, value));
}

[[noreturn]] inline void __trap() {
    emulator::trap();
}

// ---- Warps

inline void __syncwarp(unsigned mask = ~0U) {
    emulator::sync_warp(mask);
}

template <class T> T __shfl_sync(unsigned mask, T value, int from, int width = 32) {
    using namespace emulator;
    static_assert(std::is_arithmetic_v<T>);
    const unsigned source = (lane() & -width) | (from & (width - 1));
    return bits_as<T>(shuffle(mask, bits_as<uint64_t>(value), source));
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, int lane_mask) {
    return __shfl_sync(mask, value, static_cast<int>(emulator::lane()) ^ lane_mask);
}

inline unsigned __ballot_sync(unsigned mask, int vote) {
    return emulator::ballot(mask, vote);
}
inline int __any_sync(unsigned mask, int vote) {
    return emulator::ballot(mask, vote) != 0;
}
inline int __all_sync(unsigned mask, int vote) {
    return emulator::ballot(mask, !vote) == 0;
}

// ---- Thread blocks

inline void __syncthreads(int line = __builtin_LINE()) {
    emulator::barrier(false, line);
}
inline int __syncthreads_count(int vote, int line = __builtin_LINE()) {
    return emulator::barrier(vote, line);
}
inline int __syncthreads_or(int vote, int line = __builtin_LINE()) {
    return emulator::barrier(vote, line) != 0;
}
inline int __syncthreads_and(int vote, int line = __builtin_LINE()) {
    return emulator::barrier(!vote, line) == 0;
}

// This one may be reached at different places in the code: what must agree is its number.
inline void __barrier_sync(int number) {
    emulator::barrier(false, -number);
}
