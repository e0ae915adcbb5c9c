// How the thread blocks of one launch share work whose pieces depend on each other. A block draws
// the number of its next task, and a task waits only for tasks with lower numbers. Those have been
// drawn by blocks that are running, so this cannot deadlock, however few blocks the card holds.
#pragma once

#include "cuda/launch.cuh"

namespace bfly::cuda {

// A count in global memory, of tasks that have been drawn or done. All threads make each call.
struct Counter {
    int value;

    // Returns the count, and raises it.
    BFLY_DEVICE int draw() {
        return from_first_thread([&] { return atomicAdd(&value, 1); });
    }

    // Raises it, once other blocks can see all that this one has written.
    BFLY_DEVICE void publish(int count = 1) {
        __syncthreads();
        if (threadIdx.x == 0) {
            __threadfence();
            atomicAdd(&value, count);
        }
    }

    // Returns the count, once it is at least `least`. What was published can then be read.
    BFLY_DEVICE int await(int least) const {
        return from_first_thread([&] {
            int seen = 0;
            while ((seen = *static_cast<const volatile int *>(&value)) < least) {
            }
            __threadfence();
            return seen;
        });
    }

  private:
    template <class Get> static BFLY_DEVICE int from_first_thread(Get get) {
        __shared__ int result;
        __syncthreads();
        if (threadIdx.x == 0)
            result = get();
        __syncthreads();
        return uniform(result);
    }
};

} // namespace bfly::cuda
