/* Judges the results of a trial by what bfly.h promises. */
#ifndef TESTING_VERDICT_H
#define TESTING_VERDICT_H

#include "trial.h"

/* Every system keeps the promise of its info, and has an outcome that its family allows. */
void trial_judge(const trial *t);

/* System k keeps the promise of its info, and that is `expected`. */
void judge_outcome(const trial *t, int64_t k, int expected);

/* The family of matrix k allows this info from bfly_factor. */
void judge_factoring(const trial *t, int64_t k, int info);

/* Nearly all systems stayed on the method's first route, as Gaussian or dominant ones should.
 * Without this a broken fast kernel would hide behind the fallback. */
bool kept_first_route(const trial *t);
void judge_first_route(const trial *t);

/* System k of one trial and system l of the other have the same bits in X, info, details and
 * errors. */
void judge_same_bits(const trial *t, int64_t k, const trial *other, int64_t l);

/* Whether the family allows the outcome of system k, which was checked. A flag must be deserved. */
bool outcome_allowed(const trial *t, int64_t k);

/* eta of system k. */
double trial_error(const trial *t, int64_t k);

#endif
