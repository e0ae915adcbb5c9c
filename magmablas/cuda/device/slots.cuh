// What an engine offers of its slots, if they go round the lanes: every warp then has the scalars
// of all slots, and takes its votes by itself.
#pragma once

#include "cuda/launch.cuh"

namespace bfly::cuda {

template <int Count> struct SlotsInEveryWarp {
    static constexpr int slots = Count;

    static BFLY_DEVICE int slot() { return threadIdx.x % Count; }
    static BFLY_DEVICE bool any(bool condition) { return __any_sync(whole_warp, condition); }
    static BFLY_DEVICE bool any_in_step(bool condition) { return any(condition); }
    static BFLY_DEVICE unsigned largest(unsigned value) { return warp_max(value); }
};

} // namespace bfly::cuda
