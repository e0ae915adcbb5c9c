// The checked solver's host side: sizes the workspace, and queues the kernels of each route in
// turn. A later kernel takes only the systems that an earlier one left, so nothing here waits.
#include <cstdlib>
#include <cstring>
#include <new>

#include "common/rule.h"
#include "cuda/solver/blocked_lu.cuh"
#include "cuda/solver/choose.cuh"

namespace bfly::cuda {
namespace {

constexpr size_t max_factor_space = 800 << 20, max_scratch_space = 64 << 20;
constexpr int blocks_per_processor = 4; // of the block kernels
constexpr int windows_per_processor = 16;
constexpr int max_chunk = 32768;

struct Solver {
    bfly_context context;
    bfly_spec spec;
    TileKernel unpivoted, pivoted, stored;
    bool tiled;
    const BlockKernels *block;
    int processors;
    int64_t chunk;  // the factors that the workspace holds
    int64_t blocks; // the most blocks of a block kernel, each with scratch and spare factors
    size_t scratch_bytes;
    Problem common; // the part of a problem that no job changes
    Determinant of_butterflies;
    void *tables;
};

// ---- Setting up

void store_pair(bfly_type type, char *&to, bfly_pair value, bool both) {
    const double wide[] = {value.re, value.im};
    const float narrow[] = {static_cast<float>(value.re), static_cast<float>(value.im)};
    const size_t bytes = bfly_real_size(type) * (both ? 2 : 1);
    memcpy(to, bfly_is_double(type) ? static_cast<const void *>(wide) : narrow, bytes);
    to += bytes;
}

// Writes both sides' phases, and multiplies up the determinants of their steps: -2 phi, or 1.
void write_phases(Solver &solver, char *&to) {
    const bool is_complex = bfly_is_complex(solver.spec.type);
    const int order = solver.common.order, unit = solver.common.unit;
    Determinant &det = solver.of_butterflies;
    for (int stream = BFLY_STREAM_U; stream < BFLY_STREAM_V + butterfly_levels; stream++)
        for (int i = 0; i < order; i++) {
            const bfly_pair phi = bfly_phase(solver.spec.seed, stream, i, is_complex);
            store_pair(solver.spec.type, to, phi, true);
            if (is_complex &&
                earlier_partner(i / unit, stream % butterfly_levels, order / unit) >= 0)
                det = {{det.phase.im * phi.im - det.phase.re * phi.re,
                        -det.phase.re * phi.im - det.phase.im * phi.re},
                       det.exponent + 1};
        }
}

// Writes a fixed vector, with zeros in the padding, and returns its norm.
double write_vector(const Solver &solver, char *&to, bfly_pair (*entry)(int)) {
    const bool is_complex = bfly_is_complex(solver.spec.type);
    double norm = 0;
    for (int i = 0; i < solver.common.order; i++) {
        const bfly_pair z = i < solver.spec.n ? entry(i) : bfly_pair{};
        store_pair(solver.spec.type, to, z, is_complex);
        norm = std::max(norm, std::abs(z.re) + (is_complex ? std::abs(z.im) : 0));
    }
    return norm;
}

bfly_status upload_tables(Solver &solver) {
    const bfly_type type = solver.spec.type;
    const size_t phase_bytes =
        2 * butterfly_levels * solver.common.order * 2 * bfly_real_size(type);
    const size_t vector_bytes = solver.common.order * bfly_scalar_size(type);
    const size_t bytes = phase_bytes + 2 * vector_bytes;
    BFLY_TRY(bfly_cuda_runtime.allocate(solver.context, BFLY_MEMORY_DEVICE, bytes, &solver.tables));
    char *const host = static_cast<char *>(malloc(bytes)), *to = host;
    if (!host)
        return bfly_fail(BFLY_ERROR_MEMORY, "no host memory for a plan's butterflies");
    write_phases(solver, to);
    const double probe_norm = write_vector(solver, to, bfly_probe);
    write_vector(solver, to, bfly_trial);
    // From pageable memory, the copy has taken its data by the time that it returns.
    const bfly_status status =
        bfly_cuda_runtime.copy(solver.context, solver.tables, bytes, host, bytes, bytes, 1);
    free(host);

    const bfly_rule rule = bfly_rule_for(type, solver.spec.n);
    const auto narrow = [](double limit) { return static_cast<float>(limit); };
    solver.common.limits = {narrow(rule.first_error),
                            narrow(rule.refined_error),
                            narrow(rule.stored_error),
                            narrow(rule.fast_suspicion * probe_norm / rule.eps),
                            narrow(rule.final_suspicion * probe_norm / rule.eps),
                            narrow(rule.growth)};
    solver.common.phases = solver.tables;
    solver.common.probe = static_cast<char *>(solver.tables) + phase_bytes;
    solver.common.trial = static_cast<char *>(solver.tables) + phase_bytes + vector_bytes;
    return status;
}

void choose_kernels(Solver &solver) {
    constexpr int runs = 4;
    const bfly_spec &spec = solver.spec;
    solver.unpivoted = tile_kernel<Job::unpivoted>(spec.type, spec.n);
    solver.pivoted = tile_kernel<Job::pivoted>(spec.type, spec.n);
    solver.stored = tile_kernel<Job::stored>(spec.type, spec.n);
    solver.tiled = fits(solver.context, solver.pivoted);
    solver.block = &block_kernels(spec.type);
    Problem &common = solver.common;
    common.n = spec.n;
    common.order = solver.tiled ? solver.pivoted.order : ceil_div(spec.n, runs) * runs;
    common.unit = solver.tiled ? solver.pivoted.unit : common.order / runs;
    common.max_refinements = spec.max_refinements;
    common.factor_size = factor_size(spec.type, common.order);
}

void size_workspace(Solver &solver) {
    const size_t scratch = size_t{block_vectors * block_columns} * solver.common.order *
                           bfly_scalar_size(solver.spec.type);
    // control/ adds the factors of one more system.
    const int64_t room = std::max<int64_t>(2, max_factor_space / solver.common.factor_size) - 1;
    solver.processors = attribute(solver.context, cudaDevAttrMultiProcessorCount);
    solver.chunk = std::min<int64_t>({solver.spec.count, room, max_chunk});
    solver.blocks = std::min<int64_t>(
        {solver.chunk, solver.processors * blocks_per_processor * (solver.tiled ? 1 : 3),
         static_cast<int64_t>(max_scratch_space / scratch)});
    if (solver.tiled)
        solver.chunk = solver.blocks;
    solver.scratch_bytes = bfly_aligned(solver.blocks * scratch);
}

void destroy(void *opaque) {
    Solver *solver = static_cast<Solver *>(opaque);
    if (solver->tables)
        bfly_cuda_runtime.release(solver->context, BFLY_MEMORY_DEVICE, solver->tables);
    delete solver;
}

bfly_status create(bfly_context context, const bfly_spec *spec, void **opaque) {
    Solver *solver = new (std::nothrow) Solver{};
    if (!solver)
        return bfly_fail(BFLY_ERROR_MEMORY, "no host memory for a plan");
    solver->context = context;
    solver->spec = *spec;
    choose_kernels(*solver);
    size_workspace(*solver);
    bfly_status status = upload_tables(*solver);
    if (status >= 0 && !solver->tiled && spec->method != BFLY_METHOD_PIVOT)
        status = prepare_blocked_lu(context);
    if (status < 0)
        destroy(solver);
    else
        *opaque = solver;
    return status;
}

// The workspace holds the scratch, then the factors of a chunk, then cuBLAS's share.
size_t cublas_offset(const Solver &solver) {
    return solver.scratch_bytes + bfly_aligned(solver.chunk * solver.common.factor_size);
}

size_t workspace_bytes(const void *opaque) {
    const Solver &solver = *static_cast<const Solver *>(opaque);
    return cublas_offset(solver) + (solver.tiled ? 0 : blocked_lu_workspace);
}

size_t factor_bytes(const void *opaque, int64_t count) {
    const size_t each = static_cast<const Solver *>(opaque)->common.factor_size;
    return static_cast<size_t>(count) > SIZE_MAX / each ? SIZE_MAX : count * each;
}

// ---- Running

// AUTO pivots in real single precision, where the probe cannot vouch for other factors; and for
// many right-hand sides, now or later, where refining each costs more than pivoting once.
int first_route(const Solver &solver, const Problem &problem) {
    // The columns at which the two routes were measured to cost the same.
    const int even = problem.order <= 4 ? 8 : std::max(4, problem.order / 5);
    const bfly_spec &spec = solver.spec;
    if (spec.method == BFLY_METHOD_NOPIV)
        return BFLY_ROUTE_NOPIV;
    const bool many = problem.factoring || problem.job.nrhs >= even;
    const bool pivot = spec.method == BFLY_METHOD_AUTO
                           ? spec.type == BFLY_S || (solver.tiled && many)
                           : spec.method == BFLY_METHOD_PIVOT;
    return pivot ? BFLY_ROUTE_PARTIAL_PIVOTING : BFLY_ROUTE_RBT;
}

Problem problem_for(const Solver &solver, const bfly_job &job) {
    Problem problem = solver.common;
    problem.job = job;
    problem.check = solver.spec.check && bfly_view_present(&job.a);
    problem.scratch = static_cast<char *>(job.workspace);
    problem.spare_factors = job.workspace ? problem.scratch + solver.scratch_bytes : nullptr;
    return problem;
}

// A block takes `least` systems at a time; or, where it looks for the few that are pending, as many
// as leave the device enough blocks.
int window_for(const Problem &problem, int least, int64_t windows) {
    const int64_t share = problem.only_pending ? ceil_div(problem.job.count, windows * least) : 1;
    return static_cast<int>(std::min<int64_t>(share * least, max_window));
}

// Each of the next two queues a kernel, after which the problem stands for the systems it left.
bfly_status run_tiles(const Solver &solver, const TileKernel &kernel, Problem &problem) {
    problem.window = window_for(problem, kernel.systems, solver.processors * windows_per_processor);
    BFLY_TRY(launch(solver.context, tile_launch(kernel, problem.job.count, problem.window),
                    kernel.solver, problem));
    problem.only_pending = true;
    return BFLY_SUCCESS;
}

template <class... Extra>
bfly_status run_blocks(const Solver &solver, void (*kernel)(Problem, Extra...), Problem &problem,
                       size_t shared_bytes, Extra... extra) {
    problem.window = window_for(problem, 1, solver.blocks);
    const int64_t blocks =
        std::min(solver.blocks, ceil_div<int64_t>(problem.job.count, problem.window));
    const unsigned threads =
        problem.only_pending ? max_block_threads : block_threads(problem.order);
    BFLY_TRY(launch(solver.context, {dim3(blocks), dim3(threads), shared_bytes}, kernel, problem,
                    extra...));
    problem.only_pending = true;
    return BFLY_SUCCESS;
}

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
    job.details = job.details ? job.details + first : nullptr;
    return job;
}

bfly_status run_blocked(const Solver &solver, Problem &problem) {
    const bfly_type type = solver.spec.type;
    const int64_t count = problem.job.count;
    const int64_t chunk = ceil_div(count, ceil_div(count, solver.chunk));
    for (int64_t first = 0; first < count; first += chunk) {
        Problem part = problem;
        part.job = part_of(problem.job, type, first, std::min(chunk, count - first));
        part.job.factors = problem.factoring ? static_cast<char *>(problem.job.factors) +
                                                   first * problem.factor_size
                                             : problem.spare_factors;
        const auto stride = static_cast<int64_t>(problem.factor_size / bfly_scalar_size(type));
        BFLY_TRY(launch(solver.context, {dim3(part.job.count), dim3(block_threads(part.order))},
                        solver.block->prepare, part));
        BFLY_TRY(blocked_lu(
            solver.context, type, part.order, {part.job.factors, nullptr, stride, 1, part.order},
            static_cast<int>(part.job.count), problem.scratch + cublas_offset(solver)));
        BFLY_TRY(run_blocks(solver, solver.block->solve_factored, part, 0, true));
    }
    problem.only_pending = true;
    return BFLY_SUCCESS;
}

bfly_status run_pivoted(const Solver &solver, Problem &problem) {
    problem.route = BFLY_ROUTE_PARTIAL_PIVOTING;
    if (solver.tiled)
        BFLY_TRY(run_tiles(solver, solver.pivoted, problem));
    return run_blocks(solver, solver.block->solve_pivoted, problem,
                      panel_bytes(solver.spec.type, problem.n));
}

bfly_status run_routes(const Solver &solver, Problem problem) {
    problem.job.transposed = problem.job.shared_factors = false;
    problem.route = first_route(solver, problem);
    if (problem.route != BFLY_ROUTE_PARTIAL_PIVOTING)
        BFLY_TRY(solver.tiled ? run_tiles(solver, solver.unpivoted, problem)
                              : run_blocked(solver, problem));
    return run_pivoted(solver, problem);
}

bfly_status solve(void *opaque, const bfly_job *job) {
    const Solver &solver = *static_cast<Solver *>(opaque);
    return run_routes(solver, problem_for(solver, *job));
}

bfly_status factor(void *opaque, const bfly_job *job) {
    const Solver &solver = *static_cast<Solver *>(opaque);
    Problem problem = problem_for(solver, *job);
    problem.factoring = true;
    problem.job.nrhs = 1;
    problem.job.b = {};
    return run_routes(solver, problem);
}

bfly_status solve_factored(void *opaque, const bfly_job *job) {
    const Solver &solver = *static_cast<Solver *>(opaque);
    const bool with_a = bfly_view_present(&job->a);
    Problem problem = problem_for(solver, *job);
    if (solver.tiled)
        BFLY_TRY(run_tiles(solver, solver.stored, problem));
    if (!solver.tiled || !with_a)
        BFLY_TRY(run_blocks(solver, solver.block->solve_factored, problem, 0, false));
    return with_a ? run_pivoted(solver, problem) : BFLY_SUCCESS;
}

bfly_status log_determinant(void *opaque, const bfly_job *job, void *sign, void *log_abs) {
    constexpr int64_t threads = 64;
    const Solver &solver = *static_cast<Solver *>(opaque);
    return launch(solver.context, {dim3(ceil_div(job->count, threads)), dim3(threads)},
                  solver.block->logdet, problem_for(solver, *job), solver.of_butterflies, sign,
                  log_abs);
}

bfly_status condition(void *opaque, const bfly_job *job, void *rcond) {
    const Solver &solver = *static_cast<Solver *>(opaque);
    Problem problem = problem_for(solver, *job);
    return run_blocks(solver, solver.block->rcond, problem, 0, rcond);
}

} // namespace
} // namespace bfly::cuda

using namespace bfly::cuda;

const bfly_solver_ops bfly_cuda_solver = {create,         destroy,         workspace_bytes,
                                          factor_bytes,   solve,           factor,
                                          solve_factored, log_determinant, condition};
