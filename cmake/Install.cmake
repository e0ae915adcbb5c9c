# What `cmake --install` and CPack deliver. Nothing installed records the prefix, so it may move.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

target_include_directories(bfly PUBLIC $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(bfly_magma INTERFACE
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/bfly/magma>)

# A compiled Fortran module suits only its own compiler, so a user's target compiles the source.
add_library(bfly_fortran INTERFACE)
add_library(bfly::fortran ALIAS bfly_fortran)
set_target_properties(bfly_fortran PROPERTIES EXPORT_NAME fortran)
target_link_libraries(bfly_fortran INTERFACE bfly)
target_sources(bfly_fortran INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/bfly.f90>
                                      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/bfly.f90>)

install(TARGETS bfly bfly_fortran bfly_magma EXPORT bfly)
install(DIRECTORY include/ TYPE INCLUDE)

# The shared library hides its dependencies, so the exported targets are the whole package.
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/bfly)
install(EXPORT bfly NAMESPACE bfly:: FILE bflyConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(bflyConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/bflyConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH libdir_to_includedir
     ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/bfly.pc.in bfly.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/bfly.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
  find_program(FILE_PROGRAM file)
  if(DPKG_SHLIBDEPS AND FILE_PROGRAM)
    list(APPEND CPACK_GENERATOR DEB)
  endif()
  set(CPACK_PACKAGE_CONTACT "The bfly developers")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION math)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  include(CPack)
endif()
