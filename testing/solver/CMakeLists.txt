# The tests of the checked solvers. trial.h and verdict.h are what they have in common.

add_library(bfly_trials STATIC sizes.c storage.c trial.c verdict.c)
target_include_directories(bfly_trials PUBLIC .)
target_link_libraries(bfly_trials PUBLIC bfly_testing)

foreach(name solve layouts options factors measures)
  bfly_add_test(${name} SOURCES test_${name}.c LIBRARIES bfly_trials)
endforeach()
