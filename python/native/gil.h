// Letting go of the GIL, and calling Python, in a thread that may outlive the interpreter.
#ifndef BFLY_PYTHON_GIL_H
#define BFLY_PYTHON_GIL_H

#include <nanobind/nanobind.h>

#include <cxxabi.h>
#include <unistd.h>

// Before 3.14, an exiting Python ends a daemon thread that asks for the GIL by unwinding its stack,
// which C++ frames answer with an abort. Such a thread sleeps here instead, as it would from 3.14.
template <class Step> auto unless_exiting(Step step) {
    try {
        return step();
    } catch (abi::__forced_unwind &) {
        for (;;)
            pause();
    }
}

// Python may pass the GIL on during any call.
template <class... Handles> nanobind::object call(nanobind::handle function, Handles... arguments) {
    PyObject *const pointers[] = {nullptr, nanobind::handle(arguments).ptr()...};
    PyObject *result = unless_exiting([&] {
        return PyObject_Vectorcall(function.ptr(), pointers + 1, sizeof...(Handles), nullptr);
    });
    if (!result)
        throw nanobind::python_error();
    return nanobind::steal(result);
}

// A scope without the GIL.
class Unlocked {
  public:
    Unlocked() : state_(PyEval_SaveThread()) {}
    Unlocked(const Unlocked &) = delete;
    Unlocked &operator=(const Unlocked &) = delete;
    ~Unlocked() {
        unless_exiting([&] { PyEval_RestoreThread(state_); });
    }

  private:
    PyThreadState *state_;
};

// A scope with it, inside one without.
class Locked {
  public:
    Locked() : state_(unless_exiting(PyGILState_Ensure)) {}
    Locked(const Locked &) = delete;
    Locked &operator=(const Locked &) = delete;
    ~Locked() { PyGILState_Release(state_); }

  private:
    PyGILState_STATE state_;
};

#endif
