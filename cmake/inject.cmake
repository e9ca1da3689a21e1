# The library that `profile` has the driver load into a program. Its bytes go into gpugauge, which
# so stays one file.
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  return()
endif()

file(GLOB inject_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/inject/*.c)
add_library(gpugauge_inject MODULE ${inject_sources})
target_include_directories(gpugauge_inject PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gpugauge_inject PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
set_target_properties(gpugauge_inject PROPERTIES C_VISIBILITY_PRESET hidden)
# The program that loads it has no sanitizer's runtime, and its thread outlives a dlclose.
target_compile_options(gpugauge_inject PRIVATE -fno-sanitize=all)
target_link_options(gpugauge_inject PRIVATE -fno-sanitize=all -s LINKER:-z,nodelete)

set(embedded ${PROJECT_BINARY_DIR}/generated/inject_library.c)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DLIBRARY=$<TARGET_FILE:gpugauge_inject> -DOUTPUT=${embedded}
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_library.cmake
  DEPENDS gpugauge_inject ${PROJECT_SOURCE_DIR}/cmake/embed_library.cmake
  VERBATIM)
target_sources(gpugauge_core PRIVATE ${embedded})
