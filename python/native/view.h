// An array that came by DLPack, described as the batch that bfly takes.
#ifndef BFLY_PYTHON_VIEW_H
#define BFLY_PYTHON_VIEW_H

#include <bfly.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <utility>

class View {
  public:
    using Array = nanobind::ndarray<nanobind::ro>;

    // The last `rank` axes hold one item, a matrix or a column, and the others are the batch. Rank
    // 0 asks for packed elements. Raises BufferError if bfly cannot take the data as it lies.
    View(Array array, size_t rank) : array_(std::move(array)), batch_(bfly_no_batch()) {
        batch_.data = array_.data();
        require(batch_.data && reinterpret_cast<uintptr_t>(batch_.data) % array_.itemsize() == 0);
        require(rank <= array_.ndim());
        const size_t batch_axes = array_.ndim() - rank;
        merge_axes(batch_axes);
        if (rank == 0)
            require(count_ == 1 || batch_.stride == 1);
        else
            find_layout(axis(batch_axes), rank == 2 ? axis(batch_axes + 1) : Axis{1, 0});
    }

    bfly_batch batch() const { return batch_; }
    int64_t count() const { return count_; }
    size_t bytes() const { return array_.nbytes(); }
    template <class T> T *data() const { return static_cast<T *>(const_cast<void *>(batch_.data)); }
    template <class T> bool holds() const { return array_.itemsize() == sizeof(T); }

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

    Axis axis(size_t i) const { return {static_cast<int64_t>(array_.shape(i)), array_.stride(i)}; }

    // The leading axes must walk the items with one stride, which is 0 where they repeat one.
    void merge_axes(size_t axes) {
        for (size_t i = axes; i-- > 0;) {
            const Axis next = axis(i);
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

    Array array_; // keeps the memory alive
    bfly_batch batch_;
    int64_t count_ = 1;
};

#endif
