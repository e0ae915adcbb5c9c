#include "queue.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace {

constexpr size_t cached_queues = 64, cached_plans = 256;

// Keeps the values that were used last.
template <class Key, class Value, size_t capacity> class Cache {
  public:
    template <class Make> std::shared_ptr<Value> get(const Key &key, Make make) {
        auto found = entries_.find(key);
        if (found == entries_.end()) {
            std::shared_ptr<Value> made = make();
            if (entries_.size() == capacity)
                entries_.erase(std::min_element(
                    entries_.begin(), entries_.end(),
                    [](const auto &a, const auto &b) { return a.second.used < b.second.used; }));
            found = entries_.emplace(key, Entry{std::move(made), 0}).first;
        }
        found->second.used = ++clock_;
        return found->second.value;
    }

  private:
    struct Entry {
        std::shared_ptr<Value> value;
        uint64_t used;
    };
    std::map<Key, Entry> entries_;
    uint64_t clock_ = 0;
};

// Making a queue or a plan allocates, which would spoil a capture with a less helpful message.
void refuse_capture(Place place) {
    if (place.capturing)
        throw std::runtime_error("before bfly is captured in a CUDA graph, it must run once with "
                                 "like arguments on the stream that captures");
}

// A plan's count is an upper bound, so all counts up to a power of two share one.
int64_t capacity_for(int64_t count) {
    int64_t capacity = 1;
    while (capacity < count)
        capacity *= 2;
    return capacity;
}

} // namespace

Queue::Queue(Place place) {
    if (place.device != BFLY_DEVICE_CPU)
        handle_ = own(bfly_queue_create_on_stream, place.device, place.stream);
}

Queue::~Queue() {
    bfly_free(handle(), workspace_);
    bfly_free_pinned(handle(), inbox_);
}

void *Queue::workspace() {
    if (!workspace_)
        check(bfly_malloc(handle(), &workspace_, workspace_bytes));
    return workspace_;
}

int *Queue::inbox() {
    if (!inbox_)
        check(bfly_malloc_pinned(handle(), &inbox_, inbox_size * sizeof(int)));
    return static_cast<int *>(inbox_);
}

std::shared_ptr<Queue> queue_for(Place place) {
    const std::tuple key(place.device, place.stream);
    thread_local Cache<std::decay_t<decltype(key)>, Queue, cached_queues> queues;
    return queues.get(key, [&] {
        refuse_capture(place);
        return std::make_shared<Queue>(place);
    });
}

std::shared_ptr<Plan> plan_for(Place place, PlanSpec spec) {
    const int64_t capacity = capacity_for(spec.count);
    const std::tuple key(spec.n, spec.nrhs, capacity, spec.type, spec.method, spec.tolerance,
                         spec.triangle, place.device, place.stream);
    thread_local Cache<std::decay_t<decltype(key)>, Plan, cached_plans> plans;
    std::shared_ptr<Plan> plan = plans.get(key, [&] {
        refuse_capture(place);
        bfly_options options = BFLY_OPTIONS_INIT;
        options.method = spec.method;
        options.tolerance = spec.tolerance;
        options.structure = spec.triangle == Triangle::both ? BFLY_GENERAL : BFLY_POSITIVE_DEFINITE;
        options.uplo = spec.triangle == Triangle::upper ? BFLY_UPPER : BFLY_LOWER;
        options.caller_workspace = 1;
        auto made = std::make_shared<Plan>();
        made->queue = queue_for(place);
        made->handle = own(bfly_plan_create, made->queue->handle(), spec.type, spec.n, spec.nrhs,
                           capacity, &options);
        return made;
    });
    if (place.capturing)
        plan->itself = plan;
    return plan;
}
