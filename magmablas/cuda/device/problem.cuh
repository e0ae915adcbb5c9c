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
    float error = 0, estimate = 0; // the largest backward and forward errors of the stored columns
    int refinements = 0;
    float condition = 0; // of the factors at hand, once they are judged

    BFLY_DEVICE FactorStatus status(int route) const { return {route, outcome, condition}; }

    // Takes over what is known of stored factors.
    BFLY_DEVICE void inherit(FactorStatus stored) {
        outcome = bfly_inherited_outcome(stored.outcome);
        condition = stored.condition;
    }
};

// A stage stores only columns that pass its tests. If some are left, it leaves info negative, and
// the next stage in the stream resumes there. So X may be B, and the host never needs to know
// whether anything fell back. An outcome, once written, is final: the host may be watching info in
// pinned memory. A pending system's info is the complement of
//
//     the first column that is not stored + pending_flag, if those before it are ill-conditioned.
constexpr int pending_flag = 1 << 30;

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
        const int pending = only_pending ? ~job.info[s] : 0;
        progress.column = pending % pending_flag;
        if (progress.column == 0)
            return progress;
        if (pending & pending_flag)
            progress.outcome = BFLY_ILL_CONDITIONED;
        if (job.errors)
            progress.estimate = job.errors[s];
        if (job.details) {
            progress.error = job.details[s].backward_error;
            progress.refinements = job.details[s].refinements;
        }
        return progress;
    }

    // One thread reports for its system: the outcome, or where to resume if columns are left.
    BFLY_DEVICE void report(int64_t s, const Progress &progress, int by_route) const {
        const int flag = progress.outcome == BFLY_ILL_CONDITIONED ? pending_flag : 0;
        const bool measured = check && bfly_has_answer(progress.outcome);
        job.info[s] = progress.column < job.nrhs ? ~(progress.column + flag) : progress.outcome;
        if (job.errors)
            job.errors[s] = measured && !factoring ? progress.estimate : NAN;
        if (job.details)
            job.details[s] = {measured ? progress.error : NAN, static_cast<int16_t>(by_route),
                              static_cast<int16_t>(progress.refinements)};
    }
};

} // namespace bfly::cuda
