// bfly._core: the ways into tasks.h, for Python and for XLA.
#include "gil.h"
#include "runner.h"
#include "xla.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;

NB_MODULE(_core, m) {
    const nb::call_guard<Unlocked> unlocked;
    nb::set_leak_warnings(false); // cached preparations last as long as the process

    m.attr("MAX_N") = static_cast<int>(BFLY_MAX_N);
    m.attr("CPU") = static_cast<int>(BFLY_DEVICE_CPU);
    m.attr("INBOX_SIZE") = Queue::inbox_size;
    m.attr("XLA_CPU_HANDLER") = nb::capsule(xla_cpu_handler());
    m.attr("XLA_CUDA_HANDLER") = nb::capsule(xla_cuda_handler());
    m.def("version", bfly_version);
    m.def("device_count", bfly_device_count, unlocked);
    m.def("info_name", bfly_info_name);
    m.def("ranks", [](std::string_view task) { return find_task(task).ranks; });

    nb::enum_<bfly_type>(m, "Type")
        .value("float32", BFLY_S)
        .value("float64", BFLY_D)
        .value("complex64", BFLY_C)
        .value("complex128", BFLY_Z);
    m.def("record_size", record_size, unlocked);

    nb::exception<Unsolved>(m, "Unsolved");
    nb::class_<Request>(m, "Request")
        .def(nb::init<std::string_view, std::string_view, std::string_view, double, double,
                      std::string_view>());
    nb::class_<Preparation>(m, "Preparation")
        .def(nb::init<const Request &, std::vector<nb::object>, nb::object>());
    nb::class_<Runner>(m, "Runner")
        .def(nb::init<nb::handle, nb::object>())
        .def("run", &Runner::run)
        .def("takes", &Runner::takes)
        .def("survey", &Runner::survey);
}
