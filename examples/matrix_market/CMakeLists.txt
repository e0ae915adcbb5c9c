# The Matrix Market reader of solve_mtx, and its tests. The script `fuzz` links the fuzz target.

add_library(matrix_market STATIC reader.c scanner.c)
target_compile_definitions(matrix_market PUBLIC _POSIX_C_SOURCE=200809L)
target_link_libraries(matrix_market PRIVATE m)

add_library(matrix_market_fuzz OBJECT fuzz_reader.c)
target_link_libraries(matrix_market_fuzz PRIVATE matrix_market)

bfly_add_test(matrix_market SOURCES test_reader.c LIBRARIES matrix_market BACKENDS cpu)
