// Runs a task on arrays that can be written, in one call from Python. A small one takes only
// microseconds, so what follows from its shapes and types is settled in Python, once.
#ifndef BFLY_PYTHON_RUNNER_H
#define BFLY_PYTHON_RUNNER_H

#include "tasks.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <vector>

struct Preparation {
    Request request;
    // Each call of one makes a new output. None stands for the input that the task overwrites.
    std::vector<nanobind::object> allocators;
    nanobind::object batch; // its shape
};

// For the arrays of one framework.
class Runner {
  public:
    // `kind` is a WritableKind, and `prepare` maps a request and a signature to a Preparation.
    Runner(nanobind::handle kind, nanobind::object prepare);

    // The outputs, or None if the inputs need more than a change of layout. With `wait`, the survey
    // takes the place of info.
    nanobind::object run(nanobind::handle request, const nanobind::tuple &inputs, bool wait) const;

    // Whether x can be an input of this rank without a copy.
    bool takes(nanobind::handle x, int rank) const;

    // Waits for info. None if every system was solved; else for each outcome how many systems have
    // it and the first of them, and the shape of the batch.
    nanobind::object survey(nanobind::handle info, nanobind::handle batch) const;

  private:
    using Tensor = nanobind::ndarray<nanobind::ro>;
    struct Call;

    Tensor read(nanobind::handle array) const;
    Place place_of(const Tensor &tensor) const;

    nanobind::object export_, copy_, current_stream_, is_capturing_, new_bytes_, prepare_;
};

#endif
