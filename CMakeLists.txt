cmake_minimum_required(VERSION 3.22)
project(gpugauge VERSION 1.1.0 LANGUAGES C
        DESCRIPTION "What a GPU is, what it should deliver, and what it does deliver")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

option(GPUGAUGE_LIBRARY "Build and install libgpugauge" ON)
option(GPUGAUGE_TESTS "Build the tests" OFF)
option(GPUGAUGE_WERROR "Treat warnings as errors" OFF)
option(GPUGAUGE_SANITIZE "Build with ASan and UBSan" OFF)

add_compile_definitions(_GNU_SOURCE GPUGAUGE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    $<$<BOOL:${GPUGAUGE_WERROR}>:-Werror>)

if(GPUGAUGE_SANITIZE)
  set(CMAKE_C_FLAGS_RELEASE "-O1 -g1 -fno-omit-frame-pointer -fno-sanitize-recover=all")
  add_compile_options(-fsanitize=address,undefined)
  add_link_options(-fsanitize=address,undefined)
endif()

if(WIN32)
  include(cmake/windows.cmake)
else()
  include(cmake/dependencies.cmake)
endif()

# Everything below the public header. The program, the shared library and the tests link it.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
# Of the folders in src/os/, only the one that is named after this system is built.
string(TOLOWER ${CMAKE_SYSTEM_NAME} system)
file(GLOB system_sources CONFIGURE_DEPENDS src/os/${system}/*.c)
list(FILTER core_sources EXCLUDE REGEX "/src/os/[a-z]+/[a-z_]+[.]c$")
add_library(gpugauge_core STATIC ${core_sources} ${system_sources})
target_include_directories(gpugauge_core PUBLIC src include ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(gpugauge_core PUBLIC gpugauge_dependencies)

include(cmake/catalogue.cmake)
include(cmake/kernels.cmake)
include(cmake/render.cmake)
include(cmake/inject.cmake)

# The library finds the program relative to its own file, so an installed tree may be moved.
include(GNUInstallDirs)
file(RELATIVE_PATH libdir_to_bindir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
set_source_files_properties(${system_sources} PROPERTIES
                            COMPILE_DEFINITIONS GPUGAUGE_LIBDIR_TO_BINDIR="${libdir_to_bindir}")

add_subdirectory(cli)
if(GPUGAUGE_LIBRARY)
  include(cmake/library.cmake)
endif()
include(cmake/package.cmake)

if(GPUGAUGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
elseif(WIN32)
  add_subdirectory(tests/windows EXCLUDE_FROM_ALL)
endif()
