// The determinant and the condition number of a matrix, from its stored factors.
#pragma once

#include "cuda/device/worklist.cuh"
#include "cuda/engines/global/inverse.cuh"

namespace bfly::cuda {

// The interchanges of those cycles of a permutation whose least element is `start`: one or none.
BFLY_DEVICE int swaps_from(const short *origin, int start) {
    int at = origin[start], length = 0;
    for (; at > start; at = origin[at])
        length++;
    return at == start ? length : 0;
}

// A product, kept as a number near 1 and an exponent.
struct ScaledProduct {
    complex<double> value;
    int power;

    BFLY_DEVICE void multiply(complex<double> by_value, int by_power) {
        value = mul(value, by_value);
        const int of_value = exponent(value);
        value = shifted(value, -of_value);
        power += by_power + of_value;
    }
};

// The share of a determinant that comes from every step-th row of the factors, from the first on.
template <class T>
BFLY_DEVICE ScaledProduct determinant_share(const Factors<T> &factors, int order, int first,
                                            int step) {
    ScaledProduct product = {1, 0};
#pragma unroll 4
    for (int i = first; i < order; i += step) {
        const T pivot = factors.lu(i, i);
        const int of_pivot = exponent(pivot);
        product.multiply(shifted(complex<double>(bfly::real(pivot), bfly::imag(pivot)), -of_pivot),
                         of_pivot - factors.rows.exponent[i] - factors.cols.exponent[i]);
    }
    int swaps = 0;
    for (int i = first; i < order; i += step)
        swaps += swaps_from(factors.rows.origin, i) + swaps_from(factors.cols.origin, i);
    return {swaps % 2 ? -product.value : product.value, product.power};
}

// Each matrix has determinant_lanes() of a warp.
template <class T>
__global__ void logdet(const __grid_constant__ Problem problem, Determinant of_butterflies,
                       void *sign, void *log_abs) {
    using Real = real_t<T>;
    constexpr double ln2 = 0.6931471805599453;
    const int lanes = determinant_lanes(problem.order), lane = threadIdx.x % lanes;
    const int64_t own =
        static_cast<int64_t>(blockIdx.x) * (blockDim.x / lanes) + threadIdx.x / lanes;
    const int64_t k = min(own, problem.job.count - 1), s = bfly_job_system(&problem.job, k);
    const Factors<T> factors = problem.factors<T>(k);
    const FactorStatus status = *factors.status;
    const bool has_factors = bfly_has_answer(status.outcome);
    ScaledProduct product =
        determinant_share(factors, has_factors ? problem.order : 0, lane, lanes);
    for (int mask = 1; mask < lanes; mask *= 2)
        product.multiply(shuffle_xor(product.value, mask), shuffle_xor(product.power, mask));
    if (k != own || lane > 0)
        return;
    if (!has_factors) {
        const bool singular = status.outcome == BFLY_SINGULAR;
        static_cast<T *>(sign)[s] = singular ? T(0) : not_a_number<T>();
        static_cast<Real *>(log_abs)[s] = singular ? -INFINITY : NAN;
        return;
    }
    if (status.route == BFLY_ROUTE_RBT)
        product.multiply({of_butterflies.phase.re, -of_butterflies.phase.im},
                         -of_butterflies.exponent);
    const double size = modulus(product.value);
    complex<double> value = product.value / size;
    if (problem.hermitian) // any other phase is rounding
        value = ::copysign(1.0, value.real());
    if constexpr (is_complex_v<T>)
        static_cast<T *>(sign)[s] = T(value);
    else
        static_cast<T *>(sign)[s] = static_cast<T>(value.real());
    static_cast<Real *>(log_abs)[s] = static_cast<Real>(::log(size) + product.power * ln2);
}

// Estimates the 1-norm of M = A^-1 2^-shift by Hager's method, with Higham's extra vector. The
// shift is the largest exponents of the two scalings together, so that nothing overflows.
template <class T> class InverseNorm {
    using Real = real_t<T>;
    static constexpr int ascents = 3;

    const Problem &problem_;
    const Factors<T> factors_;
    const int n_ = problem_.n;
    const int row_top_ = top(factors_.rows), col_top_ = top(factors_.cols);

    BFLY_DEVICE int top(FactorSide side) const {
        return block_max(n_, zero_exponent, [&](int i) { return +side.exponent[i]; });
    }

    // Entry i of the vector to try in each product: the mean, the signs, a column, or alternating.
    BFLY_DEVICE T start(int product, int i, int column, T previous) const {
        if (product == 0)
            return T(Real(1) / n_);
        if (product == 2 * ascents + 1)
            return T((i % 2 ? -2 : 2) * (1 + Real(i) / max(n_ - 1, 1)) / (3 * n_));
        if (product % 2 == 0)
            return T(i == column ? 1 : 0);
        return is_zero(previous) ? T(1) : bfly::conj(previous) / modulus(previous);
    }

  public:
    BFLY_DEVICE InverseNorm(const Problem &problem, Factors<T> factors)
        : problem_(problem), factors_(factors) {}

    BFLY_DEVICE int shift() const { return row_top_ + col_top_; }

    BFLY_DEVICE double estimate() const {
        double best = 0;
        int column = 0;
#pragma unroll 1
        for (int product = 0; product <= 2 * ascents + 1; product++) {
            const bool transposed = product % 2 == 1 && product < 2 * ascents;
            const GlobalInverse<T> inverse(problem_, factors_, factors_.status->route, transposed);
            const Matrix<T> v = inverse.vectors(1);
            const int in_top = transposed ? col_top_ : row_top_, out_top = shift() - in_top;
            double sum = 0;
            unsigned long long largest = 0;
            inverse.enter(1, [&](int i, int) {
                return shifted(start(product, i, column, product > 0 ? v(i, 0) : T(0)),
                               inverse.factors.rows.exponent[i] - in_top);
            });
            inverse.solve(1, false, [&](int j, int, T value) {
                v(j, 0) = value = shifted(value, inverse.factors.cols.exponent[j] - out_top);
                sum += modulus(value);
                largest =
                    max(largest, static_cast<unsigned long long>(key(modulus(value))) << 32 | j);
            });
            if (transposed)
                column = static_cast<int>(across_block(largest, Max{}) & 0xffffffffU);
            else if (sum = across_block(sum, Sum{}); !(sum <= best))
                best = is_finite(sum) ? sum : INFINITY;
        }
        return best;
    }
};

template <class T>
__global__ void __launch_bounds__(max_global_threads)
    rcond(const __grid_constant__ Problem problem, void *results) {
    for_each_system(problem, [&](int64_t k, int64_t s) {
        const Factors<T> factors = problem.factors<T>(k);
        const GivenMatrix<T> a = problem.given<T>(s);
        const int n = problem.n, outcome = factors.status->outcome;
        double result = outcome == BFLY_SINGULAR ? 0 : NAN;
        if (bfly_has_answer(outcome)) {
            // A definite matrix has half its scaling on each side.
            const int sides = factors.status->route == BFLY_ROUTE_CHOLESKY ? 2 : 1;
            const int top = sides * block_max(n, zero_exponent,
                                              [&](int i) { return -factors.rows.exponent[i]; });
            const double size = from_key<float>(block_max(n, 0U, [&](int j) {
                float sum = 0;
                for (int i = 0; i < n; i++)
                    sum += static_cast<float>(modulus(equilibrated(a(i, j), -top)));
                return key(sum);
            }));
            const InverseNorm<T> inverse(problem, factors);
            const double estimate = inverse.estimate();
            result = estimate == 0 ? 0 : shifted(1 / (size * estimate), -top - inverse.shift());
        }
        if (threadIdx.x == 0)
            static_cast<real_t<T> *>(results)[s] = static_cast<real_t<T>>(result);
    });
}

} // namespace bfly::cuda
