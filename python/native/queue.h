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

inline void check(bfly_status status) {
    if (status == BFLY_ERROR_ARGUMENT || status == BFLY_ERROR_LIMIT)
        throw std::invalid_argument(bfly_last_error());
    if (status == BFLY_ERROR_MEMORY)
        throw OutOfMemory();
    if (status < 0)
        throw std::runtime_error(bfly_last_error());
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
    static constexpr size_t buffer_bytes = 1 << 20;

    Queue(int device, uintptr_t stream) : can_be_captured_(stream != 0) {
        if (device != BFLY_DEVICE_CPU)
            check(bfly_queue_create_on_stream(&handle, device, reinterpret_cast<void *>(stream)));
    }

    ~Queue() {
        const nanobind::gil_scoped_release unlocked;
        bfly_free(handle, workspace_);
        bfly_free_pinned(handle, inbox_);
    }

    // Runs can share a workspace because they follow one another. A captured run might be replayed
    // at any time, so only the CPU and the default stream, which cannot be captured, have one.
    size_t workspace_size() const { return can_be_captured_ ? 0 : buffer_bytes; }

    void *workspace() {
        if (!workspace_)
            check(bfly_malloc(handle, &workspace_, workspace_size()));
        return workspace_;
    }

    // Waits for up to buffer_bytes of the queue's memory. The copy lasts until the next fetch.
    const void *fetch(const void *from, size_t bytes) {
        if (!inbox_)
            check(bfly_malloc_pinned(handle, &inbox_, buffer_bytes));
        check(bfly_copy(handle, inbox_, from, bytes));
        return inbox_;
    }

  private:
    bool can_be_captured_;
    void *workspace_ = nullptr, *inbox_ = nullptr;
};

#endif
