// How data reach and leave the lane engine. Its lanes would use a few bytes of each line of global
// memory, so the warp copies for all its systems, through shared memory.
#pragma once

#include "cuda/device/view.cuh"

namespace bfly::cuda {

// Where a unit of a copy lies in a system's global memory and in its store, counted in units.
struct Place {
    int64_t there;
    int here;
    int rank; // the unit is copied if this is below the system's limit
};
constexpr int never_copied = INT_MAX;

// Copies `Count` units for each system of a warp. Systems have P lanes, and their stores are
// `Stride` bytes apart. Consecutive lanes take consecutive units. Every lane takes part.
template <class Unit, int Count, int P, int Stride, int Unroll> class WarpCopy {
    static constexpr int fitting(int lanes) {
        return lanes >= Count || lanes == warp_size ? lanes : fitting(2 * lanes);
    }
    static constexpr int lanes = fitting(P), steps = ceil_div(Count, lanes);
    static constexpr int at_once = warp_size / lanes, turns = lanes / P;

    const int lane_ = threadIdx.x % lanes, first_ = threadIdx.x % warp_size / lanes;
    Place places_[steps];

    // Calls move(unit of a store, address in global memory, its place, the system's first lane).
    template <class Move> BFLY_DEVICE void for_each(const void *own, Move move) const {
        char *const stores =
            dynamic_shared<char>() + (threadIdx.x / warp_size * (warp_size / P) + first_) * Stride;
#pragma unroll Unroll
        for (int turn = 0; turn < turns; turn++) {
            const int leader = (first_ + turn * at_once) * P;
            auto *data =
                reinterpret_cast<Unit *>(shuffle(reinterpret_cast<uintptr_t>(own), leader));
            auto *store = reinterpret_cast<Unit *>(stores + turn * at_once * Stride);
            const auto of_system = move(leader);
#pragma unroll
            for (int step = 0; step < steps; step++)
                if (const Place at = places_[step]; step < Count / lanes || lane_ < Count % lanes)
                    of_system(store[at.here], data + at.there, at.rank);
        }
    }

  public:
    // place(u) is that of unit u.
    template <class Where> explicit BFLY_DEVICE WarpCopy(Where place) {
#pragma unroll
        for (int step = 0; step < steps; step++)
            places_[step] = place(static_cast<unsigned>(lane_ + step * lanes));
    }

    // Each lane names the data of its own system. Units that are not copied become zero.
    BFLY_DEVICE void fetch(const void *own) const {
        for_each(own, [](int) {
            return [](Unit &here, const Unit *there, int rank) {
                start_copy(here, there, rank != never_copied);
            };
        });
    }

    BFLY_DEVICE void put(void *own, int limit) const {
        __syncwarp();
        for_each(own, [&](int leader) {
            return [end = shuffle(limit, leader)](Unit &here, Unit *there, int rank) {
                __builtin_assume(__isGlobal(there));
                if (const Unit unit = here; rank < end)
                    *there = unit;
            };
        });
        __syncwarp();
    }
};

} // namespace bfly::cuda
