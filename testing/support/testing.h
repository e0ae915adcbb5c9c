/* Everything that tests, examples and benchmarks share. */
#ifndef TESTING_H
#define TESTING_H

#include "buffer.h"
#include "exact.h"
#include "families.h"
#include "harness.h"
#include "judge.h"
#include "reference.h"
#include "scalar.h"
#include "workload.h"

#endif
