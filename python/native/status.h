// bfly's statuses as exceptions, and its objects as smart pointers.
#ifndef BFLY_PYTHON_STATUS_H
#define BFLY_PYTHON_STATUS_H

#include <bfly.h>

#include <memory>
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

struct Destroy {
    void operator()(bfly_queue *queue) const { bfly_queue_destroy(queue); }
    void operator()(bfly_plan *plan) const { bfly_plan_destroy(plan); }
    void operator()(bfly_factors *factors) const { bfly_factors_destroy(factors); }
};
template <class T> using Owned = std::unique_ptr<T, Destroy>;

// What create(&object, arguments...) makes.
template <class T, class... Parameters, class... Arguments>
Owned<T> own(bfly_status (*create)(T **, Parameters...), Arguments... arguments) {
    T *object = nullptr;
    check(create(&object, arguments...));
    return Owned<T>(object);
}

#endif
