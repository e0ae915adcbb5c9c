#include "runner.h"

#include "gil.h"

namespace nb = nanobind;

namespace {

template <class Tensor> int device_of(const Tensor &tensor) {
    return tensor.device_type() == nb::device::cpu::value ? BFLY_DEVICE_CPU : tensor.device_id();
}

template <class Tensor> bool is_reachable(const Tensor &tensor) {
    const int place = tensor.device_type();
    return place == nb::device::cpu::value || place == nb::device::cuda::value ||
           place == nb::device::cuda_managed::value;
}

template <class Tensor> std::optional<View> view_of(const Tensor &tensor, int rank) {
    if (!tensor.is_valid())
        return std::nullopt;
    const bool is_complex =
        tensor.dtype().code == static_cast<uint8_t>(nb::dlpack::dtype_code::Complex);
    return View::of({tensor.data(), tensor.itemsize(), is_complex, static_cast<int>(tensor.ndim()),
                     tensor.shape_ptr(), tensor.stride_ptr()},
                    rank);
}

// All that a preparation depends on, as 64-bit words: the device, then of each input DLPack's code
// and bits, the number of axes, and the shape.
template <class Tensor> nb::bytes signature(const Tensor *inputs, size_t count) {
    constexpr size_t usual_words = 32;
    std::vector<int64_t> words;
    words.reserve(usual_words);
    words.push_back(device_of(*inputs));
    for (const Tensor *x = inputs; x < inputs + count; x++) {
        words.insert(words.end(),
                     {x->dtype().code, x->dtype().bits, static_cast<int64_t>(x->ndim())});
        words.insert(words.end(), x->shape_ptr(), x->shape_ptr() + x->ndim());
    }
    return nb::bytes(words.data(), words.size() * sizeof(int64_t));
}

nb::object survey_of(const std::optional<bfly_tally> &tally, nb::handle batch) {
    if (!tally)
        return nb::none();
    nb::list outcomes;
    for (int outcome = 0; outcome < BFLY_OUTCOMES; outcome++) {
        nb::list first;
        for (const int64_t system : tally->first[outcome])
            if (system >= 0)
                first.append(system);
        outcomes.append(nb::make_tuple(tally->count[outcome], first));
    }
    return nb::make_tuple(outcomes, batch);
}

} // namespace

// What a call allocates may be dropped while the device still uses it: whatever gets that memory
// next is queued behind the call.
struct Runner::Call final : Job {
    const Runner &runner;
    mutable Tensor workspace;

    Call(const Runner &by, const Request &asked, Place where) : Job(asked, where), runner(by) {}

    // Calls on one stream can share a workspace because they follow one another. A captured one
    // does not: it might be replayed at any time.
    void *scratch(size_t bytes) const override {
        if (bytes <= Queue::workspace_bytes && !place.capturing)
            return nullptr;
        const Locked locked;
        workspace = runner.read(call(runner.new_bytes_, nb::int_(place.device), nb::int_(bytes)));
        return const_cast<void *>(workspace.data());
    }

    // Outcomes reach the host in one of two ways: the kernels write a few to the queue's inbox, or
    // the library tallies many where they lie.
    std::optional<bfly_tally> run_and_wait() {
        const auto queue = queue_for(place);
        void *&info = outputs[info_output];
        const bool to_inbox = !info;
        if (to_inbox)
            info = queue->inbox();
        run();
        return tally(to_inbox ? nullptr : queue->handle(), static_cast<int *>(info), count());
    }
};

Runner::Runner(nb::handle kind, nb::object prepare)
    : export_(kind.attr("export")), copy_(kind.attr("copy")),
      current_stream_(kind.attr("current_stream")), is_capturing_(kind.attr("is_capturing")),
      new_bytes_(kind.attr("new_bytes")), prepare_(std::move(prepare)) {}

// Not valid if DLPack cannot describe the array, or it is on another kind of device.
Runner::Tensor Runner::read(nb::handle array) const {
    Tensor tensor;
    try {
        nb::try_cast(export_.is_none() ? nb::borrow(array) : call(export_, array), tensor, false);
    } catch (const nb::python_error &error) {
        if (!error.matches(PyExc_Exception)) // such as KeyboardInterrupt
            throw;
    }
    return tensor.is_valid() && is_reachable(tensor) ? tensor : Tensor();
}

// CUDA's default stream cannot be captured.
Place Runner::place_of(const Tensor &tensor) const {
    Place place = {device_of(tensor)};
    if (place.device == BFLY_DEVICE_CPU)
        return place;
    const nb::int_ device(place.device);
    place.stream = reinterpret_cast<void *>(nb::cast<uintptr_t>(call(current_stream_, device)));
    place.capturing = place.stream && nb::cast<bool>(call(is_capturing_, device));
    return place;
}

nb::object Runner::run(nb::handle request, const nb::tuple &inputs, bool wait) const {
    const size_t input_count = inputs.size();
    if (input_count == 0 || input_count > most_inputs)
        return nb::none();
    Tensor tensors[most_inputs];
    for (size_t i = 0; i < input_count; i++) {
        tensors[i] = read(inputs[i]);
        if (!tensors[i].is_valid() || device_of(tensors[i]) != device_of(tensors[0]))
            return nb::none();
    }
    const nb::object prepared = call(prepare_, request, signature(tensors, input_count));
    if (prepared.is_none())
        return prepared;
    const Preparation &preparation = nb::cast<const Preparation &>(prepared);

    Call job(*this, preparation.request, place_of(tensors[0]));
    if (wait && job.place.capturing)
        return nb::none();
    nb::object copy;
    for (size_t i = 0; i < input_count; i++) {
        const int rank = job.request.task.ranks[i];
        std::optional<View> view = view_of(tensors[i], rank);
        if (!view) {
            copy = call(copy_, inputs[i]);
            tensors[i] = read(copy);
            view = view_of(tensors[i], rank);
        }
        if (!view)
            return nb::none();
        job.inputs[i] = *view;
    }

    nb::list outputs;
    for (size_t i = 0; i < preparation.allocators.size(); i++) {
        if (wait && i == info_output && job.count() <= Queue::inbox_size) {
            outputs.append(nb::none());
            continue;
        }
        const nb::handle allocator = preparation.allocators[i];
        const bool takes_copy = i == 0 && copy.is_valid() && job.request.task.may_overwrite;
        const nb::object output = takes_copy            ? copy
                                  : allocator.is_none() ? nb::object(inputs[i])
                                                        : call(allocator);
        const Tensor tensor = read(output);
        if (!tensor.is_valid())
            return nb::none();
        job.outputs.at(i) = const_cast<void *>(tensor.data());
        outputs.append(output);
    }

    std::optional<bfly_tally> findings;
    {
        const Unlocked unlocked;
        if (wait)
            findings = job.run_and_wait();
        else
            job.run();
    }
    if (wait)
        outputs[info_output] = survey_of(findings, preparation.batch);
    return outputs;
}

bool Runner::takes(nb::handle x, int rank) const {
    return view_of(read(x), rank).has_value();
}

nb::object Runner::survey(nb::handle info, nb::handle batch) const {
    const Tensor tensor = read(info);
    const View view = view_of(tensor, 0).value();
    const Place place = place_of(tensor);
    std::optional<bfly_tally> findings;
    {
        const Unlocked unlocked;
        findings = tally(queue_for(place)->handle(), view.data<int>(), view.count());
    }
    return survey_of(findings, batch);
}
