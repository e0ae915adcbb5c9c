// What the stand-ins for CUDA's headers ask of the emulator.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cuda/cards.h"

struct uint3 {
    unsigned x, y, z;
};
struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned nx = 1, unsigned ny = 1, unsigned nz = 1) : x(nx), y(ny), z(nz) {}
};

#pragma GCC visibility push(hidden)

// Of the thread that is running. There is only ever one.
extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;

namespace emulator {

constexpr int warp_size = 32;
constexpr int sm_count = 4; // few, so that small batches already fill the device

// A kernel with its arguments.
struct Call {
    const void *kernel;
    void (*run)(const void *closure);
    const void *closure;
};

// The card that BFLY_EMULATED_CARD names, or null if it names none.
const bfly_card *card();

// Reports what would hang or fault on a card, and aborts.
[[noreturn]] void fault(const char *what);

// Ends the thread, and fails the launch.
[[noreturn]] void trap();

// ---- Collectives. Each returns once all threads of the mask, or block, have called it or ended.

void sync_warp(unsigned mask);
uint64_t shuffle(unsigned mask, uint64_t bits, unsigned from_lane);
unsigned ballot(unsigned mask, bool vote);
unsigned warp_max(unsigned value);

// Returns how many threads voted. They must all be at the same `line` of the source.
int barrier(bool vote, int line);

// A lane's entries of the factors of a tensor-core product, as bfly/device/arch/ptx.cuh lays them
// out.
struct Factors {
    double left[2][2]; // of the upper and the lower 8 rows
    double right[2];
};
// sums[h] += left[h] right for each h < halves, with an inner dimension of 4 `depth`.
void multiply(double *const sums[], int halves, int depth, const Factors &factors);

// These two are as in bfly/device/arch/ptx.cuh.
void multiply_split(float (&c)[4], const unsigned (&leading)[4], const unsigned (&rest)[4],
                    const unsigned (&b)[4]);
void load_transposed_planes(unsigned (&words)[4], const unsigned (&from)[4][warp_size]);

// ---- Shared memory

void *dynamic_shared();

// `from` may be null, for zeros.
void start_copy(void *to, const void *from, size_t bytes);
void commit_copies();
void finish_stages(int open);

} // namespace emulator

#pragma GCC visibility pop
