// How the solver's kernels move scalars: in packets, ahead of need, or without waiting.
#pragma once

#include "cuda/solver/scalar.cuh"

namespace bfly::cuda {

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

// *address, for memory that is global.
template <class T> BFLY_DEVICE T in_global(const T *address) {
    __builtin_assume(__isGlobal(address));
    return *address;
}

// Asks for the bytes at `address` to be brought into the cache.
BFLY_DEVICE void prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// Sixteen bytes of consecutive scalars, moved by one instruction.
template <class T> struct alignas(16) Packet {
    static constexpr int size = 16 / sizeof(T);
    T at[size];
};

template <class T> BFLY_DEVICE void unpack(T *to, Packet<T> packet) {
#pragma unroll
    for (int k = 0; k < Packet<T>::size; k++)
        to[k] = packet.at[k];
}

template <class T> BFLY_DEVICE Packet<T> pack(const T *from) {
    Packet<T> packet;
#pragma unroll
    for (int k = 0; k < Packet<T>::size; k++)
        packet.at[k] = from[k];
    return packet;
}

// Copies from global to shared memory, where the device can without holding up the thread. The
// copy goes through the first cache, which joins the requests of lanes that read one line.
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
    to = there ? *from : T(0);
#endif
}

BFLY_DEVICE void finish_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

} // namespace bfly::cuda
