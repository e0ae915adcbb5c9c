# bfly_testing, and the functions that register its programs with CTest.

pkg_check_modules(LAPACKE REQUIRED IMPORTED_TARGET lapacke)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET openblas)

add_library(bfly_testing STATIC
  applications.c buffer.c exact.c families.c harness.c judge.c reference.c workload.c)
# Its sums are exact only as they are written.
set_source_files_properties(exact.c PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
target_include_directories(bfly_testing PUBLIC .)
target_compile_definitions(bfly_testing PUBLIC _POSIX_C_SOURCE=200809L)
target_link_libraries(bfly_testing PUBLIC
  bfly::bfly PkgConfig::LAPACKE PkgConfig::OpenBLAS OpenMP::OpenMP_C m)

# bfly_register_test(<name> <program> [PER_TYPE] [BACKENDS <cpu gpu>] [ARGS <argument>...])
#
# Adds the test <name>_<back end>, which runs `<program> <back end> <argument>...` and has the back
# end as its label. PER_TYPE splits it into <name>_<back end>_<s d c z>.
function(bfly_register_test name program)
  cmake_parse_arguments(PARSE_ARGV 2 arg "PER_TYPE" "" "BACKENDS;ARGS")
  if(NOT arg_BACKENDS)
    set(arg_BACKENDS cpu gpu)
  endif()
  foreach(backend IN LISTS arg_BACKENDS)
    set(tests ${name}_${backend})
    if(arg_PER_TYPE)
      set(tests)
      foreach(type s d c z)
        list(APPEND tests ${name}_${backend}_${type})
        add_test(NAME ${name}_${backend}_${type}
                 COMMAND ${program} ${backend} --types ${type} ${arg_ARGS})
      endforeach()
    else()
      add_test(NAME ${tests} COMMAND ${program} ${backend} ${arg_ARGS})
    endif()
    # Idle threads that spin would take the cores from the tests running beside them.
    set_tests_properties(${tests} PROPERTIES LABELS ${backend} SKIP_RETURN_CODE 77
                         ENVIRONMENT "OMP_WAIT_POLICY=passive;OPENBLAS_NUM_THREADS=1")
  endforeach()
endfunction()

# bfly_add_test(<name> SOURCES <file>... [LIBRARIES <target>...] [bfly_register_test's options])
#
# Builds the program test_<name> with bfly_testing, and registers it.
function(bfly_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "PER_TYPE" "" "SOURCES;LIBRARIES;BACKENDS;ARGS")
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE bfly_testing ${arg_LIBRARIES})
  set(options BACKENDS ${arg_BACKENDS} ARGS ${arg_ARGS})
  if(arg_PER_TYPE)
    list(PREPEND options PER_TYPE)
  endif()
  bfly_register_test(${name} test_${name} ${options})
endfunction()

# bfly_add_kernels(<name> PROGRAM|OBJECT <file.cu>)
#
# Builds CUDA source that uses bfly's headers but not the library, with nvcc or for the emulator.
function(bfly_add_kernels name kind source)
  if(kind STREQUAL PROGRAM)
    add_executable(${name} ${source})
  else()
    add_library(${name} OBJECT ${source})
  endif()
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  if(BFLY_EMULATED)
    bfly_emulate(${name})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/magmablas) # for the cards
    target_link_libraries(${name} PUBLIC bfly_emulator)
  else()
    target_link_libraries(${name} PUBLIC CUDA::cudart_static)
  endif()
endfunction()
