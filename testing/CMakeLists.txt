# The tests of bfly.h, and the support library that every test, example and benchmark shares.

add_subdirectory(support)
add_subdirectory(solver)
add_subdirectory(interface)
if(BFLY_EMULATED)
  add_subdirectory(emulator/tests)
endif()
add_subdirectory(host)
if(BFLY_HAVE_CUDA OR BFLY_EMULATED)
  add_subdirectory(device)
endif()
