cmake_minimum_required(VERSION 3.22)

file(STRINGS include/bfly.h version_line REGEX "define BFLY_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(bfly VERSION ${version} LANGUAGES C
        DESCRIPTION "Checked solvers for large batches of small dense linear systems")

set(BFLY_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO, ON or OFF")
set_property(CACHE BFLY_CUDA PROPERTY STRINGS AUTO ON OFF)
option(BFLY_WERROR "Treat compiler warnings as errors" OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ${PROJECT_IS_TOP_LEVEL})

include(cmake/Compilers.cmake)
include(cmake/Variants.cmake)

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET openblas)

# What every part of the library is compiled with.
add_library(bfly_internal INTERFACE)
target_include_directories(bfly_internal INTERFACE include magmablas)
target_compile_definitions(bfly_internal INTERFACE
  _POSIX_C_SOURCE=200809L BFLY_HAVE_CUDA=$<BOOL:${BFLY_HAVE_CUDA}>)
target_link_libraries(bfly_internal INTERFACE
  OpenMP::OpenMP_C Threads::Threads PkgConfig::OpenBLAS m)

add_library(bfly SHARED magmablas/common/error.c)
add_library(bfly::bfly ALIAS bfly)
target_include_directories(bfly PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(bfly PRIVATE bfly_internal)
target_link_options(bfly PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(bfly PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINKER_LANGUAGE C)

set(parts control magmablas/cpu magmablas/cpu/elementwise)
if(BFLY_HAVE_CUDA)
  list(APPEND parts magmablas/cuda)
endif()
list(APPEND parts control/magma)
if(SKBUILD)
  list(APPEND parts python)
elseif(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests, the examples and the benchmark" ON)
  if(BUILD_TESTING)
    set(BFLY_MATRICES "" CACHE PATH "A folder of Matrix Market files for the tests of solve_mtx")
    enable_testing()
    list(APPEND parts testing testing/bench testing/magma testing/utilities testing/package
                      examples examples/magma examples/utilities examples/mpi)
  endif()
endif()
foreach(part IN LISTS parts)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
if(NOT EXISTS ${PROJECT_SOURCE_DIR}/magmablas/cpu/CMakeLists.txt)
  target_sources(bfly PRIVATE magmablas/cpu/isa.c magmablas/cpu/runtime.c)
endif()
