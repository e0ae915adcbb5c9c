// bfly._core: the C interface, function by function, with statuses as exceptions and without the
// GIL. The Python package settles shapes, types and devices.
#include "shortcut.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

namespace nb = nanobind;
using namespace nb::literals;

namespace {

void invert(const Plan &plan, const View &a, const View &x, const View &info,
            const View *workspace) {
    check(bfly_invert(plan.handle, a.batch(), x.batch(), info.data<int>(), nullptr, info.count(),
                      plan.workspace(workspace)));
}

void factor(const Plan &plan, Factors &factors, const View &a, const View &info,
            const View *workspace) {
    check(bfly_factor(plan.handle, a.batch(), factors.handle, info.data<int>(), nullptr,
                      plan.workspace(workspace)));
}

void logdet(const Plan &plan, const Factors &factors, const View &sign, const View &log_abs) {
    check(bfly_logdet(plan.handle, factors.handle, sign.data<void>(), log_abs.data<void>()));
}

// For each outcome, how many systems have it and the first of them.
using Listing = std::vector<std::pair<int64_t, std::vector<int64_t>>>;

Listing list_outcomes(const bfly_tally &tally) {
    Listing listing;
    for (int outcome = 0; outcome < BFLY_OUTCOMES; outcome++) {
        const int64_t *first = tally.first[outcome];
        listing.push_back(
            {tally.count[outcome], {first, std::find(first, first + BFLY_TALLY_NAMES, -1)}});
    }
    return listing;
}

template <auto for_float, auto for_double, class... Views>
void trigonometry(const Queue &queue, const View &x, const Views &...out) {
    check(x.holds<float>()
              ? for_float(queue.handle, x.count(), x.data<float>(), out.template data<float>()...)
              : for_double(queue.handle, x.count(), x.data<double>(),
                           out.template data<double>()...));
}

void conj_mul_div(const Queue &queue, double delta, const View &a, const View &b, const View &c,
                  const View &out) {
    using C = bfly_cfloat;
    using Z = bfly_cdouble;
    check(a.holds<C>() ? bfly_cconj_mul_div(queue.handle, a.count(), a.data<C>(), b.data<C>(),
                                            c.data<C>(), static_cast<float>(delta), out.data<C>())
                       : bfly_zconj_mul_div(queue.handle, a.count(), a.data<Z>(), b.data<Z>(),
                                            c.data<Z>(), delta, out.data<Z>()));
}

void hash_coords(const Queue &queue, const View &coords, const View &out) {
    check(bfly_hash_coords(queue.handle, out.count(), coords.data<int32_t>(), out.data<int64_t>()));
}

void hash_coords_offsets(const Queue &queue, const View &coords, const View &offsets,
                         const View &out) {
    constexpr int64_t coord_width = 4, offset_width = 3;
    check(bfly_hash_coords_offsets(queue.handle, coords.count() / coord_width,
                                   coords.data<int32_t>(), offsets.count() / offset_width,
                                   offsets.data<int32_t>(), out.data<int64_t>()));
}

} // namespace

NB_MODULE(_core, m) {
    const nb::call_guard<nb::gil_scoped_release> unlocked;
    const nb::keep_alive<1, 2> needs_first_argument;
    nb::set_leak_warnings(false); // cached plans last as long as the process

    m.attr("MAX_N") = static_cast<int>(BFLY_MAX_N);
    m.attr("CPU") = static_cast<int>(BFLY_DEVICE_CPU);
    m.attr("INBOX_SIZE") = Queue::inbox_size;
    m.def("version", bfly_version);
    m.def("device_count", bfly_device_count, unlocked);
    m.def("info_name", bfly_info_name);

    nb::enum_<bfly_type>(m, "Type")
        .value("float32", BFLY_S)
        .value("float64", BFLY_D)
        .value("complex64", BFLY_C)
        .value("complex128", BFLY_Z);
    nb::enum_<bfly_op>(m, "Op")
        .value("N", BFLY_NO_TRANS)
        .value("T", BFLY_TRANS)
        .value("C", BFLY_CONJ_TRANS);

    nb::class_<View>(m, "View").def("__init__",
                                    [](View *view, const nb::object &capsule, int rank) {
                                        new (view) View(open_capsule(capsule), rank);
                                    });
    nb::class_<Queue>(m, "Queue", nb::dynamic_attr())
        .def(nb::init<int, uintptr_t>(), unlocked)
        .def("tally", tally_view, unlocked);
    nb::class_<Factors>(m, "Factors")
        .def(nb::init<const Plan &, int64_t>(), needs_first_argument, unlocked);
    nb::class_<Plan>(m, "Plan")
        .def(nb::init<Queue &, bfly_type, int, int, int64_t, bool>(), needs_first_argument,
             unlocked)
        .def_prop_ro("workspace_size", &Plan::workspace_size)
        .def("fits_queue", &Plan::fits_queue, "waits"_a)
        .def("solve", solve, "op"_a, "factors"_a.none(), "a"_a, "b"_a, "x"_a, "info"_a.none(),
             "workspace"_a = nb::none(), unlocked)
        .def("invert", invert, "a"_a, "x"_a, "info"_a, "workspace"_a = nb::none(), unlocked)
        .def("factor", factor, "factors"_a, "a"_a, "info"_a, "workspace"_a = nb::none(), unlocked)
        .def("logdet", logdet, unlocked);
    nb::class_<Preparation>(m, "Preparation")
        .def(nb::init<const Plan &, nb::object, nb::object, nb::object, nb::object>(),
             needs_first_argument);
    nb::class_<Shortcut>(m, "Shortcut")
        .def(nb::init<nb::handle, nb::object, nb::object, nb::object>())
        .def("solve", &Shortcut::solve, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg());
    nb::class_<bfly_tally>(m, "Tally").def("by_outcome", list_outcomes);

    m.def("sin", &trigonometry<bfly_ssin, bfly_dsin, View>, unlocked);
    m.def("cos", &trigonometry<bfly_scos, bfly_dcos, View>, unlocked);
    m.def("sincos", &trigonometry<bfly_ssincos, bfly_dsincos, View, View>, unlocked);
    m.def("conj_mul_div", conj_mul_div, unlocked);
    m.def("hash_coords", hash_coords, unlocked);
    m.def("hash_coords_offsets", hash_coords_offsets, unlocked);
}
