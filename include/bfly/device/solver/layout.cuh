// Which group and which first route serve a type, order and structure inside a kernel. The figures
// were measured with bfly_bench_device on an H100.
#pragma once

#include "bfly/device/engines/plain/lu.cuh"
#include "bfly/device/solver/first_routes.cuh"

namespace bfly::device::detail {

constexpr int most_order = 64, most_thread_order = 8, most_threads = 256;

template <int Size>
using GroupOf = std::conditional_t<(Size > warp_size), ThreadBlock<Size>, Lanes<Size>>;

constexpr int round_up(int n, int step) {
    return ceil_div(n, step) * step;
}

// The rows of a team's grid, which is square or twice as tall as wide.
constexpr int grid_rows(int threads) {
    return threads <= 4 ? 2 : 2 * grid_rows(ceil_div(threads, 4));
}

// The registers in which each thread holds its tile.
template <class T> constexpr int tile_registers(int n, int threads) {
    const int order = round_up(n, grid_rows(threads));
    return order * order / threads * static_cast<int>(sizeof(T) / sizeof(float));
}

// Whether one or two threads can hold whole columns of a general matrix.
template <class T> constexpr bool fits_lanes(int n, int threads) {
    return threads <= 2 && n % threads == 0 && n <= threads * most_thread_order &&
           n * n * sizeof(T) <= threads * 144 * sizeof(float);
}

template <class T> constexpr int fastest_threads(int n, bool definite) {
    constexpr int words = sizeof(T) / sizeof(float);
    if (definite ? n <= most_thread_order : fits_lanes<T>(n, 1))
        return 1;
    if (!definite && fits_lanes<T>(n, 2))
        return 2;
    if (definite)
        return n <= 16   ? (words < 4 ? 8 : 16)
               : n <= 32 ? (words < 4 ? 16 : 32)
               : n <= 48 ? (words < 4 ? 32 : 64)
                         : 32 * words;
    int threads = n <= 10 ? 4 : 8;
    while (tile_registers<T>(n, threads) > (words < 4 || n <= 16 ? 72 : 128))
        threads *= 2;
    return threads;
}

template <class Type> struct Tag { using type = Type; };

template <class T, int N, bool Definite, int Threads> constexpr auto choose_first_route() {
    using Group = GroupOf<Threads>;
    if constexpr (Threads == 1) {
        using Factors =
            std::conditional_t<Definite, LaneCholesky<T, N, Group>, LaneLu<T, N, Group>>;
        return Tag<LaneRoute<Factors, Definite>>{};
    } else if constexpr (!Definite && fits_lanes<T>(N, Threads)) {
        return Tag<LaneRoute<LaneLu<T, N, Group>, false>>{};
    } else if constexpr (Definite && Threads >= 8 && N <= 4 * Threads) {
        constexpr int by_order = N <= 16   ? 4
                                 : N <= 32 ? 8
                                           : 16,
                      Q = by_order < Threads ? by_order : Threads / 2;
        return Tag < CholeskyRoute<CholeskyShape<T, N<8 ? 8 : round_up(N, Q), Group, Q>>>{};
    } else if constexpr (tile_registers<T>(N, Threads) <= 144) {
        constexpr int P = grid_rows(Threads);
        return Tag<TileRoute<LoneGrid<T, round_up(N, P), P, Threads / P>>>{};
    } else {
        return Tag<NoRoute>{};
    }
}

// Room for either route's store, since the final routes come only when the first is done with it.
template <size_t Bytes, size_t Skew> struct alignas(16) Workspace {
    char bytes[(Bytes + bank_bytes - 1 - Skew) / bank_bytes * bank_bytes + Skew];
};
struct NoWorkspace {};

template <class T>
constexpr bool is_scalar = std::is_same_v<T, float> || std::is_same_v<T, double> ||
                           std::is_same_v<T, complex<float>> || std::is_same_v<T, complex<double>>;

template <class Scalar, int Order, bfly_structure Structure, int Threads> struct Layout {
    static_assert(is_scalar<Scalar>,
                  "bfly: T must be float, double, bfly::complex<float> or bfly::complex<double>");
    static_assert(Order >= 1, "bfly: the order must be at least 1");
    static_assert(Order <= most_order,
                  "bfly: a kernel has room for orders up to 64; solve larger systems with bfly.h");
    static_assert(Structure == BFLY_GENERAL || Structure == BFLY_POSITIVE_DEFINITE,
                  "bfly: no such structure");
    static_assert(Threads >= 0 && Threads <= most_threads && (Threads & (Threads - 1)) == 0,
                  "bfly: a group is a power of two of threads, up to 256; 0 takes the fastest");
    static_assert(
        Threads != 1 || Order <= most_thread_order,
        "bfly: one thread's registers hold orders up to 8; use more threads, or 0 for the fastest");

    using T = Scalar;
    static constexpr int N = Order;
    static constexpr bool definite = Structure == BFLY_POSITIVE_DEFINITE;
    static constexpr int threads = Threads ? Threads : fastest_threads<T>(N, definite);
    using Group = GroupOf<threads>;
    using FirstRoute = typename decltype(choose_first_route<T, N, definite, threads>())::type;

    // Factors in lanes need no shared memory, and then one thread takes the final routes on its
    // stack.
    static constexpr bool on_stack = threads == 1 || (!definite && fits_lanes<T>(N, threads));
    static constexpr size_t first_bytes = FirstRoute::store_bytes,
                            final_bytes = sizeof(PlainStore<T, N>);
    using Workspace = std::conditional_t<
        on_stack, NoWorkspace,
        detail::Workspace<(first_bytes > final_bytes ? first_bytes : final_bytes),
                          round_up(FirstRoute::skew, 16)>>;
};

} // namespace bfly::device::detail
