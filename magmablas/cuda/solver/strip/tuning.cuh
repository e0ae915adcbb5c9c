// The orders whose unpivoted kernel holds a system in strips, and the cap on a thread's registers.
//
// The lanes of a team are the p of tile/tuning.cuh, since factors are stored in one format. An
// order is here if its strips fit the registers, and then beat its tiles on an H100.
#pragma once

#include "bfly.h"

namespace bfly::cuda {

struct StripTuning {
    bfly_type type;
    int order, registers;
};

// clang-format off
constexpr StripTuning strip_table[] = {
    {BFLY_S, 4,  80}, {BFLY_S, 8,  96}, {BFLY_S, 12, 128}, {BFLY_S, 16, 128},
    {BFLY_D, 4,  96}, {BFLY_D, 8, 128}, {BFLY_D, 12, 128}, {BFLY_D, 16, 255},
    {BFLY_C, 4,  96}, {BFLY_C, 6, 168}, {BFLY_C,  8, 128}, {BFLY_C, 10, 168}, {BFLY_C, 12, 128}, {BFLY_C, 16, 255},
    {BFLY_Z, 4, 168}, {BFLY_Z, 6, 168}, {BFLY_Z,  8, 255}, {BFLY_Z, 12, 255}};
// clang-format on

// 0 for an order that has no strip kernel.
constexpr int strip_registers(bfly_type type, int order) {
    for (const StripTuning &row : strip_table)
        if (row.type == type && row.order == order)
            return row.registers;
    return 0;
}

} // namespace bfly::cuda
