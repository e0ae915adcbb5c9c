// A = L L^H by a group, in shared memory, and substitution with L.
//
// Nothing is scaled here. Scaling by powers of two would change no rounding, and since L has half
// the exponents of A, nothing overflows or underflows much sooner than A itself does.
#pragma once

#include "bfly/device/engines/cholesky/store.cuh"
#include "bfly/device/reciprocal.cuh"

namespace bfly::device::detail {

// The Cholesky factor of a panel's diagonal block, which every thread finds for itself. With
// `Rounded`, roots and reciprocals are correctly rounded, and pivots may be subnormal.
template <class T, bool Rounded> class DiagonalFactor {
    static constexpr int W = cholesky_panel;
    T l_[W][W];
    real_t<T> root_[W], inverse_[W]; // of the pivots, and of their roots

    BFLY_DEVICE void divide(T (&row)[W], int columns) const {
#pragma unroll
        for (int c = 0; c < W; c++) {
#pragma unroll
            for (int k = 0; k < W; k++)
                if (k < c && c < columns)
                    row[c] = minus_product(row[c], row[k], bfly::conj(l_[c][k]));
            if (c < columns)
                row[c] = row[c] * inverse_[c];
        }
    }

  public:
    explicit BFLY_DEVICE DiagonalFactor(const T (&block)[W][W]) {
#pragma unroll
        for (int i = 0; i < W; i++) {
            read_packets(l_[i], block[i][0]);
            divide(l_[i], i);
            real_t<T> pivot = bfly::real(l_[i][i]);
#pragma unroll
            for (int k = 0; k < W; k++)
                if (k < i)
                    pivot = bfly::real(minus_product(T(pivot), l_[i][k], bfly::conj(l_[i][k])));
            root_[i] = Rounded ? ::sqrt(pivot) : 0;
            inverse_[i] = Rounded ? reciprocal(root_[i]) : quick_reciprocal_root(pivot);
        }
    }

    // Makes row i of the panel a row of L. Past the diagonal it is of no use.
    BFLY_DEVICE void finish(T (&row)[W], int i) const {
        divide(row, W);
#pragma unroll
        for (int c = 0; c < W && Rounded; c++)
            row[c] = c == i ? T(root_[c]) : row[c];
    }
};

// Rows and columns past the padding hold rubbish, which is computed with, but reaches no others.
// The imaginary parts of L's diagonal are never read.
template <class Shape> class Cholesky {
    using T = typename Shape::T;
    using Real = typename Shape::Real;
    static constexpr int N = Shape::N, P = Shape::P, Q = Shape::Q, V = Shape::V, W = cholesky_panel;
    static constexpr int packet = Packet<T>::size, unrolled_order = 16;

  public:
    const typename Shape::Group group;
    CholeskyStore<Shape> &store;
    const int n, padded = (n + W - 1) / W * W;

    BFLY_DEVICE Cholesky(const typename Shape::Group &threads, CholeskyStore<Shape> &memory,
                         int order)
        : group(threads), store(memory), n(order) {}

    // ---- Filling the store

    // Calls visit(i, j) once for each i >= j below n. Neighbouring threads take neighbours in a
    // row, or else in a column.
    template <bool InRow, class Visit> BFLY_DEVICE void for_each_in_triangle(Visit visit) const {
#pragma unroll
        for (int first = 0; first < N; first += P) {
            const int own = first + group.rank;
            const int count = own >= n ? 0 : InRow ? n - own : own + 1;
#pragma unroll 1
            for (int done = 0; done < count; done += W)
#pragma unroll
                for (int k = done; k < done + W; k++)
                    if (k < count)
                        InRow ? visit(n - 1 - k, own) : visit(own, k);
        }
    }

    // Gives a triangle, of which at(i, j) is an entry, its rows of the identity.
    template <class At> BFLY_DEVICE void pad(At at) const {
#pragma unroll 1
        for (int i = n; i < padded; i++)
#pragma unroll 1
            for (int j = group.rank; j <= i; j += P)
                at(i, j) = T(i == j ? 1 : 0);
    }

    // Readies A, once each thread has written its share of store.a().
    BFLY_DEVICE void complete() const {
        pad([&](int i, int j) -> T & { return store.a(i, j); });
        group.sync();
#pragma unroll
        for (int first = 0; first < N; first += P)
            if (const int i = first + group.rank; i < padded) {
                if constexpr (is_complex_v<T>)
                    store.a(i, i).imag(0);
#pragma unroll
                for (int back = 1; back < packet; back++)
                    if (back <= i % packet)
                        store.a(i - back, i) = bfly::conj(store.a(i, i - back));
            }
        group.sync();
    }

    // Copies A, of which entry(i, j) is asked only for i >= j.
    template <class Entry> BFLY_DEVICE void load(Entry entry) const {
        for_each_in_triangle<false>([&](int i, int j) { store.a(i, j) = entry(i, j); });
        complete();
    }

    // ---- Factoring, a panel at a time. Each takes all its updates at once, in registers.

    // A pivot that is not positive leaves a diagonal entry of L that is not positive, or is NaN.
    // A thread has R rows of the panels from row N - R P on.
    template <bool Rounded = false, int R = (N + P - 1) / P> BFLY_DEVICE void factor() const {
        constexpr int unroll = N <= unrolled_order ? N / W : 1;
#pragma unroll unroll
        for (int j = N > R * P ? N - R * P : 0; j < N - (R - 1) * P; j += W)
            if (j < padded)
                factor_panel<Rounded, R>(j);
        if constexpr (R > 1)
            factor<Rounded, R - 1>();
    }

    BFLY_DEVICE Real diagonal(int i) const {
        return bfly::real(store.l(i, i));
    }

    // ---- Vectors. Neighbouring lanes serve different slots, so that they read the same packets.

    static constexpr int warp_slots = Shape::Warp::size / Q;

    BFLY_DEVICE typename Shape::Warp warp() const {
        if constexpr (P <= warp_size)
            return group;
        else
            return typename Shape::Warp(group.rank);
    }

    // The first of the warp's slots, and the thread's own.
    BFLY_DEVICE int first_slot() const {
        return P > warp_size ? rank() / warp_size * warp_slots : 0;
    }
    BFLY_DEVICE int slot() const {
        return first_slot() + rank() % warp_slots;
    }

    // The row of the thread's entry v.
    BFLY_DEVICE int row(int v) const {
        return v * Q + rank() / warp_slots % Q;
    }

    // Combines a value over the threads of the slot.
    template <class Value, class Combine>
    BFLY_DEVICE Value over_slot(Value value, Combine combine) const {
#pragma unroll
        for (int bits = warp_slots; bits < Shape::Warp::size; bits *= 2)
            value = combine(value, warp().across(value, bits));
        return value;
    }

    // t = A^-1 t. Half way, between(v, entry) may change an entry of diag(L) L^-1 t.
    template <class Between> BFLY_DEVICE void substitute(T (&t)[V], Between between) const {
        Real inverse[V];
#pragma unroll
        for (int v = 0; v < V; v++)
            inverse[v] = quick_reciprocal(diagonal(row(v)));
        for_each_panel([&](int u, int k) { substitute_forward(t, inverse, u, k); });
#pragma unroll
        for (int v = 0; v < V; v++)
            t[v] = between(v, t[v]) * inverse[v];
        for_each_panel<true>([&](int u, int k) { substitute_backward(t, inverse, u, k); });
#pragma unroll
        for (int v = 0; v < V; v++)
            t[v] = t[v] * inverse[v];
    }

    BFLY_DEVICE void substitute(T (&t)[V]) const {
        substitute(t, [](int, T entry) { return entry; });
    }

    // Calls visit(u, k) for the panel at each column u Q + k, with k < Q; or for one of `parts`
    // shares of them.
    template <bool Backwards = false, class Visit>
    BFLY_DEVICE void for_each_panel(Visit visit, int part = 0, int parts = 1) const {
#pragma unroll
        for (int run = 0; run < V; run++)
#pragma unroll 1
            for (int step = part * W; step < Q; step += parts * W) {
                const int u = Backwards ? V - 1 - run : run, k = Backwards ? Q - W - step : step;
                if (u * Q + k < padded)
                    visit(u, k);
            }
    }

    // The entries of A in the thread's row v, and in that panel.
    BFLY_DEVICE void read_a(T (&a)[W], int v, int u, int k) const {
#pragma unroll
        for (int c = 0; c < W; c += packet) {
            const int j = u * Q + k + c;
            if (v < u || (v == u && k + c + packet > row(0))) {
                const auto own = *reinterpret_cast<const Packet<T> *>(&store.a(j, row(v)));
#pragma unroll
                for (int e = 0; e < packet; e++)
                    a[c + e] = bfly::conj(own.at[e]);
            } else {
#pragma unroll
                for (int e = 0; e < packet; e++)
                    a[c + e] = store.a(row(v), j + e);
            }
        }
    }

  private:
    BFLY_DEVICE unsigned rank() const {
        return group.rank;
    }

    // Sets R rows of the panel at column j to what the panels at `first`, first + step, ... owe
    // them, plus A if this sum `starts` it. Two neighbours each take half of the columns of both
    // their rows, since shared memory serves twice as fast what neighbours both read.
    template <int R>
    BFLY_DEVICE void update(T (&sum)[R][W], const int (&rows)[R], int j, int first, int step,
                            bool starts) const {
        constexpr int unroll = N <= unrolled_order ? N / W : R * sizeof(T) <= 8 ? 2 : 1, H = W / 2;
        const int half = rank() % 2, flip = thread_in_block() / 8 % 2;
        T part[2 * R][H];
        const auto row_of = [&](int r) { return (rows[r / 2] & ~1) + (r % 2 ^ flip); };
#pragma unroll
        for (int e = 0; e < 2 * R * H; e++)
            part[e / H][e % H] = starts ? store.a(row_of(e / H), j + half * H + e % H) : T(0);
#pragma unroll unroll
        for (int k = first; k < j; k += step) {
            T own[2 * R][W], top[H][W];
#pragma unroll
            for (int r = 0; r < 2 * R; r++)
                read_packets(own[r], store.l(row_of(r), k));
#pragma unroll
            for (int c = 0; c < H; c++)
                read_packets(top[c], store.l(j + half * H + c, k));
#pragma unroll
            for (int e = 0; e < W * H * 2 * R; e++) {
                const int r = e % (2 * R), c = e / (2 * R) % H, depth = e / (2 * R * H);
                part[r][c] = minus_product(part[r][c], own[r][depth], bfly::conj(top[c][depth]));
            }
        }
#pragma unroll
        for (int e = 0; e < R * H; e++) {
            const int r = e / H, c = e % H;
            const T even = part[2 * r][c], odd = part[2 * r + 1][c];
            const T kept = half != flip ? odd : even;
            const T given = warp().across(half != flip ? even : odd, 1);
            sum[r][c] = half ? given : kept;
            sum[r][H + c] = half ? kept : given;
        }
    }

    // The last panels have few rows and long sums. So in a large system, 2^split threads of a warp
    // share each of their rows.
    template <bool Rounded, int R> BFLY_DEVICE void factor_panel(int j) const {
        constexpr bool splits = R == 1 && P >= warp_size && N > warp_size;
        const int split = splits ? (2 * (padded - j) <= P) + (4 * (padded - j) <= P) : 0;
        const int span = Shape::Warp::size >> split, lane = rank() % Shape::Warp::size;
        const int part = splits ? lane * (1 << split) / warp_size : 0;
        const int top = j + rank() / Shape::Warp::size * span, own = top + lane - part * span;
        const bool busy = P <= warp_size || top < padded;
        auto &block = reinterpret_cast<T(&)[W][W]>(store.unknowns);
        T sum[R][W];
        int rows[R];
        if (busy) {
#pragma unroll
            for (int r = 0; r < R; r++)
                rows[r] = r + 1 < R ? own + r * P : min(own + r * P, N - 1);
            update(sum, rows, j, part * W, W << split, part == 0);
#pragma unroll 1
            for (int bits = span; splits && bits < warp_size; bits *= 2)
#pragma unroll
                for (T &each : sum[0])
                    each = each + warp().across(each, bits);
            if (rank() < W)
                write_packets(block[rank()][0], sum[0], W);
        }
        group.sync();
        if (busy) {
            const DiagonalFactor<T, Rounded> factor(block);
#pragma unroll
            for (int r = 0; r < R; r++) {
                const int i = r == 0 ? own - j : W;
                factor.finish(sum[r], i);
                if (part == 0 && (r + 1 < R || own + r * P < N))
                    write_packets(store.l(rows[r], j), sum[r], i);
            }
        }
        group.sync();
    }

    // The solved entry v of the slot's thread `holder`.
    BFLY_DEVICE T solved(const T (&t)[V], const Real (&inverse)[V], int v, int holder) const {
        return warp().from(t[v] * inverse[v], holder * warp_slots + rank() % warp_slots);
    }

    BFLY_DEVICE void substitute_forward(T (&t)[V], const Real (&inverse)[V], int u, int k) const {
        T l[V][W];
#pragma unroll
        for (int v = 0; v < V; v++)
            if (v >= u)
                read_packets(l[v], store.l(row(v), u * Q + k));
#pragma unroll
        for (int c = 0; c < W; c++) {
            const T x = solved(t, inverse, u, k + c);
#pragma unroll
            for (int v = 0; v < V; v++)
                if (v > u || (v == u && row(0) > k + c))
                    t[v] = minus_product(t[v], l[v][c], x);
        }
    }

    BFLY_DEVICE void substitute_backward(T (&t)[V], const Real (&inverse)[V], int u, int k) const {
        T l[V][W];
#pragma unroll
        for (int e = 0; e < V * W; e++)
            if (e / W <= u)
                l[e / W][e % W] = store.l(u * Q + k + e % W, row(e / W));
#pragma unroll
        for (int c = W - 1; c >= 0; c--) {
            const T x = solved(t, inverse, u, k + c);
#pragma unroll
            for (int v = V - 1; v >= 0; v--)
                if (v < u || (v == u && row(0) < k + c))
                    t[v] = minus_product(t[v], bfly::conj(l[v][c]), x);
        }
    }
};

} // namespace bfly::device::detail
