// The calling thread's current device, and how bfly works on another without disturbing it.
//
// A thread that has not used CUDA has no context, and counts as being on device 0. cudaSetDevice(0)
// cannot put it back in that state: it would make a context there, with hundreds of megabytes. Only
// the driver can, so what is saved and restored is the driver's context.
#pragma once

#include <cuda_runtime.h>

#include "common/fp_mode.h"

namespace bfly::cuda {

// cuCtxGetCurrent and cuCtxSetCurrent, which do nothing where there is no driver.
class DriverContext {
  public:
    static void *current() {
        static const auto get = entry_point<void **>("cuCtxGetCurrent");
        void *context = nullptr;
        if (get)
            get(&context);
        return context;
    }
    static void make_current(void *context) {
        static const auto set = entry_point<void *>("cuCtxSetCurrent");
        if (set)
            set(context);
    }

  private:
    template <class Parameter> using Function = int (*)(Parameter);

    template <class Parameter> static Function<Parameter> entry_point(const char *name) {
        void *address = nullptr;
#if CUDART_VERSION >= 12050
        constexpr unsigned cuda_12 = 12000;
        cudaGetDriverEntryPointByVersion(name, &address, cuda_12, cudaEnableDefault, nullptr);
#else
        cudaGetDriverEntryPoint(name, &address, cudaEnableDefault, nullptr);
#endif
        return reinterpret_cast<Function<Parameter>>(address);
    }
};

// Without a context, cudaGetDevice would give the device of this thread's last OnDevice.
inline int current_device() {
    int device = 0;
    if (DriverContext::current() && cudaGetDevice(&device) != cudaSuccess)
        cudaGetLastError();
    return device;
}

// Makes a device current for a scope. A failure shows in the first CUDA call within it. The driver
// computes in floating point even as it allocates, so the scope is in the default mode too.
class OnDevice {
  public:
    explicit OnDevice(int device)
        : previous_(DriverContext::current()), switched_(device != current_device()) {
        if (switched_ || !previous_)
            cudaSetDevice(device);
    }
    ~OnDevice() {
        if (switched_)
            DriverContext::make_current(previous_);
        bfly_fp_leave(&callers_mode_);
    }
    OnDevice(const OnDevice &) = delete;
    OnDevice &operator=(const OnDevice &) = delete;

  private:
    const bfly_fp_state callers_mode_ = bfly_fp_enter();
    void *previous_;
    bool switched_;
};

} // namespace bfly::cuda
