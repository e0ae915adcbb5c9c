// How the global engine reads fragments from a matrix. It numbers their columns so that
// neighbouring lanes hold neighbouring entries: lane 4 g + t has (g, t) and (g, t + 4).
#pragma once

#include "cuda/device/fragment.cuh"
#include "cuda/engines/global/shapes.cuh"

namespace bfly::cuda {

constexpr int quad = 4; // the lanes with one lane_row()
constexpr int patch_rows = 2 * fragment_order, patch_cols = fragment_order;

// Two fragments, one above the other: a left factor, or a sum.
template <class T> struct Patch {
    static constexpr int size = 4; // entries in a lane
    Fragment<T> half[2];

    // Calls visit(entry, i, j) for each of the lane's entries, with its place in the patch.
    template <class Visit> BFLY_DEVICE void for_each(Visit visit) {
#pragma unroll
        for (int e = 0; e < size; e++)
            visit(half[e / 2].at[e % 2], lane_row() + fragment_order * (e / 2),
                  lane_pair() + quad * (e % 2));
    }

    // The patch that starts m. Past `rows` and `cols` it is zero.
    template <class M> BFLY_DEVICE static Patch load(M m, int rows = INT_MAX, int cols = INT_MAX) {
        Patch patch = {};
        patch.for_each([&](T &x, int i, int j) {
            if ((i < rows) & (j < cols))
                x = m(i, j);
        });
        return patch;
    }

    template <class To, class Index>
    BFLY_DEVICE void store(Matrix<To, Index> m, int rows = INT_MAX, int cols = INT_MAX) {
        for_each([&](T x, int i, int j) {
            if ((i < rows) & (j < cols))
                m(i, j) = To(x);
        });
    }

    BFLY_DEVICE Patch<wide_t<T>> wide() const {
        return {{converted<wide_t<T>>(half[0]), converted<wide_t<T>>(half[1])}};
    }
    BFLY_DEVICE Patch operator-() const {
        return {{-half[0], -half[1]}};
    }
};

// An 8 x 8 right factor, as the fragment of its transpose.
template <class T> struct alignas(sizeof(T) < 8 ? 8 : 16) RightPatch : Fragment<T> {
    BFLY_DEVICE static int row(int e) { return lane_pair() + quad * e; }
    BFLY_DEVICE static int col() { return lane_row() / 2 + quad * (lane_row() % 2); }

    template <class M>
    BFLY_DEVICE static RightPatch load(M m, int rows = INT_MAX, int cols = INT_MAX) {
        RightPatch patch = {};
#pragma unroll
        for (int e = 0; e < 2; e++)
            if ((row(e) < rows) & (col() < cols))
                patch.at[e] = m(row(e), col());
        return patch;
    }
};

// A right factor of many patches in shared memory.
template <class T, int Rows, int Cols> class RightPanel {
    T at_[Cols][Rows + quad]; // by columns, in the order of a RightPatch

  public:
    BFLY_DEVICE T *column(int c) { return at_[c - c % patch_cols + c % quad * 2 + c / quad % 2]; }

    // The k-th from the top of the patches whose first column is `first`.
    BFLY_DEVICE Fragment<T> block(int k, int first) const {
        const T *entry = &at_[first + lane_row()][k * patch_cols + lane_pair()];
        return {{entry[0], entry[quad]}};
    }
};

// A warp's right factor in shared memory. Real parts lie together, as the tensor cores want them.
template <class T> struct SharedPatch {
    struct alignas(sizeof(Plane)) {
        Plane plane;
    } parts[is_complex_v<T> ? 2 : 1][warp_size];

    BFLY_DEVICE void put(Fragment<T> b) {
        parts[0][threadIdx.x % warp_size] = {real_plane(b)};
        if constexpr (is_complex_v<T>)
            parts[1][threadIdx.x % warp_size] = {imag_plane(b)};
    }

    BFLY_DEVICE Fragment<wide_t<T>> get() const {
        const auto re = parts[0][threadIdx.x % warp_size];
        if constexpr (is_complex_v<T>) {
            const auto im = parts[1][threadIdx.x % warp_size];
            return from_planes(re.plane, im.plane);
        } else {
            return re.plane;
        }
    }
};

// c += a b, summed in double.
template <class Wide, class T>
BFLY_DEVICE void multiply_add(Patch<Wide> &c, Patch<Wide> a, Fragment<T> b) {
    accumulate(c.half, a.half, converted<Wide>(b));
}

template <class Wide, class T> BFLY_DEVICE Patch<Wide> product(Patch<Wide> a, Fragment<T> b) {
    Patch<Wide> c = {};
    multiply_add(c, a, b);
    return c;
}

} // namespace bfly::cuda
