// Shares a system's columns out over the device. They are cut into parts, and each part goes
// through the stages as a system of its own. Then the parts' results are merged.
#pragma once

#include "cuda/solver/solver.cuh"

namespace bfly::cuda {

// The most parts that a run of the plan has at a time, and the workspace that they take.
int64_t most_parts(const bfly_spec &spec);
size_t parts_bytes(int64_t parts);

// Calls run(), on the problem itself or on its parts.
using RunStages = bfly_status(const Solver &solver, Problem problem);
bfly_status run_in_parts(const Solver &solver, const Problem &problem, RunStages *run);

// `count` systems of a problem from its `first`-th on, with all their parts. Unless factors are to
// be stored, they are made in the workspace, from its `place`-th on.
Problem round_of(const Solver &solver, Problem problem, int64_t first, int64_t count,
                 int64_t place);

} // namespace bfly::cuda
