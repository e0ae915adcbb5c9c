# The CUDA back end. The solver's kernels are compiled once per type and family, so that they build
# in parallel.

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
  foreach(family unpivoted pivoted_tiles stored_tiles getrf_nopiv getrf getrs)
    bfly_add_cuda(${family}_${type} SOURCES kernels/tile.cu
                  DEFINITIONS BFLY_TYPE=BFLY_${type} BFLY_FAMILY=${family})
  endforeach()
  foreach(family lanes single_lanes definite_lanes definite_single_lanes)
    bfly_add_cuda(${family}_${type} SOURCES kernels/lane.cu
                  DEFINITIONS BFLY_TYPE=BFLY_${type} BFLY_FAMILY=${family})
  endforeach()
  foreach(file fragment definite_fragment inverse cholesky global shared_lu wide fallback)
    bfly_add_cuda(${file}_${type} SOURCES kernels/${file}.cu DEFINITIONS BFLY_TYPE=BFLY_${type})
  endforeach()
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cu solver/*.cu)
bfly_add_cuda(common SOURCES ${sources})

# cuBLAS is loaded at run time, so that the library also loads where there is none.
if(BFLY_HAVE_CUDA)
  target_link_libraries(bfly PRIVATE CUDA::cudart_static stdc++ ${CMAKE_DL_LIBS})
  set_property(TARGET bfly APPEND PROPERTY BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})
  set_property(TARGET bfly APPEND PROPERTY INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
endif()
