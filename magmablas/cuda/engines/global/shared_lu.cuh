// LU with partial pivoting, shared among all the thread blocks of a launch: so one large system, or
// the few of a batch that fall back, have the whole card. A matrix is cut into panels of
// panel_order columns, and has three tasks for each:
//
//     scale    finds the exponents of that many rows;
//     factor   scales the panel, takes the step of each earlier panel as soon as that is done, and
//              factors what is left;
//     permute  carries the later panels' interchanges to its part of L.
#pragma once

#include "cuda/engines/global/panel.cuh"
#include "cuda/engines/global/prepare.cuh"
#include "cuda/engines/global/tasks.cuh"

namespace bfly::cuda {

// What a panel's interchanges do to the rows, counted from its first. Lane i of a warp fills row i
// from row `source`, and the row of the i-th pivot, `place`, from row `displaced`.
struct Moves {
    short source, place, displaced;

    // From the interchanges as LAPACK lists them, less `offset`.
    static BFLY_DEVICE Moves of(const int *pivot_rows, int depth, int offset) {
        const int i = min(static_cast<int>(threadIdx.x % warp_size), depth - 1);
        const int place = pivot_rows[i] - offset;
        int source = i, displaced = place;
        for (int k = depth - 1; k >= 0; k--) {
            const int other = pivot_rows[k] - offset;
            source = source == k ? other : source == other ? k : source;
            displaced = displaced == k ? other : displaced == other ? k : displaced;
        }
        return {static_cast<short>(source), static_cast<short>(place),
                static_cast<short>(displaced)};
    }

    // A warp takes the same few columns in every call, so calls need no barrier between them.
    template <class T> BFLY_DEVICE void apply(int depth, Matrix<T, int> m, int cols) const {
        constexpr int batch = panel_order / (max_global_threads / warp_size);
        const int i = threadIdx.x % warp_size, left = uniform_warp() * batch;
        if (left >= cols)
            return;
        T upper[batch], lower[batch];
#pragma unroll
        for (int c = 0; c < batch; c++) {
            upper[c] = m(source, min(left + c, cols - 1));
            lower[c] = m(displaced, min(left + c, cols - 1));
        }
        __syncwarp();
#pragma unroll
        for (int c = 0; c < batch; c++) {
            if (i < depth && left + c < cols)
                m(i, left + c) = upper[c];
            if (i < depth && left + c < cols && place >= depth)
                m(place, left + c) = lower[c];
        }
        __syncwarp();
    }
};

struct TaskList {
    int systems;
    Counter drawn;
};

// A system on the list of the shared LU. It lies in the scratch, with the Moves of each row behind.
struct ListedSystem {
    int k; // its place in the job, or that of its first part
    int outcome;
    Counter scaled, factored;
    TaskList list; // of the first system only

    template <class T> static BFLY_DEVICE ListedSystem &at(const Problem &problem, int place) {
        return *reinterpret_cast<ListedSystem *>(problem.scratch +
                                                 place * scratch_bytes(sizeof(T), problem.order));
    }
    BFLY_DEVICE Moves *moves() { return reinterpret_cast<Moves *>(this + 1); }
};

// The first largest entry of a column, to the leading bits of its size, from each thread's best.
class PivotSearch {
    static constexpr unsigned row_mask = BFLY_MAX_N - 1;
    unsigned best_ = 0;

  public:
    template <class T> BFLY_DEVICE void consider(T entry, int row) {
        best_ = max(best_, (key(abs1(entry)) | row_mask) - row);
    }

    // It is a barrier, and starts the next search.
    BFLY_DEVICE int choose(int step) {
        __shared__ unsigned of_warp[2][warp_size];
        const unsigned lane = threadIdx.x % warp_size, best = warp_max(best_);
        best_ = 0;
        if (lane == 0)
            of_warp[step % 2][threadIdx.x / warp_size] = best;
        __syncthreads();
        return ~warp_max(lane < blockDim.x / warp_size ? of_warp[step % 2][lane] : 0) & row_mask;
    }
};

// Eliminates in a slab of at most patch_cols columns, but leaves each row where it is: so a step
// needs one barrier. The interchanges that are then due go to pivot_rows, with `offset` added.
template <class T>
BFLY_DEVICE void eliminate_in_place(Matrix<T, int> slab, int rows, int cols, int *pivot_rows,
                                    int offset) {
    PivotSearch search;
    unsigned used = 0; // a bit for each of the thread's rows that has been a pivot's
    int chosen = 0;    // in thread k, the row of the k-th pivot
    for (int i = threadIdx.x; i < rows; i += blockDim.x)
        search.consider(slab(i, 0), i);
#pragma unroll
    for (int k = 0; k < patch_cols; k++) {
        if (k == cols)
            break;
        const int p = search.choose(k);
        chosen = threadIdx.x == k ? p : chosen;
        T u[patch_cols];
#pragma unroll
        for (int j = k; j < patch_cols; j++)
            u[j] = slab(p, min(j, cols - 1));
        const T inverse = is_zero(u[k]) ? T(1) : reciprocal(u[k]);
#pragma unroll 1
        for (unsigned i = threadIdx.x, bit = 1; i < rows; i += blockDim.x, bit *= 2) {
            used |= i == p ? bit : 0;
            if (used & bit)
                continue;
            T row[patch_cols];
#pragma unroll
            for (int j = k; j < patch_cols; j++)
                row[j] = slab(i, min(j, cols - 1));
            slab(i, k) = row[k] = mul(row[k], inverse);
#pragma unroll
            for (int j = k + 1; j < patch_cols; j++)
                if (j < cols)
                    slab(i, j) = row[j] = minus_product(row[j], row[k], u[j]);
            search.consider(row[min(k + 1, patch_cols - 1)], i);
        }
    }
    if (uniform_warp() == 0) {
        for (int k = 0; k < cols - 1; k++) {
            const int other = shuffle(chosen, k);
            chosen = threadIdx.x > k && chosen == k ? other : chosen;
        }
        if (threadIdx.x < cols)
            pivot_rows[threadIdx.x] = chosen + offset;
    }
    __syncthreads();
}

// The tasks of one panel of one system.
template <class T> class SharedLu {
    using View = Matrix<T, int>;
    using Step = PanelStep<T>;

    const Problem &problem_;
    ListedSystem &system_;
    const int first_, room_; // the panel's first column; the entries that shared memory holds
    const int n_ = problem_.n, order_ = problem_.order, cols_ = min(panel_order, n_ - first_);
    const int panels_ = ceil_div(n_, panel_order);
    const int64_t k_ = system_.k;
    const Factors<T> factors_ = problem_.factors<T>(k_);
    const View lu_ = {factors_.lu.data, 1, order_}, home_ = corner(lu_, 0, first_);

    static BFLY_DEVICE Step &step() { return *dynamic_shared<Step>(); }
    static BFLY_DEVICE T *spare() { return reinterpret_cast<T *>(&step() + 1); }

    BFLY_DEVICE GivenMatrix<T> given() const {
        return problem_.given<T>(bfly_job_system(&problem_.job, k_));
    }

    BFLY_DEVICE void note(int outcome) const {
        if (outcome != BFLY_SOLVED)
            atomicMax(&system_.outcome, outcome);
    }

    static BFLY_DEVICE void copy(View to, View from, int rows, int cols) {
        constexpr int batch = 8; // loads in flight
        for (int i = threadIdx.x; i < rows; i += blockDim.x)
#pragma unroll 1
            for (int left = 0; left < cols; left += batch) {
                T row[batch];
#pragma unroll
                for (int j = 0; j < batch; j++)
                    if (left + j < cols)
                        row[j] = from(i, left + j);
#pragma unroll
                for (int j = 0; j < batch; j++)
                    if (left + j < cols)
                        to(i, left + j) = row[j];
            }
        __syncthreads();
    }

    // Calls visit(entry, i, c, row_exponent) down a few of the caller's columns, by a warp.
    template <int Batch, class Visit> BFLY_DEVICE void for_each_given(int left, Visit visit) const {
        constexpr int rows = sizeof(T) > 8 ? 2 : 4; // whose loads fly together
        const GivenMatrix<T> a = given();
#pragma unroll 1
        for (int top = threadIdx.x % warp_size; top < n_; top += rows * warp_size) {
            T entry[rows][Batch];
            int of_row[rows];
#pragma unroll
            for (int r = 0; r < rows; r++) {
                const int i = min(top + r * warp_size, n_ - 1);
                of_row[r] = factors_.rows.exponent[i];
#pragma unroll
                for (int c = 0; c < Batch; c++)
                    entry[r][c] = a(i, first_ + min(left + c, cols_ - 1));
            }
#pragma unroll
            for (int e = 0; e < rows * Batch; e++)
                if (const int r = e / Batch, c = e % Batch, i = top + r * warp_size;
                    i < n_ && left + c < cols_)
                    visit(entry[r][c], i, c, of_row[r]);
        }
    }

    BFLY_DEVICE void scale_columns(View to) const {
        constexpr int batch = 2;
        for (int left = uniform_warp() * batch; left < cols_;
             left += blockDim.x / warp_size * batch) {
            int scale[batch] = {zero_exponent, zero_exponent};
            for_each_given<batch>(left, [&](T z, int, int c, int of_row) {
                scale[c] = max(scale[c], exponent(z) + of_row);
            });
#pragma unroll
            for (int c = 0; c < batch; c++) {
                const int largest = across_lanes<1, warp_size>(scale[c], Max{});
                scale[c] = scale_exponent(largest);
                if (threadIdx.x % warp_size == 0 && left + c < cols_) {
                    factors_.cols.exponent[first_ + left + c] = scale[c];
                    note(line_outcome(largest));
                }
            }
            for_each_given<batch>(left, [&](T z, int i, int c, int of_row) {
                to(i, left + c) = equilibrated(z, of_row + scale[c]);
            });
        }
        __syncthreads();
    }

    // Writes the identity block, as far as it lies in or beside this task's rows and columns.
    BFLY_DEVICE void pad() const {
        const int line = first_ + threadIdx.x % panel_order;
        for (int k = n_ + threadIdx.x / panel_order; k < order_ && line < order_;
             k += blockDim.x / panel_order) {
            lu_(k, line) = T(k == line ? 1 : 0);
            if (line < n_)
                lu_(line, k) = T(0);
        }
    }

    // Takes the step of the earlier panel that starts at `top`.
    BFLY_DEVICE void take_step(int top, View own) const {
        const Moves moves = system_.moves()[top + threadIdx.x % warp_size];
        const View lower = corner(lu_, top, top), t = corner(own, top, 0);
        step().read(lower, panel_order);
        moves.apply(panel_order, t, cols_);
        __syncthreads();
        step().template take<panel_order>(problem_.fast_fp64, lower, panel_order, t, n_ - top,
                                          cols_);
    }

    // Factors the panel from its diagonal down, a slab at a time. If the panel is not in shared
    // memory, each slab goes there, and is as wide as fits.
    BFLY_DEVICE void eliminate(View own, bool in_shared) const {
        __shared__ int pivot_rows[panel_order];
        const int fitting = in_shared ? 0 : min(room_ / (n_ - first_), patch_cols);
        const int width = fitting > 0 ? fitting : patch_cols;
#pragma unroll 1
        for (int left = 0; left < cols_; left += width) {
            const int rows = n_ - first_ - left, cols = min(width, cols_ - left);
            const View place = corner(own, first_ + left, left);
            const View slab = fitting > 0 ? View{spare(), 1, rows} : place;
            if (fitting > 0)
                copy(slab, place, rows, cols);
            eliminate_in_place(slab, rows, cols, pivot_rows + left, left);
            if (fitting > 0)
                copy(place, slab, rows, cols);
            Moves::of(pivot_rows + left, cols, left).apply(cols, corner(place, 0, -left), cols_);
            __syncthreads();
            if (left + cols == cols_)
                break;
            step().read(place, cols);
            __syncthreads();
            step().template take<patch_cols>(problem_.fast_fp64, place, cols,
                                             corner(place, 0, cols), rows, cols_ - left - cols);
        }
        if (threadIdx.x < warp_size)
            system_.moves()[first_ + threadIdx.x] = Moves::of(pivot_rows, cols_, 0);
    }

    // Applies the interchanges of the panels from `top` on.
    template <class Entry> BFLY_DEVICE void permute_from(int top, Matrix<Entry, int> m, int cols) {
        for (; top < n_; top += panel_order)
            system_.moves()[top + threadIdx.x % warp_size].apply(min(panel_order, n_ - top),
                                                                 corner(m, top, 0), cols);
    }

  public:
    BFLY_DEVICE SharedLu(const Problem &problem, ListedSystem &system, int panel)
        : problem_(problem), system_(system), first_(panel * panel_order),
          room_(problem.shared_entries) {}

    // A lane takes a row, and a warp some of the columns.
    BFLY_DEVICE void scale() const {
        constexpr int loads = sizeof(T) > 8 ? 8 : 16; // in flight
        __shared__ int of_warp[streaming_threads_in_all / warp_size][warp_size];
        const GivenMatrix<T> a = given();
        const int lane = threadIdx.x % warp_size, i = first_ + lane, warps = blockDim.x / warp_size;
        int largest = zero_exponent;
        for (int left = threadIdx.x / warp_size * loads; left < n_; left += warps * loads) {
            T row[loads];
#pragma unroll
            for (int k = 0; k < loads; k++)
                row[k] = a(min(i, n_ - 1), min(left + k, n_ - 1));
#pragma unroll
            for (int k = 0; k < loads; k++)
                largest = max(largest, exponent(row[k]));
        }
        of_warp[threadIdx.x / warp_size][lane] = largest;
        pad();
        __syncthreads();
        if (threadIdx.x < warp_size && i < order_) {
            for (int warp = 1; warp < warps; warp++)
                largest = max(largest, of_warp[warp][lane]);
            note(line_outcome(largest));
            factors_.rows.exponent[i] = i < n_ ? scale_exponent(largest) : 0;
            factors_.cols.exponent[i] = 0;
            factors_.rows.origin[i] = factors_.cols.origin[i] = i;
        }
        system_.scaled.publish();
    }

    // The panel's rows from `shared_top` on go to shared memory, once those above are final.
    BFLY_DEVICE void factor() const {
        constexpr int skew = column_skew(sizeof(T));
        const int height = max(room_ / panel_order - skew, 0) / panel_order * panel_order;
        const int shared_top = max(panels_ * panel_order - height, 0);
        const View in_shared = {spare() - shared_top, 1, height + skew};
        View own = shared_top == 0 ? in_shared : home_;
        system_.scaled.await(panels_);
        scale_columns(own);
#pragma unroll 1
        for (int top = 0, ready = 0;; top += panel_order) {
            if (top == shared_top && top > 0) {
                own = in_shared;
                copy(corner(own, top, 0), corner(home_, top, 0), n_ - top, cols_);
            }
            if (top == first_)
                break;
            if (top == ready)
                ready = system_.factored.await(top / panel_order + 1) * panel_order;
            take_step(top, own);
        }
        eliminate(own, shared_top <= first_);
        if (shared_top <= first_)
            copy(corner(home_, shared_top, 0), corner(own, shared_top, 0), n_ - shared_top, cols_);
        system_.factored.publish();
    }

    // The last panel needs no interchanges, so its task records them, and what scaling found.
    BFLY_DEVICE void permute() {
        system_.factored.await(panels_);
        if (first_ + panel_order < n_) {
            permute_from(first_ + panel_order, home_, cols_);
            return;
        }
        permute_from(0, Matrix<short, int>{factors_.rows.origin, 1, 0}, 1);
        if (threadIdx.x == 0)
            *factors_.status = {BFLY_ROUTE_PARTIAL_PIVOTING, system_.outcome, 0};
    }
};

} // namespace bfly::cuda
