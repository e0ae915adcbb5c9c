// Instantiates the tile kernels of one scalar type (BFLY_TYPE) and one job (BFLY_JOB).
#include "cuda/solver/tile/raw.cuh"
#include "cuda/solver/tile/solver.cuh"
#include "cuda/solver/tile/tuning.cuh"

namespace bfly::cuda {

template <bfly_type Type, Job J, size_t Row = 0> static TileKernel search(int n) {
    if constexpr (Row == sizeof Table<Type>::rows / sizeof(Tuning)) {
        return {};
    } else {
        constexpr Tuning row = Table<Type>::rows[Row];
        constexpr bool raw = J >= Job::getrf_nopiv;
        constexpr int registers = J == Job::pivoted ? row.pivoted_registers : row.registers;
        using G = Grid<scalar_t<Type>, row.order, row.p, row.q, registers, row.unroll>;
        constexpr bool in_registers = J == Job::unpivoted && G::size == 1;
        constexpr size_t shared_bytes = in_registers ? 0 : G::teams * store_stride<G>();
        TileKernel kernel = {nullptr, nullptr, G::N, G::P, G::threads, G::teams, shared_bytes};
        if constexpr (!raw)
            kernel.solver = tile_solver<G, J>;
        else if constexpr (has_raw_kernels(G::N))
            kernel.raw = tile_raw<G, J>;
        return n <= G::N && (kernel.solver || kernel.raw) ? kernel : search<Type, J, Row + 1>(n);
    }
}

template <> TileKernel tile_kernel<BFLY_TYPE, Job::BFLY_JOB>(int n) {
    return search<BFLY_TYPE, Job::BFLY_JOB>(n);
}

} // namespace bfly::cuda
