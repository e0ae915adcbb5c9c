// Memory that nothing has written holds bytes that read as NaN in either precision, and as -1.
#pragma once

#include <algorithm>
#include <cstring>

namespace emulator {

constexpr unsigned char poison_byte = 0xff;
constexpr size_t red_zone = 256; // bytes of poison beside an array, which must stay so

inline void poison(void *memory, size_t bytes) {
    std::memset(memory, poison_byte, bytes);
}

inline bool is_intact(const char *zone) {
    return std::count(zone, zone + red_zone, static_cast<char>(poison_byte)) == red_zone;
}

} // namespace emulator
