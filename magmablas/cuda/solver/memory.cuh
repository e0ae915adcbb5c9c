// How the solver's kernels move scalars: in packets, ahead of need, or without waiting.
#pragma once

#include "cuda/solver/scalar.cuh"

namespace bfly::cuda {

// *address, for memory that is global.
template <class T> BFLY_DEVICE T in_global(const T *address) {
    __builtin_assume(__isGlobal(address));
    return *address;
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

} // namespace bfly::cuda
