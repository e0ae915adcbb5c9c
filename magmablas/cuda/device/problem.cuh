// What the checked solver's kernels are given, and how a system passes from one to the next.
#pragma once

#include "common/rule.h"
#include "cuda/device/factors.cuh"
#include "cuda/device/mixing.cuh"
#include "cuda/device/reciprocal.cuh"

namespace bfly::cuda {

// How far one system has come.
struct Progress {
    int column = 0; // the first that is not stored
    int outcome = BFLY_SOLVED;
    float error = 0;
    int refinements = 0;
};

// A stage stores only columns that pass its tests. If some are left, it leaves info negative,
// naming the first of them, and the next stage in the stream resumes there. So X may be B, and
// the host never needs to know whether anything fell back. An outcome, once written, is final: the
// host may be watching info in pinned memory. This function is its own inverse.
BFLY_DEVICE int pending_from(int column) {
    return -1 - column;
}

// What an engine pads a system to, and the random values and limits at that order.
struct Tables {
    int order, unit; // the order with padding, and the butterflies' unit
    bfly_rule rule;
    float probe_scale; // 1 / ||p||
    const void *phases, *probe, *trial;
};

struct Problem : Tables {
    bfly_job job;
    int n;
    bool check;
    bool factoring;      // solve for the trial vector, store no answer, and keep the factors
    bool only_pending;   // take only the systems that an earlier stage left
    bool fast_fp64;      // products may use the FP64 tensor cores
    int route;           // of the factors that this kernel makes
    int window;          // consecutive systems that a thread block takes at a time
    int spilled_borders; // of the fragment engine's factors, which lie in spare_factors
    size_t factor_size;
    char *scratch, *spare_factors; // one share of each per thread block

    template <class T> BFLY_DEVICE Butterfly<T> butterfly(bool columns) const {
        const auto *all = static_cast<const complex<real_t<T>> *>(phases);
        return {all + (columns ? butterfly_levels * order : 0), order, unit};
    }

    template <class T> BFLY_DEVICE Factors<T> factors(int64_t k) const {
        return {static_cast<char *>(job.factors) + (job.shared_factors ? 0 : k * factor_size),
                order};
    }

    // Entry (i, j) of the right-hand sides of system s, or of the identity.
    template <class T> BFLY_DEVICE T rhs(int64_t s, int i, int j) const {
        if (!bfly_view_present(&job.b))
            return T(i == j ? 1 : 0);
        return conj_if(job.conjugate, matrix_of<T>(job.b, s)(i, j));
    }

    BFLY_DEVICE Progress resume(int64_t s) const {
        Progress progress;
        if (only_pending)
            progress.column = pending_from(job.info[s]);
        if (job.details && progress.column > 0) {
            progress.error = job.details[s].backward_error;
            progress.refinements = job.details[s].refinements;
        }
        return progress;
    }

    // One thread reports for its system: the outcome, or where to resume if columns are left.
    BFLY_DEVICE void report(int64_t s, const Progress &progress, int by_route) const {
        job.info[s] = progress.column < job.nrhs ? pending_from(progress.column) : progress.outcome;
        if (job.details)
            job.details[s] = {check && bfly_has_answer(progress.outcome) ? progress.error : NAN,
                              static_cast<int16_t>(by_route),
                              static_cast<int16_t>(progress.refinements)};
    }
};

} // namespace bfly::cuda
