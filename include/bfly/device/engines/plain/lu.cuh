// LU with partial or complete pivoting, by a group of any size, in memory that the group shares.
// It is seldom needed, so it is written to be short: its loops stay rolled, and thread r takes the
// rows r, r + size, ... Every function starts and ends in sync.
#pragma once

#include "bfly/device/engine.cuh"
#include "bfly/device/group.cuh"
#include "bfly/device/lines.cuh"

namespace bfly::device::detail {

// (R A C)(row_origin[i], col_origin[j]) = (L U)(i, j), with R = diag(2^row_exponent), C likewise.
template <class T, int N> struct PlainStore {
    T columns[N][N | 1];
    T b[N], y[N], t[N], work[N];
    real_t<T> weight[N], noise[N];
    FactorMeasures measures;
    short row_exponent[N], col_exponent[N];
    unsigned char row_origin[N], col_origin[N];

    BFLY_DEVICE T &lu(int i, int j) { return columns[j][i]; }
};

// The order n is at most Order.
template <class Scalar, int Order, class Threads> class PlainLu {
  public:
    using T = Scalar;
    using Real = real_t<T>;
    using Group = Threads;
    static constexpr int N = Order;

    const Group group;
    PlainStore<T, N> &store;
    const int n;

    BFLY_DEVICE PlainLu(const Group &threads, PlainStore<T, N> &memory, int order = Order)
        : group(threads), store(memory), n(order) {}

    // Calls visit(i) for each i from `first` on. One thread can unroll that, and so index
    // registers.
    template <bool Unrolled = false, class Visit>
    BFLY_DEVICE void for_each(Visit visit, int first = 0) const {
        constexpr int unroll = Unrolled && Group::size == 1 ? N : 1;
#pragma unroll unroll
        for (int i = first + (Group::size == 1 ? 0 : group.rank); i < n; i += Group::size)
            visit(i);
        group.sync();
    }

    template <bool Unrolled = false, class Key>
    BFLY_DEVICE unsigned peak(Key key_of, int first = 0) const {
        unsigned own = 0;
        for_each<Unrolled>([&](int i) { own = max(own, key_of(i)); }, first);
        return group.largest(own);
    }

    template <class Magnitude> BFLY_DEVICE Real norm(Magnitude magnitude) const {
        return from_key<Real>(peak([&](int i) { return key(magnitude(i)); }));
    }

    template <class Exponent> BFLY_DEVICE int top(Exponent exponent_of) const {
        constexpr int lift = -2 * zero_exponent;
        return static_cast<int>(peak([&](int i) -> unsigned { return exponent_of(i) + lift; })) -
               lift;
    }

    BFLY_DEVICE T scaled(T entry, int i, int j) const {
        return equilibrated(entry, store.row_exponent[i] + store.col_exponent[j]);
    }

    // Returns BFLY_SOLVED, or the outcome of a matrix that has a zero line, or is not finite.
    template <class Entries> BFLY_DEVICE int load(const Entries &a) const {
        const int of_rows = peak([&](int i) -> unsigned {
            int largest = zero_exponent;
#pragma unroll 1
            for (int j = 0; j < n; j++)
                largest = max(largest, exponent(store.lu(i, j) = a(i, j)));
            store.row_exponent[i] = scale_exponent(largest);
            store.row_origin[i] = store.col_origin[i] = i;
            return line_outcome(largest);
        });
        const int of_columns = peak([&](int j) -> unsigned {
            int largest = zero_exponent;
#pragma unroll 1
            for (int i = 0; i < n; i++)
                largest = max(largest, exponent(store.lu(i, j)) + store.row_exponent[i]);
            store.col_exponent[j] = scale_exponent(largest);
            return line_outcome(largest);
        });
        return bfly_worse(of_rows, of_columns);
    }

    // Scales and factors what has been loaded. Returns whether no pivot is zero.
    BFLY_DEVICE bool factor(bool completely) const {
        const float size = norm([&](int i) {
            Real sum = 0;
#pragma unroll 1
            for (int j = 0; j < n; j++)
                sum += abs1(store.lu(i, j) = scaled(store.lu(i, j), i, j));
            return sum;
        });
#pragma unroll 1
        for (int k = 0; k < n; k++) {
            bring_pivot(k, completely ? n : k + 1);
            eliminate(k);
        }
        const auto pivot = [&](int k) { return key(abs1(store.lu(k, k))); };
        const float smallest = from_key<Real>(~peak([&](int k) { return ~pivot(k); }));
        const float largest = from_key<Real>(peak(pivot));
        if (group.rank == 0)
            store.measures = {size, smallest, largest, 0};
        return !peak([&](int k) -> unsigned { return is_zero(store.lu(k, k)); });
    }

    // t = A^-1 t.
    BFLY_DEVICE void solve(bool probe) const {
        for_each([&](int i) { store.work[i] = store.t[store.row_origin[i]]; });
        sweep(true, false, store.work, store.t);
        for_each([&](int i) { store.t[i] = raised_if(probe, store.t[i]); });
        sweep(false, false, store.t, store.work);
        for_each([&](int j) { store.t[store.col_origin[j]] = store.work[j]; });
    }

    // The 1-norm of a row of A^-1. It overwrites t.
    BFLY_DEVICE Real inverse_row_norm(int row) const {
        for_each([&](int j) { store.work[j] = T(store.col_origin[j] == row ? 1 : 0); });
        sweep(true, true, store.work, store.t);
        sweep(false, true, store.t, store.work);
        Real sum = 0;
        for_each([&](int i) { sum += abs1(store.work[i]); });
        return group.sum(sum);
    }

  private:
    // Brings to (k, k) the largest entry that is left in the columns before `end`.
    BFLY_DEVICE void bring_pivot(int k, int end) const {
        unsigned best = 0, place = 0;
        for_each(
            [&](int i) {
#pragma unroll 1
                for (int j = k; j < end; j++)
                    if (const T entry = store.lu(i, j); key(abs1(entry)) + !is_zero(entry) > best) {
                        best = key(abs1(entry)) + 1;
                        place = ~(i * N + j);
                    }
            },
            k);
        place = group.largest(best == group.largest(best) ? place : 0);
        const int row = place ? ~place / N : k, col = place ? ~place % N : k;
        if (group.rank == 0) {
            exchange(store.row_origin[k], store.row_origin[row]);
            exchange(store.col_origin[k], store.col_origin[col]);
        }
        for_each([&](int j) { exchange(store.lu(k, j), store.lu(row, j)); });
        if (col != k)
            for_each([&](int i) { exchange(store.lu(i, k), store.lu(i, col)); });
    }

    BFLY_DEVICE void eliminate(int k) const {
        const T pivot = store.lu(k, k), inverse = is_zero(pivot) ? T(0) : reciprocal(pivot);
        for_each(
            [&](int i) {
                const T l = store.lu(i, k) = mul(store.lu(i, k), inverse);
#pragma unroll 1
                for (int j = k + 1; j < n; j++)
                    store.lu(i, j) = minus_product(store.lu(i, j), l, store.lu(k, j));
            },
            k + 1);
    }

    // Divides `from`, which is lost, by the triangle that is lower if the sweep goes `forward`.
    BFLY_DEVICE void sweep(bool forward, bool transposed, T *from, T *to) const {
#pragma unroll 1
        for (int step = 0; step < n; step++) {
            const int k = forward ? step : n - 1 - step;
            const T x = forward == transposed ? mul(from[k], reciprocal(store.lu(k, k))) : from[k];
            for_each([&](int i) {
                if (i == k)
                    to[k] = x;
                else if (forward == (i > k))
                    from[i] =
                        minus_product(from[i], transposed ? store.lu(k, i) : store.lu(i, k), x);
            });
        }
    }
};

} // namespace bfly::device::detail
