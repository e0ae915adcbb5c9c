// The global engine, as device/checked.cuh describes an engine. All threads work on all of a
// round's vectors, which lie in the thread block's scratch: its columns first, then the probe.
#pragma once

#include "cuda/device/checked.cuh"
#include "cuda/engines/global/inverse.cuh"

namespace bfly::cuda {

template <class T> BFLY_DEVICE float largest_pivot(const Factors<T> &factors, int n) {
    return from_key<real_t<T>>(
        block_max(n, 0U, [&](int k) { return key(abs1(factors.lu(k, k))); }));
}

template <class T> class GlobalEngine {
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
    // The real part of an entry is a weight w of common/rule.h.
    const Matrix<T> weight_ = inverse_.vectors(3);

    int first_;  // the round's first column
    int *scale_; // per column of the round, the exponent that scales it; in shared memory
    int probe_vector_;
    float size_ = 0; // ||A|| of the scaled matrix, once a residual has been formed

    template <class Magnitude> BFLY_DEVICE Real norm(Magnitude magnitude) const {
        return from_key<Real>(block_max(n_, 0U, [&](int i) { return key(magnitude(i)); }));
    }

    // Entry i of the scaled column c of this round.
    BFLY_DEVICE T rhs(int i, int c) const {
        if (problem_.factoring)
            return static_cast<const T *>(problem_.trial)[i];
        return shifted(problem_.rhs<T>(system_, i, first_ + c), row_exponent_[i] + scale_[c]);
    }

    BFLY_DEVICE void scale_rhs(int c) const {
        const int largest = block_max(problem_.factoring ? 0 : n_, zero_exponent, [&](int i) {
            return exponent(problem_.rhs<T>(system_, i, first_ + c)) + row_exponent_[i];
        });
        if (threadIdx.x == 0)
            scale_[c] = scale_exponent(largest);
    }

    // The exponent of ||C y||.
    BFLY_DEVICE int answer_exponent(int c) const {
        return block_max(n_, zero_exponent,
                         [&](int j) { return exponent(y_(j, c)) + col_exponent_[j]; });
    }

    BFLY_DEVICE void set_weights(int c, float slack) const {
        const Real y_norm = slack > 0 ? norm([&](int j) { return abs1(y_(j, c)); }) : 0;
        const int x_exponent = slack > 0 ? answer_exponent(c) : 0;
        for (int j = threadIdx.x; j < n_; j += blockDim.x)
            weight_(j, c) = T(bfly_weight(slack, abs1(y_(j, c)), y_norm,
                                          shifted(Real(1), x_exponent - col_exponent_[j])));
    }

    // Sums a few terms at a time, and compensates the sum of those sums: in one long chain, terms
    // that are all alike would round all one way, and fail a good answer.
    template <int Width>
    BFLY_DEVICE void multiply_row(Matrix<T> a, int i, int width, T (&sum)[W], Real (&bound)[W],
                                  Real &row_sum) const {
        constexpr int terms = 8, loads = Width > 1 || sizeof(T) > 8 ? terms : 2 * terms;
        const int row_exponent = row_exponent_[i];
        T carry[Width] = {};
        const auto add_term = [&](T entry, int j, bool settle) {
            entry = equilibrated(entry, row_exponent + col_exponent_[j]);
            row_sum += abs1(entry);
#pragma unroll
            for (int c = 0; c < Width; c++) {
                carry[c] = bfly::fma(entry, y_(j, min(c, width - 1)), carry[c]);
                bound[c] += abs1(entry) * bfly::real(weight_(j, min(c, width - 1)));
                if (settle) {
                    const T before = sum[c];
                    sum[c] = before + carry[c];
                    carry[c] = carry[c] - (sum[c] - before);
                }
            }
        };
        int first = 0;
        for (; first + loads <= n_; first += loads) {
            T entry[loads];
            load_row(entry, &a(i, first), a.col);
#pragma unroll
            for (int k = 0; k < loads; k++)
                add_term(entry[k], first + k, k % terms == terms - 1);
        }
#pragma unroll 1
        for (; first < n_; first++)
            add_term(a(i, first), first, true);
    }

    // BFLY_SOLVED if column c of x is in range, else the outcome.
    BFLY_DEVICE int column_range(int c) const {
        const int of_y = answer_exponent(c);
        if (line_outcome(of_y) != BFLY_SOLVED || problem_.factoring)
            return line_outcome(of_y) == BFLY_NOT_FINITE ? BFLY_NOT_FINITE : BFLY_SOLVED;
        const int of_x = of_y - scale_[c];
        return of_x > Format<Real>::bias       ? BFLY_NOT_FINITE
               : of_x < 1 - Format<Real>::bias ? BFLY_INACCURATE
                                               : BFLY_SOLVED;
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
    static constexpr int slots = W;
    static constexpr bool single_rhs = false;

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

    static BFLY_DEVICE int slot() {
        return threadIdx.x % W;
    }
    BFLY_DEVICE bool fresh() const {
        return fresh_;
    }
    BFLY_DEVICE bfly_attempt attempt() const {
        return {inverse_.route >= BFLY_ROUTE_PARTIAL_PIVOTING, last_, problem_.check,
                problem_.factoring};
    }

    // Every warp has the scalars of all slots.
    static BFLY_DEVICE bool any(bool condition) {
        return __any_sync(whole_warp, condition);
    }
    static BFLY_DEVICE bool any_in_step(bool condition) {
        return any(condition);
    }
    static BFLY_DEVICE unsigned largest(unsigned value) {
        return warp_max(value);
    }

    // Finds the columns' scales. They are read as they are needed.
    BFLY_DEVICE void load(Round round) {
        __shared__ int scale[W];
        scale_ = scale;
        first_ = round.first_column;
        for (int c = 0; c < round.width; c++)
            scale_rhs(c);
    }

    BFLY_DEVICE void improve(Round round, int step, bool open) {
        const unsigned changing = vectors_where(round, open);
        if (!half_done_)
            enter(round, step);
        inverse_.solve(vectors(round, step), half_done_, [&](int j, int c, T value) {
            if (changing >> c & 1)
                y_(j, c) = step == 0 ? value : y_(j, c) + value;
        });
        half_done_ = false;
        probe_vector_ = round.width;
    }

    // One pass over A serves all columns, and finds ||A|| too. With no column it takes the probe.
    BFLY_DEVICE float measure(Round round, float slack) {
        const Matrix<T> a = matrix_of<T>(problem_.job.a, system_);
        const int width = round.width;
        for (int c = 0; c < max(width, 1); c++)
            set_weights(c, slack);
        __syncthreads();
        unsigned worst[W] = {}, size = 0;
        for (int i = threadIdx.x; i < n_; i += blockDim.x) {
            T sum[W] = {};
            Real bound[W] = {}, row_sum = 0;
            if (width <= 1)
                multiply_row<1>(a, i, 1, sum, bound, row_sum);
            else
                multiply_row<W>(a, i, width, sum, bound, row_sum);
            size = max(size, key(row_sum));
#pragma unroll
            for (int c = 0; c < W; c++)
                if (c < width) {
                    const T b = rhs(i, c);
                    r_(i, c) = b - sum[c];
                    const Real residual = abs1(b - sum[c]);
                    worst[c] = max(worst[c],
                                   key(residual == 0
                                           ? 0.0F
                                           : static_cast<float>(residual / (bound[c] + abs1(b)))));
                }
        }
        size_ = from_key<Real>(across_block(size, Max{}));
        unsigned own = 0;
#pragma unroll
        for (int c = 0; c < W; c++)
            if (c < width)
                if (const unsigned error = across_block(worst[c], Max{}); c == own_vector(round))
                    own = error;
        return from_key<float>(own);
    }

    BFLY_DEVICE float largest_pivot() const {
        return cuda::largest_pivot(inverse_.factors, n_) * pivot_weight<T>(inverse_.route);
    }

    BFLY_DEVICE FactorMeasures measure_factors() const {
        const float solution = norm([&](int j) { return abs1(y_(j, probe_vector_)); });
        return {size_, largest_pivot(), solution};
    }

    // Only judges the range: store() scales.
    BFLY_DEVICE int unscale(Round round) const {
        int own = BFLY_SOLVED;
        for (int c = 0; c < round.width; c++)
            if (const int outcome = column_range(c); c == own_vector(round))
                own = outcome;
        return own;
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
