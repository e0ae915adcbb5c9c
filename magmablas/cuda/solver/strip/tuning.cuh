// The orders whose unpivoted kernel holds a system in strips, with the threads of a team and the
// cap on their registers. The complex rows were measured as those of tile/tuning.cuh were, and the
// real rows follow them.
//
// Strips share their orders, and the butterflies' unit, with the tiles that use their factors.
#pragma once

#include "bfly.h"

namespace bfly::cuda {

struct StripTuning {
    bfly_type type;
    int order, p, registers;
};

// clang-format off
constexpr StripTuning strip_table[] = {
    {BFLY_S,  4, 1,  80}, {BFLY_S,  8, 2,  96}, {BFLY_S, 12, 2, 128}, {BFLY_S, 16, 4, 128},
    {BFLY_D,  4, 1,  96}, {BFLY_D,  8, 2, 128}, {BFLY_D, 12, 4, 128}, {BFLY_D, 16, 4, 255},
    {BFLY_C,  4, 1,  96}, {BFLY_C,  6, 1, 168}, {BFLY_C,  8, 2, 128}, {BFLY_C, 10, 2, 168},
    {BFLY_C, 12, 4, 128}, {BFLY_C, 16, 4, 255},
    {BFLY_Z,  4, 1, 168}, {BFLY_Z,  6, 2, 168}, {BFLY_Z,  8, 2, 255}, {BFLY_Z, 12, 4, 255},
    {BFLY_Z, 16, 8, 255}};
// clang-format on

// All zeros for an order that has no strip kernel.
constexpr StripTuning strip_tuning(bfly_type type, int order) {
    for (const StripTuning &row : strip_table)
        if (row.type == type && row.order == order)
            return row;
    return {};
}

} // namespace bfly::cuda
