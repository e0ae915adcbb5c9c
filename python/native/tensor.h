// Borrows DLPack's description of an array, which is quicker than taking the array over.
#ifndef BFLY_PYTHON_TENSOR_H
#define BFLY_PYTHON_TENSOR_H

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

// The shape and the strides are the array's own, so they are read at once and under the GIL.
struct Tensor : nanobind::dlpack::dltensor {
    nanobind::object owner; // keeps the memory alive
};

// The starts of DLPack's DLManagedTensorVersioned and DLPackExchangeAPI, in major version 1.
struct VersionedTensor {
    uint32_t major, minor;
    void *manager, *deleter;
    uint64_t flags;
    nanobind::dlpack::dltensor tensor;
};
struct ExchangeTable {
    uint32_t major, minor;
    void *older, *allocate, *take_over, *wrap;
    int (*describe)(void *array, nanobind::dlpack::dltensor *tensor); // may be null
};

// Null unless this is a capsule of that name, in major version 1.
template <class T> const T *open_versioned(nanobind::handle capsule, const char *name) {
    if (!PyCapsule_IsValid(capsule.ptr(), name))
        return nullptr;
    const auto *contents = static_cast<const T *>(PyCapsule_GetPointer(capsule.ptr(), name));
    return contents->major == 1 ? contents : nullptr;
}

inline Tensor open_capsule(const nanobind::object &capsule) {
    if (const auto *versioned = open_versioned<VersionedTensor>(capsule, "dltensor_versioned"))
        return {versioned->tensor, capsule};
    const void *contents = PyCapsule_GetPointer(capsule.ptr(), "dltensor");
    if (!contents)
        throw nanobind::python_error();
    return {*static_cast<const nanobind::dlpack::dltensor *>(contents), capsule};
}

// Describes the arrays of one class: through its exchange table if it has one, else by a capsule.
class Reader {
  public:
    Reader(nanobind::handle array_class, nanobind::object to_capsule)
        : to_capsule_(std::move(to_capsule)),
          table_(open_versioned<ExchangeTable>(
              nanobind::getattr(array_class, "__dlpack_c_exchange_api__", nanobind::none()),
              "dlpack_exchange_api")) {}

    Tensor read(nanobind::handle array) const {
        if (!table_ || !table_->describe)
            return open_capsule(to_capsule_(array));
        Tensor tensor = {{}, nanobind::borrow(array)};
        if (table_->describe(array.ptr(), &tensor) != 0)
            throw nanobind::python_error();
        return tensor;
    }

  private:
    nanobind::object to_capsule_;
    const ExchangeTable *table_; // lasts as long as the process
};

#endif
