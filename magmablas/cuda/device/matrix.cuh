// Matrices in memory, and the loads that read them.
#pragma once

#include "cuda/device/scalar.cuh"

namespace bfly::cuda {

// One matrix of a view.
template <class T, class Index = int64_t> struct Matrix {
    T *data;
    Index row, col;

    BFLY_DEVICE T &operator()(int i, int j) const { return data[i * row + j * col]; }
    BFLY_DEVICE Matrix transposed() const { return {data, col, row}; }
};

// The part of m whose first entry is m(i, j).
template <class M> BFLY_DEVICE M corner(M m, int i, int j) {
    return {&m(i, j), m.row, m.col};
}

template <class T> BFLY_DEVICE Matrix<T> matrix_of(const bfly_view &view, int64_t s) {
    T *data = static_cast<T *>(bfly_view_matrix(&view, s, sizeof(T)));
    __builtin_assume(__isGlobal(data));
    return {data, view.row, view.col};
}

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
