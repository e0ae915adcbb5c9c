// LU with partial pivoting of a scaled matrix that stays in registers, and substitution with it.
#pragma once

#include "bfly/device/engines/lane/layout.cuh"

namespace bfly::device::detail {

template <class T, int N, class Group> class LaneLu : public LaneLayout<T, N, Group> {
    using Layout = LaneLayout<T, N, Group>;
    using Real = real_t<T>;
    using Layout::rank;
    static constexpr int P = Group::size, C = N / P;
    using Digits = std::conditional_t<(N <= 8), uint32_t, uint64_t>;

    T a_[N][C];      // L and U, with the reciprocals of the pivots on the diagonal
    Digits origins_; // hexadecimal digit k is the row of A that has become row k

    static BFLY_DEVICE unsigned raise(unsigned peak, T z) {
        return is_complex_v<T> ? max(peak, size_key(z)) : raise_key(peak, z);
    }

    BFLY_DEVICE void scale_rows() {
#pragma unroll
        for (int i = 0; i < N; i++) {
            unsigned peak = 0;
#pragma unroll
            for (int c = 0; c < C; c++)
                peak = raise(peak, a_[i][c]);
            const Real scale = scale_for<Real>(group.largest(peak));
            if (i < C || rank() == i / C)
                row_scale[i % C] = scale;
#pragma unroll
            for (int c = 0; c < C; c++)
                a_[i][c] = a_[i][c] * scale;
        }
    }

    BFLY_DEVICE void scale_columns() {
        Real sum[N] = {};
#pragma unroll
        for (int c = 0; c < C; c++) {
            unsigned peak = 0;
#pragma unroll
            for (int i = 0; i < N; i++)
                peak = raise(peak, a_[i][c]);
            const Real scale = col_scale[c] = scale_for<Real>(peak);
#pragma unroll
            for (int i = 0; i < N; i++) {
                sum[i] = ::fma(abs1(a_[i][c]), scale, sum[i]);
                a_[i][c] = a_[i][c] * scale;
            }
        }
        unsigned largest = 0;
#pragma unroll
        for (int i = 0; i < N; i++)
            largest = max(largest, unsigned_key(group.sum(static_cast<float>(sum[i]))));
        norm = from_key<float>(largest);
    }

    // Brings the largest entry of column k to the diagonal, and returns its key.
    BFLY_DEVICE unsigned exchange_rows(int k) {
        unsigned best = 0;
#pragma unroll
        for (int i = 0; i < N; i++)
            if (i >= k)
                best = max(best, Layout::placed(size_key(a_[i][k / P]), i));
        best = group.from(best, k % P);
        const int row = k == N - 1 ? k : Layout::place_of(best);
#pragma unroll
        for (int i = 0; i < N; i++)
#pragma unroll
            for (int c = 0; c < C; c++)
                if (i > k) {
                    const T upper = a_[k][c], lower = a_[i][c];
                    a_[k][c] = either(i == row, lower, upper);
                    a_[i][c] = either(i == row, upper, lower);
                }
        const Digits change = (origins_ >> 4 * k ^ origins_ >> 4 * row) & 15;
        origins_ ^= change << 4 * k | change << 4 * row;
        return best & ~15U;
    }

    BFLY_DEVICE void eliminate(int k) {
        const int own = k / P, owner = k % P;
        const T inverse = quick_reciprocal(a_[k][own]);
#pragma unroll
        for (int i = 0; i < N; i++) {
            if (i <= k)
                continue;
            const T l = group.from(mul(a_[i][own], inverse), owner);
            if (owner < P - 1 && rank() > owner)
                a_[i][own] = minus_product(a_[i][own], l, a_[k][own]);
            a_[i][own] = either(rank() == owner, l, a_[i][own]);
#pragma unroll
            for (int c = 0; c < C; c++)
                if (c > own)
                    a_[i][c] = minus_product(a_[i][c], l, a_[k][c]);
        }
        a_[k][own] = either(rank() == owner, inverse, a_[k][own]);
    }

    BFLY_DEVICE unsigned digit(Digits digits, int c) const {
        return digits >> 4 * rank() >> 4 * P * c & 15;
    }

    // Takes t from the order of the equations to that of the factors.
    BFLY_DEVICE void permute(T (&t)[C]) const {
        // Opaque, or the compiler would keep each digit in a register of its own.
        const auto upper = static_cast<unsigned>(uint64_t{origins_} >> 32);
        const auto origins = static_cast<Digits>(uint64_t{N > 8 ? opaque(upper) : 0} << 32 |
                                                 opaque(static_cast<unsigned>(origins_)));
        T permuted[C];
#pragma unroll
        for (int c = 0; c < C; c++) {
            const unsigned row = digit(origins, c);
            T candidates[C];
#pragma unroll
            for (int e = 0; e < C; e++)
                candidates[e] = group.from(t[e], row / C);
            permuted[c] = pick(candidates, P == 1 ? row : row % C);
        }
#pragma unroll
        for (int c = 0; c < C; c++)
            t[c] = permuted[c];
    }

    // t_k less row k of L, or of U, times the entries of t that are already found. It is t that
    // gets negated, since the compiler would keep a negated copy of the factors.
    template <bool Lower> BFLY_DEVICE T remainder(const T (&t)[C], int k) const {
        const int own = k / P, owner = k % P;
        T sum = either(rank() == owner, t[own], T(0));
#pragma unroll
        for (int step = 0; step < C; step++)
            if (const int c = Lower ? step : C - 1 - step;
                c == own ? (Lower ? rank() < owner : rank() > owner) : Lower == (c < own))
                sum = minus_product(sum, t[c], a_[k][c]);
        return group.sum(sum);
    }

  public:
    using Layout::group;
    Real row_scale[C], col_scale[C]; // of the lane's equations and unknowns
    float norm, smallest_pivot, largest_pivot;

    explicit BFLY_DEVICE LaneLu(const Group &threads) : Layout{threads} {}

    // A zero, infinite or extreme row or column gets the scale NaN, which fails every test.
    template <class Operand> BFLY_DEVICE void factor(const Operand &operand) {
#pragma unroll
        for (int c = 0; c < C; c++)
#pragma unroll
            for (int i = 0; i < N; i++)
                a_[i][c] = operand.a(i, this->unknown(c));
        scale_rows();
        scale_columns();
        origins_ = static_cast<Digits>(0xfedcba9876543210U);
        unsigned smallest = ~0U, largest = 0;
#pragma unroll
        for (int k = 0; k < N; k++) {
            const unsigned pivot = exchange_rows(k);
            smallest = min(smallest, pivot);
            largest = max(largest, pivot);
            eliminate(k);
        }
        smallest_pivot = static_cast<float>(from_key<Real>(smallest));
        largest_pivot = static_cast<float>(from_key<Real>(largest));
    }

    // ||C||. Padding has the scale 1, and no column has less.
    BFLY_DEVICE Real largest_scale() const {
        return from_key<Real>(this->peak([&](int c) { return unsigned_key(col_scale[c]); }));
    }

    // The row of A that has become row unknown(c).
    BFLY_DEVICE unsigned origin(int c) const {
        return digit(origins_, c);
    }

    // Entry (i, unknown(c)) of L and U as LAPACK has them.
    BFLY_DEVICE T entry(int i, int c) const {
        return i / P == c ? either(rank() == i % P, reciprocal(a_[i][c]), a_[i][c]) : a_[i][c];
    }

    // t = A^-1 t. The probe needs no permuting.
    BFLY_DEVICE void solve(T (&t)[C], bool probe) const {
        if (!probe)
            permute(t);
#pragma unroll
        for (int k = 1; k < N; k++)
            t[k / P] = either(rank() == k % P, remainder<true>(t, k), t[k / P]);
#pragma unroll
        for (int c = 0; c < C; c++)
            t[c] = raised_if(probe, t[c]);
#pragma unroll
        for (int k = N - 1; k >= 0; k--) {
            const T sum = k == N - 1 ? t[k / P] : remainder<false>(t, k);
            t[k / P] = either(rank() == k % P, mul(sum, a_[k][k / P]), t[k / P]);
        }
    }

    // The 1-norm of a row of the inverse, which is L^-T U^-T e.
    BFLY_DEVICE Real inverse_row_norm(int row) const {
        T t[C];
#pragma unroll
        for (int c = 0; c < C; c++)
            t[c] = T(this->unknown(c) == row ? 1 : 0);
#pragma unroll
        for (int k = 0; k < N; k++) {
            const T found = group.from(mul(t[k / P], a_[k][k / P]), k % P);
            t[k / P] = either(rank() == k % P, found, t[k / P]);
#pragma unroll
            for (int c = 0; c < C; c++)
                if (c > k / P || (c == k / P && rank() > k % P))
                    t[c] = minus_product(t[c], found, a_[k][c]);
        }
        Real sum = 0;
#pragma unroll
        for (int k = N - 1; k >= 0; k--) {
            const T found = group.from(t[k / P], k % P);
            sum += abs1(found);
#pragma unroll
            for (int c = 0; c < C; c++)
                if (c <= k / P) // the others are done with
                    t[c] = minus_product(t[c], found, a_[k][c]);
        }
        return sum;
    }
};

} // namespace bfly::device::detail
