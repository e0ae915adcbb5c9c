// The wide engine, as bfly/device/engine.cuh describes an engine. It solves with the global
// engine's factors for many columns at a time, by matrix products on the FP64 tensor cores. A few
// neighbouring lanes serve each slot, whose vectors lie in the thread block's scratch.
#pragma once

#include "cuda/engines/global/sizes.cuh"
#include "cuda/engines/global/wide_passes.cuh"

namespace bfly::cuda {

template <class T> class WideEngine {
    using Real = real_t<T>;
    static constexpr int slot_lanes = max_global_threads / wide_slots;

    const Problem &problem_;
    const GlobalInverse<T> inverse_;
    WideCrew<T> *const crew_ = WideCrew<T>::of(problem_);
    const int64_t system_;
    const bool fresh_;
    const int n_ = problem_.n;
    const short *const row_exponent_ = inverse_.factors.rows.exponent;
    const short *const col_exponent_ = inverse_.factors.cols.exponent;
    const int col_top_ = top_of(col_exponent_, n_); // the exponent of ||C||

    int rows_;       // of the slot's vectors: none if the round leaves it empty
    int scale_;      // the exponent that scales its column
    int answer_top_; // that of ||C y||, once its norms are taken
    float size_ = 0; // ||A|| of the scaled matrix, once a residual has been formed

    enum Array { of_y, of_r, of_weights }; // a solve works in the last
    BFLY_DEVICE T *vector(Array array, int of_slot = slot()) const {
        const int64_t place = (int64_t{blockIdx.x} * wide_arrays + array) * slots + of_slot;
        return reinterpret_cast<T *>(problem_.scratch) + place * problem_.order;
    }

    static BFLY_DEVICE int top_of(const short *exponents, int n) {
        return block_max(n, zero_exponent, [&](int j) { return +exponents[j]; });
    }

    static BFLY_DEVICE int width(Round round) { return round.width + round.probing; }

    // Calls use(i, get(i)) for the thread's rows, with several loads in flight.
    template <class Get, class Use> BFLY_DEVICE void for_rows(Get get, Use use) const {
        constexpr int batch = sizeof(T) > 8 ? 4 : 8;
#pragma unroll 1
        for (int top = threadIdx.x % slot_lanes; top < rows_; top += batch * slot_lanes) {
            T value[batch];
#pragma unroll
            for (int k = 0; k < batch; k++)
                value[k] = get(min(top + k * slot_lanes, n_ - 1));
#pragma unroll
            for (int k = 0; k < batch; k++)
                if (const int i = top + k * slot_lanes; i < n_)
                    use(i, value[k]);
        }
    }
    template <class Use> BFLY_DEVICE void for_rows(Array array, Use use) const {
        const T *v = vector(array);
        for_rows([&](int i) { return in_global(v + i); }, use);
    }

    template <class Use> BFLY_DEVICE void for_given(Round round, Use use) const {
        const T *probe = static_cast<const T *>(problem_.probe);
        const int column = round.column(slot());
        const bool solves = round.solves(slot());
        for_rows([&](int i) { return solves ? problem_.rhs<T>(system_, i, column) : probe[i]; },
                 use);
    }

    // Puts b in the place of r.
    BFLY_DEVICE void write_rhs(Round round) const {
        T *r = vector(of_r);
        for_given(round, [&](int i, T b) {
            r[i] = round.solves(slot()) ? shifted(b, row_exponent_[i] + scale_) : b;
        });
    }

    template <class Scale>
    BFLY_DEVICE Norms<Real> norms(Array array, Scale scale, int unit, int &top) const {
        Peaks<T> peaks;
        for_rows(array, [&](int j, T z) { peaks.take(z, scale(j), unit); });
#pragma unroll
        for (unsigned &peak : peaks.keys)
            peak = across_lanes<1, slot_lanes>(peak, Max{});
        return peaks.norms(top);
    }

    // Under C.
    BFLY_DEVICE Norms<Real> norms(Array array, int &top) const {
        const auto scale = [&](int j) { return +col_exponent_[j]; };
        return norms(array, scale, col_top_, top);
    }

    // Of b under R^-1, while b is in the place of r.
    BFLY_DEVICE Norms<Real> rhs_norms() const {
        const auto scale = [&](int i) { return -row_exponent_[i]; };
        int top;
        return norms(of_r, scale, block_max(n_, zero_exponent, scale), top);
    }

    BFLY_DEVICE void solve(const GlobalInverse<T> &inverse, int count, int raised = 0) const {
        solve_by_products(crew_, inverse, vector(of_r, 0), vector(of_weights, 0), count, raised);
    }

  public:
    static constexpr int slots = wide_slots;
    static constexpr bool single_rhs = false, has_rowwise = false;
    // Its sums are in double, which is twice the precision only of single.
    static constexpr bool has_wide_steps = sizeof(Real) < sizeof(double);
    static constexpr bool has_adjoint = has_wide_steps;

    BFLY_DEVICE WideEngine(const Problem &problem, const GlobalInverse<T> &inverse, int64_t system,
                           bool fresh)
        : problem_(problem), inverse_(inverse), system_(system), fresh_(fresh) {}

    static BFLY_DEVICE int slot() {
        return threadIdx.x / slot_lanes;
    }
    BFLY_DEVICE bool fresh() const {
        return fresh_;
    }
    BFLY_DEVICE bfly_attempt attempt() const {
        return {inverse_.route >= BFLY_ROUTE_PARTIAL_PIVOTING, false, problem_.check, false};
    }

    static BFLY_DEVICE bool any(bool condition) {
        return block_any(condition);
    }
    static BFLY_DEVICE bool any_in_step(bool condition) {
        return block_any(condition);
    }
    static BFLY_DEVICE unsigned largest(unsigned value) {
        return across_block(value, Max{});
    }

    BFLY_DEVICE void load(Round round) {
        rows_ = slot() < width(round) ? n_ : 0;
        int top = zero_exponent;
        for_given(round, [&](int i, T b) { top = max(top, exponent(b) + row_exponent_[i]); });
        scale_ = scale_exponent(across_lanes<1, slot_lanes>(top, Max{}));
        write_rhs(round);
    }

    BFLY_DEVICE void improve(Round round, int step, bool open) const {
        const int order = problem_.order;
        const int raised = inverse_.route == BFLY_ROUTE_PARTIAL_PIVOTING ? order : order - n_ + 1;
        solve(inverse_, width(round), round.probing && step == 0 ? raised : 0);
        T *y = vector(of_y);
        if (step == 0)
            for_rows(of_r, [&](int j, T t) { y[j] = t; });
        else
            add(round, open);
    }

    BFLY_DEVICE float measure(Round round, Weights weights) {
        write_rhs(round);
        KnownWeights<Real> known = {};
        int top = 0;
        if (weights.need_norms)
            known = weights.given(norms(of_y, top), [&] { return rhs_norms(); });
        T *w = vector(of_weights);
        for_rows(of_y, [&](int j, T y) {
            w[j] = T(weights.need_norms ? weight_of(known, y, top - col_exponent_[j]) : abs1(y));
        });
        const ScaledSystem<T> system = {problem_.given<T>(system_),
                                        row_exponent_,
                                        col_exponent_,
                                        vector(of_y, 0),
                                        vector(of_weights, 0),
                                        vector(of_r, 0),
                                        n_,
                                        problem_.order};
        const ResidualMeasures measures =
            find_residuals_by_products(crew_, system, width(round), slot());
        size_ = measures.norm;
        return measures.error;
    }

    BFLY_DEVICE float measure_wide(Round round, Weights weights) {
        return measure(round, weights);
    }

    BFLY_DEVICE Norms<Real> correct(Round round) const {
        solve(inverse_, width(round));
        int top;
        return norms(of_r, top);
    }

    BFLY_DEVICE void add(Round, bool open) const {
        T *y = vector(of_y);
        const T *t = vector(of_r);
        if (open)
            for_rows([&](int j) { return y[j] + t[j]; }, [&](int j, T sum) { y[j] = sum; });
    }

    BFLY_DEVICE float largest_pivot() const {
        return cuda::largest_pivot(inverse_.factors, n_) * pivot_weight<T>(inverse_.route);
    }

    BFLY_DEVICE FactorMeasures measure_factors() const {
        __syncthreads();
        return measures_of(inverse_, size_, vector(of_y, 0));
    }

    // The probe needs no residual, so its place is free.
    BFLY_DEVICE float inverse_row_norm() const {
        return row_norm_at_largest(n_, vector(of_y, 0), vector(of_r, 0), [&] {
            solve({problem_, inverse_.factors, inverse_.route, true, true}, 1);
        });
    }

    BFLY_DEVICE Norms<Real> answer_norms(Round) {
        return norms(of_y, answer_top_);
    }

    BFLY_DEVICE int range(Round, Norms<Real>) const {
        return answer_outcome<Real>(answer_top_, scale_);
    }

    BFLY_DEVICE void store(Round round, bool wanted) const {
        const Matrix<T> x = matrix_of<T>(problem_.job.x, system_);
        if (wanted)
            for_rows(of_y, [&](int j, T y) {
                x(j, round.column(slot())) =
                    conj_if(problem_.job.conjugate, shifted(y, col_exponent_[j] - scale_));
            });
    }
};

} // namespace bfly::cuda
