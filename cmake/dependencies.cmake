# Defines gpugauge_dependencies: jansson, hwloc, utf8proc and zlib, linked statically where their
# archives allow, so that the program and the GPU tests run on a machine with only a driver. glibc
# stays dynamic, because the drivers need that.
option(GPUGAUGE_STANDALONE "Link jansson, hwloc, utf8proc and zlib into the program" ON)
set(GPUGAUGE_ARCHIVES "" CACHE STRING "Their static libraries, in place of the system's")
set(GPUGAUGE_HEADERS "" CACHE STRING "The folders with their headers")

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
set(shared_libraries PkgConfig::JANSSON PkgConfig::HWLOC PkgConfig::UTF8PROC PkgConfig::ZLIB)
set(system_libraries Threads::Threads m ${CMAKE_DL_LIBS})
set(static_hwloc_source ${CMAKE_CURRENT_LIST_DIR}/static_hwloc.c)

if(GPUGAUGE_STANDALONE AND NOT GPUGAUGE_ARCHIVES)
  find_library(JANSSON_ARCHIVE libjansson.a HINTS ${JANSSON_LIBDIR})
  find_library(HWLOC_ARCHIVE libhwloc.a HINTS ${HWLOC_LIBDIR})
  find_library(UTF8PROC_ARCHIVE libutf8proc.a HINTS ${UTF8PROC_LIBDIR})
  find_library(ZLIB_ARCHIVE libz.a HINTS ${ZLIB_LIBDIR})
  if(JANSSON_ARCHIVE AND HWLOC_ARCHIVE AND UTF8PROC_ARCHIVE AND ZLIB_ARCHIVE)
    include(CheckCSourceCompiles)
    set(CMAKE_REQUIRED_LIBRARIES ${HWLOC_ARCHIVE} ${system_libraries})
    check_c_source_compiles("#include \"${static_hwloc_source}\"
      int hwloc_topology_init(void *); int main(void) { return hwloc_topology_init(0); }"
                            HWLOC_ARCHIVE_LINKS)
    unset(CMAKE_REQUIRED_LIBRARIES)
  endif()
  if(HWLOC_ARCHIVE_LINKS AND UTF8PROC_ARCHIVE AND ZLIB_ARCHIVE)
    set(GPUGAUGE_ARCHIVES ${JANSSON_ARCHIVE} ${HWLOC_ARCHIVE} ${UTF8PROC_ARCHIVE} ${ZLIB_ARCHIVE})
    set(GPUGAUGE_HEADERS ${JANSSON_INCLUDE_DIRS} ${HWLOC_INCLUDE_DIRS} ${UTF8PROC_INCLUDE_DIRS}
                         ${ZLIB_INCLUDE_DIRS})
  endif()
endif()

add_library(gpugauge_dependencies INTERFACE)
if(GPUGAUGE_ARCHIVES)
  add_library(gpugauge_static_hwloc STATIC ${static_hwloc_source})
  target_include_directories(gpugauge_dependencies SYSTEM INTERFACE ${GPUGAUGE_HEADERS})
  target_link_libraries(gpugauge_dependencies INTERFACE ${GPUGAUGE_ARCHIVES} gpugauge_static_hwloc
                                                        ${system_libraries})
else()
  message(STATUS "gpugauge will need the system's jansson, hwloc, utf8proc and zlib at run time")
  target_link_libraries(gpugauge_dependencies INTERFACE ${shared_libraries} ${system_libraries})
endif()
