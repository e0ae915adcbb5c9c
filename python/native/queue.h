// A queue with the two small buffers that spare a call an allocation. It serves one thread.
#ifndef BFLY_PYTHON_QUEUE_H
#define BFLY_PYTHON_QUEUE_H

#include <bfly.h>
#include <nanobind/nanobind.h>

#include <new>
#include <stdexcept>

// nanobind turns this into MemoryError.
struct OutOfMemory : std::bad_alloc {
    const char *what() const noexcept override { return bfly_last_error(); }
};

inline bfly_status check(bfly_status status) {
    if (status == BFLY_ERROR_ARGUMENT || status == BFLY_ERROR_LIMIT)
        throw std::invalid_argument(bfly_last_error());
    if (status == BFLY_ERROR_MEMORY)
        throw OutOfMemory();
    if (status < 0)
        throw std::runtime_error(bfly_last_error());
    return status;
}

// Owns a C object. Destroying one may wait for the device, so other threads run meanwhile.
template <class T, void (*destroy)(T *)> struct Owner {
    T *handle = nullptr;

    Owner() = default;
    Owner(const Owner &) = delete;
    Owner &operator=(const Owner &) = delete;
    ~Owner() {
        if (!handle) // also after a constructor has thrown, which runs without the GIL
            return;
        const nanobind::gil_scoped_release unlocked;
        destroy(handle);
    }
};

class Queue : public Owner<bfly_queue, bfly_queue_destroy> {
  public:
    static constexpr size_t workspace_bytes = 1 << 20;
    // Up to here, kernels that write each outcome straight to the host save more than they lose.
    static constexpr int64_t inbox_size = 1024;

    Queue(int device, uintptr_t stream) : can_be_captured_(stream != 0) {
        if (device != BFLY_DEVICE_CPU)
            check(bfly_queue_create_on_stream(&handle, device, reinterpret_cast<void *>(stream)));
    }

    ~Queue() {
        const nanobind::gil_scoped_release unlocked;
        bfly_free(handle, workspace_);
        bfly_free_pinned(handle, inbox_);
    }

    bool can_be_captured() const { return can_be_captured_; }

    void *workspace() {
        if (!workspace_)
            check(bfly_malloc(handle, &workspace_, workspace_bytes));
        return workspace_;
    }

    // Pinned memory for the outcomes of `count` systems.
    int *inbox(int64_t count) {
        if (count > inbox_size)
            throw std::invalid_argument("the inbox is too small for the batch");
        if (!inbox_)
            check(bfly_malloc_pinned(handle, &inbox_, inbox_size * sizeof(int)));
        return static_cast<int *>(inbox_);
    }

  private:
    bool can_be_captured_;
    void *workspace_ = nullptr, *inbox_ = nullptr;
};

#endif
