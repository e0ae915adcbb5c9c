// Solves, probes, tests and refines with factors in global memory, a few columns at a time.
#pragma once

#include "cuda/solver/block/prepare.cuh"
#include "cuda/solver/block/substitute.cuh"

namespace bfly::cuda {

// The inverse of a scaled matrix, or of its transpose, as its factors give it.
template <class T> struct BlockInverse {
    const Problem &problem;
    Factors<T> factors;
    const int route;
    const bool transposed;

    BFLY_DEVICE BlockInverse(const Problem &of, Factors<T> stored, int by_route, bool transpose)
        : problem(of), factors(stored), route(by_route), transposed(transpose) {
        if (transposed)
            factors.transpose();
    }

    // One of the block's arrays of block_columns vectors. Number 0 is this struct's own.
    BFLY_DEVICE Matrix<T> vectors(int which) const {
        const int64_t array = static_cast<int64_t>(blockIdx.x) * block_vectors + which;
        return {reinterpret_cast<T *>(problem.scratch) + array * block_columns * problem.order, 1,
                problem.order};
    }

    template <bool Back> BFLY_DEVICE void mix(Matrix<T> t, int width) const {
        const Butterfly<T> butterfly = problem.butterfly<T>(Back != transposed);
        const int unit = problem.unit;
        for (int pass = 0; pass < butterfly_levels && route == BFLY_ROUTE_RBT; pass++) {
            const int level = Back ? butterfly_levels - 1 - pass : pass;
            __syncthreads();
            for (int j = threadIdx.x; j < problem.order; j += blockDim.x) {
                const int run = earlier_partner(j / unit, level, problem.order / unit);
                for (int c = 0; c < width && run >= 0; c++)
                    mix_pair<Back>(t(run * unit + j % unit, c), t(j, c), butterfly.phase(level, j));
            }
        }
    }

    // Brings `width` columns, given as in(i, c), to the form that the factors solve for.
    template <class In> BFLY_DEVICE void enter(int width, In in) const {
        const Matrix<T> t = vectors(0);
        __syncthreads();
        for (int k = threadIdx.x; k < problem.order; k += blockDim.x)
            for (int c = 0, i = factors.rows.origin[k]; c < width; c++)
                t(k, c) = i < problem.n ? in(i, c) : T(0);
        mix<false>(t, width);
    }

    // Then solves, with U alone if `half_done`, and calls out(j, c, value) with the result.
    template <class Out> BFLY_DEVICE void solve(int width, bool half_done, Out out) const {
        const Matrix<T> t = vectors(0);
        block_substitute(factors.lu, transposed, problem.order, t, width, half_done);
        mix<true>(t, width);
        __syncthreads();
        for (int k = threadIdx.x; k < problem.order; k += blockDim.x)
            for (int c = 0, j = factors.cols.origin[k]; c < width && j < problem.n; c++)
                out(j, c, t(k, c));
        __syncthreads();
    }
};

template <class T> BFLY_DEVICE real_t<T> largest_pivot(const Factors<T> &factors, int n) {
    return from_key<real_t<T>>(
        block_max(n, 0U, [&](int k) { return key(abs1(factors.lu(k, k))); }));
}

template <class T> class BlockColumns {
    using Real = real_t<T>;
    static constexpr int W = block_columns;

    const Problem &problem_;
    const BlockInverse<T> inverse_;
    const int64_t system_;
    const Attempt attempt_;
    bool half_done_; // whether the first round has been entered and divided by L already
    const int n_ = problem_.n;
    const short *const row_exponent_ = inverse_.factors.rows.exponent;
    const short *const col_exponent_ = inverse_.factors.cols.exponent;
    const Matrix<T> y_ = inverse_.vectors(1), r_ = inverse_.vectors(2);
    // The real part of an entry is a weight w of common/rule.h.
    const Matrix<T> weight_ = inverse_.vectors(3);

    int first_;     // the round's first column
    int *scale_;    // per column of the round, the exponent that scales it; in shared memory
    Real size_ = 0; // ||A|| of the scaled matrix, once a residual has been formed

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

    BFLY_DEVICE void set_weights(int c) const {
        const bool pivoted = inverse_.route >= BFLY_ROUTE_PARTIAL_PIVOTING;
        const Real y_norm = pivoted ? norm([&](int j) { return abs1(y_(j, c)); }) : 0;
        const int x_exponent = pivoted ? answer_exponent(c) : 0;
        for (int j = threadIdx.x; j < n_; j += blockDim.x) {
            const Real by_norm = ::fmin(y_norm, shifted(Real(1), x_exponent - col_exponent_[j]));
            weight_(j, c) = T(::fmax(abs1(y_(j, c)), by_norm));
        }
    }

    // r = b - A y and each column's error, in one pass over A.
    BFLY_DEVICE void residual(int width, float (&error)[W]) {
        const Matrix<T> a = matrix_of<T>(problem_.job.a, system_);
        for (int c = 0; c < width; c++)
            set_weights(c);
        __syncthreads();
        unsigned worst[W] = {}, size = 0;
        for (int i = threadIdx.x; i < n_; i += blockDim.x) {
            T sum[W] = {};
            Real bound[W] = {}, row_sum = 0;
            if (width == 1)
                multiply_row<1>(a, i, width, sum, bound, row_sum);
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
#pragma unroll
        for (int c = 0; c < W; c++)
            if (c < width)
                error[c] = from_key<float>(across_block(worst[c], Max{}));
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

    // Judges the probe's solution in column c.
    BFLY_DEVICE int judge_probe(int c) const {
        const Real pivot = largest_pivot(inverse_.factors, n_);
        return problem_.judge_probe(attempt_, size_, pivot * pivot_weight<T>(inverse_.route),
                                    norm([&](int j) { return abs1(y_(j, c)); }));
    }

    // BFLY_SOLVED if column c of x is in range, else the outcome.
    BFLY_DEVICE int judge_range(int c) const {
        const int of_y = answer_exponent(c);
        if (line_outcome(of_y) != BFLY_SOLVED || problem_.factoring)
            return line_outcome(of_y) == BFLY_NOT_FINITE ? BFLY_NOT_FINITE : BFLY_SOLVED;
        const int of_x = of_y - scale_[c];
        return of_x > Format<Real>::bias       ? BFLY_NOT_FINITE
               : of_x < 1 - Format<Real>::bias ? BFLY_INACCURATE
                                               : BFLY_SOLVED;
    }

    BFLY_DEVICE void store_answer(int width) const {
        const Matrix<T> x = matrix_of<T>(problem_.job.x, system_);
        for (int c = 0; c < width; c++)
            for (int j = threadIdx.x; j < n_; j += blockDim.x)
                x(j, first_ + c) = conj_if(problem_.job.conjugate,
                                           shifted(y_(j, c), col_exponent_[j] - scale_[c]));
    }

    // Scales the columns of the round that starts at `first`, and returns how many there are.
    BFLY_DEVICE int start_round(int first, bool probing) {
        __shared__ int scale[W];
        const int width = round_width(problem_.job.nrhs - first, probing);
        scale_ = scale;
        first_ = first;
        for (int c = 0; c < width; c++)
            scale_rhs(c);
        return width;
    }

    // Gives the inverse what a step of refinement solves for.
    BFLY_DEVICE void enter(int width, bool probing, int step) const {
        const T *probe = static_cast<const T *>(problem_.probe);
        inverse_.enter(width + (probing && step == 0), [&](int i, int c) {
            return step > 0 ? r_(i, c) : c < width ? rhs(i, c) : probe[i];
        });
    }

    // Solves and refines `width` columns, the first time beside the probe if `probing`. Returns
    // their outcome as far as the probe and the residuals tell, or -1.
    BFLY_DEVICE int refine(int width, bool probing, Progress &round) {
        unsigned open = (1U << (width + probing)) - 1; // a bit for each column that still changes
        int outcome = BFLY_SOLVED;
        for (int step = 0; open && step <= problem_.max_refinements; step++) {
            if (!half_done_)
                enter(width, probing, step);
            inverse_.solve(width + (probing && step == 0), half_done_, [&](int j, int c, T value) {
                if (open >> c & 1)
                    y_(j, c) = step == 0 ? value : y_(j, c) + value;
            });
            half_done_ = false;
            if (!problem_.check)
                return BFLY_SOLVED;
            float error[W] = {};
            residual(width, error);
            if (probing && step == 0 && (outcome = judge_probe(width)) < 0)
                return -1;
            if (attempt_ != Attempt::last && problem_.too_rough(error[0]))
                return -1;
            round.refinements = step;
            round.error = 0;
#pragma unroll
            for (int c = 0; c < W; c++) {
                open &= ~(error[c] <= problem_.limits.error(step) ? 1U << c : 0U);
                round.error = from_key<float>(max(key(round.error), key(error[c])));
            }
        }
        return open ? BFLY_INACCURATE : outcome;
    }

  public:
    BFLY_DEVICE BlockColumns(const Problem &problem, const BlockInverse<T> &inverse, int64_t system,
                             Attempt attempt, bool half_done = false)
        : problem_(problem), inverse_(inverse), system_(system), attempt_(attempt),
          half_done_(half_done) {}

    // Leaves the first round's columns in the block's first array, for the LU to divide by L.
    BFLY_DEVICE void enter_first_round(bool probing) {
        enter(start_round(0, probing), probing, 0);
    }

    // Solves from progress.column on, for as long as columns pass, and returns the outcome: at
    // least `outcome`, or BFLY_UNCHECKED. The last attempt leaves no column.
    BFLY_DEVICE int solve(bool probing, Progress &progress, int outcome) {
        for (; progress.column < problem_.job.nrhs; probing = false) {
            const int width = start_round(progress.column, probing);
            Progress round;
            int verdict = refine(width, probing, round);
            for (int c = 0; c < width && verdict >= 0; c++)
                verdict = max(verdict, judge_range(c));
            if (attempt_ != Attempt::last && (verdict < 0 || verdict > BFLY_ILL_CONDITIONED))
                return outcome;
            if (verdict == BFLY_NOT_FINITE)
                return problem_.give_up<T>(system_, verdict, progress, threadIdx.x, blockDim.x);
            if (!problem_.factoring)
                store_answer(width);
            outcome = max(outcome, verdict);
            progress.column += width;
            progress.error = fmaxf(progress.error, round.error);
            progress.refinements = max(progress.refinements, round.refinements);
        }
        return problem_.check || outcome == BFLY_INACCURATE ? outcome : BFLY_UNCHECKED;
    }
};

} // namespace bfly::cuda
