# The examples of the solver. Each is also a test.

pkg_check_modules(LAPACKE REQUIRED IMPORTED_TARGET lapacke)
add_subdirectory(matrix_market)

foreach(example first solve_random solve_mtx mmse_equaliser rlc_sweep)
  add_executable(${example} ${example}.c)
  target_compile_definitions(${example} PRIVATE _XOPEN_SOURCE=700) # for drand48
  target_link_libraries(${example} PRIVATE bfly::bfly m)
endforeach()
target_link_libraries(solve_random PRIVATE PkgConfig::LAPACKE)
target_link_libraries(solve_mtx PRIVATE matrix_market)

bfly_register_test(solve_random solve_random ARGS 13 200 2)
bfly_register_test(mmse_equaliser mmse_equaliser)
bfly_register_test(rlc_sweep rlc_sweep)

# Registers a test that passes on this exit status, if the output matches the regular expression.
function(expect_output name program status expression)
  bfly_register_test(${name} ${CMAKE_CURRENT_SOURCE_DIR}/print_status
                     ARGS $<TARGET_FILE:${program}> ${ARGN})
  set_tests_properties(${name}_cpu ${name}_gpu PROPERTIES
                       PASS_REGULAR_EXPRESSION "${expression}.*exit status ${status}\n")
endfunction()

# `first` takes no argument, and picks its own device.
expect_output(first first 0 "\\(-3, 2\\) and \\(1, 1\\)")
set_tests_properties(first_cpu PROPERTIES ENVIRONMENT CUDA_VISIBLE_DEVICES=-1)
set_tests_properties(first_gpu PROPERTIES SKIP_REGULAR_EXPRESSION "^CPU")

set(samples ${CMAKE_CURRENT_SOURCE_DIR}/matrix_market/samples)
set(tiny "(0\\.00e\\+00|[0-9.]+e-(1[5-9]|[2-9][0-9]))")
set(solved "outcome: +solved\n.*backward error: ${tiny}\nerror estimate: [0-9.]+e")
set(flagged "outcome: +(singular|ill-conditioned)\n")
expect_output(solve_mtx_complex solve_mtx 0 "complex\n.*${solved}.*: +${tiny}"
              ${samples}/hermitian.mtx)
bfly_register_test(solve_mtx_columns ${CMAKE_CURRENT_SOURCE_DIR}/check_solution
                   ARGS $<TARGET_FILE:solve_mtx> ${samples}/tridiagonal.mtx ${samples}/loads.mtx
                        1 3  2 -2  3 1)
expect_output(solve_mtx_singular solve_mtx 2 "${flagged}" ${samples}/skew.mtx)
expect_output(solve_mtx_not_square solve_mtx 1 "loads.mtx: line 3: the matrix is 3 x 2"
              ${samples}/loads.mtx)
expect_output(solve_mtx_absent solve_mtx 1 "absent.mtx: No such file" ${samples}/absent.mtx)
expect_output(example_usage rlc_sweep 1 "usage: " surplus)

# Every file in the folder BFLY_MATRICES must be solved, but for these public ones.
set(singular_matrices GD99_cc array_skew-symmetric)
if(BFLY_MATRICES)
  file(GLOB matrices CONFIGURE_DEPENDS ${BFLY_MATRICES}/*.mtx)
  if(NOT matrices)
    message(FATAL_ERROR "BFLY_MATRICES is ${BFLY_MATRICES}, which holds no .mtx file")
  endif()
  foreach(matrix IN LISTS matrices)
    cmake_path(GET matrix STEM LAST_ONLY name)
    if(name IN_LIST singular_matrices)
      expect_output(matrix_${name} solve_mtx 2 "${flagged}" ${matrix})
    else()
      expect_output(matrix_${name} solve_mtx 0 "${solved}" ${matrix})
    endif()
  endforeach()
endif()
