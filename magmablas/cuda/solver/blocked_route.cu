// Takes a batch through the global engine and the blocked LU, in rounds of as many systems as the
// workspace holds. Each round is shared between two streams: memory would idle while diagonal
// leaves are factored and as each kernel ends, and one stream's kernels fill the gaps in the
// other's.
#include "cuda/solver/blocked_route.cuh"

#include "cuda/solver/global.cuh"
#include "cuda/solver/parts.cuh"

namespace bfly::cuda {
namespace {

// A stream, and the parts of the workspace from `place` on, which `size` systems of a round take.
struct Share {
    bfly_context context;
    int64_t place, size;
};

// Whether a system is solved in the scratch in which it was prepared.
bool has_own_scratch(const Solver &solver, const Problem &problem) {
    return problem.parts == 1 && !goes_wide(solver, problem);
}

// Queues the share's systems of the round that starts at the job's `first`-th.
bfly_status run_share(const Solver &solver, const Share &share, const Problem &problem,
                      int64_t first, int64_t round) {
    first += share.place;
    const int64_t count = std::min(share.size, problem.job.count / problem.parts - first);
    if (count <= 0)
        return BFLY_SUCCESS;
    Problem part = round_of(solver, problem, first, count, share.place);
    char *const for_lu = part.scratch + solver.blocked_offset + share.place * leaf_inverse_bytes;
    part.scratch += share.place * scratch_bytes(solver.spec.type, part.order);
    const Origin origin = solver.blocked.origin();
    const bool with_columns = has_own_scratch(solver, problem);
    Problem matrices = part;
    matrices.job.nrhs = with_columns ? part.job.nrhs : 0;
    BFLY_TRY(prepare(solver, share.context, matrices, origin, round));
    BFLY_TRY(solver.blocked.factor(share.context, matrices, for_lu));
    return solve_with_factors(solver, share.context, part, with_columns ? origin : Origin::fresh,
                              round * problem.parts);
}

// Whether rounds of this many systems are worth sharing.
bool is_worth_sharing(const Solver &solver, int64_t systems) {
    return !solver.blocked.on_cublas && systems > solver.card.sms / 2;
}

// A capture would claim the second stream until it ends, though other threads may share the plan.
bool is_being_captured(bfly_context context) {
    const OnDevice scope(context.device);
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusActive;
    cudaStreamIsCapturing(stream_of(context), &status); // a failure shows in the first launch
    return status != cudaStreamCaptureStatusNone;
}

} // namespace

bfly_status start_blocked_route(Solver &solver) {
    BFLY_TRY(solver.blocked.start(solver.context));
    if (!is_worth_sharing(solver, solver.blocks))
        return BFLY_SUCCESS;
    const OnDevice scope(solver.context.device);
    int priority = 0;
    BFLY_TRY(check(cudaStreamGetPriority(stream_of(solver.context), &priority),
                   "asking for a stream's priority"));
    return check(
        cudaStreamCreateWithPriority(&solver.second_stream, cudaStreamNonBlocking, priority),
        "creating a stream");
}

void end_blocked_route(const Solver &solver) {
    if (solver.second_stream)
        bfly_cuda_runtime.stream_destroy({solver.context.device, solver.second_stream});
}

bfly_status run_blocked_route(const Solver &solver, const Problem &problem) {
    const int64_t count = problem.job.count / problem.parts;
    const int64_t round = ceil_div(count, ceil_div(count, solver.blocks));
    // A captured run takes the same halves, since their size chooses the LU's sections.
    const bool halved = has_own_scratch(solver, problem) && is_worth_sharing(solver, round);
    const bool shared = halved && !is_being_captured(solver.context);
    const Share own = {solver.context, 0, halved ? round / 2 : round};
    const Share second = {{own.context.device, shared ? solver.second_stream : own.context.stream},
                          own.size,
                          round - own.size};
    if (shared)
        BFLY_TRY(bfly_cuda_runtime.order(own.context, second.context));
    bfly_status status = BFLY_SUCCESS;
    for (int64_t first = 0; first < count; first += round)
        for (const Share &share : {own, second})
            status = status < 0 ? status : run_share(solver, share, problem, first, round);
    if (shared) // even after a failure, so that waiting for the queue waits for all that was queued
        BFLY_TRY(bfly_cuda_runtime.order(second.context, own.context));
    return status;
}

} // namespace bfly::cuda
