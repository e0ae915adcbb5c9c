// A crew is several thread blocks, along grid.y, that serve one large system. The first to arrive
// leads: it does all that a block does alone, but cuts each long pass into tasks, which the others
// help with. No result depends on who takes a task, or on whether any helper comes.
#pragma once

#include "cuda/engines/global/shapes.cuh"
#include "cuda/engines/global/tasks.cuh"

namespace bfly::cuda {

// It lies in global memory, and starts as zeros. All threads of a block make each call.
template <class Pass> class Crew {
    static constexpr int dismissed = INT_MAX;

    Counter arrived_, drawn_, posted_, done_;
    int first_; // the number of the pass's first task
    int held_;  // that which the leader has drawn, and not yet done
    Pass pass_;

    template <class Work> BFLY_DEVICE void take(int task, Work work) {
        work(pass_, task - first_);
        done_.publish();
    }

  public:
    // That of the block's system, or null if the block is alone.
    static BFLY_DEVICE Crew *of(const Problem &problem) {
        static_assert(sizeof(Crew) <= crew_bytes);
        return problem.crews ? reinterpret_cast<Crew *>(problem.crews + blockIdx.x * crew_bytes)
                             : nullptr;
    }

    // Returns true to the leader. The others call work(pass, task) until it dismisses them.
    template <class Work> BFLY_DEVICE bool join(Work work) {
        const bool leads = arrived_.draw() == 0;
        int task = drawn_.draw();
        for (; !leads && posted_.await(task + 1) != dismissed; task = drawn_.draw())
            take(task, work);
        if (leads)
            held_ = task;
        return leads;
    }

    // Returns the pass as its tasks have left it.
    template <class Work> BFLY_DEVICE const Pass &share(const Pass &pass, int tasks, Work work) {
        const int first = posted_.value, end = first + tasks;
        int task = held_;
        __syncthreads();
        if (threadIdx.x == 0) {
            pass_ = pass;
            first_ = first;
        }
        posted_.publish(tasks);
        __syncthreads();
        for (; task < end; task = drawn_.draw())
            take(task, work);
        held_ = task;
        done_.await(end);
        return pass_;
    }

    BFLY_DEVICE void dismiss() {
        if (threadIdx.x == 0)
            atomicExch(&posted_.value, dismissed);
    }
};

// Calls lead() in the block that is alone, or that leads its crew. The others call work(pass,
// task).
template <class Pass, class Work, class Lead>
BFLY_DEVICE void with_crew(const Problem &problem, Work work, Lead lead) {
    Crew<Pass> *const crew = Crew<Pass>::of(problem);
    if (rarely(crew) && !crew->join(work))
        return;
    lead();
    if (crew)
        crew->dismiss();
}

} // namespace bfly::cuda
