cmake_minimum_required(VERSION 3.22)

file(STRINGS include/bfly.h version_line REGEX "define BFLY_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(bfly VERSION ${version} LANGUAGES C
        DESCRIPTION "Checked solvers for large batches of small dense linear systems")

set(BFLY_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO, ON, OFF or EMULATED")
set_property(CACHE BFLY_CUDA PROPERTY STRINGS AUTO ON OFF EMULATED)
option(BFLY_WERROR "Treat compiler warnings as errors" OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()

include(cmake/Compilers.cmake)
include(cmake/FloatingPoint.cmake)
include(cmake/Variants.cmake)

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# What every part of the library is compiled with.
add_library(bfly_internal INTERFACE)
target_include_directories(bfly_internal INTERFACE include magmablas)
target_compile_definitions(bfly_internal INTERFACE
  _POSIX_C_SOURCE=200809L BFLY_ISA_COUNT=${BFLY_ISA_COUNT}
  BFLY_HAVE_CUDA=$<OR:$<BOOL:${BFLY_HAVE_CUDA}>,$<BOOL:${BFLY_EMULATED}>>)
target_link_libraries(bfly_internal INTERFACE
  bfly_ieee_arithmetic OpenMP::OpenMP_C Threads::Threads m)

add_library(bfly SHARED magmablas/common/error.c)
add_library(bfly::bfly ALIAS bfly)
target_include_directories(bfly PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(bfly PRIVATE bfly_internal)
target_link_options(bfly PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(bfly PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINKER_LANGUAGE C)

add_subdirectory(control)
add_subdirectory(control/magma)
add_subdirectory(magmablas/cpu)
add_subdirectory(magmablas/cpu/elementwise)
if(BFLY_EMULATED)
  add_subdirectory(testing/emulator)
endif()
if(BFLY_HAVE_CUDA OR BFLY_EMULATED)
  add_subdirectory(magmablas/cuda)
endif()

# A wheel holds the module and the library, and nothing else.
if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(python)
  return()
endif()

include(cmake/Install.cmake)

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests, the examples and the benchmark" ON)
  set(BFLY_MATRICES "" CACHE PATH "A folder of Matrix Market files for the tests of solve_mtx")
  set(BFLY_WORKLOADS "" CACHE PATH "A folder of .npy files of real systems for the solver tests")
endif()
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(testing)
  add_subdirectory(testing/bench)
  add_subdirectory(testing/magma)
  add_subdirectory(testing/package)
  add_subdirectory(testing/utilities)
  add_subdirectory(examples)
  if(BFLY_HAVE_CUDA OR BFLY_EMULATED)
    add_subdirectory(examples/device)
  endif()
  add_subdirectory(examples/fortran)
  add_subdirectory(examples/magma)
  add_subdirectory(examples/mpi)
  add_subdirectory(examples/sundials)
  add_subdirectory(examples/utilities)
endif()
