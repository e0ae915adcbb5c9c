// Which indices the two levels of a butterfly of order n combine. bfly/blocks.h defines them.
#pragma once

#include <cuda_runtime.h>

namespace bfly::cuda::butterfly {

constexpr int absent = -1; // an index that an odd length leaves out

// The outer level is B(w[0 : n]), and the inner one the two half-size butterflies. Either way,
// index i has the weight w[i + level n].
enum Level { outer = 0, inner = 1 };

struct Pair {
    int first, second; // second may be absent
};

// Four indices that go through W^T together: the inner level combines in[0] with in[1] and in[2]
// with in[3]; the outer level then combines out[0] with out[2] and out[1] with out[3].
struct Group {
    static constexpr int size = 4;
    int in[size], out[size];

    static __device__ Group none() {
        return {{absent, absent, absent, absent}, {absent, absent, absent, absent}};
    }
};

class Pairing {
  public:
    explicit Pairing(int order)
        : n(order), half_((n + 1) / 2), top_gap_((half_ + 1) / 2),
          bottom_gap_((n - half_ + 1) / 2) {}

    const int n;

    __host__ __device__ int groups() const { return top_gap_; }

    // Most orders split into independent groups, with out equal to in. For n = 4k + 1 the groups
    // form a chain: out[2] is in[2] of the group before.
    __host__ __device__ bool chained() const { return top_gap_ != bottom_gap_; }

    // The pair that holds index i.
    __device__ Pair pair(Level level, int i) const {
        int start = 0, end = n, gap = half_;
        if (level == inner) {
            bool top = i < half_;
            start = top ? 0 : half_;
            end = top ? half_ : n;
            gap = top ? top_gap_ : bottom_gap_;
        }
        int first = i < start + gap ? i : i - gap;
        return {first, first + gap < end ? first + gap : absent};
    }

    __device__ Group group(int g) const {
        int first = chained() ? g - 1 : g; // absent at the head of a chain
        int second = first + top_gap_ < half_ ? first + top_gap_ : absent;
        int third = g < bottom_gap_ ? half_ + g : absent;
        int fourth = half_ + g + bottom_gap_ < n ? half_ + g + bottom_gap_ : absent;
        return {{first, second, third, fourth},
                {first, second, first == absent ? absent : half_ + first, fourth}};
    }

  private:
    int half_, top_gap_, bottom_gap_;
};

} // namespace bfly::cuda::butterfly
