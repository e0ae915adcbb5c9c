// The checked solver's one driver on a GPU. An engine does the arithmetic, bfly/device/rule.h
// decides, and this file asks each in turn. Of a problem it needs only
//
//   rule, n, probe_scale               the limits, the order, and 1 / ||p|| for the probe p
//   columns()                          of B, or 1 for the trial vector of factors that are stored
//   resumable_columns                  the most that an attempt may store, unless it is the last
//   wants_estimate(), wants_details()  whether all threads need the errors in Progress
#pragma once

#include "bfly/device/engine.cuh"
#include "bfly/device/progress.cuh"

namespace bfly::device::detail {

// What is known of the column in a thread's slot.
struct Column {
    bool accepted = true; // by the residual test
    bool blurred = false; // its estimate needs a rowwise one, which the engine could not make
    float error = 0, estimate = 0;
    int refinements = 0;
};

// Measures the error of each suspect, and mends it for as long as that helps.
template <class Engine>
BFLY_DEVICE Column take_wide_steps(const bfly_rule *rule, Engine &engine, float condition,
                                   Round round, bool suspect, Column own) {
    constexpr int step = BFLY_AFTER_WIDE_STEP;
    const bfly_attempt attempt = engine.attempt();
    float previous = INFINITY, callers_change = 0;
    bool open = suspect;
#pragma unroll 1
    for (int steps = 0; engine.any_in_step(open); steps++) {
        const float error =
            engine.measure_wide(round, {true, false, true, rule, attempt, step, condition});
        const auto change = engine.correct(round), answer = engine.answer_norms(round);
        if (open) {
            own.error = steps > 0 ? error : own.error;
            own.accepted = steps == 0 || bfly_accepts(rule, attempt, step, error);
            callers_change = error_ratio(change.scaled, answer.scaled);
            own.estimate =
                bfly_wide_estimate(rule, attempt, condition, answer.skew(), callers_change,
                                   error_ratio(change.plain, answer.plain));
            const float progress = own.estimate / answer.skew();
            open = bfly_goes_on(rule, steps, own.accepted, own.estimate, progress, previous);
            previous = progress;
            own.refinements += open;
        }
        engine.add(round, open);
    }
    own.blurred =
        suspect && bfly_needs_rowwise_estimate(rule, attempt, own.estimate, callers_change);
    if constexpr (Engine::has_rowwise)
        if (engine.any_in_step(own.blurred)) {
            const auto noise = engine.solve_rowwise(round), answer = engine.answer_norms(round);
            if (own.blurred)
                own.estimate =
                    fminf(own.estimate, callers_change + error_ratio(noise.scaled, answer.scaled));
            own.blurred = false;
        }
    return own;
}

template <class Problem, class Engine> class CheckedSolve {
    const Problem &problem_;
    const bfly_rule *const rule_ = &problem_.rule;
    Engine &engine_;
    Progress &progress_;
    const bfly_attempt attempt_ = engine_.attempt();
    bool active_; // until the system is handed down; then it only keeps in step
    bool singular_ = !engine_.fresh() && progress_.outcome == BFLY_ILL_CONDITIONED;

    // Other factors hand down what they cannot vouch for.
    BFLY_DEVICE bool may_flag() const {
        return Engine::has_adjoint && attempt_.pivoted && engine_.fresh();
    }

    BFLY_DEVICE void judge(FactorMeasures m) {
        const auto verdict = [&](float gain) {
            progress_.condition =
                bfly_condition(attempt_, m.norm, m.smallest_pivot, m.largest_pivot, gain);
            return bfly_judge_factors(rule_, attempt_, m.norm, m.smallest_pivot, m.largest_pivot,
                                      gain);
        };
        const float gain = m.probe_solution * problem_.probe_scale;
        const bfly_verdict first = verdict(gain);
        active_ = active_ && !first.refused && (Engine::has_adjoint || !first.doubtful);
        if (m.probe_residual > 0)
            active_ &= !bfly_leaves_probe_unsolved(rule_, attempt_, progress_.condition,
                                                   m.probe_residual * problem_.probe_scale);
        if constexpr (Engine::has_adjoint) {
            const bool asked =
                active_ && (first.doubtful || bfly_may_be_luck(rule_, attempt_, m.norm, gain));
            if (!rarely(engine_.any_in_step(asked)))
                return;
            const float row_norm = engine_.inverse_row_norm();
            if (asked && first.doubtful) {
                verdict(from_key<float>(max(key(gain), key(row_norm))));
                singular_ = bfly_is_singular(rule_, progress_.condition);
                active_ = may_flag() || !singular_;
            } else if (asked) {
                active_ = !verdict(bfly_gain_without_luck(rule_, gain, row_norm)).refused;
            }
        }
    }

    // A rough inverse is judged by its norm before any solve, and then by the probe.
    BFLY_DEVICE void judge(InverseMeasures m) {
        const float gain = m.probe.norm_of_y * problem_.probe_scale;
        progress_.condition = m.norm * bfly_gain_without_luck(rule_, gain, m.inverse_norm);
        active_ = active_ && bfly_may_converge(rule_, m.norm, m.inverse_norm) &&
                  bfly_has_solved_probe(rule_, m.probe.norm * problem_.probe_scale);
    }

    // Takes all the passes of a rough inverse but the last.
    BFLY_DEVICE void approach(Round round) {
        const float norm = engine_.measure_factors().norm;
        float previous = 1; // about ||b||
        bool far = engine_.slot() < round.probing + round.width;
#pragma unroll 1
        for (int pass = 0; active_ && engine_.any_in_step(far); pass++) {
            engine_.improve(round, 0, true);
            const Residual r = engine_.find_residual(round);
            far = far && !bfly_is_near(rule_, r.norm, previous, norm * r.norm_of_y);
            active_ = !engine_.any(far && bfly_has_stalled(rule_, pass, r.norm, previous));
            previous = r.norm;
        }
    }

    BFLY_DEVICE Weights weights(int step, bool loose) const {
        // Fresh factors are all of one route, so they need not always vote.
        const bool fresh = engine_.fresh();
        const bool of_rhs = step > 0 && !(fresh && attempt_.pivoted) &&
                            engine_.any_in_step(loose && !attempt_.pivoted);
        const bool pivoted = fresh ? attempt_.pivoted : engine_.any_in_step(attempt_.pivoted);
        return {pivoted || of_rhs, of_rhs, loose, rule_, attempt_, step, progress_.condition};
    }

    // Solves for the round's slots, tests them and refines them.
    BFLY_DEVICE Column refine(Round round) {
        Column own;
        bool open = true, rough = false; // an open slot's y still changes
#pragma unroll 1
        for (int step = 0;; step++) {
            engine_.improve(round, step, open);
            if (!attempt_.checked)
                return own;
            const bool loose = open && bfly_wants_slack(rule_, attempt_, step, own.error);
            const float error = engine_.measure(round, weights(step, loose));
            if (round.probing && step == 0)
                judge(engine_.measure_factors());
            open = open && active_ && round.solves(engine_.slot());
            if (open) {
                own.error = error;
                own.refinements = step;
                open = !bfly_accepts(rule_, attempt_, step, error);
                rough |= bfly_is_too_rough(rule_, attempt_, error);
            }
            if (!bfly_may_refine(rule_, step) || !engine_.any_in_step(open))
                break;
        }
        own.accepted = !open && !rough;
        return own;
    }

    // Estimates the forward error of a column that is wanted, and returns its outcome.
    BFLY_DEVICE int conclude(Round round, bool wanted, Column &own) {
        auto norms = engine_.answer_norms(round);
        const bool judged = attempt_.checked && !attempt_.storing;
        own.estimate = bfly_estimate(rule_, progress_.condition, norms.skew(), own.error);
        bool inaccurate =
            wanted && judged && own.accepted && !singular_ && bfly_is_suspect(rule_, own.estimate);
        if constexpr (Engine::has_wide_steps)
            if (rarely(engine_.any_in_step(inaccurate))) {
                own = take_wide_steps(rule_, engine_, progress_.condition, round, inaccurate, own);
                inaccurate = inaccurate && !bfly_is_accurate(rule_, own.estimate);
                norms = engine_.answer_norms(round);
            }
        int outcome = inaccurate || singular_ ? BFLY_ILL_CONDITIONED : BFLY_SOLVED;
        if (!own.accepted || own.blurred || (inaccurate && !may_flag()))
            outcome = BFLY_INACCURATE;
        const int of_range = engine_.range(round, norms);
        if (attempt_.last && of_range != BFLY_SOLVED)
            own.estimate = INFINITY;
        return wanted ? bfly_worse(outcome, of_range) : BFLY_SOLVED;
    }

    // Stores the round's columns if they all pass, or if no route follows.
    BFLY_DEVICE void solve_round(Round round) {
        engine_.load(round);
        if constexpr (has_rough_inverse<Engine>) {
            approach(round);
            if (!active_)
                return;
        }
        Column own = refine(round);
        const bool solving = round.solves(engine_.slot());
        const int outcome = conclude(round, active_ && solving, own);
        int worst = BFLY_SOLVED;
        if (attempt_.last)
            worst = engine_.largest(outcome);
        else if (engine_.any(outcome > BFLY_ILL_CONDITIONED))
            active_ = false;
        if (!attempt_.last && may_flag() && engine_.any(outcome == BFLY_ILL_CONDITIONED))
            worst = BFLY_ILL_CONDITIONED;
        if (active_)
            progress_.outcome = bfly_worse(progress_.outcome, worst);
        active_ = active_ && bfly_has_answer(worst);
        if (!attempt_.storing)
            engine_.store(round, active_ && solving);
        if (active_)
            progress_.column += round.width;
        if (active_ && solving) {
            progress_.error = fmaxf(progress_.error, own.error);
            progress_.estimate = from_key<float>(max(key(progress_.estimate), key(own.estimate)));
            progress_.refinements = max(progress_.refinements, own.refinements);
        }
    }

    // Judges the factors where that need not wait for a round of columns. Returns whether the probe
    // is still to be solved.
    BFLY_DEVICE bool judge_early() {
        if (!engine_.fresh())
            return false;
        if constexpr (has_rough_inverse<Engine>) {
            judge(engine_.measure_factors());
        } else if (attempt_.checked &&
                   Engine::slots == 1) { // its round needs no residual and no loop
            engine_.load({0, 0, true});
            engine_.improve({0, 0, true}, 0, true);
            judge(engine_.measure_factors());
        } else if (!attempt_.checked && attempt_.pivoted) {
            active_ &= !bfly_judge_factors(rule_, attempt_, bfly_norm_bound(problem_.n), 1.0F,
                                           engine_.largest_pivot(), 0.0F)
                            .refused;
        }
        return attempt_.checked && Engine::slots > 1;
    }

    BFLY_DEVICE void solve_rounds(bool probing) {
        const int end = attempt_.last ? problem_.columns()
                                      : min(problem_.columns(), Problem::resumable_columns);
#pragma unroll 1
        do {
            const int left = active_ ? end - progress_.column : 0;
            solve_round({progress_.column, round_width(Engine::slots, left, probing), probing});
            active_ = active_ && progress_.column < end;
            probing = false;
        } while (engine_.any_in_step(active_));
    }

  public:
    BFLY_DEVICE CheckedSolve(const Problem &problem, Engine &engine, Progress &progress,
                             bool active)
        : problem_(problem), engine_(engine), progress_(progress), active_(active) {}

    BFLY_DEVICE void run() {
        const bool probing = judge_early();
        if constexpr (Engine::single_rhs)
            solve_round({0, 1, probing});
        else
            solve_rounds(probing);
        if (progress_.column == problem_.columns())
            progress_.outcome = bfly_final_outcome(attempt_.checked, progress_.outcome);
        if (problem_.wants_estimate())
            progress_.estimate = from_key<float>(engine_.largest(key(progress_.estimate)));
        if (problem_.wants_details()) {
            progress_.error = from_key<float>(engine_.largest(key(progress_.error)));
            progress_.refinements = engine_.largest(progress_.refinements);
        }
    }
};

// Solves from progress.column on, for as long as columns pass; not at all unless `active`. The last
// attempt leaves columns only if it finds that there is no answer.
template <class Problem, class Engine>
BFLY_DEVICE void solve_checked(const Problem &problem, Engine &engine, Progress &progress,
                               bool active = true) {
    CheckedSolve<Problem, Engine>(problem, engine, progress, active).run();
}

} // namespace bfly::device::detail
