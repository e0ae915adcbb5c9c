// The orders that the fragment kernels serve in each type, and their resources. Each figure is the
// best of two or three tried with `bfly_bench gpu` on an H100.
#pragma once

#include "bfly.h"

namespace bfly::cuda {

constexpr int fragment_order = 8;
constexpr int least_warp_fragments = 2, most_warp_fragments = 5;

struct MmaTuning {
    int least, most; // orders
    int pivots_from; // the order from which they also pivot faster than tiles
    struct {
        int registers; // 0 where there is no such kernel
        bool wide;     // whether complex single holds L and U in double, and spares converting them
        int warps = 4; // of a block: they share instruction fetches, but wait for one that refines
    } warp[most_warp_fragments - least_warp_fragments + 1];
    int block_warps; // the most, with all factors in shared memory; it sets a cap on registers
};

// clang-format off
constexpr MmaTuning mma_tuning[] = {
    /* s */ {17, 192, 129, {{},            { 96, true},  {128, true}, {}},           24},
    /* d */ {17, 192,  65, {{},            { 96, true},  {128, true}, {}},           24},
    /* c */ {17, 192,  81, {{},            {128, true},  {255, true}, {255, false}}, 28},
    /* z */ {13, 160,  65, {{96, true, 2}, {168, true},  {255, true}, {}},           16}};
// clang-format on

// To a side of a matrix of order n.
__host__ __device__ constexpr int fragments_for(int n) {
    return (n + fragment_order - 1) / fragment_order;
}

} // namespace bfly::cuda
