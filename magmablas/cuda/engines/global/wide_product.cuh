// The product on which both of the wide engine's passes are built: some rows of a matrix times all
// of a round's vectors. Both factors stream through a ring of stages in shared memory.
//
//              vectors    0-15  16-31
//     rows  0 to 15    warp  0      4
//          16 to 31          1      5    and so on
#pragma once

#include "cuda/engines/global/patch.cuh"

namespace bfly::cuda {

constexpr int wide_depth = 16; // columns of the matrix in a stage

// Two neighbouring exponents, since a copy moves at least four bytes.
struct alignas(4) ExponentPair {
    short at[2];
};

template <class V> using StagedVectors = RightPanel<V, wide_depth, wide_slots>;

template <class T> struct WideStage {
    T entries[wide_depth][wide_rows + column_skew(sizeof(T))]; // by columns
    StagedVectors<T> vectors;
    StagedVectors<real_t<T>> weights; // these two only for a residual
    ExponentPair exponents[wide_depth / 2];
};

// Of rows or of columns.
struct Span {
    int begin, end;
};

// Copies wide_rows of a matrix, wide_depth columns at a time. A thread has every fourth entry of
// one row, and its neighbours have what lies beside those in memory.
template <class T, class Index> class RowFeed {
    static constexpr int each = wide_depth / quad;
    const bool down_;
    const int row_ = down_ ? threadIdx.x % wide_rows : threadIdx.x / quad;
    const int offset_ = down_ ? threadIdx.x / wide_rows : threadIdx.x % quad;
    const Index step_;
    const T *from_;
    // The thread's next column among those that it reads, and their number.
    unsigned place_, length_;

  public:
    // From column `first` on. Of row i it reads the columns read(i), and gives zeros for the rest.
    template <class Read>
    BFLY_DEVICE RowFeed(Matrix<T, Index> m, int first, Read read)
        : down_(m.row == 1 || m.row == -1), step_(quad * m.col), from_(&m(row_, first + offset_)) {
        const Span own = read(row_);
        place_ = first + offset_ - own.begin;
        length_ = max(own.end - own.begin, 0);
    }

    template <int Pitch> BFLY_DEVICE void request(T (*to)[Pitch]) {
#pragma unroll
        for (int e = 0; e < each; e++, from_ += step_)
            start_copy(to[offset_ + quad * e][row_], from_, place_ + quad * e < length_);
        place_ += wide_depth;
    }
};

// Starts to copy the first wide_depth of the `rows` of `width` vectors.
template <class V>
BFLY_DEVICE void request_vectors(StagedVectors<V> &to, Matrix<const V, int> from, int rows,
                                 int width) {
    constexpr int at_once = max_global_threads / wide_depth;
    const int i = threadIdx.x % wide_depth;
#pragma unroll
    for (int e = 0, c = threadIdx.x / wide_depth; e < wide_slots / at_once; e++, c += at_once)
        start_copy(to.column(c)[i], &from(i, c), i < rows && c < width);
}

template <class T> struct WideProduct {
    static constexpr int stages = sizeof(T) > 8 ? 4 : 5, patches = 2; // the last, of a warp
    using Ring = WideStage<T>[stages];

    const int width;                                                         // of the round
    const int line = uniform_warp() % (wide_rows / patch_rows) * patch_rows; // the warp's first row
    const int left = uniform_warp() / (wide_rows / patch_rows) * patches * patch_cols;

    // Calls visit(f, c) for each of the warp's patches that is in use, with its first vector.
    template <class Visit> BFLY_DEVICE void for_each_patch(Visit visit) const {
#pragma unroll
        for (int f = 0; f < patches; f++)
            if (left + f * patch_cols < width)
                visit(f, left + f * patch_cols);
    }

    // The warp's k-th left factor in a stage.
    BFLY_DEVICE Patch<wide_t<T>> entries(const WideStage<T> &stage, int k) const {
        const auto at = [&](int i, int j) { return stage.entries[k * patch_cols + j][line + i]; };
        return Patch<T>::load(at).wide();
    }

    // For the stage that starts at each of these columns it calls request(stage, column), which
    // asks for all but the entries, and in time use(stage, column). The vectors must be ready, and
    // it ends with a barrier.
    template <class Index, class Request, class Use>
    BFLY_DEVICE void run(RowFeed<T, Index> &feed, Span columns, Request request, Use use) const {
        constexpr int lead = (stages - 1) * wide_depth;
        Ring &ring = *dynamic_shared<Ring>();
        int turn = 0; // the stage to fill
#pragma unroll 1
        for (int first = columns.begin; first < columns.end + lead; first += wide_depth) {
            const bool arrived = first >= columns.begin + lead;
            const int next = turn + 1 == stages ? 0 : turn + 1;
            if (arrived) {
                finish_stages<stages - 2>();
                __syncthreads();
                if (left < width)
                    use(ring[next], first - lead);
            }
            if (first < columns.end) { // while the tensor cores work
                feed.request(ring[turn].entries);
                request(ring[turn], first);
            }
            commit_copies();
            turn = next;
        }
        __syncthreads();
    }
};

} // namespace bfly::cuda
