# The tests of the checked solvers. trial.h and verdict.h are what they have in common.

add_library(bfly_trials STATIC digits.c ranges.c sizes.c storage.c trial.c verdict.c)
target_include_directories(bfly_trials PUBLIC .)
target_include_directories(bfly_trials PRIVATE ${PROJECT_SOURCE_DIR}/magmablas) # for the schedule
target_compile_definitions(bfly_trials PUBLIC _DEFAULT_SOURCE)
target_link_libraries(bfly_trials PUBLIC bfly_testing Threads::Threads)

foreach(name solve layouts options factors measures cases one_call properties threads digits zeros luck survey)
  bfly_add_test(${name} SOURCES test_${name}.c LIBRARIES bfly_trials)
endforeach()
foreach(name latms hermitian cholesky)
  bfly_add_test(${name} SOURCES test_${name}.c LIBRARIES bfly_trials PER_TYPE)
endforeach()
bfly_add_test(shapes SOURCES test_shapes.c LIBRARIES bfly_trials BACKENDS gpu)
bfly_add_test(agreement SOURCES test_agreement.c LIBRARIES bfly_trials BACKENDS gpu)
bfly_add_test(sharing SOURCES test_sharing.c LIBRARIES bfly_trials BACKENDS cpu PER_TYPE)

# On a real card, the stages that it would never take by itself. The emulator has those cards.
if(BFLY_HAVE_CUDA)
  foreach(card a100 t4)
    foreach(name solve factors)
      bfly_register_test(${name}_as_${card} test_${name} BACKENDS gpu ARGS --quick)
      set_property(TEST ${name}_as_${card}_gpu APPEND PROPERTY ENVIRONMENT BFLY_SCHEDULE_AS=${card})
    endforeach()
  endforeach()
endif()

# Real systems, in the double precision in which they were made.
if(BFLY_WORKLOADS)
  file(GLOB workloads CONFIGURE_DEPENDS ${BFLY_WORKLOADS}/*.npy)
  if(NOT workloads)
    message(FATAL_ERROR "BFLY_WORKLOADS is ${BFLY_WORKLOADS}, which holds no .npy file")
  endif()
  foreach(workload IN LISTS workloads)
    get_filename_component(name ${workload} NAME_WE)
    bfly_register_test(workload_${name} test_zeros ARGS ${workload} --types dz)
  endforeach()
endif()
