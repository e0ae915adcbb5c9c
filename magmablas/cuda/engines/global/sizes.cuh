// What the global and wide engines both measure of their vectors and factors.
#pragma once

#include "cuda/engines/global/inverse.cuh"

namespace bfly::cuda {

// Collects the norms of a vector, plain and under a scaling by powers of two.
template <class T> struct Peaks {
    using Real = real_t<T>;
    static constexpr int count = 3, lift = -2 * zero_exponent;
    unsigned keys[count] = {};

    // An entry whose scale is 2^scale. The scaled norm is taken in the unit 2^unit.
    BFLY_DEVICE void take(T z, int scale, int unit) {
        keys[0] = max(keys[0], key(abs1(z)));
        keys[1] = max(keys[1], key(abs1(equilibrated(z, scale - unit))));
        keys[2] = max(keys[2], static_cast<unsigned>(exponent(z) + scale + lift));
    }

    // The exponent of the scaled norm itself, which no real need hold, goes to `top`.
    BFLY_DEVICE Norms<Real> norms(int &top) const {
        top = static_cast<int>(keys[2]) - lift;
        return {from_key<Real>(keys[0]), from_key<Real>(keys[1]), 1};
    }
};

// The weight of y_j, where ||C y|| / c_j has this exponent.
template <class T>
BFLY_DEVICE real_t<T> weight_of(const KnownWeights<real_t<T>> &known, T y, int of_cap) {
    return bfly_weight(known.attempt, known.slack, abs1(y), known.of_y,
                       shifted(real_t<T>(1), of_cap));
}

template <class T> BFLY_DEVICE float largest_pivot(const Factors<T> &factors, int n) {
    return from_key<real_t<T>>(
        block_max(n, 0U, [&](int k) { return key(abs1(factors.lu(k, k))); }));
}

// From ||A||, and the probe's solution z.
template <class T>
BFLY_DEVICE FactorMeasures measures_of(const GlobalInverse<T> &inverse, float norm, const T *z) {
    const int n = inverse.problem.n;
    const float weight = pivot_weight<T>(inverse.route);
    unsigned solution = 0, largest = 0, smallest = 0; // the last is a complement
    for (int k = threadIdx.x; k < n; k += blockDim.x) {
        const unsigned pivot = key(abs1(inverse.factors.lu(k, k)));
        solution = max(solution, key(abs1(z[k])));
        largest = max(largest, pivot);
        smallest = max(smallest, ~pivot);
    }
    const auto real = [](unsigned bits) { return static_cast<float>(from_key<real_t<T>>(bits)); };
    return {norm, real(~across_block(smallest, Max{})) * weight,
            real(across_block(largest, Max{})) * weight, real(across_block(solution, Max{}))};
}

// The 1-norm of the inverse's row where z is largest. solve_transposed() turns v into A^-T v.
template <class T, class Solve>
BFLY_DEVICE float row_norm_at_largest(int n, const T *z, T *v, Solve solve_transposed) {
    const int place =
        block_max(n, 0U, [&](int j) { return key(z[j]) / BFLY_MAX_N * BFLY_MAX_N + j; });
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        v[i] = T(i == place % BFLY_MAX_N ? 1 : 0);
    solve_transposed();
    real_t<T> sum = 0;
    for (int i = threadIdx.x; i < n; i += blockDim.x)
        sum += abs1(v[i]);
    return across_block(sum, Sum{});
}

} // namespace bfly::cuda
