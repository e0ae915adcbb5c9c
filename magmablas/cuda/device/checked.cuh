// The checked solver's one driver on a GPU. An engine holds the factors of a scaled matrix and does
// the arithmetic, common/rule.h decides, and this file asks each in turn.
//
// An engine solves for `slots` vectors at a time, in a round. Each of its threads speaks for one
// slot, and holds that slot's scalars. It offers the following, and all its threads call each one:
//
//   slots, slot()           the slots of a round, and the thread's own
//   single_rhs              whether it serves only a checked solve with one column of B
//   fresh()                 whether its factors are yet to be judged
//   attempt()               what the Rule must know of the route
//   any(c), largest(key)    over the threads of the system
//   any_in_step(c)          over all threads that must branch together, which may be several
//   systems' load(round)             b = the slot's scaled column, or the probe; t = b; y = 0
//   improve(round, step, open)    t = A^-1 t; if open, y += t
//   measure(round, slack)   t = b - A y; returns the error of the residual test
//   measure_factors()       once the probe is solved and, where it shares a round, that is measured
//   largest_pivot()         the same, where there is no probe
//   unscale(round)          x = C y; returns BFLY_SOLVED if x is in range, or else the outcome
//   store(round, wanted)    writes x to X
#pragma once

#include "cuda/device/problem.cuh"

namespace bfly::cuda {

// Columns of B, from first_column on, in consecutive slots. The probe, if there, has slot 0.
struct Round {
    int first_column, width;
    bool probing;

    BFLY_DEVICE bool solves(int slot) const { return slot >= probing && slot < probing + width; }
    BFLY_DEVICE int column(int slot) const { return first_column + slot - probing; }
};

// The probe shares the round that would not be full anyway.
__host__ __device__ inline int round_width(int slots, int columns_left, bool probing) {
    return probing ? columns_left % slots : min(columns_left, slots);
}

// Of the scaled matrix, and the same in all threads of the system.
struct FactorMeasures {
    float norm, largest_pivot;
    float probe_solution; // ||z||
};

// Stands for the norm of a scaled matrix of order n, where no residual has measured that.
BFLY_DEVICE float norm_bound(int n) {
    return static_cast<float>(n);
}

// Ends system s without an answer: `threads` threads, of which this is number `thread`, set X to
// NaN. They are in step with no other system's, and any(c) is taken over them.
template <class T, class Any>
BFLY_DEVICE void give_up(const Problem &problem, int64_t s, Progress &progress, int thread,
                         int threads, Any any) {
    bool finite = true;
    for (int j = 0; j < problem.job.nrhs && !problem.factoring; j++)
        for (int i = thread; i < problem.n; i += threads) {
            finite &= j < progress.column || is_finite(problem.rhs<T>(s, i, j));
            matrix_of<T>(problem.job.x, s)(i, j) = not_a_number<T>();
        }
    progress.outcome = bfly_worse(progress.outcome, any(!finite) ? BFLY_NOT_FINITE : BFLY_SOLVED);
    progress.column = problem.job.nrhs;
}

template <class Engine> class CheckedSolve {
    const Problem &problem_;
    Engine &engine_;
    Progress &progress_;
    const bfly_attempt attempt_ = engine_.attempt();
    bool active_; // until the system is handed down; then it only keeps in step

    BFLY_DEVICE void judge(FactorMeasures measures) {
        const bfly_verdict verdict =
            bfly_judge_factors(&problem_.rule, attempt_, measures.norm, measures.largest_pivot,
                               measures.probe_solution * problem_.probe_scale);
        active_ = active_ && !verdict.refused;
        if (attempt_.pivoted && verdict.flagged)
            progress_.outcome = BFLY_ILL_CONDITIONED;
    }

    // Solves for the round's slots, tests them and refines them. Returns the column's own progress.
    BFLY_DEVICE Progress refine(Round round) {
        Progress own;
        bool open = true, rough = false; // an open slot's y still changes
#pragma unroll 1
        for (int step = 0;; step++) {
            engine_.improve(round, step, open);
            if (!attempt_.checked)
                return own;
            const float error = engine_.measure(round, bfly_slack(attempt_.pivoted));
            if (round.probing && step == 0)
                judge(engine_.measure_factors());
            open = open && active_ && round.solves(engine_.slot());
            if (open) {
                own.error = error;
                own.refinements = step;
                open = !bfly_accepts(&problem_.rule, step, error);
                rough |= bfly_is_too_rough(&problem_.rule, attempt_, error);
            }
            if (!bfly_may_refine(&problem_.rule, step) || !engine_.any_in_step(open))
                break;
        }
        own.outcome = open || rough ? BFLY_INACCURATE : BFLY_SOLVED;
        return own;
    }

    // Stores the round's columns if they all pass, or if no route follows.
    BFLY_DEVICE void solve_round(Round round) {
        engine_.load(round);
        const Progress own = refine(round);
        const int of_range = engine_.unscale(round);
        const bool solving = round.solves(engine_.slot());
        const int outcome = solving ? bfly_worse(own.outcome, of_range) : BFLY_SOLVED;
        if (attempt_.last)
            progress_.outcome = bfly_worse(progress_.outcome, engine_.largest(outcome));
        else if (engine_.any(outcome != BFLY_SOLVED))
            active_ = false;
        active_ = active_ && (!attempt_.last || bfly_has_answer(progress_.outcome));
        if (!attempt_.storing)
            engine_.store(round, active_ && solving);
        if (active_) {
            progress_.column += round.width;
            progress_.error = fmaxf(progress_.error, own.error);
            progress_.refinements = max(progress_.refinements, own.refinements);
        }
    }

    BFLY_DEVICE void solve_rounds() {
        bool probing = engine_.fresh() && attempt_.checked;
        if (engine_.fresh() && attempt_.pivoted && !attempt_.checked)
            judge({norm_bound(problem_.n), engine_.largest_pivot(), 0});
        if (Engine::slots == 1 && probing) { // the probe's round needs no residual and no loop
            engine_.load({0, 0, true});
            engine_.improve({0, 0, true}, 0, true);
            judge(engine_.measure_factors());
        }
        probing = probing && Engine::slots > 1;
#pragma unroll 1
        do {
            const int left = active_ ? problem_.job.nrhs - progress_.column : 0;
            solve_round({progress_.column, round_width(Engine::slots, left, probing), probing});
            active_ = active_ && progress_.column < problem_.job.nrhs;
            probing = false;
        } while (engine_.any_in_step(active_));
    }

  public:
    BFLY_DEVICE CheckedSolve(const Problem &problem, Engine &engine, Progress &progress,
                             bool active)
        : problem_(problem), engine_(engine), progress_(progress), active_(active) {}

    BFLY_DEVICE void run() {
        if constexpr (Engine::single_rhs)
            solve_round({0, 1, true});
        else
            solve_rounds();
        progress_.outcome = bfly_final_outcome(attempt_.checked, progress_.outcome);
        if (problem_.job.details) {
            progress_.error = from_key<float>(engine_.largest(key(progress_.error)));
            progress_.refinements = engine_.largest(progress_.refinements);
        }
    }
};

// Solves from progress.column on, for as long as columns pass; not at all unless `active`. The last
// attempt leaves columns only if it finds that there is no answer.
template <class Engine>
BFLY_DEVICE void solve_checked(const Problem &problem, Engine &engine, Progress &progress,
                               bool active = true) {
    CheckedSolve<Engine>(problem, engine, progress, active).run();
}

} // namespace bfly::cuda
