// A thread block, with a fibre for each of its threads.
//
// A thread runs until it reaches a collective, and hands over to the next lane of its warp. A warp
// runs until it reaches a barrier, and hands over to the next warp. So every thread gets as far
// ahead of the others as CUDA allows, and a missing barrier reads poison or stale data. Successive
// blocks run in opposite orders, so that it does whichever of two threads is the writer.
//
// Lanes that name only a part of their warp wait aside, and go on as soon as that part is there.
#include "block.h"

#include <alloca.h>

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cfenv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

#include "halves.h"
#include "poison.h"

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

namespace emulator {
namespace {

using boost::context::fiber;

constexpr size_t stack_bytes = 256 << 10, max_shared_bytes = 256 << 10;
constexpr unsigned whole_warp = ~0U;

enum class Collective { none, sync_warp, shuffle, ballot, max, multiply, halves, barrier };

struct Copy {
    void *to;
    const void *from;
    size_t bytes;
    int stage;
};

struct Thread {
    fiber suspended;
    uint3 index;
    int lane, warp;
    std::vector<Copy> copies; // in flight, oldest first
    int stage;                // that a new copy joins
};

// What the lanes of a warp bring to a collective.
struct Meeting {
    Collective at;
    unsigned present, result;
    uint64_t bits[warp_size];
    Factors factors[warp_size];
    float left[2][16][16], right[2][16][8]; // halves: the leading parts, then the rest
};

// What a lane brings to a collective of a part of its warp, and takes away.
struct Aside {
    Collective at;
    unsigned mask, from_lane;
    uint64_t bits, result;
};

struct Block {
    Call call;
    Thread threads[max_threads], host, *running;
    bool backwards, trapped;

    unsigned live_warps, live_lanes[max_threads / warp_size];
    unsigned waiting_warps; // those yet to run up to the next barrier
    unsigned waiting_lanes; // those of the running warp yet to run up to its next collective

    // Lanes come to one meeting while later lanes have still to read the last.
    Meeting meetings[2], *meeting = meetings;

    unsigned lanes_aside; // of the running warp
    Aside asides[warp_size];

    int arrivals, line, votes; // at the coming barrier
    int last_votes;

    alignas(128) char shared[max_shared_bytes + red_zone];
};

Block &block = *new Block{}; // never destroyed: another thread may launch while the program exits

// ---- Taking turns ------------------------------------------------------------------------------

// Removes from a set the member whose turn is next.
int take(unsigned &set) {
    const int member = block.backwards ? 31 - __builtin_clz(set) : __builtin_ctz(set);
    set &= ~(1U << member);
    return member;
}

// Lets the lanes of a warp go on, towards a new meeting.
Thread &release(int warp) {
    block.meeting = &block.meetings[block.meeting == block.meetings];
    block.meeting->at = Collective::none;
    block.meeting->present = block.meeting->result = 0;
    block.waiting_lanes = block.live_lanes[warp];
    return block.threads[warp * warp_size + take(block.waiting_lanes)];
}

Thread &next_warp() {
    if (!block.waiting_warps) {
        block.last_votes = block.votes;
        block.arrivals = block.votes = 0;
        block.waiting_warps = block.live_warps;
    }
    return block.waiting_warps ? release(take(block.waiting_warps)) : block.host;
}

Thread &next_thread() {
    const int warp = block.running->warp;
    if (block.waiting_lanes)
        return block.threads[warp * warp_size + take(block.waiting_lanes)];
    if (block.lanes_aside)
        fault("a part of a warp is divided: its lanes wait at different collectives");
    const Collective at = block.meeting->at;
    return at == Collective::none || at == Collective::barrier ? next_warp() : release(warp);
}

[[gnu::always_inline]] inline void switch_to(Thread &next) {
    if (&next == block.running)
        return;
    Thread *self = std::exchange(block.running, &next);
    threadIdx = next.index;
    // Unlike resume(), this ends in a return, so the processor goes on predicting later returns.
    std::move(next.suspended).resume_with([self](fiber &&suspended) {
        self->suspended.swap(suspended);
        return fiber();
    });
}

// Returns the meeting, once the running thread's turn has come again.
[[gnu::always_inline]] inline const Meeting &meet(Collective at) {
    Meeting &meeting = *block.meeting;
    if (meeting.present && meeting.at != at)
        fault("a warp is divided: its lanes wait at different collectives");
    meeting.at = at;
    meeting.present |= 1U << block.running->lane;
    switch_to(next_thread());
    return meeting;
}

// Lets the part that a lane waits for go on, if all that is left of it has come.
void settle(int lane) {
    const Aside &own = block.asides[lane];
    const unsigned present = own.mask & block.live_lanes[block.running->warp];
    if (present & ~block.lanes_aside)
        return;
    unsigned votes = 0;
    for (unsigned left = present; left;) {
        const int member = take(left);
        if (block.asides[member].at != own.at || block.asides[member].mask != own.mask)
            return;
        votes |= unsigned{block.asides[member].bits != 0} << member;
    }
    for (unsigned left = present; left;) {
        Aside &each = block.asides[take(left)];
        each.result = each.at != Collective::shuffle  ? votes
                      : present >> each.from_lane & 1 ? block.asides[each.from_lane].bits
                                                      : ~uint64_t{0};
    }
    block.lanes_aside &= ~present;
    block.waiting_lanes |= present;
}

// Returns the bits of another lane from a shuffle, or else the lanes whose bits are not zero.
uint64_t meet_aside(Collective at, unsigned mask, uint64_t bits, unsigned from_lane = 0) {
    const int lane = block.running->lane;
    if (!(mask >> lane & 1))
        fault("a lane is not in the mask of its own collective");
    block.asides[lane] = {at, mask, from_lane, bits, 0};
    block.lanes_aside |= 1U << lane;
    settle(lane);
    switch_to(next_thread());
    return block.asides[lane].result;
}

// Ends the running thread. It returns as the same thread of a later block.
void leave() {
    const Thread &thread = *block.running;
    if (!(block.live_lanes[thread.warp] &= ~(1U << thread.lane)))
        block.live_warps &= ~(1U << thread.warp);
    for (unsigned left = block.lanes_aside; left; left &= block.lanes_aside)
        settle(take(left));
    switch_to(next_thread());
}

// A fibre serves as the same thread of one block after another.
[[noreturn]] void serve() {
    // The host's rounding, flushing and traps do not reach a GPU. With every flag already raised,
    // a switch need not change the floating-point state, which is slow.
    std::fesetenv(FE_DFL_ENV);
    std::feraiseexcept(FE_ALL_EXCEPT);
    for (;;) {
        block.call.run(block.call.closure);
        leave();
    }
}

fiber make_fibre(Thread &thread) {
    return {std::allocator_arg, boost::context::protected_fixedsize_stack(stack_bytes),
            [&thread](fiber &&) -> fiber {
                // Stacks that all began at one place in a page would compete for the same cache
                // sets.
                void *volatile stagger = alloca(thread.lane * 128 + 1);
                static_cast<void>(stagger);
                serve();
            }};
}

void enlist(unsigned number) {
    Thread &thread = block.threads[number];
    thread.index = {number % blockDim.x, number / blockDim.x % blockDim.y,
                    number / blockDim.x / blockDim.y};
    thread.lane = static_cast<int>(number % warp_size);
    thread.warp = static_cast<int>(number / warp_size);
    thread.copies.clear();
    thread.stage = 0;
    if (!thread.suspended)
        thread.suspended = make_fibre(thread);
    block.live_lanes[thread.warp] |= 1U << thread.lane;
    block.live_warps |= 1U << thread.warp;
}

void land(const Copy &copy) {
    if (copy.from)
        std::memcpy(copy.to, copy.from, copy.bytes);
    else
        std::memset(copy.to, 0, copy.bytes);
}

} // namespace

bool run_block(Call call, size_t dynamic_shared_bytes) {
    block.call = call;
    block.backwards = !block.backwards;
    block.running = &block.host;
    poison(block.shared, dynamic_shared_bytes + red_zone);
    for (unsigned number = 0; number < blockDim.x * blockDim.y * blockDim.z; number++)
        enlist(number);
    switch_to(next_warp());
    if (!is_intact(block.shared + dynamic_shared_bytes))
        fault("a block wrote past its dynamic shared memory");
    return !std::exchange(block.trapped, false);
}

void trap() {
    block.trapped = true;
    leave();
    serve();
}

void fault(const char *what) {
    std::fprintf(stderr, "emulator: %s (at or after block %u, %u, %u, thread %u, %u, %u)\n", what,
                 blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z);
    std::abort();
}

// ---- Collectives -------------------------------------------------------------------------------

void sync_warp(unsigned mask) {
    if (mask != whole_warp)
        meet_aside(Collective::sync_warp, mask, 0);
    else
        meet(Collective::sync_warp);
}

uint64_t shuffle(unsigned mask, uint64_t bits, unsigned from_lane) {
    if (mask != whole_warp)
        return meet_aside(Collective::shuffle, mask, bits, from_lane);
    block.meeting->bits[block.running->lane] = bits;
    const Meeting &meeting = meet(Collective::shuffle);
    return meeting.present >> from_lane & 1 ? meeting.bits[from_lane] : ~uint64_t{0};
}

unsigned ballot(unsigned mask, bool vote) {
    if (mask != whole_warp)
        return static_cast<unsigned>(meet_aside(Collective::ballot, mask, vote));
    block.meeting->result |= unsigned{vote} << block.running->lane;
    return meet(Collective::ballot).result;
}

unsigned warp_max(unsigned value) {
    block.meeting->result = std::max(block.meeting->result, value);
    return meet(Collective::max).result;
}

int barrier(bool vote, int line) {
    if (block.arrivals++ && block.line != line)
        fault("the threads of a block wait at different barriers");
    block.line = line;
    block.votes += vote;
    meet(Collective::barrier);
    return block.last_votes;
}

void multiply(double *const sums[], int halves, int depth, const Factors &factors) {
    static const bool has_tensor_cores = card()->architecture >= 80 && card()->fp64_ratio <= 2;
    if (!has_tensor_cores)
        fault("this card has no fast FP64 tensor cores");
    const int lane = block.running->lane, row = lane / 4, first_column = lane % 4 * 2;
    block.meeting->factors[lane] = factors;
    const Meeting &meeting = meet(Collective::multiply);
    if (meeting.present != whole_warp)
        fault("a tensor-core product needs all 32 lanes");
    const Factors *left = &meeting.factors[4 * row], *right = &meeting.factors[4 * first_column];
    for (int h = 0; h < halves; h++) {
        double first = sums[h][0], second = sums[h][1];
        for (int d = 0; d < depth; d++) {
            for (int t = 0; t < 4; t++) {
                first = std::fma(left[t].left[h][d], right[t].right[d], first);
                second = std::fma(left[t].left[h][d], right[4 + t].right[d], second);
            }
        }
        sums[h][0] = first;
        sums[h][1] = second;
    }
}

void multiply_split(float (&c)[4], const unsigned (&leading)[4], const unsigned (&rest)[4],
                    const unsigned (&b)[4]) {
    static const bool has_tensor_cores = card()->architecture >= 80;
    if (!has_tensor_cores)
        fault("this card has no FP16 tensor cores of that shape");
    const int row = block.running->lane / 4, column = block.running->lane % 4 * 2;
    for (int k = 0; k < 4; k++) {
        for (int e = 0; e < 2; e++) {
            const auto half = [&](unsigned word) { return from_half(word >> 16 * e & 0xffff); };
            block.meeting->left[0][row + k % 2 * 8][column + e + k / 2 * 8] = half(leading[k]);
            block.meeting->left[1][row + k % 2 * 8][column + e + k / 2 * 8] = half(rest[k]);
            block.meeting->right[k / 2][column + e + k % 2 * 8][row] = half(b[k]);
        }
    }
    const Meeting &meeting = meet(Collective::halves);
    if (meeting.present != whole_warp)
        fault("a tensor-core product needs all 32 lanes");
    for (const auto &[of_left, of_right] : {std::pair{1, 0}, {0, 1}, {0, 0}}) {
        double sums[] = {c[0], c[1], c[2], c[3]};
        for (int inner = 0; inner < 16; inner++)
            for (int k = 0; k < 4; k++)
                sums[k] += meeting.left[of_left][row + k / 2 * 8][inner] *
                           meeting.right[of_right][inner][column + k % 2];
        std::transform(sums, sums + 4, c, truncated);
    }
}

void load_transposed_planes(unsigned (&words)[4], const unsigned (&from)[4][warp_size]) {
    const int row = block.running->lane / 4, column = block.running->lane % 4 * 2;
    for (int k = 0; k < 4; k++) {
        const auto half = [&](int i) { return from[k][4 * i + row / 2] >> row % 2 * 16 & 0xffff; };
        words[k] = half(column) | half(column + 1) << 16;
    }
}

// ---- Shared memory -----------------------------------------------------------------------------

void *dynamic_shared() {
    return block.shared;
}

// A copy may land at any time until it is waited for, so until then its target is poison.
void start_copy(void *to, const void *from, size_t bytes) {
    if ((reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from)) & (bytes - 1))
        fault("an asynchronous copy is misaligned");
    poison(to, bytes);
    block.running->copies.push_back({to, from, bytes, block.running->stage});
}

void commit_copies() {
    block.running->stage++;
}

void finish_stages(int open) {
    std::vector<Copy> &copies = block.running->copies;
    auto copy = copies.begin();
    for (; copy != copies.end() && copy->stage < block.running->stage - open; ++copy)
        land(*copy);
    copies.erase(copies.begin(), copy);
}

} // namespace emulator
