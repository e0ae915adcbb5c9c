// A plan's tables on the device: the butterflies' phases, the probe and the trial vector.
#pragma once

#include "cuda/kernels/kernels.cuh"

namespace bfly::cuda {

// Completes tables whose order and unit are set, in the precision of `type`.
bfly_status make_tables(bfly_context context, const bfly_spec &spec, bfly_type type,
                        Tables &tables);
void release_tables(bfly_context context, const Tables &tables);

// Of both butterflies together.
Determinant butterfly_determinant(const bfly_spec &spec, const Tables &tables);

} // namespace bfly::cuda
