// A plan's tables on the device: the butterflies' phases, the probe and the trial vector.
#pragma once

#include "cuda/solver/kernels.cuh"

namespace bfly::cuda {

// Makes the tables of a problem whose n, order and unit are set, in the precision of `type`, and
// the limits that go with its probe.
bfly_status make_tables(bfly_context context, const bfly_spec &spec, bfly_type type,
                        Problem &problem);
void release_tables(bfly_context context, const Problem &problem);

// Of both butterflies together.
Determinant butterfly_determinant(const bfly_spec &spec, const Problem &problem);

} // namespace bfly::cuda
