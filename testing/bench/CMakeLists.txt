# The benchmark. Its test runs every suite on a tiny batch: it judges the answers, never the times.

add_executable(bfly_bench
  bench.c cores.c files.c hermitian.c main.c mixed.c options.c peer.c platform_cpu.c prbt.c problem.c
  report.c shapes.c solver.c suites.c utilities.c)
target_compile_definitions(bfly_bench PRIVATE BFLY_HAVE_CUDA=$<BOOL:${BFLY_HAVE_CUDA}>)
target_link_libraries(bfly_bench PRIVATE bfly_testing)
if(BFLY_HAVE_CUDA)
  target_sources(bfly_bench PRIVATE platform_cuda.c cusolverdx/peer.c)
  target_link_libraries(bfly_bench PRIVATE CUDA::cublas CUDA::cusolver CUDA::cudart_static)
endif()

set(backends cpu gpu)
if(BFLY_EMULATED) # which has no peer
  set(backends cpu)
endif()
bfly_register_test(bench bfly_bench BACKENDS ${backends}
                   ARGS all --types sz --sizes 3,16 --count 101 --repeats 1)

find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME bench_table
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_table.py)
  set_tests_properties(bench_table PROPERTIES
    LABELS cpu ENVIRONMENT BFLY_BENCH=$<TARGET_FILE:bfly_bench>)
endif()

# The kernels on <bfly/device.cuh> take long to compile, so they have a program of their own.
if(BFLY_HAVE_CUDA)
  get_target_property(sources bfly_bench SOURCES)
  list(TRANSFORM sources REPLACE "^main.c$" device/main.c)
  add_executable(bfly_bench_device ${sources})
  target_compile_definitions(bfly_bench_device PRIVATE BFLY_HAVE_CUDA=1)
  target_link_libraries(bfly_bench_device PRIVATE bfly_testing CUDA::cublas CUDA::cusolver)
  foreach(letter s d c z e)
    bfly_add_kernels(bench_kernels_${letter} OBJECT device/kernels.cu)
    target_compile_definitions(bench_kernels_${letter} PRIVATE "LETTER='${letter}'")
    target_link_libraries(bfly_bench_device PRIVATE bench_kernels_${letter})
  endforeach()
  bfly_register_test(bench_device bfly_bench_device BACKENDS gpu ARGS --count 101 --repeats 1)
endif()
