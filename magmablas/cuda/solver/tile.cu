// Instantiates the tile and strip kernels of one scalar type (BFLY_TYPE) and one job (BFLY_JOB).
#include "cuda/solver/strip/solver.cuh"
#include "cuda/solver/strip/tuning.cuh"
#include "cuda/solver/tile/raw.cuh"
#include "cuda/solver/tile/solver.cuh"
#include "cuda/solver/tile/tuning.cuh"

namespace bfly::cuda {

// Of order 0, if the job has no kernel for this row of the table.
template <bfly_type Type, Job J, size_t Row> static TileKernel kernel_of_row() {
    using T = scalar_t<Type>;
    constexpr Tuning row = Table<Type>::rows[Row];
    constexpr int registers = J == Job::pivoted ? row.pivoted_registers : row.registers;
    using G = Grid<T, row.order, row.p, row.q, registers, row.unroll>;
    constexpr StripTuning strips = strip_tuning(Type, row.order);
    if constexpr (J == Job::unpivoted && strips.order > 0) {
        using S = Strips<T, row.order, strips.p, row.p, strips.registers>;
        return kernel_on<S>(strip_solver<S>);
    } else if constexpr (J < Job::getrf_nopiv) {
        return kernel_on<G>(tile_solver<G, J>);
    } else if constexpr (has_raw_kernels(row.order)) {
        return kernel_on<G>(nullptr, tile_raw<G, J>);
    } else {
        return {};
    }
}

template <bfly_type Type, Job J, size_t Row = 0> static TileKernel search(int n) {
    if constexpr (Row == sizeof Table<Type>::rows / sizeof(Tuning)) {
        return {};
    } else {
        const TileKernel kernel = kernel_of_row<Type, J, Row>();
        return n <= kernel.order ? kernel : search<Type, J, Row + 1>(n);
    }
}

template <> TileKernel tile_kernel<BFLY_TYPE, Job::BFLY_JOB>(int n) {
    return search<BFLY_TYPE, Job::BFLY_JOB>(n);
}

} // namespace bfly::cuda
