// Queues and plans. Each thread caches its own, so nothing is locked, not even across a fork.
#ifndef BFLY_PYTHON_QUEUE_H
#define BFLY_PYTHON_QUEUE_H

#include "status.h"

// Where work runs.
struct Place {
    int device = BFLY_DEVICE_CPU;
    void *stream = nullptr;
    bool capturing = false; // the stream is recording a CUDA graph
};

// A queue with the two small buffers that spare a call an allocation.
class Queue {
  public:
    static constexpr size_t workspace_bytes = 1 << 20;
    // Up to here, kernels that write each outcome straight to the host save more than they lose.
    static constexpr int64_t inbox_size = 1024;

    explicit Queue(Place place);
    ~Queue();

    bfly_queue *handle() const { return handle_.get(); }
    void *workspace();
    int *inbox(); // pinned memory for outcomes

  private:
    Owned<bfly_queue> handle_;
    void *workspace_ = nullptr, *inbox_ = nullptr;
};

// The part of a matrix that is read. A triangle stands for a positive definite matrix.
enum class Triangle { both, lower, upper };

struct PlanSpec {
    bfly_type type;
    int n, nrhs;
    int64_t count;
    bfly_method method;
    double tolerance;
    Triangle triangle;
};

// A plan holds no workspace.
struct Plan {
    std::shared_ptr<Queue> queue;
    Owned<bfly_plan> handle;
    std::shared_ptr<Plan> itself; // once a graph has captured it, which may replay at any time
};

std::shared_ptr<Queue> queue_for(Place place);
std::shared_ptr<Plan> plan_for(Place place, PlanSpec spec);

#endif
