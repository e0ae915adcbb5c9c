// The first route for matrices too large for a tile: prepare, the blocked LU, and solve_factored.
#pragma once

#include "cuda/solver/solver.cuh"

namespace bfly::cuda {

// Loads what the route needs, and gives the solver a second stream if that can pay.
bfly_status start_blocked_route(Solver &solver);
void end_blocked_route(const Solver &solver);

bfly_status run_blocked_route(const Solver &solver, const Problem &problem);

} // namespace bfly::cuda
