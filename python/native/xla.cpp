#include "xla.h"

#include "tasks.h"

#include <xla/ffi/api/ffi.h>

namespace ffi = xla::ffi;

namespace {

// XLA lends memory on a GPU. On the CPU the work is done when the handler returns.
struct XlaJob final : Job {
    ffi::ScratchAllocator *allocator = nullptr;
    mutable std::unique_ptr<char[]> host_memory;

    using Job::Job;

    void *scratch(size_t bytes) const override {
        if (!allocator) {
            host_memory.reset(new char[bytes]);
            return host_memory.get();
        }
        if (const std::optional<void *> memory = allocator->Allocate(bytes))
            return *memory;
        throw std::bad_alloc();
    }
};

View view_of(const ffi::AnyBuffer &buffer, int rank) {
    const ffi::DataType type = buffer.element_type();
    const bool is_complex = type == ffi::DataType::C64 || type == ffi::DataType::C128;
    const auto shape = buffer.dimensions();
    return View::of({buffer.untyped_data(), ffi::ByteWidth(type), is_complex,
                     static_cast<int>(shape.size()), shape.begin(), nullptr},
                    rank)
        .value();
}

ffi::Error run(Place place, ffi::ScratchAllocator *allocator, ffi::RemainingArgs inputs,
               ffi::RemainingRets outputs, ffi::Dictionary options) try {
    const auto word = [&](const char *name) { return options.get<std::string_view>(name).value(); };
    const auto number = [&](const char *name) { return options.get<double>(name).value(); };
    const Request request(word("task"), word("trans"), word("method"), number("tolerance"),
                          number("delta"), word("triangle"));
    XlaJob job(request, place);
    job.allocator = allocator;
    for (size_t i = 0; i < inputs.size(); i++)
        job.inputs.at(i) = view_of(inputs.get<ffi::AnyBuffer>(i).value(), request.task.ranks.at(i));
    for (size_t i = 0; i < outputs.size(); i++)
        job.outputs.at(i) = outputs.get<ffi::AnyBuffer>(i).value()->untyped_data();
    job.run();
    return ffi::Error::Success();
} catch (const std::bad_alloc &) {
    return {ffi::ErrorCode::kResourceExhausted, "bfly has run out of memory"};
} catch (const std::exception &error) {
    return {ffi::ErrorCode::kFailedPrecondition, error.what()};
}

ffi::Error run_on_cpu(ffi::RemainingArgs inputs, ffi::RemainingRets outputs,
                      ffi::Dictionary options) {
    return run({}, nullptr, inputs, outputs, options);
}

ffi::Error run_on_cuda(int32_t device, void *stream, ffi::ScratchAllocator allocator,
                       ffi::RemainingArgs inputs, ffi::RemainingRets outputs,
                       ffi::Dictionary options) {
    return run({device, stream}, &allocator, inputs, outputs, options);
}

// Not marked as fit for command buffers: the first run on a stream makes a plan, which allocates.
XLA_FFI_DEFINE_HANDLER(cpu_handler, run_on_cpu,
                       ffi::Ffi::Bind().RemainingArgs().RemainingRets().Attrs());
XLA_FFI_DEFINE_HANDLER(cuda_handler, run_on_cuda,
                       ffi::Ffi::Bind()
                           .Ctx<ffi::DeviceOrdinal>()
                           .Ctx<ffi::PlatformStream<void *>>()
                           .Ctx<ffi::ScratchAllocator>()
                           .RemainingArgs()
                           .RemainingRets()
                           .Attrs());

} // namespace

void *xla_cpu_handler() {
    return reinterpret_cast<void *>(cpu_handler);
}

void *xla_cuda_handler() {
    return reinterpret_cast<void *>(cuda_handler);
}
