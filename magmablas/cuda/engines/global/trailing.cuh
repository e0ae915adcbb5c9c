// In Crout's order a step has one row and one column of leaves, whose sums grow ever longer, and
// the card waits while the diagonal one is summed. So large matrices go in sections of columns.
// After each, all the leaves that are left take its updates at once, and the LU starts anew on
// them.
#pragma once

#include "cuda/engines/global/leaf.cuh"

namespace bfly::cuda {

// The section ends at step.first. The leaves go down grid.x, a column of them at a time.
template <class T> BFLY_DEVICE void update_trailing_leaf(const CroutStep &step) {
    const int side = ceil_div(step.order - step.first, leaf_order);
    const int top = step.first + blockIdx.x % side * leaf_order;
    const int left = step.first + blockIdx.x / side * leaf_order;
    if ((step.leaves == Leaves::of_l && top < left) || (step.leaves == Leaves::of_u && top > left))
        return;
    const CroutMatrix<T> m(step, false, false);
    Leaf<T> leaf(m.lu, step.order, top, left, step.first);
    if (top == left) {
        Patch<wide_t<T>> rhs = leaf.take_updates(m.columns, top, step.width);
        rhs.store(corner(m.columns, top + leaf.line, 0), leaf.active ? patch_rows : 0, step.width);
    } else {
        leaf.take_updates([](auto, int) {});
    }
#pragma unroll
    for (int f = 0; f < leaf.patches; f++)
        if (leaf.active && left + f * slab < step.order)
            leaf.sum[f].store(corner(leaf.part, 0, f * slab));
}

} // namespace bfly::cuda
