// What is known of a system on its way from one route to the next, and of its factors.
#pragma once

#include "bfly/device/arch/ptx.cuh"
#include "bfly/device/rule.h"

namespace bfly::device::detail {

struct FactorStatus {
    int route, outcome;
    float condition;
};

// How far one system has come.
struct Progress {
    int column = 0; // the first that is not stored
    int outcome = BFLY_SOLVED;
    float error = 0, estimate = 0; // the largest backward and forward errors of the stored columns
    int refinements = 0;
    float condition = 0; // of the factors at hand, once they are judged

    BFLY_DEVICE FactorStatus status(int route) const { return {route, outcome, condition}; }

    // Takes over what is known of stored factors.
    BFLY_DEVICE void inherit(FactorStatus stored) {
        outcome = bfly_inherited_outcome(stored.outcome);
        condition = stored.condition;
    }
};

} // namespace bfly::device::detail
