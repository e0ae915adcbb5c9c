// Everything that the package asks of the library, free of Python, so that XLA can ask it too.
// _tasks.py lists the inputs and outputs of each task, and checks their shapes and types.
#ifndef BFLY_PYTHON_TASKS_H
#define BFLY_PYTHON_TASKS_H

#include "queue.h"
#include "view.h"

#include <array>
#include <string_view>

constexpr size_t most_inputs = 3, most_outputs = 4;
constexpr size_t info_output = 1; // of the tasks that check systems

struct Job;

struct Task {
    std::string_view name;
    std::array<int, most_inputs> ranks; // of the inputs' items
    void (*run)(const Job &);
    bool may_overwrite = false; // its first output may be its one input
};
const Task &find_task(std::string_view name);

struct Request {
    Request(std::string_view task, std::string_view trans, std::string_view method,
            double tolerance, double delta, std::string_view triangle);

    const Task &task;
    bfly_op op;
    bfly_method method;
    double tolerance, delta;
    Triangle triangle;
};

// One run of a task. No input is empty, and each has an item for every system or one for all.
struct Job {
    const Request &request;
    Place place;
    std::array<View, most_inputs> inputs = {};     // absent ones have no data
    std::array<void *, most_outputs> outputs = {}; // packed by rows; absent ones are null

    Job(const Request &asked, Place where) : request(asked), place(where) {}
    int64_t count() const;
    void run() const { request.task.run(*this); }

    // Memory that lasts until the job's work is done, or null for the queue's own workspace.
    virtual void *scratch(size_t bytes) const = 0;

  protected:
    ~Job() = default;
};

// Thrown by the task require_solved.
struct Unsolved : std::runtime_error {
    using runtime_error::runtime_error;
};

// Waits for the outcomes. Empty if every system was solved.
std::optional<bfly_tally> tally(bfly_queue *queue, const int *info, int64_t count);

// The bytes of one matrix's stored factors.
size_t record_size(int device, bfly_type type, int n, std::string_view triangle);

#endif
