// Asks a device what it can do.
#include "cuda/solver/card.cuh"

#include <atomic>
#include <cstdlib>

#include "cuda/cards.h"
#include "cuda/device/fragment.cuh"

namespace bfly::cuda {
namespace {

bool is_fast_fp64(int architecture, int fp64_ratio) {
    return has_fp64_code(architecture) && fp64_ratio <= 2;
}

// The driver takes long over the ratio, so the answer is kept.
bfly_status ask_tensor_cores(bfly_context context, Card &card) {
    enum : char { unknown, none, fp16, fp16_and_fp64 };
    static std::atomic<char> answers[max_devices];
    std::atomic<char> &answer = answers[context.device];
    if (answer == unknown) {
        const OnDevice scope(context.device);
        cudaFuncAttributes code{};
        BFLY_TRY(
            check(cudaFuncGetAttributes(&code, global_kernels(BFLY_S).logdet), "loading a kernel"));
        const int ratio = attribute(context, cudaDevAttrSingleToDoublePrecisionPerfRatio);
        answer = is_fast_fp64(code.ptxVersion, ratio) ? fp16_and_fp64
                 : has_half_products(code.ptxVersion) ? fp16
                                                      : none;
    }
    card.fast_fp64 = answer == fp16_and_fp64;
    card.half_products = answer != none;
    return BFLY_SUCCESS;
}

} // namespace

bfly_status describe_card(bfly_context context, Card &card) {
    if (context.device >= max_devices)
        return bfly_fail(BFLY_ERROR_LIMIT, "device %d is past the limit of %d", context.device,
                         max_devices - 1);
    card.sms = attribute(context, cudaDevAttrMultiProcessorCount);
    card.shared_bytes = attribute(context, cudaDevAttrMaxSharedMemoryPerBlockOptin);
    BFLY_TRY(ask_tensor_cores(context, card));
    const char *name = getenv("BFLY_SCHEDULE_AS");
    if (!name || !*name)
        return BFLY_SUCCESS;
    const bfly_card *other = bfly_card_named(name);
    if (!other)
        return bfly_fail(BFLY_ERROR_ARGUMENT,
                         "BFLY_SCHEDULE_AS is \"%s\", not h100, a100, rtx4090 or t4", name);
    card.shared_bytes = std::min<size_t>(card.shared_bytes, other->shared_bytes);
    card.fast_fp64 &= is_fast_fp64(other->architecture, other->fp64_ratio);
    card.half_products &= has_half_products(other->architecture);
    return BFLY_SUCCESS;
}

} // namespace bfly::cuda
