// Takes a batch through the global engine and the blocked LU, in rounds of as many systems as the
// workspace holds. Each round is shared between two streams: memory would idle while diagonal
// leaves are factored and as each kernel ends, and one stream's kernels fill the gaps in the
// other's.
#include "cuda/solver/blocked_route.cuh"

namespace bfly::cuda {
namespace {

// `count` systems of a job, from its `first`-th on.
bfly_job part_of(bfly_job job, bfly_type type, int64_t first, int64_t count) {
    job.count = count;
    if (job.index) {
        job.index += first;
        return job;
    }
    for (bfly_view *view : {&job.a, &job.b, &job.x})
        if (view->pointers)
            view->pointers += first;
        else if (view->data)
            view->data = bfly_view_matrix(view, first, bfly_scalar_size(type));
    job.info += first;
    job.errors = job.errors ? job.errors + first : nullptr;
    job.details = job.details ? job.details + first : nullptr;
    return job;
}

// A stream, and the parts of the workspace from `place` on, which `size` systems of a round take.
struct Share {
    bfly_context context;
    int64_t place, size;
};

// Queues the share's systems of the round that starts at the job's `first`-th.
bfly_status run_share(const Solver &solver, const Share &share, Problem part, int64_t first,
                      unsigned threads) {
    first += share.place;
    const int64_t count = std::min(share.size, part.job.count - first);
    if (count <= 0)
        return BFLY_SUCCESS;
    char *const for_lu = part.scratch + solver.blocked_offset + share.place * leaf_inverse_bytes;
    part.scratch += share.place * scratch_bytes(solver.spec.type, part.order);
    part.window = 1;
    part.job = part_of(part.job, solver.spec.type, first, count);
    part.job.factors = part.factoring
                           ? static_cast<char *>(part.job.factors) + first * part.factor_size
                           : part.spare_factors + share.place * part.factor_size;
    const Origin origin = solver.blocked.origin();
    BFLY_TRY(launch(share.context, {dim3(count), dim3(max_global_threads)}, solver.global->prepare,
                    part, origin));
    BFLY_TRY(solver.blocked.factor(share.context, part, for_lu));
    return launch(share.context, {dim3(count), dim3(threads)}, solver.global->solve_factored, part,
                  origin);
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
    const int64_t count = problem.job.count;
    const int64_t round = ceil_div(count, ceil_div(count, solver.blocks));
    const unsigned threads = streaming_threads(round, solver.card.sms);
    const bool shared = is_worth_sharing(solver, round) && !is_being_captured(solver.context);
    const Share own = {solver.context, 0, shared ? round / 2 : round};
    const Share second = {{own.context.device, solver.second_stream}, own.size, round - own.size};
    if (shared)
        BFLY_TRY(bfly_cuda_runtime.order(own.context, second.context));
    bfly_status status = BFLY_SUCCESS;
    for (int64_t first = 0; first < count; first += round)
        for (const Share &share : {own, second})
            status = status < 0 ? status : run_share(solver, share, problem, first, threads);
    if (shared) // even after a failure, so that waiting for the queue waits for all that was queued
        BFLY_TRY(bfly_cuda_runtime.order(second.context, own.context));
    return status;
}

} // namespace bfly::cuda
