# Compiles ordinary source files into the library once per precision and instruction set.

set(every_isa baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND every_isa avx2 avx512)
endif()
set(BFLY_ISAS "${every_isa}" CACHE STRING "Instruction sets of the CPU kernels; fewer build sooner")
list(LENGTH BFLY_ISAS BFLY_ISA_COUNT)
list(SUBLIST every_isa 0 ${BFLY_ISA_COUNT} narrowest_isas)
if(NOT BFLY_ISAS OR NOT BFLY_ISAS STREQUAL narrowest_isas)
  message(FATAL_ERROR "BFLY_ISAS is '${BFLY_ISAS}', but must be the first one or more of '${every_isa}'")
endif()
set(BFLY_FLAGS_avx2 -mavx2 -mfma)
set(BFLY_FLAGS_avx512 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma)
set(BFLY_VECTOR_BYTES_baseline 16)
set(BFLY_VECTOR_BYTES_avx2 32)
set(BFLY_VECTOR_BYTES_avx512 64)

# bfly_add_variants(<name> PRECISIONS <s d c z> SOURCES <file>... [LIBRARIES <target>...])
#
# Each copy sees BFLY_VARIANT (such as c_avx2), BFLY_COMPLEX and BFLY_DOUBLE (0 or 1), and
# BFLY_VECTOR_BYTES.
function(bfly_add_variants name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PRECISIONS;SOURCES;LIBRARIES")
  foreach(precision IN LISTS arg_PRECISIONS)
    foreach(isa IN LISTS BFLY_ISAS)
      set(target bfly_${name}_${precision}_${isa})
      add_library(${target} OBJECT ${arg_SOURCES})
      target_compile_options(${target} PRIVATE ${BFLY_FLAGS_${isa}})
      target_compile_definitions(${target} PRIVATE
        BFLY_VARIANT=${precision}_${isa}
        "BFLY_COMPLEX=$<IN_LIST:${precision},c$<SEMICOLON>z>"
        "BFLY_DOUBLE=$<IN_LIST:${precision},d$<SEMICOLON>z>"
        BFLY_VECTOR_BYTES=${BFLY_VECTOR_BYTES_${isa}})
      target_link_libraries(${target} PRIVATE bfly_internal ${arg_LIBRARIES})
      target_sources(bfly PRIVATE $<TARGET_OBJECTS:${target}>)
    endforeach()
  endforeach()
endfunction()
