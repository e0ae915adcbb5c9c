// Stands in for bfly/device/arch/ptx.cuh, which says what each function means.
#pragma once

#include <cuda_runtime.h>

#include <limits>

#include "halves.h"

#define BFLY_DEVICE __device__ __forceinline__

namespace bfly::device::detail {

constexpr int compiled_architecture = 90;

// ---- The device and the launch. Kernels run one after another.

inline unsigned sm_count() {
    return emulator::sm_count;
}
inline void allow_next_launch() {}
inline void await_previous_kernel() {}

template <class T> T *dynamic_shared() {
    return static_cast<T *>(emulator::dynamic_shared());
}

// ---- Registers

template <class T> T opaque(T value) {
    return value;
}

template <class Real> Real flushed(Real x) {
    return fabs(x) < std::numeric_limits<Real>::min() ? copysign(Real(0), x) : x;
}

inline float rough_reciprocal(float x) {
    return flushed(1 / flushed(x));
}

inline float rough_reciprocal_root(float x) {
    return 1 / sqrtf(flushed(x));
}

// In double precision these instructions read and write only the upper word.
inline double upper_word(double x) {
    return __hiloint2double(__double2hiint(x), 0);
}

inline double rough_reciprocal(double x) {
    return upper_word(flushed(1 / flushed(upper_word(x))));
}

inline double rough_reciprocal_root(double x) {
    return upper_word(1 / sqrt(flushed(upper_word(x))));
}

using emulator::warp_max;

// ---- Memory

inline void prefetch(const void *) {}
inline void prefetch_run(const void *, unsigned) {}

template <class T> void start_copy(T &to, const T *from, bool there) {
    static_assert(sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16);
    emulator::start_copy(&to, there ? from : nullptr, sizeof(T));
}

template <class T> void start_copy(T &to, const T &from) {
    start_copy(to, &from, true);
}

using emulator::commit_copies;

template <int Open> void finish_stages() {
    emulator::finish_stages(Open);
}

inline void finish_copies() {
    commit_copies();
    finish_stages<0>();
}

// ---- FP64 tensor cores

inline void multiply_8x4(double (&c)[2], double a, double b) {
    double *const sums[] = {c};
    emulator::multiply(sums, 1, 1, {{{a}}, {b}});
}

inline void multiply_8x8(double (&c)[2], const double (&a)[2], const double (&b)[2]) {
    double *const sums[] = {c};
    emulator::multiply(sums, 1, 2, {{{a[0], a[1]}}, {b[0], b[1]}});
}

inline void multiply_16x8(double (&c)[2], const double (&a)[2], double (&lower_c)[2],
                          const double (&lower_a)[2], const double (&b)[2]) {
    double *const sums[] = {c, lower_c};
    emulator::multiply(sums, 2, 2, {{{a[0], a[1]}, {lower_a[0], lower_a[1]}}, {b[0], b[1]}});
}

// ---- FP16 tensor cores

inline unsigned to_halves(float first, float second) {
    return emulator::to_half(first) | emulator::to_half(second) << 16;
}

template <int Which> float from_half(unsigned word) {
    return emulator::from_half(word >> 16 * Which & 0xffff);
}

inline void store_planes(unsigned (&to)[4][32], const unsigned (&words)[4]) {
    for (int k = 0; k < 4; k++)
        to[k][emulator::lane()] = words[k];
}

using emulator::load_transposed_planes;
using emulator::multiply_split;

} // namespace bfly::device::detail
