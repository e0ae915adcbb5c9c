# The CUDA back end. The solver's kernels are compiled once per type and job, so that they build in
# parallel.

function(bfly_add_cuda name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEFINITIONS")
  add_library(bfly_cuda_${name} OBJECT ${arg_SOURCES})
  target_compile_definitions(bfly_cuda_${name} PRIVATE ${arg_DEFINITIONS})
  if(BFLY_EMULATED)
    bfly_emulate(bfly_cuda_${name})
  else()
    target_compile_options(bfly_cuda_${name} PRIVATE -Xcompiler=-fno-exceptions -Xfatbin=-compress-all)
  endif()
  target_link_libraries(bfly_cuda_${name} PRIVATE bfly_internal)
  target_sources(bfly PRIVATE $<TARGET_OBJECTS:bfly_cuda_${name}>)
endfunction()

foreach(type S D C Z)
  foreach(job unpivoted pivoted stored getrf_nopiv getrf getrs)
    bfly_add_cuda(${job}_${type} SOURCES solver/tile.cu DEFINITIONS BFLY_TYPE=BFLY_${type} BFLY_JOB=${job})
  endforeach()
  bfly_add_cuda(mma_${type} SOURCES solver/mma.cu DEFINITIONS BFLY_TYPE=BFLY_${type})
  bfly_add_cuda(block_${type} SOURCES solver/block.cu DEFINITIONS BFLY_TYPE=BFLY_${type})
  bfly_add_cuda(fallback_${type} SOURCES solver/fallback.cu DEFINITIONS BFLY_TYPE=BFLY_${type})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cu)
bfly_add_cuda(common SOURCES ${sources} solver/setup.cu solver/tables.cu solver/solver.cu
  solver/mma_plan.cu solver/lu.cu solver/blocked_lu.cu solver/blocked_route.cu)

# cuBLAS is loaded at run time, so that the library also loads where there is none.
if(BFLY_HAVE_CUDA)
  target_link_libraries(bfly PRIVATE CUDA::cudart_static stdc++ ${CMAKE_DL_LIBS})
  set_property(TARGET bfly APPEND PROPERTY BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})
  set_property(TARGET bfly APPEND PROPERTY INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
endif()
