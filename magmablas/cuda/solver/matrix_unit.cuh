// A warp's matrix instructions in double precision. Lane 4 g + t holds entries (g, t) of a left
// factor and (t, g) of a right one, with 4 added to t for each later one; and (g, 2 t) and
// (g, 2 t + 1) of a sum. Every lane takes part.
#pragma once

#include "cuda/solver/scalar.cuh"

namespace bfly::cuda {

BFLY_DEVICE int lane_row() {
    return threadIdx.x % warp_size / 4;
}
BFLY_DEVICE int lane_pair() {
    return threadIdx.x % 4;
}

} // namespace bfly::cuda
