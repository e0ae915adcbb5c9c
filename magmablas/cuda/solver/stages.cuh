// The rows of schedule.h that serve one plan, each with its kernel fitted to the card.
#pragma once

#include "cuda/device/worklist.cuh"
#include "cuda/solver/card.cuh"

namespace bfly::cuda {

struct Stage {
    const bfly_stage *row;
    Kernel kernel;  // none for the global engine, whose kernels serve every order
    int64_t blocks; // that the card holds at once, of fragments or inverses
    // Of the fragment engine:
    bool large;           // whether it is the kernel that can pivot and spill
    int spilled_borders;  // of each matrix, which lie in the workspace
    size_t spilled_bytes; // of all those thread blocks

    bool is(bfly_engine engine) const { return row->engine == engine; }
    bool has(int condition) const { return (row->conditions & condition) == condition; }
};

class Stages {
    Stage stages_[BFLY_STAGES];
    int count_;

  public:
    void choose(const Card &card, const bfly_spec &spec);

    const Stage *begin() const { return stages_; }
    const Stage *end() const { return stages_ + count_; }

    // The first for which wanted(stage) holds, or null.
    template <class Wanted> const Stage *find(Wanted wanted) const {
        const Stage *found = std::find_if(begin(), end(), wanted);
        return found == end() ? nullptr : found;
    }
};

constexpr size_t tile_static_shared = 2 * max_window + 256; // bytes, at most

// Whether there is such a kernel, and the card has the shared memory for it.
inline bool fits(const Card &card, const Kernel &kernel, size_t static_bytes = tile_static_shared) {
    return kernel.order > 0 && kernel.shared_bytes + static_bytes <= card.shared_bytes;
}

// A kernel's launch over `count` systems, `window` to a thread block.
inline Launch launch_shape(const Kernel &kernel, int64_t count, int window) {
    return {dim3(ceil_div<int64_t>(count, window)), dim3(kernel.threads), kernel.shared_bytes};
}

} // namespace bfly::cuda
