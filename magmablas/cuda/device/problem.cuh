// What the checked solver's kernels are given, and how a system passes from one to the next.
#pragma once

#include "bfly/device/engine.cuh"
#include "cuda/device/factors.cuh"
#include "cuda/device/mixing.cuh"

namespace bfly::cuda {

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
    bool hermitian;      // A is given by its lower triangle
    bool reusing;        // solve with the job's stored factors
    bool factoring;      // solve for the trial vector, store no answer, and keep the factors
    bool only_pending;   // take only the systems that an earlier stage left
    bool fast_fp64;      // products may use the FP64 tensor cores
    int route;           // of the factors that this kernel makes
    int window;          // consecutive systems that a thread block takes at a time
    int ahead;           // systems, by which prefetches lead; or 0 for none
    int spilled_borders; // of the fragment engine's factors, which lie in spare_factors
    int parts;          // consecutive systems of the job that are columns of one, and share factors
    int shared_entries; // that the shared LU may keep in shared memory
    size_t factor_size;
    char *scratch, *spare_factors; // one share of each per thread block
    char *crews;                   // of the global engine, or null

    // For the driver.
    static constexpr int resumable_columns = pending_flag - 1;
    BFLY_DEVICE int columns() const { return job.nrhs; }
    BFLY_DEVICE bool wants_estimate() const { return job.errors; }
    BFLY_DEVICE bool wants_details() const { return job.details; }

    template <class T> BFLY_DEVICE Butterfly<T> butterfly(bool columns) const {
        const auto *all = static_cast<const complex<real_t<T>> *>(phases);
        return {all + (columns ? butterfly_levels * order : 0), order, unit};
    }

    template <class T> BFLY_DEVICE Factors<T> factors(int64_t k) const {
        k = parts > 1 ? static_cast<unsigned>(k) / parts : k;
        return {static_cast<char *>(job.factors) + (job.shared_factors ? 0 : k * factor_size),
                order};
    }

    template <class T> BFLY_DEVICE GivenMatrix<T> given(int64_t s) const {
        return {matrix_of<T>(job.a, s), hermitian};
    }

    // Starts `count` matrices on their way to the L2 cache, for a thread block that will start a
    // little after the one that takes the k-th. One thread calls it.
    template <class T> BFLY_DEVICE void prefetch_later(int64_t k, int count = 1) const {
        if (ahead > 0 && k + ahead + count <= job.count)
            prefetch_run(static_cast<const T *>(job.a.data) + (k + ahead) * job.a.stride,
                         count * n * n * sizeof(T));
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

// System s of a job, as an operand: see bfly/device/engine.cuh.
template <class T> struct JobOperand {
    const Problem &problem;
    int64_t s;

    BFLY_DEVICE int order() const { return problem.n; }
    BFLY_DEVICE T a(int i, int j) const { return matrix_of<T>(problem.job.a, s)(i, j); }
    BFLY_DEVICE T probe(int i) const {
        return in_global(static_cast<const T *>(problem.probe) + i);
    }
    BFLY_DEVICE T trial(int i) const {
        return in_global(static_cast<const T *>(problem.trial) + i);
    }
    BFLY_DEVICE T b(int i, int j) const { return problem.rhs<T>(s, i, j); }
    BFLY_DEVICE void set_x(int i, int j, T x) const {
        matrix_of<T>(problem.job.x, s)(i, j) = conj_if(problem.job.conjugate, x);
    }
};

// Ends system s without an answer: `threads` threads, of which this is number `thread`, set X to
// NaN. They are in step with no other system's, and any(c) is taken over them.
template <class T, class Any>
BFLY_DEVICE void give_up(const Problem &problem, int64_t s, Progress &progress, int thread,
                         int threads, Any any) {
    bool finite = true;
    for (int j = 0; j < problem.job.nrhs && !problem.factoring; j++)
        for (int i = thread; i < problem.n; i += threads) {
            finite &= j < progress.column || is_finite(problem.rhs<T>(s, i, j));
            matrix_of<T>(problem.job.x, s)(i, j) = not_a_number<T>();
        }
    progress.outcome = bfly_worse(progress.outcome, any(!finite) ? BFLY_NOT_FINITE : BFLY_SOLVED);
    progress.column = problem.job.nrhs;
}

} // namespace bfly::cuda
