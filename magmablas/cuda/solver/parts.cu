// Cuts systems into parts, and merges the parts' results.
#include "cuda/solver/parts.cuh"

#include <utility>

namespace bfly::cuda {
namespace {

constexpr int64_t max_parts = 1 << 17; // at a time
constexpr int least_width = 15;        // of a part, but for a system's last
constexpr int threads = 256;

// Some systems, each cut into `whole` parts of `width` columns and perhaps a narrower one. The
// arrays have all the whole parts, system by system, and then all the narrower ones.
struct Cut {
    bfly_job job;
    int n, width, whole, reals; // the last, in a scalar
    bool checked;
    void **a, **b, **x;
    bfly_detail *details;
    int *info;
    float *errors;

    __host__ __device__ int parts() const { return whole + (whole * width < job.nrhs); }
    __host__ __device__ int64_t place(int64_t k, int part) const {
        return part < whole ? k * whole + part : job.count * whole + k;
    }

    template <class Real>
    BFLY_DEVICE Real *entry(const bfly_view &view, int64_t k, int64_t i, int64_t j) const {
        void *matrix = bfly_view_matrix(&view, bfly_job_system(&job, k), reals * sizeof(Real));
        return static_cast<Real *>(matrix) + (i * view.row + j * view.col) * reals;
    }
};

// For an inverse, X starts as the identity and is B.
template <class Real> __global__ void __launch_bounds__(threads) cut_systems(const Cut cut) {
    const bfly_job &job = cut.job;
    const bool inverting = !bfly_view_present(&job.b);
    const int64_t own = static_cast<int64_t>(blockIdx.x) * threads + threadIdx.x;
    if (const int64_t k = own / cut.parts(); k < job.count) {
        const int part = static_cast<int>(own % cut.parts()), column = part * cut.width;
        const int64_t place = cut.place(k, part);
        cut.a[place] = bfly_view_present(&job.a) ? cut.entry<Real>(job.a, k, 0, 0) : nullptr;
        cut.b[place] = cut.entry<Real>(inverting ? job.x : job.b, k, 0, column);
        cut.x[place] = cut.entry<Real>(job.x, k, 0, column);
    }
    for (int64_t line = blockIdx.x; inverting && line < job.count * cut.n; line += gridDim.x) {
        const int j = static_cast<int>(line % cut.n);
        Real *x = cut.entry<Real>(job.x, line / cut.n, 0, 0) +
                  j * (job.x.row == 1 ? job.x.col : job.x.row) * cut.reals;
        for (int i = threadIdx.x; i < cut.n * cut.reals; i += threads)
            x[i] = i == j * cut.reals ? 1 : 0;
    }
}

// A thread block gives a system the worst of its parts' results.
template <class Real> __global__ void merge_parts(const Cut cut) {
    const bfly_job &job = cut.job;
    const int64_t k = blockIdx.x, s = bfly_job_system(&job, k);
    int outcome = BFLY_SOLVED, route = -1, refinements = 0;
    unsigned error = 0, estimate = 0;
#pragma unroll 4
    for (int part = threadIdx.x; part < cut.parts(); part += blockDim.x) {
        const int64_t place = cut.place(k, part);
        outcome = bfly_worse(outcome, cut.info[place] == BFLY_UNCHECKED ? 0 : cut.info[place]);
        estimate = max(estimate, job.errors ? key(cut.errors[place]) : 0);
        if (job.details) {
            const bfly_detail detail = cut.details[place];
            error = max(error, key(detail.backward_error));
            route = max(route, detail.route == BFLY_ROUTE_CHOLESKY ? -1 : detail.route);
            refinements = max(refinements, +detail.refinements);
        }
    }
    outcome = across_block(outcome, Max{});
    estimate = job.errors ? across_block(estimate, Max{}) : 0;
    if (job.details) {
        error = across_block(error, Max{});
        route = across_block(route, Max{});
        refinements = across_block(refinements, Max{});
    }
    const int64_t spoiled = bfly_has_answer(outcome) ? 0 : static_cast<int64_t>(cut.n) * job.nrhs;
    for (int64_t at = threadIdx.x; at < spoiled; at += blockDim.x) {
        Real *x = cut.entry<Real>(job.x, k, at % cut.n, at / cut.n);
        x[0] = x[cut.reals - 1] = NAN;
    }
    if (threadIdx.x != 0)
        return;
    job.info[s] = bfly_final_outcome(cut.checked, outcome);
    if (job.errors)
        job.errors[s] = from_key<float>(estimate);
    if (job.details)
        job.details[s] = {from_key<float>(error),
                          static_cast<int16_t>(route < 0 ? BFLY_ROUTE_CHOLESKY : route),
                          static_cast<int16_t>(refinements)};
}

// ---- The width of a part

// A part factors its matrix anew, so it has at least as many columns. Returns 0 if the system is
// better left whole.
int fixed_width(int n, int columns) {
    const int width =
        n <= BFLY_REPEATABLE_ORDER / 2 ? BFLY_REPEATABLE_ORDER / 2 : BFLY_REPEATABLE_ORDER;
    return columns >= 4 * width ? width : 0;
}

// The teams that work on parts at once. For large systems the wide engine's are crews of two or
// more.
int64_t teams_for_parts(const Solver &solver) {
    constexpr int64_t held_bytes = 128 << 10; // of matrices, by the registers of an SM
    const int64_t n = solver.spec.n, matrix = n * n * bfly_scalar_size(solver.spec.type);
    if (solver.tiled)
        return 2 * solver.card.sms * std::clamp<int64_t>(held_bytes / matrix, 1, 8);
    if (!solver.wide)
        return solver.narrow_blocks;
    const int64_t pairs = solver.card.sms * wide_blocks_per_sm(solver.spec.type) / 2;
    return n < least_crew_order ? solver.wide_blocks : std::min(solver.wide_blocks, pairs);
}

// A narrower last part takes launches of its own. So this is a width near the `best` that leaves
// none, if there is one; and if it can be, no narrower than `least`.
int dividing_width(int columns, int best, int least) {
    const int narrowest = best / 2 + 1;
    for (int width = best; width >= std::max(least, narrowest); width--)
        if (columns % width == 0)
            return width;
    for (int width = best; width / 2 < best && width <= columns / 2; width++)
        if (columns % width == 0)
            return width;
    for (int width = least; width >= narrowest; width--)
        if (columns % width == 0)
            return width;
    return best;
}

// Above the repeatable order, as many parts as fill the card. Each has room for the probe in its
// rounds. More parts than the wide engine has teams would take a second turn, while its crews make
// up for fewer.
int part_width(const Solver &solver, const bfly_job &job) {
    if (solver.spec.n <= BFLY_REPEATABLE_ORDER) {
        const int width = fixed_width(solver.spec.n, job.nrhs);
        const int enough = static_cast<int>(job.nrhs / (max_parts / 4));
        return width == 0 ? 0 : dividing_width(job.nrhs, std::max(width, enough), 0);
    }
    const int64_t teams = teams_for_parts(solver);
    if (job.count >= teams / 2)
        return 0;
    const int64_t share = ceil_div(job.nrhs * job.count, teams);
    const int64_t unit = share < wide_slots ? least_width + 1 : wide_slots;
    const int64_t width = ceil_div(share + 1, unit) * unit - 1;
    return width < job.nrhs ? dividing_width(job.nrhs, static_cast<int>(width),
                                             solver.wide ? static_cast<int>(share) : 0)
                            : 0;
}

// ---- Running

// `count` systems of a job, from its `first`-th on. Its factors stay as they are.
bfly_job systems_of(bfly_job job, bfly_type type, int64_t first, int64_t count) {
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

template <class Item> Item *take(char *&memory, int64_t count) {
    return reinterpret_cast<Item *>(std::exchange(memory, memory + count * sizeof(Item)));
}

Cut cut_for(const Solver &solver, const Problem &problem, int width) {
    const int64_t room = solver.most_parts;
    char *memory = problem.scratch + solver.parts_offset;
    return {problem.job,
            problem.n,
            width,
            problem.job.nrhs / width,
            1 + bfly_is_complex(solver.spec.type),
            problem.check,
            take<void *>(memory, room),
            take<void *>(memory, room),
            take<void *>(memory, room),
            take<bfly_detail>(memory, room),
            take<int>(memory, room),
            take<float>(memory, room)};
}

// Each system's `parts` parts of `width` columns, from its `first`-th part on.
Problem parts_of(Problem problem, const Cut &cut, int first, int parts, int width) {
    const int64_t place = cut.place(0, first);
    const auto through = [&](void **pointers, const bfly_view &like) {
        return bfly_view_present(&like)
                   ? bfly_view{nullptr, pointers + place, 0, like.row, like.col}
                   : like;
    };
    bfly_job &job = problem.job = cut.job;
    problem.parts = parts;
    problem.ahead = 0;
    job.count *= parts;
    job.index = nullptr;
    job.nrhs = width;
    job.a = through(cut.a, job.a);
    job.b = through(cut.b, bfly_view_present(&job.b) ? job.b : job.x);
    job.x = through(cut.x, job.x);
    job.first_route_only = false;
    job.info = cut.info + place;
    job.details = job.details ? cut.details + place : nullptr;
    job.errors = job.errors ? cut.errors + place : nullptr;
    return problem;
}

bfly_status run_cut(const Solver &solver, const Problem &problem, const Cut &cut, RunStages *run) {
    constexpr int64_t blocks_per_sm = 8, most_threads = 1024;
    const bool is_double = bfly_is_double(solver.spec.type);
    const int64_t lines = bfly_view_present(&cut.job.b) ? 0 : cut.job.count * cut.n;
    const int64_t blocks = std::max(ceil_div<int64_t>(cut.job.count * cut.parts(), threads),
                                    std::min(lines, solver.card.sms * blocks_per_sm));
    BFLY_TRY(launch(solver.context, {dim3(blocks), dim3(threads)},
                    is_double ? cut_systems<double> : cut_systems<float>, cut));
    BFLY_TRY(run(solver, parts_of(problem, cut, 0, cut.whole, cut.width)));
    if (const int rest = cut.job.nrhs % cut.width; rest > 0)
        BFLY_TRY(run(solver, parts_of(problem, cut, cut.whole, 1, rest)));
    const int64_t mergers =
        std::min<int64_t>(ceil_div(cut.parts(), warp_size) * warp_size, most_threads);
    return launch(solver.context, {dim3(cut.job.count), dim3(mergers)},
                  is_double ? merge_parts<double> : merge_parts<float>, cut);
}

} // namespace

int64_t most_parts(const bfly_spec &spec) {
    constexpr int64_t filling = 1 << 13; // more than fill any card
    const int64_t each = 2 * int64_t{spec.columns} / (least_width + 1) + 1;
    const int64_t all = std::min(spec.count, max_parts) * each;
    if (spec.n <= BFLY_REPEATABLE_ORDER)
        return fixed_width(spec.n, spec.columns) > 0 ? std::min(all, max_parts) : 0;
    // The largest systems get all of these at once, so that more of them need no more workspace.
    return spec.columns <= least_width ? 0 : all < filling / 8 ? all : filling;
}

size_t parts_bytes(int64_t parts) {
    return bfly_aligned(parts *
                        (3 * sizeof(void *) + sizeof(bfly_detail) + sizeof(int) + sizeof(float)));
}

bfly_status run_in_parts(const Solver &solver, const Problem &problem, RunStages *run) {
    const bfly_job &job = problem.job;
    const int width = part_width(solver, job);
    if (width == 0 || ceil_div(job.nrhs, width) > solver.most_parts)
        return run(solver, problem);
    Cut cut = cut_for(solver, problem, width);
    const int64_t at_a_time = solver.most_parts / cut.parts();
    for (int64_t first = 0; first < job.count; first += at_a_time) {
        cut.job = systems_of(job, solver.spec.type, first, std::min(at_a_time, job.count - first));
        if (job.factors && !job.shared_factors)
            cut.job.factors = static_cast<char *>(job.factors) + first * problem.factor_size;
        BFLY_TRY(run_cut(solver, problem, cut, run));
    }
    return BFLY_SUCCESS;
}

Problem round_of(const Solver &solver, Problem problem, int64_t first, int64_t count,
                 int64_t place) {
    problem.job =
        systems_of(problem.job, solver.spec.type, first * problem.parts, count * problem.parts);
    problem.job.factors =
        problem.factoring ? static_cast<char *>(problem.job.factors) + first * problem.factor_size
                          : problem.spare_factors + place * problem.factor_size;
    return problem;
}

} // namespace bfly::cuda
