// Runs thread blocks.
#pragma once

#include "emulator.h"

namespace emulator {

constexpr int max_threads = 1024;

// Runs the block at blockIdx, of blockDim threads, to its end. One host thread at a time may call.
// Returns false if a thread trapped.
bool run_block(Call call, size_t dynamic_shared_bytes);

} // namespace emulator
