// L D L^H of a scaled Hermitian matrix in one thread's registers, and substitution with it. Rows
// and columns are scaled alike, by the powers of two that bring the diagonal into [1, 4).
#pragma once

#include "bfly/device/engines/lane/layout.cuh"

namespace bfly::device::detail {

template <class T, int N, class Group> class LaneCholesky : public LaneLayout<T, N, Group> {
    using Layout = LaneLayout<T, N, Group>;
    using Real = real_t<T>;
    static_assert(Group::size == 1);

    T l_[N][N]; // below the diagonal
    Real inverse_[N];
    Real largest_scale_;
    bool definite_;

    template <class Operand> BFLY_DEVICE void scale(const Operand &operand, Real (&diagonal)[N]) {
        unsigned largest = 0;
        Real sum[N];
#pragma unroll
        for (int i = 0; i < N; i++) {
            const Real entry = bfly::real(operand.a(i, i));
            const Real own = power_of_two<Real>(-(key_exponent<Real>(key(entry)) >> 1));
            row_scale[i] = col_scale[i] = own;
            largest = max(largest, i < operand.order() ? unsigned_key(own) : 0);
            sum[i] = diagonal[i] = entry * own * own;
        }
        largest_scale_ = from_key<Real>(largest);
#pragma unroll
        for (int j = 0; j < N; j++)
#pragma unroll
            for (int i = 0; i < N; i++)
                if (i > j) {
                    l_[i][j] = operand.a(i, j) * row_scale[i] * row_scale[j];
                    sum[i] += abs1(l_[i][j]);
                    sum[j] += abs1(l_[i][j]);
                }
        norm = static_cast<float>(from_key<Real>(this->peak([&](int i) { return key(sum[i]); })));
    }

  public:
    Real row_scale[N], col_scale[N];
    float norm, smallest_pivot;
    static constexpr float largest_pivot = 1; // the first is at least this, and none grows

    explicit BFLY_DEVICE LaneCholesky(const Group &threads) : Layout{threads} {}

    // It asks only for the lower triangle.
    template <class Operand> BFLY_DEVICE void factor(const Operand &operand) {
        Real diagonal[N];
        scale(operand, diagonal);
        unsigned smallest = ~0U;
        definite_ = true;
#pragma unroll
        for (int k = 0; k < N; k++) {
            definite_ &= diagonal[k] > 0 && diagonal[k] < 4;
            smallest = min(smallest, unsigned_key(diagonal[k]));
            inverse_[k] = quick_reciprocal(diagonal[k]);
#pragma unroll
            for (int j = 0; j < N; j++) {
                if (j <= k)
                    continue;
                const T l = l_[j][k] * inverse_[k];
                diagonal[j] = bfly::real(minus_product(T(diagonal[j]), l_[j][k], bfly::conj(l)));
                l_[j][k] = l;
#pragma unroll
                for (int i = 0; i < N; i++)
                    if (i > j)
                        l_[i][j] = minus_product(l_[i][j], l_[i][k], bfly::conj(l));
            }
        }
        smallest_pivot = static_cast<float>(from_key<Real>(smallest));
    }

    // Whether every pivot was positive. If not, the system is for another route.
    BFLY_DEVICE bool is_definite() const {
        return definite_;
    }

    BFLY_DEVICE Real largest_scale() const {
        return largest_scale_;
    }

    // t = A^-1 t.
    BFLY_DEVICE void solve(T (&t)[N], bool probe) const {
#pragma unroll
        for (int k = 0; k < N; k++)
#pragma unroll
            for (int i = 0; i < N; i++)
                if (i > k)
                    t[i] = minus_product(t[i], t[k], l_[i][k]);
#pragma unroll
        for (int k = 0; k < N; k++)
            t[k] = raised_if(probe, t[k]) * inverse_[k];
#pragma unroll
        for (int k = N - 1; k > 0; k--)
#pragma unroll
            for (int i = 0; i < N; i++)
                if (i < k)
                    t[i] = minus_product(t[i], t[k], bfly::conj(l_[k][i]));
    }

    // A row of the inverse is its column's conjugate.
    BFLY_DEVICE Real inverse_row_norm(int row) const {
        T t[N];
#pragma unroll
        for (int i = 0; i < N; i++)
            t[i] = T(i == row ? 1 : 0);
        solve(t, false);
        Real sum = 0;
#pragma unroll
        for (int i = 0; i < N; i++)
            sum += abs1(t[i]);
        return sum;
    }
};

} // namespace bfly::device::detail
