/* The CUDA runtime, for the tests that call it themselves. */
#ifndef TESTING_CUDA_CHECK_H
#define TESTING_CUDA_CHECK_H

#include <cuda_runtime_api.h>

#include "testing.h"

/* Ends the program, showing CUDA's error as the status, unless the call succeeds. */
#define REQUIRE_CUDA(call) test_require((bfly_status)(call), #call, __FILE__, __LINE__)

#endif
