/* Judges a trial's systems by their forward error, against solutions in higher precision. */
#ifndef TESTING_DIGITS_H
#define TESTING_DIGITS_H

#include "trial.h"

/* The tolerance that the trial's options stand for. */
double trial_tolerance(const trial *t);

/* Whether eps times the scaled condition number of matrix k is under 2^-6, so that bfly may not
 * call it singular. Stored factors of A must serve its transpose, so there both must be. */
bool is_regular(const trial *t, int64_t k);

/* Whether bfly has promised to solve system k: it is regular, and the answer of LAPACK's gesv is
 * within a sixteenth of the tolerance. */
bool must_be_solved(const trial *t, int64_t k);

/* Whether system k is of the kind that docs/accuracy.md names under its limits: sparse, with
 * unknowns whose units differ by more than 1 / eps. It may be flagged without need, or miss Skeel's
 * bound. If it is solved, the tolerance holds as for any other. */
bool outruns_refinement(const trial *t, int64_t k);

/* The largest among a system's columns. Of many, a few from the first to the last are judged. */
typedef struct {
    double error;    /* infinite if no exact solution can be found */
    double unstable; /* the error, over eps times Skeel's condition number */
} digits;

digits digits_of(const trial *t, int64_t k);

/* Every solved system of a trial with estimates has the digits that bfly.h promises. */
void judge_digits(const trial *t);

#endif
