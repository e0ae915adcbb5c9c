// The lane kernels of one scalar type (BFLY_TYPE) and one family (BFLY_FAMILY).
#include "cuda/kernels/lane.cuh"

#include "cuda/kernels/kernels.cuh"

namespace bfly::cuda {

template <bfly_type Type, Family F, int Row = 0> static Kernel search(int n) {
    if constexpr (Row == BFLY_LANE_SHAPES) {
        return {};
    } else {
        constexpr bfly_lane_shape row = bfly_lane_shapes[Row];
        constexpr bool hermitian =
            F == Family::definite_lanes || F == Family::definite_single_lanes;
        constexpr bool single = F == Family::single_lanes || F == Family::definite_single_lanes;
        constexpr bfly_lane_kernel own = single ? row.single_rhs : row.general;
        if constexpr (row.type == Type && row.hermitian == hermitian && own.lanes > 0) {
            using Shape =
                LaneShape<scalar_t<Type>, row.order, own.lanes, own.registers, hermitian, single>;
            Kernel kernel = {};
            kernel.solver = kernel.single_rhs = lane_solver<Shape>;
            kernel.single_rhs_is_final = single && finishes_alone(row.order);
            kernel.order = row.order;
            kernel.threads = Shape::threads;
            kernel.systems = Shape::systems;
            kernel.shared_bytes = Shape::systems * Shape::stride;
            if (n <= row.order)
                return kernel;
        }
        return search<Type, F, Row + 1>(n);
    }
}

template <> Kernel kernel_for<BFLY_TYPE, Family::BFLY_FAMILY>(int n) {
    return search<BFLY_TYPE, Family::BFLY_FAMILY>(n);
}

} // namespace bfly::cuda
