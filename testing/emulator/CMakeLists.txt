# The emulator, which takes the place of nvcc and the CUDA runtime when BFLY_CUDA is EMULATED.
# docs/testing.md describes it.

find_package(Boost 1.70 REQUIRED CONFIG COMPONENTS context)

# Kernels spell out their multiply-adds, which would otherwise be calls.
set(fma $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-mfma> -ffp-contract=off)
set(stand_ins ${CMAKE_CURRENT_SOURCE_DIR}/include)

add_library(bfly_emulator STATIC block.cpp device.cpp launch.cpp memory.cpp trigonometry.cpp)
target_include_directories(bfly_emulator PRIVATE ${stand_ins} ${PROJECT_SOURCE_DIR}/magmablas)
target_compile_options(bfly_emulator PRIVATE -O3 -fvisibility=hidden -fno-plt ${fma})
target_link_libraries(bfly_emulator PRIVATE
  Boost::context Threads::Threads stdc++ m ${CMAKE_DL_LIBS})
target_link_options(bfly_emulator INTERFACE
  -fsanitize=alignment LINKER:-T,${CMAKE_CURRENT_SOURCE_DIR}/shared.ld)

add_library(bfly_emulated_cublas SHARED cublas.cpp)
target_include_directories(bfly_emulated_cublas PRIVATE
  ${stand_ins} ${PROJECT_SOURCE_DIR}/magmablas)
target_compile_options(bfly_emulated_cublas PRIVATE -O2)
set_target_properties(bfly_emulated_cublas PROPERTIES OUTPUT_NAME cublas SOVERSION 0)

add_dependencies(bfly bfly_emulated_cublas)
set_property(TARGET bfly APPEND PROPERTY BUILD_RPATH ${CMAKE_CURRENT_BINARY_DIR})
set_property(TARGET bfly APPEND PROPERTY INSTALL_RPATH ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(bfly PRIVATE bfly_emulator)

add_library(bfly_emulated_source INTERFACE)
target_compile_options(bfly_emulated_source INTERFACE
  -O1 ${fma} -fvisibility=hidden -fdata-sections -fno-exceptions -fno-math-errno
  -fsanitize=alignment -fno-sanitize-recover=alignment # a misaligned access faults on a card
  "SHELL:-include cuda_runtime.h"
  -w) # warnings are for nvcc to give

# Compiles a target's CUDA sources for the emulator.
function(bfly_emulate target)
  get_target_property(sources ${target} SOURCES)
  set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
  target_include_directories(${target} BEFORE PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/include)
  target_link_libraries(${target} PRIVATE bfly_emulated_source)
endfunction()
