# The component `library`: headers, librowtap.a, and the files for find_package and pkg-config.
# The target rowtap_library builds all that it needs.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

get_target_property(has_lto rowtap INTERPROCEDURAL_OPTIMIZATION)
if(has_lto)
  # Only the very compiler that made them can link such objects, so the installed library is compiled apart.
  rowtap_add_library(rowtap_library)
  set_target_properties(rowtap_library PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF OUTPUT_NAME rowtap EXPORT_NAME rowtap
                        ARCHIVE_OUTPUT_DIRECTORY library)
  set(installed_library rowtap_library)
else()
  add_custom_target(rowtap_library)
  add_dependencies(rowtap_library rowtap)
  set(installed_library rowtap)
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/rowtap)
install(TARGETS ${installed_library} EXPORT rowtap ARCHIVE COMPONENT library
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/rowtap TYPE INCLUDE COMPONENT library)
install(EXPORT rowtap NAMESPACE rowtap:: FILE rowtap-targets.cmake DESTINATION ${package_dir} COMPONENT library)
write_basic_package_version_file(rowtap-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/rowtap-config.cmake cmake/rowtap-dependencies.cmake ${PROJECT_BINARY_DIR}/rowtap-config-version.cmake
        DESTINATION ${package_dir} COMPONENT library)

# Relative paths, since `cmake --install --prefix` may choose another place.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE pc_to_prefix)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
           OUTPUT_VARIABLE prefix_to_include)
configure_file(cmake/rowtap.pc.in rowtap.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/rowtap.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT library)
