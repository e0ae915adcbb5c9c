// An array that came by DLPack, described as the batch that bfly takes.
#ifndef BFLY_PYTHON_VIEW_H
#define BFLY_PYTHON_VIEW_H

#include "tensor.h"

#include <bfly.h>

#include <climits>
#include <functional>
#include <numeric>

class View {
  public:
    // The last `rank` axes hold one item, a matrix or a column, and the others are the batch. Rank
    // 0 asks for packed elements. Raises BufferError if bfly cannot take the data as it lies.
    View(const Tensor &tensor, int rank)
        : owner_(tensor.owner), item_bytes_(tensor.dtype.bits / CHAR_BIT) {
        require(tensor.data && item_bytes_ > 0 && rank <= tensor.ndim);
        batch_.data = static_cast<char *>(tensor.data) + tensor.byte_offset;
        require(reinterpret_cast<uintptr_t>(batch_.data) % item_bytes_ == 0);
        const int batch_axes = tensor.ndim - rank;
        merge_axes(tensor, batch_axes);
        if (rank == 0)
            require(count_ == 1 || batch_.stride == 1);
        else
            find_layout(axis(tensor, batch_axes),
                        rank == 2 ? axis(tensor, batch_axes + 1) : Axis{1, 0});
    }

    bfly_batch batch() const { return batch_; }
    int64_t count() const { return count_; }
    template <class T> T *data() const { return static_cast<T *>(const_cast<void *>(batch_.data)); }
    template <class T> bool holds() const { return item_bytes_ == sizeof(T); }

  private:
    struct Axis {
        int64_t size, stride;
        bool is_packed() const { return size == 1 || stride == 1; }
        bool steps_over(Axis inner) const { return size == 1 || stride >= inner.size; }
    };

    static void require(bool condition) {
        if (!condition)
            throw nanobind::buffer_error("bfly cannot take this layout without a copy");
    }

    // An array without strides is packed by rows.
    static Axis axis(const Tensor &tensor, int i) {
        if (tensor.strides)
            return {tensor.shape[i], tensor.strides[i]};
        return {tensor.shape[i], std::accumulate(tensor.shape + i + 1, tensor.shape + tensor.ndim,
                                                 int64_t{1}, std::multiplies<>())};
    }

    // The leading axes must walk the items with one stride, which is 0 where they repeat one.
    void merge_axes(const Tensor &tensor, int axes) {
        for (int i = axes; i-- > 0;) {
            const Axis next = axis(tensor, i);
            if (next.size == 1)
                continue;
            if (count_ == 1)
                batch_.stride = next.stride;
            require(next.stride >= 0 && next.stride == batch_.stride * count_);
            count_ *= next.size;
        }
    }

    void find_layout(Axis rows, Axis columns) {
        const bool by_columns = rows.is_packed() && columns.steps_over(rows);
        require(by_columns || (columns.is_packed() && rows.steps_over(columns)));
        const Axis outer = by_columns ? columns : rows;
        batch_.layout = by_columns ? BFLY_COL_MAJOR : BFLY_ROW_MAJOR;
        batch_.ld = outer.size == 1 ? 0 : outer.stride;
    }

    nanobind::object owner_;
    size_t item_bytes_;
    bfly_batch batch_ = bfly_no_batch();
    int64_t count_ = 1;
};

#endif
