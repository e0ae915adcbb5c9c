// Inverts a matrix in the warps' registers, by block Gauss-Jordan elimination without pivoting.
//
// With the pivot fragment P, the rest of its row R and of its column C, a step is
//
//     [P R]      [  P^-1 R         P^-1  ]
//     [C S]  ->  [S - C P^-1 R  -C P^-1  ]
//
// Each product lands one column to the left, so the pivot is always in the first, no register is
// chosen at run time, and after F steps all columns are back in place. A step has one barrier.
// While the others update their rows, a helping warp finds and inverts the next pivot fragment.
#pragma once

#include "cuda/engines/inverse/layout.cuh"

namespace bfly::cuda {

// -d^-1, with pivots of 2 x 2. As in fragment/invert.cuh, adding a huge s to the diagonal of the
// pivot row, and taking it from that of the column, makes one update serve every entry.
template <class Pair>
BFLY_DEVICE Fragment<Single> negated_inverse(Fragment<Single> d, Pair (&scratch)[2][warp_size]) {
    constexpr float s = 0x1p32F;
    const int g = lane_row(), t = lane_pair();
#pragma unroll
    for (int k = 0; k < fragment_order / 2; k++) {
        Pair(&lanes)[warp_size] = scratch[k % 2];
        lanes[4 * g + t] = {d};
        __syncwarp();
        const Pair top = lanes[8 * k + k], bottom = lanes[8 * k + 4 + k];
        Pair column = lanes[4 * g + k], rows[] = {lanes[8 * k + t], lanes[8 * k + 4 + t]};
#pragma unroll
        for (int e = 0; e < 2; e++) {
            column.at[e] = column.at[e] - (g == 2 * k + e ? s : 0);
            rows[e].at[e] = rows[e].at[e] + (t == k ? s : 0);
        }
        const auto determinant = [](Fragment<Single> first, Fragment<Single> second) {
            return minus_product(mul(first.at[0], second.at[1]), first.at[1], second.at[0]);
        };
        const Single by_pivot = quick_reciprocal(determinant(top, bottom));
        const Single of_top = mul(determinant(column, bottom), by_pivot);
        const Single of_bottom = mul(determinant(top, column), by_pivot);
#pragma unroll
        for (int e = 0; e < 2; e++)
            d.at[e] = minus_product(minus_product(d.at[e], of_top, rows[0].at[e]), of_bottom,
                                    rows[1].at[e]);
    }
    return {{d.at[0] * (-1 / (s * s)), d.at[1] * (-1 / (s * s))}};
}

template <class Layout> class Inversion {
    using Panel = typename Layout::Panel;
    static constexpr int F = Layout::fragments, W = Layout::warps;
    FragmentPair (&m_)[F];
    const int warp_ = uniform_warp(), lane_ = threadIdx.x % warp_size;

    static BFLY_DEVICE Panel &panel(int k) { return Layout::store().inversion.panels[k & 1]; }
    static BFLY_DEVICE int owner(int k) { return k < W ? k : k - W; }

    // The warp that inverts pivot k. If it can, it shares its quarter of the SM with that pivot's
    // owner, who has the tensor core to itself meanwhile, and so shares its row the sooner.
    static BFLY_DEVICE int helper(int k) {
        const int later = owner(k) + (W > 4 ? 4 : 1);
        return later < W ? later : later - W;
    }

    // Returns whether the Rule would give the inversion up.
    BFLY_DEVICE bool invert_pivot(int k, Fragment<Single> pivot) const {
        panel(k).inverse.store(split(negated_inverse(pivot, Layout::store().inversion.pivot)));
        const unsigned largest = warp_max(raise_key(raise_key(0, pivot.at[0]), pivot.at[1]));
        return bfly_is_fading(static_cast<float>(k) / F, from_key<float>(largest) / scaled_level);
    }

    // Leaves [-I 0] in the pivot row's place, so that the update of all other rows serves it too.
    template <int H> BFLY_DEVICE void share_row(Panel &to, SplitFragment &pivot) {
#pragma unroll
        for (int j = 1; j < F; j++) {
            to.row[j - 1].store(split(m_[j].half(H)));
#pragma unroll
            for (int e = 0; e < 2; e++)
                m_[j].set(H, e, m_[j].get(H, e) - m_[j].get(H, e)); // a constant would cost copies
        }
        const int diagonal = lane_row() - 2 * lane_pair();
        pivot = {{to_halves(diagonal == 0 ? -1 : 0, diagonal == 1 ? -1 : 0), 0, 0, 0}};
    }

    template <int H> BFLY_DEVICE void share_next(Panel &to, SplitFragment below) const {
        to.below[lane_] = below;
        to.next[lane_] = {m_[1].half(H)};
    }

    BFLY_DEVICE Fragment<Single> next_pivot(const Panel &from, SplitFragment inverse) const {
        const SplitFragment multiplier = split(product(from.below[lane_], inverse));
        return product(multiplier, from.row[0].right(), from.next[lane_]);
    }

  public:
    BFLY_DEVICE Inversion(FragmentPair (&m)[F]) : m_(m) {}

    // Returns whether it went on to the end, after which the panels are still being read.
    BFLY_DEVICE bool run() {
        bool fading = warp_ == 0 && invert_pivot(0, m_[0].half(0)), faded = false;
#pragma unroll 1
        for (int k = 0; k < F && !faded; k++) {
            Panel &shared = panel(k);
            SplitFragment upper = split(m_[0].half(0)), lower = split(m_[0].half(1));
            if (warp_ == k)
                share_row<0>(shared, upper);
            if (warp_ + W == k)
                share_row<1>(shared, lower);
            if (warp_ == k + 1)
                share_next<0>(shared, upper);
            if (warp_ + W == k + 1)
                share_next<1>(shared, lower);
            faded = block_any(fading);
            const SplitFragment inverse = shared.inverse.right();
            if (warp_ == helper(k + 1) && k + 1 < F)
                fading = invert_pivot(k + 1, next_pivot(shared, inverse));
            const FragmentPair column = product(LeftFactor(upper, lower), inverse);
            const ComplexLeftFactor multipliers(split(column.half(0)), split(column.half(1)));
#pragma unroll
            for (int j = 1; j < F; j++)
                m_[j - 1] = multipliers.added_to(m_[j], shared.row[j - 1].right());
            m_[F - 1] = column;
        }
        return !faded;
    }
};

} // namespace bfly::cuda
