# The tests of bfly as a guest in the caller's process: its floating-point mode, its compiler flags,
# its forks, its threads and its CUDA contexts.

add_library(bfly_exercise STATIC exercise.c process.c)
target_compile_definitions(bfly_exercise PUBLIC _GNU_SOURCE)
target_link_libraries(bfly_exercise PUBLIC bfly_testing Threads::Threads)

bfly_add_test(fp_mode SOURCES test_fp_mode.c LIBRARIES bfly_exercise)
bfly_add_test(fork SOURCES test_fork.c LIBRARIES bfly_exercise bfly::magma)
bfly_add_test(resources SOURCES test_resources.c LIBRARIES bfly_exercise)

enable_language(CXX)
bfly_add_test(on_device SOURCES test_on_device.cpp BACKENDS cpu)
target_include_directories(test_on_device PRIVATE two_cards ${PROJECT_SOURCE_DIR}/magmablas)

# This one loads the library itself, so it cannot use bfly_testing.
add_executable(test_loading test_loading.c process.c)
target_compile_definitions(test_loading PRIVATE _GNU_SOURCE)
target_include_directories(test_loading PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_loading PRIVATE OpenMP::OpenMP_C ${CMAKE_DL_LIBS})
add_dependencies(test_loading bfly)
add_test(NAME loading COMMAND test_loading $<TARGET_FILE:bfly>)

add_test(NAME package_fast_math
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/parent/check $<TARGET_FILE:test_loading>
                 ${CMAKE_C_COMPILER} ${CMAKE_CUDA_COMPILER})
set_tests_properties(loading package_fast_math PROPERTIES LABELS cpu)
