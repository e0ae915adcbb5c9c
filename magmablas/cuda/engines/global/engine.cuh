// The global engine, as bfly/device/engine.cuh describes an engine. All threads work on all of a
// round's vectors, which lie in the thread block's scratch: its columns first, then the probe.
#pragma once

#include "cuda/device/problem.cuh"
#include "cuda/device/slots.cuh"
#include "cuda/engines/global/sizes.cuh"
#include "cuda/schedule.h"

namespace bfly::cuda {

// Pivots says whether fresh factors are pivoted, as those of the final routes are.
template <class T, bool Pivots = false, bool SingleRhs = false>
class GlobalEngine : public SlotsInEveryWarp<global_slots> {
    using Real = real_t<T>;
    static constexpr int W = global_slots;

    const Problem &problem_;
    const GlobalInverse<T> inverse_;
    const int64_t system_;
    const bool fresh_, last_;
    bool half_done_; // whether the first round has been entered and divided by L already
    const int n_ = problem_.n;
    const short *const row_exponent_ = inverse_.factors.rows.exponent;
    const short *const col_exponent_ = inverse_.factors.cols.exponent;
    const Matrix<T> y_ = inverse_.vectors(1), r_ = inverse_.vectors(2);
    // The real part of an entry is a weight w of bfly/device/rule.h.
    const Matrix<T> weight_ = inverse_.vectors(3);
    const Matrix<T> noise_ = inverse_.vectors(4); // |r| + eps (|A| |y| + |b|), by a wide residual

    int first_;      // the round's first column
    int *scale_;     // per column of the round, the exponent that scales it; in shared memory
    int col_top_;    // the exponent of ||C||
    int answer_top_; // that of ||C y||, once its norms are taken
    int probe_vector_;
    float size_ = 0; // ||A|| of the scaled matrix, once a residual has been formed

    BFLY_DEVICE bool factoring() const { return !SingleRhs && problem_.factoring; }

    // Entry i of the scaled column c of this round.
    BFLY_DEVICE T rhs(int i, int c) const {
        if (factoring())
            return static_cast<const T *>(problem_.trial)[i];
        return shifted(problem_.rhs<T>(system_, i, first_ + c), row_exponent_[i] + scale_[c]);
    }

    BFLY_DEVICE void scale_rhs(int c) const {
        const int largest = block_max(factoring() ? 0 : n_, zero_exponent, [&](int i) {
            return exponent(problem_.rhs<T>(system_, i, first_ + c)) + row_exponent_[i];
        });
        if (threadIdx.x == 0)
            scale_[c] = scale_exponent(largest);
    }

    // Calls visit(j) for the thread's share of the rows of its slot's vector; or, if the round has
    // only one column, of that one's.
    template <class Visit>
    static BFLY_DEVICE void for_own_rows(Round round, int rows, Visit visit) {
        const int sharing = round.width > 1 ? W : 1;
        for (int j = threadIdx.x / sharing; j < rows; j += blockDim.x / sharing)
            visit(j);
    }

    // Of the vector of the thread's slot, under the scaling 2^scale(j): see Peaks.
    template <class Scale>
    BFLY_DEVICE Norms<Real> norms(Round round, Matrix<T> v, Scale scale, int unit, int &top) const {
        constexpr int keys = Peaks<T>::count;
        __shared__ unsigned partial[streaming_threads_in_all / warp_size][keys][W];
        const int c = max(0, min(own_vector(round), round.width - 1));
        Peaks<T> peaks;
        unsigned(&peak)[keys] = peaks.keys;
        const int rows = round.width + round.probing > 0 ? n_ : 0; // refused factors solve nothing
        for_own_rows(round, rows, [&](int j) { peaks.take(v(j, c), scale(j), unit); });
        __syncthreads();
#pragma unroll
        for (int k = 0; k < keys; k++) {
            peak[k] =
                round.width > 1 ? across_lanes<W, warp_size>(peak[k], Max{}) : warp_max(peak[k]);
            if (threadIdx.x % warp_size < W)
                partial[threadIdx.x / warp_size][k][slot()] = peak[k];
        }
        __syncthreads();
        for (unsigned warp = 0; warp < blockDim.x / warp_size; warp++)
#pragma unroll
            for (int k = 0; k < keys; k++)
                peak[k] = max(peak[k], partial[warp][k][slot()]);
        return peaks.norms(top);
    }

    // Under C.
    BFLY_DEVICE Norms<Real> norms(Round round, Matrix<T> v, int &top) const {
        return norms(
            round, v, [&](int j) { return +col_exponent_[j]; }, col_top_, top);
    }

    // Of b under R^-1, while b is in the place of r.
    BFLY_DEVICE Norms<Real> rhs_norms(Round round) const {
        const auto scale = [&](int i) { return -row_exponent_[i]; };
        int top;
        return norms(round, r_, scale, block_max(n_, zero_exponent, scale), top);
    }

    // Writes the weights, and b in the place of r. With no column in the round, the probe stands in
    // for one.
    BFLY_DEVICE ScaledSystem<T> prepare_residual(Round round, Weights weights) const {
        const int c = round.width > 1 ? own_vector(round) : 0;
        const int rows = c >= 0 && c < max(round.width, 1) ? n_ : 0;
        for_own_rows(round, rows, [&](int j) {
            const T y = y_(j, c);
            r_(j, c) = round.width > 0 ? rhs(j, c) : T(0);
            weight_(j, c) = T(abs1(y));
        });
        if (weights.need_norms) {
            int top;
            if (round.width == 1)
                weights.loose = shuffle(+weights.loose, round.probing);
            const KnownWeights<Real> known =
                weights.given(norms(round, y_, top), [&] { return rhs_norms(round); });
            for_own_rows(round, rows, [&](int j) {
                weight_(j, c) = T(weight_of(known, y_(j, c), top - col_exponent_[j]));
            });
        }
        __syncthreads();
        return {problem_.given<T>(system_),
                row_exponent_,
                col_exponent_,
                y_.data,
                weight_.data,
                r_.data,
                n_,
                problem_.order};
    }

    // Gives the inverse what a step of refinement solves for.
    BFLY_DEVICE void enter(Round round, int step) const {
        const T *probe = static_cast<const T *>(problem_.probe);
        inverse_.enter(vectors(round, step), [&](int i, int c) {
            return step > 0 ? r_(i, c) : c < round.width ? rhs(i, c) : probe[i];
        });
    }

    static BFLY_DEVICE int vectors(Round round, int step) {
        return round.width + (round.probing && step == 0);
    }

    // The vector of the thread's slot, if that has a column.
    static BFLY_DEVICE int own_vector(Round round) {
        return slot() - round.probing;
    }

    // A bit for each vector in whose slot the condition holds, the probe's included.
    static BFLY_DEVICE unsigned vectors_where(Round round, bool condition) {
        const unsigned by_slot = __ballot_sync(whole_warp, condition) % (1U << W);
        return (by_slot >> round.probing) % (1U << round.width) | 1U << round.width;
    }

  public:
    static constexpr bool single_rhs = SingleRhs, has_rowwise = true;
    static constexpr bool has_wide_steps =
        !SingleRhs || bfly_global_single_rhs_has_wide_steps[type_of<T>];
    static constexpr bool has_adjoint = Pivots || std::is_same_v<T, float>;

    BFLY_DEVICE GlobalEngine(const Problem &problem, const GlobalInverse<T> &inverse,
                             int64_t system, Origin origin, bool last)
        : problem_(problem), inverse_(inverse), system_(system), fresh_(origin != Origin::stored),
          last_(last), half_done_(origin == Origin::fresh_with_columns) {}

    // Leaves the first round's vectors in the first array of scratch, for the LU to divide by L.
    BFLY_DEVICE void enter_first_round() {
        const Round round = {0, round_width(W, problem_.job.nrhs, problem_.check), problem_.check};
        load(round);
        enter(round, 0);
    }

    BFLY_DEVICE bool fresh() const {
        return fresh_;
    }
    BFLY_DEVICE bfly_attempt attempt() const {
        return {inverse_.route >= BFLY_ROUTE_PARTIAL_PIVOTING, !SingleRhs && last_,
                SingleRhs || problem_.check, factoring()};
    }

    // Finds the columns' scales. They are read as they are needed.
    BFLY_DEVICE void load(Round round) {
        __shared__ int scale[W];
        scale_ = scale;
        first_ = round.first_column;
        col_top_ = block_max(n_, zero_exponent, [&](int j) { return +col_exponent_[j]; });
        for (int c = 0; c < round.width; c++)
            scale_rhs(c);
    }

    BFLY_DEVICE void improve(Round round, int step, bool open) {
        const int raised = Pivots ? problem_.order : problem_.order - n_ + 1;
        const unsigned changing = vectors_where(round, open);
        if (!half_done_)
            enter(round, step);
        inverse_.solve(
            vectors(round, step), half_done_,
            [&](int j, int c, T value) {
                if (changing >> c & 1)
                    y_(j, c) = step == 0 ? value : y_(j, c) + value;
            },
            round.probing && step == 0 ? raised : 0);
        half_done_ = false;
        probe_vector_ = round.width;
    }

    // One pass over A serves all columns, and finds ||A|| too.
    BFLY_DEVICE float measure(Round round, Weights weights) {
        const ScaledSystem<T> system = prepare_residual(round, weights);
        const ResidualMeasures measures =
            residual_pass(inverse_.crew, system, round.width, own_vector(round));
        size_ = measures.norm;
        return measures.error;
    }

    BFLY_DEVICE float measure_wide(Round round, Weights weights) const {
        const ScaledSystem<T> system = prepare_residual(round, weights);
        float own = 0;
#pragma unroll 1
        for (int c = 0; c < round.width; c++) {
            const float error =
                wide_residual_pass(inverse_.crew, system, c, problem_.rule.eps, &noise_(0, c));
            own = c == own_vector(round) ? error : own;
        }
        return own;
    }

    // t takes the place of r.
    BFLY_DEVICE Norms<Real> correct(Round round) const {
        solve_in_place(inverse_, r_, round.width);
        int top;
        return norms(round, r_, top);
    }

    // Scaling by exponents is exact, but for entries of A and b that end below the normal range.
    BFLY_DEVICE Norms<Real> solve_rowwise(Round round) {
        const Real underflow = lost_to_underflow(answer_norms(round).plain);
        const T *probe = static_cast<const T *>(problem_.probe);
        const int c = own_vector(round);
        for (int i = threadIdx.x / W; i < n_ && round.solves(slot()); i += blockDim.x / W)
            r_(i, c) = probe[i] * (bfly::real(noise_(i, c)) + underflow);
        return correct(round);
    }

    BFLY_DEVICE void add(Round round, bool open) const {
        const int c = own_vector(round);
        for (int j = threadIdx.x / W; j < n_ && open; j += blockDim.x / W)
            y_(j, c) = y_(j, c) + r_(j, c);
        __syncthreads();
    }

    BFLY_DEVICE float largest_pivot() const {
        return cuda::largest_pivot(inverse_.factors, n_) * pivot_weight<T>(inverse_.route);
    }

    BFLY_DEVICE FactorMeasures measure_factors() const {
        return measures_of(inverse_, size_, &y_(0, probe_vector_));
    }

    BFLY_DEVICE float inverse_row_norm() const {
        const Matrix<T> v = noise_; // which is free until the wide steps
        return row_norm_at_largest(n_, &y_(0, probe_vector_), v.data, [&] {
            solve_in_place<T>({problem_, inverse_.factors, inverse_.route, true}, v, 1);
        });
    }

    BFLY_DEVICE Norms<Real> answer_norms(Round round) {
        return norms(round, y_, answer_top_);
    }

    // The trial vector's answer is never unscaled.
    BFLY_DEVICE int range(Round round, Norms<Real>) const {
        const bool unscaled = !factoring() && round.solves(slot());
        return answer_outcome<Real>(answer_top_,
                                    unscaled ? scale_[own_vector(round)] : answer_top_);
    }

    BFLY_DEVICE void store(Round round, bool wanted) const {
        const Matrix<T> x = matrix_of<T>(problem_.job.x, system_);
        const int width = any(wanted) ? round.width : 0;
        for (int c = 0; c < width; c++)
            for (int j = threadIdx.x; j < n_; j += blockDim.x)
                x(j, first_ + c) = conj_if(problem_.job.conjugate,
                                           shifted(y_(j, c), col_exponent_[j] - scale_[c]));
    }
};

} // namespace bfly::cuda
