// The kernels of each scalar type, as the host code sees them.
#pragma once

#include "cuda/engines/global/shapes.cuh"
#include "cuda/schedule.h"

namespace bfly::cuda {

// Kernels that differ only in their order. Each family is compiled apart, once for each type.
enum class Family {
    unpivoted, // strips, and above their orders tiles
    pivoted_tiles,
    stored_tiles,
    fallback, // pivoted tiles, then the final routes
    lanes,
    single_lanes, // for a checked solve with one column of B
    definite_lanes,
    definite_single_lanes,
    warp_fragments,
    shared_fragments,
    large_fragments, // which can also pivot, and spill
    definite_warp_fragments,
    definite_shared_fragments,
    system_list, // for the shared LU
    shared_lu,
    wide,
    inverse,
    getrf_nopiv, // the raw operations, in tiles
    getrf,
    getrs,
    cholesky,
    single_cholesky,
    raw_cholesky,       // potrf and potrs, in shared memory
    large_raw_cholesky, // and in global memory
};

struct Kernel {
    void (*solver)(Problem);
    // For a checked solve with one column of B. Small orders and fragments have a kernel for that
    // alone, since the loop over columns costs registers.
    void (*single_rhs)(Problem);
    void (*raw)(RawProblem);
    int order, unit;      // with padding, and the butterflies' unit; order 0 if there is no kernel
    int threads, systems; // of a thread block
    size_t shared_bytes;
    int blocks = 0; // on an SM, where the grid is only what the card holds at once
    bool single_rhs_is_final = false; // it leaves no system
};

// The family's smallest kernel that holds order n.
template <bfly_type Type, Family F> Kernel kernel_for(int n);

template <Family F> Kernel kernel_for(bfly_type type, int n) {
    constexpr Kernel (*by_type[])(int) = {kernel_for<BFLY_S, F>, kernel_for<BFLY_D, F>,
                                          kernel_for<BFLY_C, F>, kernel_for<BFLY_Z, F>};
    return by_type[type](n);
}

// Whether an architecture has the FP16 tensor cores that the inverse engine needs.
__host__ __device__ constexpr bool has_half_products(int architecture) {
    return architecture >= 80;
}

struct GlobalKernels {
    void (*prepare)(Problem, Origin); // scales and transforms A into the job's factors
    void (*factor_leaf)(CroutStep);   // the two halves of a step of Crout's LU
    void (*solve_leaves)(CroutStep);
    void (*update_leaves)(CroutStep); // those that are left after a section of it
    void (*solve_panels)(RawProblem); // beside a factored diagonal block, in the LU on cuBLAS
    void (*solve_factored)(Problem, Origin);
    void (*solve_single_rhs)(Problem, Origin); // the same, for a checked solve with no crew
    void (*solve_pivoted)(Problem, bool);      // the final routes
    void (*rcond)(Problem, void *);
    void (*logdet)(Problem, Determinant, void *, void *);
    void (*getrf)(RawProblem);
    void (*getrs)(RawProblem);
};

template <bfly_type Type> const GlobalKernels &global_kernels();

const GlobalKernels &global_kernels(bfly_type type);

constexpr bool has_type(const bfly_stage &stage, bfly_type type) {
    for (const char *letter = stage.types; *letter; letter++)
        if (*letter == "sdcz"[type])
            return true;
    return false;
}

// The first row of this kind that reaches order n, or zeros.
constexpr bfly_stage first_stage(bfly_step step, bfly_engine engine, bfly_type type, int n = 0) {
    for (const bfly_stage &stage : bfly_stages)
        if (stage.step == step && stage.engine == engine && has_type(stage, type) &&
            n <= stage.most)
            return stage;
    return {};
}

constexpr int largest_order(bfly_engine engine, bfly_type type) {
    int most = 0;
    for (const bfly_stage &stage : bfly_stages)
        if (stage.engine == engine && has_type(stage, type))
            most = std::max(most, stage.most);
    return most;
}

} // namespace bfly::cuda
