# libgpugauge. It takes the core's archive by name, so as not to inherit the static libraries,
# which cannot go into a shared library.
set(version_script ${CMAKE_CURRENT_LIST_DIR}/gpugauge.map)
file(GLOB api_sources CONFIGURE_DEPENDS src/api/*.c)
add_library(gpugauge_shared SHARED ${api_sources})
add_dependencies(gpugauge_shared gpugauge_core)
target_include_directories(gpugauge_shared PRIVATE src include
                           INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(gpugauge_shared PRIVATE $<TARGET_FILE:gpugauge_core> ${shared_libraries}
                                              ${system_libraries})
target_link_options(gpugauge_shared PRIVATE LINKER:--version-script=${version_script})
set_target_properties(gpugauge_shared PROPERTIES
                      OUTPUT_NAME gpugauge EXPORT_NAME gpugauge LINK_DEPENDS ${version_script}
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

install(TARGETS gpugauge_shared EXPORT gpugauge)
install(DIRECTORY include/gpugauge TYPE INCLUDE)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gpugauge)
write_basic_package_version_file(gpugauge-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT gpugauge NAMESPACE gpugauge:: FILE gpugauge-config.cmake
        DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/gpugauge-config-version.cmake DESTINATION ${package_folder})

# Relative to the file itself, so that `cmake --install --prefix` and a moved tree both work.
file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/gpugauge.pc.in gpugauge.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/gpugauge.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
