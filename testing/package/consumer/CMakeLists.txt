# A project that uses bfly: from the git repository BFLY_URL if that is set, or else installed.

cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)
include(CTest)

if(BFLY_URL)
  include(FetchContent)
  FetchContent_Declare(bfly GIT_REPOSITORY ${BFLY_URL} GIT_TAG main)
  FetchContent_MakeAvailable(bfly)
else()
  find_package(bfly 0.1 REQUIRED)
endif()

add_executable(solve solve.c)
target_link_libraries(solve PRIVATE bfly::bfly)
add_test(NAME solve COMMAND solve)

add_executable(magma magma.c)
target_link_libraries(magma PRIVATE bfly::magma)
add_test(NAME magma COMMAND magma)
