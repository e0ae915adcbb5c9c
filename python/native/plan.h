// Plans, their runs on views, and the tally of their outcomes.
#ifndef BFLY_PYTHON_PLAN_H
#define BFLY_PYTHON_PLAN_H

#include "queue.h"
#include "view.h"

#include <memory>
#include <optional>
#include <stdexcept>

constexpr size_t workspace_alignment = 256;

// A plan holds no workspace: a run brings one from its arrays' allocator, or uses the queue's.
struct Plan : Owner<bfly_plan, bfly_plan_destroy> {
    Queue &queue;

    Plan(Queue &on, bfly_type type, int n, int nrhs, int64_t count, bool pivot) : queue(on) {
        bfly_options options = BFLY_OPTIONS_INIT;
        options.method = pivot ? BFLY_METHOD_PIVOT : BFLY_METHOD_AUTO;
        options.caller_workspace = 1;
        check(bfly_plan_create(&handle, queue.handle, type, n, nrhs, count, &options));
    }

    size_t workspace_size() const { return bfly_plan_workspace_size(handle) + workspace_alignment; }

    // Runs can share a workspace because they follow one another. A captured run does not: it might
    // be replayed at any time. One that waits cannot be captured.
    bool fits_queue(bool waits) const {
        return workspace_size() <= Queue::workspace_bytes && (waits || !queue.can_be_captured());
    }

    // `given` holds bytes.
    void *workspace(const View *given) const {
        void *start = given ? given->data<void>() : queue.workspace();
        size_t room = given ? static_cast<size_t>(given->count()) : Queue::workspace_bytes;
        if (!std::align(workspace_alignment, bfly_plan_workspace_size(handle), start, room))
            throw std::invalid_argument("the workspace is too small for the plan");
        return start;
    }
};

struct Factors : Owner<bfly_factors, bfly_factors_destroy> {
    Factors(const Plan &plan, int64_t count) {
        check(bfly_factors_create(&handle, plan.handle, count));
    }
};

using Findings = std::optional<bfly_tally>; // none if every system was solved

inline Findings tally(bfly_queue *queue, const int *info, int64_t count) {
    bfly_tally result;
    if (check(bfly_tally_info(queue, info, count, &result)) == BFLY_SUCCESS)
        return std::nullopt;
    return result;
}

inline Findings tally_view(const Queue &queue, const View &info) {
    return tally(queue.handle, info.data<int>(), info.count());
}

// Without info, this waits for the outcomes in the queue's inbox, and they are tallied.
inline Findings solve(const Plan &plan, bfly_op op, const Factors *factors, const View &a,
                      const View &b, const View &x, const View *info, const View *workspace) {
    int *outcomes = info ? info->data<int>() : plan.queue.inbox(x.count());
    void *work = plan.workspace(workspace);
    if (factors)
        check(bfly_solve_factored(plan.handle, op, factors->handle, a.batch(), b.batch(), x.batch(),
                                  outcomes, nullptr, x.count(), work));
    else
        check(bfly_solve(plan.handle, op, a.batch(), b.batch(), x.batch(), outcomes, nullptr,
                         x.count(), work));
    return info ? std::nullopt : tally(nullptr, outcomes, x.count());
}

#endif
