# Defines gpugauge_dependencies for Windows, from the sources that scripts/package has unpacked.
# Their own builds would spend most of their time asking what this one target has.
set(GPUGAUGE_SOURCES "" CACHE PATH "The folder with the sources of the libraries")
enable_language(RC)
set(CMAKE_C_STANDARD_LIBRARIES -ladvapi32)

# MinGW's printf and strtod round as glibc's do, on every version of Windows.
add_compile_definitions(_WIN32_WINNT=0x0A00 __USE_MINGW_ANSI_STDIO=1)

add_compile_options($<$<COMPILE_LANGUAGE:C>:-Wno-inconsistent-dllimport>) # of base/libc.h

set(headers ${PROJECT_BINARY_DIR}/libraries)
add_library(gpugauge_dependencies INTERFACE)
target_include_directories(gpugauge_dependencies SYSTEM INTERFACE ${headers})
find_path(OPENCL_HEADERS CL/cl_icd.h REQUIRED PATHS /usr/include)
file(COPY ${OPENCL_HEADERS}/CL DESTINATION ${headers} PATTERN cl_icd.h EXCLUDE)

# Its part on Direct3D would bring windows.h, and its macros, into portable code.
file(READ ${OPENCL_HEADERS}/CL/cl_icd.h icd)
string(REPLACE "defined(_WIN32)" "0" icd "${icd}")
file(CONFIGURE OUTPUT ${headers}/CL/cl_icd.h CONTENT "${icd}" @ONLY)

function(add_dependency name header_folder)
  list(TRANSFORM ARGN PREPEND ${GPUGAUGE_SOURCES}/${name}/)
  list(TRANSFORM ARGN APPEND .c)
  file(GLOB sources ${ARGN})
  add_library(${name} STATIC ${sources})
  target_compile_options(${name} PRIVATE -w)
  target_include_directories(${name} SYSTEM PUBLIC ${headers}
                                                   ${GPUGAUGE_SOURCES}/${name}/${header_folder})
  target_link_libraries(gpugauge_dependencies INTERFACE ${name})
endfunction()

add_dependency(jansson src src/*)
configure_file(${GPUGAUGE_SOURCES}/jansson/android/jansson_config.h ${headers} COPYONLY)
file(CONFIGURE OUTPUT ${headers}/jansson_private_config.h CONTENT "")
target_compile_definitions(jansson PRIVATE HAVE_STDINT_H HAVE_ATOMIC_BUILTINS USE_WINDOWS_CRYPTOAPI)

add_dependency(utf8proc . utf8proc)
target_compile_definitions(utf8proc PUBLIC UTF8PROC_STATIC)

target_link_libraries(gpugauge_dependencies INTERFACE z)

set(hwloc_parts base64 bind bitmap components cpukinds diff distances memattrs misc pci-common
                shmem traversal topology topology-noos topology-synthetic topology-windows topology-x86
                topology-xml topology-xml-nolibxml)
list(TRANSFORM hwloc_parts PREPEND hwloc/)
add_dependency(hwloc include ${hwloc_parts})
set(contrib ${GPUGAUGE_SOURCES}/hwloc/contrib)
foreach(feature HAVE_DIRENT_H HAVE_UNISTD_H HAVE_MALLOC_H HAVE_MEMORY_H HAVE_MKSTEMP
                HWLOC_X86_64_ARCH HWLOC_HAVE_X86_CPUID HAVE_STRNCASECMP)
  set(${feature} 1)
endforeach()
set(SIZEOF_VOID_P 8)
configure_file(${contrib}/windows-cmake/private_config.h.in ${headers}/private/autogen/config.h)
configure_file(${contrib}/windows-cmake/static-components.h.in ${headers}/static-components.h)

# So would hwloc's header.
file(READ ${contrib}/windows/hwloc_config.h config)
string(REPLACE "BaseTsd.h" "basetsd.h" config "${config}")
string(REPLACE "#include <windows.h>"
       "typedef void *HANDLE;\ntypedef unsigned long long DWORDLONG;" config "${config}")
file(CONFIGURE OUTPUT ${headers}/hwloc/autogen/config.h CONTENT "${config}" @ONLY)
target_compile_options(hwloc PRIVATE "SHELL:-include windows.h")
target_compile_definitions(hwloc PRIVATE WIN32_LEAN_AND_MEAN NTSTATUS=LONG)
