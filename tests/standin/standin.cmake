# Debian's libnvidia-ml-dev, the CUDA toolkit and PyPI's nvidia-nvml-dev each have this header.
find_path(NVML_INCLUDE_DIR nvml.h PATHS /usr/local/cuda/include)
if(NVML_INCLUDE_DIR)
  target_compile_definitions(test_nvml_declarations PRIVATE NVML_HEADER="${NVML_INCLUDE_DIR}/nvml.h")
endif()

# Each library has a folder of its own, so that a test can leave one out.
function(gpugauge_add_standin name)
  add_library(standin_${name} SHARED standin/machine.c standin/system_linux.c ${ARGN})
  target_include_directories(standin_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(standin_${name} PRIVATE PkgConfig::JANSSON m)
  # LeakSanitizer misreads the dynamic thread-local storage of a loaded library, now and then.
  target_compile_options(standin_${name} PRIVATE -ftls-model=initial-exec)
  set_target_properties(standin_${name} PROPERTIES
    OUTPUT_NAME ${name} SUFFIX .so.1 C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/standin/${name})
endfunction()

file(GLOB cuda_sources CONFIGURE_DEPENDS standin/cuda_*.c standin/kernel*.c)
gpugauge_add_standin(cuda ${cuda_sources} standin/memory.c standin/timeline.c
                     ${PROJECT_SOURCE_DIR}/src/base/pool.c)
gpugauge_add_standin(nvidia-ml standin/nvml.c)

if(TARGET gpugauge_inject)
  add_library(standin_cupti SHARED standin/cupti.c)
  set_target_properties(standin_cupti PROPERTIES OUTPUT_NAME cupti SUFFIX .so.13
    C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/standin/cupti)
  add_executable(standin_program standin/program.c)
  add_executable(standin_profiler standin/program.c)
  target_link_libraries(standin_program PRIVATE ${CMAKE_DL_LIBS})
  target_link_libraries(standin_profiler PRIVATE standin_cupti ${CMAKE_DL_LIBS})
  target_compile_definitions(standin_profiler PRIVATE WITH_PROFILER)
  target_link_options(standin_profiler PRIVATE LINKER:-z,relro,-z,now)
endif()

add_custom_target(standin DEPENDS standin_cuda standin_nvidia-ml)
