/* Everything that the solver's test programs use. */
#ifndef TESTING_SUITE_H
#define TESTING_SUITE_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "digits.h"
#include "ranges.h"
#include "sizes.h"
#include "verdict.h"

#endif
