// How a thread block finds its systems. It takes them in windows of consecutive ones: all of each,
// or only those that an earlier stage has left pending.
#pragma once

#include "cuda/device/problem.cuh"

namespace bfly::cuda {

constexpr int max_window = 32 * warp_size; // a bit of one word for each system that a thread scans

// The systems that a block takes from the window that starts at the job's `first`-th.
class Worklist {
  public:
    // Every thread of the block takes part.
    BFLY_DEVICE Worklist(const Problem &problem, int64_t first) : first_(first) {
        __shared__ unsigned short offsets[max_window];
        __shared__ int found;
        size_ =
            static_cast<int>(min(static_cast<int64_t>(problem.window), problem.job.count - first));
        if (!problem.only_pending)
            return;
        unsigned pending = scan(problem.job);
        if (!block_any(pending != 0)) {
            size_ = 0;
            return;
        }
        if (threadIdx.x == 0)
            found = 0;
        __syncthreads();
        for (int at = threadIdx.x; at < size_; at += blockDim.x, pending >>= 1)
            if (pending & 1)
                offsets[atomicAdd(&found, 1)] = static_cast<unsigned short>(at);
        __syncthreads();
        size_ = found;
        offsets_ = offsets;
    }

    BFLY_DEVICE int size() const { return size_; }
    BFLY_DEVICE int64_t operator[](int at) const { return first_ + (offsets_ ? offsets_[at] : at); }

  private:
    // Bit r says whether the system at threadIdx.x + r blockDim.x is pending. No branch stands
    // between the loads of a batch, so that they wait for memory together.
    BFLY_DEVICE unsigned scan(const bfly_job &job) const {
        constexpr int batch = 8;
        unsigned pending = 0;
#pragma unroll 1
        for (int r = 0; r * blockDim.x < size_; r += batch) {
            int64_t system[batch];
#pragma unroll
            for (int k = 0; k < batch; k++)
                system[k] = bfly_job_system(
                    &job, first_ + min(threadIdx.x + (r + k) * blockDim.x, size_ - 1));
#pragma unroll
            for (int k = 0; k < batch; k++)
                pending |= (job.info[system[k]] < 0 ? 1U : 0U) << (r + k);
        }
        return pending;
    }

    int64_t first_;
    int size_;
    const unsigned short *offsets_ = nullptr;
};

// Calls visit(list) for each of the block's windows.
template <class Visit> BFLY_DEVICE void for_each_window(const Problem &problem, Visit visit) {
    const int64_t stride = static_cast<int64_t>(gridDim.x) * problem.window;
    for (int64_t first = static_cast<int64_t>(blockIdx.x) * problem.window;
         first < problem.job.count; first += stride)
        visit(Worklist(problem, first));
}

// Calls visit(k, s) for each of the block's systems, with the block in sync.
template <class Visit> BFLY_DEVICE void for_each_system(const Problem &problem, Visit visit) {
    for_each_window(problem, [&](const Worklist &list) {
        for (int at = 0; at < list.size(); at++) {
            visit(list[at], bfly_job_system(&problem.job, list[at]));
            __syncthreads();
        }
    });
}

} // namespace bfly::cuda
