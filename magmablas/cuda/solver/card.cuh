// What a device can do, as far as the choice of kernels goes.
#pragma once

#include "cuda/kernels/kernels.cuh"

namespace bfly::cuda {

constexpr int max_devices = 64;

struct Card {
    int sms;
    size_t shared_bytes; // the most for one thread block
    bool fast_fp64;      // of both the card and the code that it loads
    bool half_products;  // likewise
};

// The environment variable BFLY_SCHEDULE_AS may name a card of cards.h. The device is then taken to
// have no more than that one, so that its routes can be tested anywhere.
bfly_status describe_card(bfly_context context, Card &card);

} // namespace bfly::cuda
