// Faulty kernels and launches, most of them beside the sound one from which they differ.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#include "bfly/device/arch/ptx.cuh"
#include "harness.h"

namespace {

using namespace bfly::device::detail;

constexpr int threads = 64;
constexpr const char *passed = "no error", *wrong = "wrong answer";
bool any_wrong;

void require(bool right) {
    any_wrong |= !right;
}

// Two blocks, so that their threads run in both orders.
template <class... Arguments>
cudaError_t launch(unsigned block_threads, int shared_bytes, void (*kernel)(Arguments...),
                   Arguments... arguments) {
    const cudaLaunchConfig_t config = {2, block_threads, size_t(shared_bytes), nullptr, nullptr, 0};
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

// Runs `action` on the card, in a process of its own since it may abort, and checks what it says.
template <class Action> void expect(const char *words, Action action, const char *card = "h100") {
    int ends[2];
    if (!CHECK(pipe(ends) == 0, "no pipe"))
        return;
    if (fork() == 0) {
        const rlimit no_core = {};
        setrlimit(RLIMIT_CORE, &no_core);
        setenv("BFLY_EMULATED_CARD", card, 1);
        dup2(ends[1], STDERR_FILENO);
        const cudaError_t error = action();
        fputs(any_wrong ? wrong : cudaGetErrorString(error), stderr);
        _exit(0);
    }
    close(ends[1]);
    wait(nullptr);
    char said[256] = "";
    CHECK(read(ends[0], said, sizeof said - 1) > 0 && strstr(said, words),
          "expected \"%s\", not \"%s\"", words, said);
    close(ends[0]);
}

// ---- Barriers

__global__ void broadcast(unsigned writer, unsigned reader, bool synchronise) {
    float *value = dynamic_shared<float>();
    if (threadIdx.x == writer)
        *value = 1;
    if (synchronise)
        __syncthreads();
    require(threadIdx.x != reader || *value == 1);
}

void missing_barrier() {
    for (const unsigned other : {1, threads - 1}) {
        expect(passed, [=] { return launch(threads, 4, broadcast, 0U, other, true); });
        expect(wrong, [=] { return launch(threads, 4, broadcast, 0U, other, false); });
        expect(wrong, [=] { return launch(threads, 4, broadcast, other, 0U, false); });
    }
}

__global__ void shuffle_or_wait() {
    if (threadIdx.x == 5)
        __shfl_xor_sync(~0U, 0, 1);
    __syncthreads();
}

__global__ void wait_apart() {
    if (threadIdx.x < 32)
        __syncthreads();
    else
        __syncthreads();
}

void divergence() {
    expect("warp is divided", [] { return launch(threads, 0, shuffle_or_wait); });
    expect("different barriers", [] { return launch(threads, 0, wait_apart); });
}

// The lower half of each warp takes more shuffles than the upper, of which some lanes have left.
__global__ void sum_in_halves(bool one_strays) {
    const unsigned lane = threadIdx.x % 32, mask = lane < 16 ? 0xffff : 0xffff0000;
    if (lane >= 20)
        return;
    if (one_strays && lane == 3)
        __syncwarp(mask);
    unsigned sum = lane;
    for (int bits = 1; bits < (lane < 16 ? 16 : 4); bits *= 2)
        sum += __shfl_xor_sync(mask, sum, bits);
    require(sum == (lane < 16 ? 120 : 70));
    require(__ballot_sync(mask, lane % 2) == (lane < 16 ? 0xaaaa : 0xa0000));
    require(__shfl_sync(~0U, sum, 16) == 70);
}

__global__ void trap_if(bool wanted) {
    if (wanted && threadIdx.x == 40)
        __trap();
    __syncthreads();
}

void parts_of_warps() {
    expect(passed, [] { return launch(threads, 0, sum_in_halves, false); });
    expect("part of a warp is divided", [] { return launch(threads, 0, sum_in_halves, true); });
}

void trap() {
    expect("trapped", [] { return launch(threads, 0, trap_if, true); });
    expect(passed, [] {
        launch(threads, 0, trap_if, true);
        return launch(threads, 0, trap_if, false);
    });
}

// ---- Memory

template <class T> __global__ void read_static(bool write) {
    __shared__ T values[threads];
    if (write)
        values[threadIdx.x] = 0;
    require(values[threadIdx.x] == 0);
}

void poison() {
    expect(passed, [] { return launch(threads, 0, read_static<float>, true); });
    expect(wrong, [] {
        launch(threads, 0, read_static<float>, true);
        return launch(threads, 0, read_static<float>, false);
    });
    expect(passed, [] {
        void *fresh = nullptr;
        const cudaError_t error = cudaMalloc(&fresh, sizeof(double));
        require(isnan(*static_cast<double *>(fresh)));
        return error;
    });
}

void overrun() {
    expect("past its dynamic shared", [] { return launch(threads, 0, broadcast, 0U, 0U, true); });
    expect("outside an allocation", [] {
        void *array = nullptr;
        cudaMalloc(&array, 3);
        static_cast<char *>(array)[3] = 0;
        return cudaFree(array);
    });
}

__global__ void write_pair(int offset) {
    *reinterpret_cast<double2 *>(dynamic_shared<double>() + offset) = {};
}

void alignment() {
    expect(passed, [] { return launch(1, 32, write_pair, 2); });
    expect("misaligned", [] { return launch(1, 32, write_pair, 1); });
}

__global__ void copy_in_two_stages(int read) {
    static const float source = 1;
    float *own = dynamic_shared<float>() + 2 * threadIdx.x;
    for (int stage = 0; stage < 2; stage++) {
        own[stage] = source;
        start_copy(own[stage], source);
        commit_copies();
    }
    finish_stages<1>();
    require(own[read] == source);
}

void copy_in_flight() {
    expect(passed, [] { return launch(threads, 8 * threads, copy_in_two_stages, 0); });
    expect(wrong, [] { return launch(threads, 8 * threads, copy_in_two_stages, 1); });
}

// ---- Cards

cudaError_t launch_with_most_shared(int more_bytes, bool write_static) {
    const int bytes = emulator::card()->shared_bytes;
    void (*kernel)(bool) = [](bool write) { write ? read_static<double>(true) : void(); };
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    return launch(threads, bytes + more_bytes, kernel, write_static);
}

void limits() {
    const char *const too_much = "too much shared memory";
    expect(passed, [] { return launch(1024, 48 << 10, broadcast, 0U, 0U, true); });
    expect("that shape", [] { return launch(1025, 4, broadcast, 0U, 0U, true); });
    expect(too_much, [] { return launch(1, 49 << 10, broadcast, 0U, 0U, true); });
    expect(too_much, [] { return launch(threads, 48 << 10, read_static<float>, true); });
    for (const bfly_card &card : bfly_cards) {
        const auto at_limit = [] { return launch_with_most_shared(0, false); };
        const auto past_limit = [] { return launch_with_most_shared(1, false); };
        const auto with_static = [] { return launch_with_most_shared(0, true); };
        expect(passed, at_limit, card.name);
        expect(too_much, past_limit, card.name);
        expect(too_much, with_static, card.name);
    }
}

// Entry (i, k) of the left factor is i, and entry (k, j) of the right one is j + k.
__global__ void multiply() {
    const int g = threadIdx.x / 4, t = threadIdx.x % 4;
    double sum[2] = {};
    multiply_8x4(sum, g, g + t);
    require(sum[0] == g * (8 * t + 6) && sum[1] == g * (8 * t + 10));
}

void tensor_cores() {
    const auto run = [] { return launch(32, 0, multiply); };
    expect(passed, run, "a100");
    expect("no fast FP64", run, "rtx4090");
    expect("all 32 lanes", [] { return launch(31, 0, multiply); });
}

void unknown_card() {
    const auto run = [] { return cudaSetDevice(0); };
    expect("\"v100\", not one of h100, a100", run, "v100");
}

} // namespace

int main(int argc, char **argv) {
    static const test_case cases[] = {{"missing_barrier", missing_barrier},
                                      {"divergence", divergence},
                                      {"parts_of_warps", parts_of_warps},
                                      {"trap", trap},
                                      {"poison", poison},
                                      {"overrun", overrun},
                                      {"copy_in_flight", copy_in_flight},
                                      {"limits", limits},
                                      {"tensor_cores", tensor_cores},
                                      {"unknown_card", unknown_card},
                                      {"alignment", alignment}};
    return test_main(argc, argv, cases, TEST_LENGTH(cases));
}
