// Half precision, as 16 bits, and the rounding of the tensor cores that multiply it.
#pragma once

#include <cstdint>
#include <cstring>

namespace emulator {

template <class To, class From> To same_bits(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

// To the nearest, with ties to even.
inline unsigned to_half(float value) {
    const auto bits = same_bits<unsigned>(value), size = bits & 0x7fffffffU;
    const unsigned sign = bits >> 16 & 0x8000U;
    const auto magnitude = same_bits<float>(size);
    if (!(magnitude < 65520.0F))
        return sign | (magnitude >= 65520.0F ? 0x7c00U : 0x7fffU);
    if (magnitude < 0x1p-14F) // the last place of 1/2 is that of a subnormal half
        return sign | (same_bits<unsigned>(magnitude + 0.5F) & 0x7ffU);
    return sign | (size - (112U << 23) + 0xfffU + (size >> 13 & 1)) >> 13;
}

inline float from_half(unsigned bits) {
    const unsigned size = bits & 0x7fffU, sign = (bits & 0x8000U) << 16;
    const unsigned normal = (size << 13) + ((size >= 0x7c00U ? 224U : 112U) << 23);
    const auto subnormal = same_bits<unsigned>(static_cast<float>(size) * 0x1p-24F);
    return same_bits<float>(sign | (size < 0x400U ? subnormal : normal));
}

// To single precision, towards zero.
inline float truncated(double sum) {
    return static_cast<float>(same_bits<double>(same_bits<uint64_t>(sum) >> 29 << 29));
}

} // namespace emulator
