// The common solve in one call from Python. _shortcut.py prepares it, once for each signature.
#ifndef BFLY_PYTHON_SHORTCUT_H
#define BFLY_PYTHON_SHORTCUT_H

#include "plan.h"

#include <vector>

// The plan, the functions that make each new array, and the one that turns a tally into a survey.
struct Preparation {
    const Plan &plan;
    nanobind::object new_x, new_info, new_workspace, survey;
};

// For the arrays of one class.
class Shortcut {
  public:
    Shortcut(nanobind::handle array_class, nanobind::object to_capsule,
             nanobind::object current_stream, nanobind::object prepare)
        : reader_(array_class, std::move(to_capsule)), current_stream_(std::move(current_stream)),
          prepare_(std::move(prepare)) {}

    // x with its info or, after a wait, its survey; or None if the general route must take them.
    nanobind::object solve(nanobind::handle a, nanobind::handle b, bfly_op op,
                           const Factors *factors, bool wait) const {
        const std::optional<Systems> systems = read(a, b);
        const nanobind::object prepared = systems ? prepare_(systems->signature) : nanobind::none();
        if (prepared.is_none())
            return prepared;
        return run(nanobind::cast<const Preparation &>(prepared), *systems, op, factors, wait);
    }

  private:
    struct Systems {
        int rank; // of b and x
        View a, b;
        nanobind::bytes signature;
    };

    // Empty unless a and b have one type and one device, and can be used as they lie.
    std::optional<Systems> read(nanobind::handle a_array, nanobind::handle b_array) const try {
        const Tensor a = reader_.read(a_array), b = reader_.read(b_array);
        const auto [place, id] = a.device;
        const bool on_cpu = place == nanobind::device::cpu::value;
        if ((!on_cpu && place != nanobind::device::cuda::value) || place != b.device.device_type ||
            id != b.device.device_id || a.dtype != b.dtype)
            return std::nullopt;
        const int rank = b.ndim == 1 ? 1 : 2;
        return Systems{rank, View(a, 2), View(b, rank),
                       signature(on_cpu ? BFLY_DEVICE_CPU : id, a, b)};
    } catch (const nanobind::python_error &error) {
        if (!error.matches(PyExc_Exception)) // such as KeyboardInterrupt
            throw;
        return std::nullopt;
    } catch (const nanobind::builtin_exception &) {
        return std::nullopt;
    }

    // All that a preparation depends on, as 64-bit words.
    nanobind::bytes signature(int device, const Tensor &a, const Tensor &b) const {
        constexpr size_t usual_words = 16;
        const auto thread = static_cast<int64_t>(PyThread_get_thread_ident());
        const int64_t stream =
            device == BFLY_DEVICE_CPU ? 0 : nanobind::cast<int64_t>(current_stream_(device));
        std::vector<int64_t> words;
        words.reserve(usual_words);
        words.assign({thread, stream, device, a.dtype.code, a.dtype.bits, a.ndim});
        words.insert(words.end(), a.shape, a.shape + a.ndim);
        words.insert(words.end(), b.shape, b.shape + b.ndim);
        return nanobind::bytes(words.data(), words.size() * sizeof(int64_t));
    }

    nanobind::object run(const Preparation &prepared, const Systems &systems, bfly_op op,
                         const Factors *factors, bool wait) const {
        const Plan &plan = prepared.plan;
        const nanobind::object x = prepared.new_x();
        const View x_view(reader_.read(x), systems.rank);
        nanobind::object info;
        std::optional<View> info_view, workspace;
        if (!wait || x_view.count() > Queue::inbox_size) {
            info = prepared.new_info();
            info_view.emplace(reader_.read(info), 0);
        }
        if (!plan.fits_queue(wait))
            workspace.emplace(reader_.read(prepared.new_workspace()), 0);
        Findings findings;
        {
            const nanobind::gil_scoped_release unlocked;
            findings =
                ::solve(plan, op, factors, systems.a, systems.b, x_view,
                        info_view ? &*info_view : nullptr, workspace ? &*workspace : nullptr);
            if (wait && info_view)
                findings = tally_view(plan.queue, *info_view);
        }
        if (!wait)
            return nanobind::make_tuple(x, info);
        return nanobind::make_tuple(x, findings ? prepared.survey(*findings) : nanobind::none());
    }

    Reader reader_;
    nanobind::object current_stream_, prepare_;
};

#endif
