// An array, described as the batch that bfly takes.
#ifndef BFLY_PYTHON_VIEW_H
#define BFLY_PYTHON_VIEW_H

#include <bfly.h>

#include <functional>
#include <numeric>
#include <optional>

// An array of any framework. Without strides, it is packed by rows.
struct Array {
    const void *data;
    size_t element_bytes;
    bool is_complex;
    int axes;
    const int64_t *shape, *strides;
};

class View {
  public:
    View() = default;

    // The last `rank` axes hold one item, and the others are the batch. Rank 2 is a matrix, or a
    // column if there is one axis. Lower ranks must be packed. Empty if the data needs a copy.
    static std::optional<View> of(const Array &array, int rank) {
        const int batch_axes = array.axes > rank ? array.axes - rank : 0;
        const Axis rows = axis(array, batch_axes), columns = axis(array, batch_axes + 1);
        View view;
        view.batch_.data = array.data;
        view.element_bytes_ = array.element_bytes;
        view.is_complex_ = array.is_complex;
        view.rows_ = rows.size;
        view.columns_ = columns.size;
        const bool fits = array.data && array.element_bytes > 0 &&
                          reinterpret_cast<uintptr_t>(array.data) % array.element_bytes == 0 &&
                          view.merge_axes(array, batch_axes) &&
                          (rank == 2 ? view.find_layout(rows, columns) : view.is_packed(rows));
        return fits ? std::optional(view) : std::nullopt;
    }

    bfly_batch batch() const { return batch_; }
    int64_t count() const { return count_; }
    int64_t rows() const { return rows_; }
    int64_t columns() const { return columns_; }
    size_t element_bytes() const { return element_bytes_; }
    template <class T> T *data() const { return static_cast<T *>(const_cast<void *>(batch_.data)); }

    bfly_type type() const {
        if (is_complex_)
            return element_bytes_ == sizeof(bfly_cfloat) ? BFLY_C : BFLY_Z;
        return element_bytes_ == sizeof(float) ? BFLY_S : BFLY_D;
    }

  private:
    struct Axis {
        int64_t size, stride;
        bool is_packed() const { return size == 1 || stride == 1; }
        bool steps_over(Axis inner) const { return size == 1 || stride >= inner.size; }
    };

    static Axis axis(const Array &array, int i) {
        if (i >= array.axes)
            return {1, 0};
        if (array.strides)
            return {array.shape[i], array.strides[i]};
        return {array.shape[i], std::accumulate(array.shape + i + 1, array.shape + array.axes,
                                                int64_t{1}, std::multiplies<>())};
    }

    // The leading axes must walk the items with one stride, which is 0 where they repeat one.
    bool merge_axes(const Array &array, int axes) {
        for (int i = axes; i-- > 0;) {
            const Axis next = axis(array, i);
            if (next.size == 1)
                continue;
            if (count_ == 1)
                batch_.stride = next.stride;
            if (next.stride < 0 || next.stride != batch_.stride * count_)
                return false;
            count_ *= next.size;
        }
        return true;
    }

    bool find_layout(Axis rows, Axis columns) {
        const bool by_columns = rows.is_packed() && columns.steps_over(rows);
        const Axis outer = by_columns ? columns : rows;
        batch_.layout = by_columns ? BFLY_COL_MAJOR : BFLY_ROW_MAJOR;
        batch_.ld = outer.size == 1 ? 0 : outer.stride;
        return by_columns || (columns.is_packed() && rows.steps_over(columns));
    }

    bool is_packed(Axis item) const {
        return item.is_packed() && (count_ == 1 || batch_.stride == item.size);
    }

    bfly_batch batch_ = bfly_no_batch();
    int64_t count_ = 1, rows_ = 1, columns_ = 1;
    size_t element_bytes_ = 0;
    bool is_complex_ = false;
};

#endif
