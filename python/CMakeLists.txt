# The extension module. As a part of bfly's build it travels with its own copy of the library; as
# the top of a build (cmake.source-dir=python for pip) it links an installed one.

cmake_minimum_required(VERSION 3.22)
project(bfly_python LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(bfly REQUIRED)
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
else()
  set(CMAKE_INSTALL_RPATH $ORIGIN)
  install(FILES $<TARGET_FILE:bfly> RENAME $<TARGET_SONAME_FILE_NAME:bfly>
          DESTINATION bfly COMPONENT python)
  if(CUDAToolkit_FOUND)
    # pip keeps cuBLAS off the loader's path: in the first folder from CUDA 13 on, else the second.
    get_target_property(toolkit bfly BUILD_RPATH)
    set_property(TARGET bfly PROPERTY BUILD_RPATH
      $ORIGIN/../nvidia/cu${CUDAToolkit_VERSION_MAJOR}/lib $ORIGIN/../nvidia/cublas/lib ${toolkit})
  endif()
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
# For the headers of XLA's foreign function interface. Nothing of jaxlib is linked.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import jaxlib; print(jaxlib.__path__[0], end='')"
                OUTPUT_VARIABLE jaxlib COMMAND_ERROR_IS_FATAL ANY)

# bfly's warnings apply to the module, and not to nanobind's sources, which are compiled with it.
get_directory_property(warnings COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE native/module.cpp native/queue.cpp
                    native/runner.cpp native/tasks.cpp native/xla.cpp)
target_include_directories(_core SYSTEM PRIVATE ${jaxlib}/include)
target_compile_options(_core PRIVATE ${warnings})
target_link_libraries(_core PRIVATE bfly::bfly)
# A RUNPATH would hide the interpreter's own search path, so that under conda the module would load
# the system's older libstdc++ and break later imports. An RPATH adds to it.
target_link_options(_core PRIVATE LINKER:--disable-new-dtags)
install(TARGETS _core LIBRARY DESTINATION bfly COMPONENT python)
