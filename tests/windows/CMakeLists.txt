# The stand-in drivers as DLLs. The tests put them into the System32 of a Wine prefix, since the
# program looks nowhere else.
set(standin ${PROJECT_SOURCE_DIR}/tests/standin)
add_library(standin_machine OBJECT ${standin}/machine.c standin_system.c)
target_link_libraries(standin_machine PUBLIC gpugauge_core winpthread)

function(gpugauge_add_standin name)
  add_library(${name} SHARED ${ARGN})
  target_link_libraries(${name} PRIVATE standin_machine)
  set_target_properties(${name} PROPERTIES PREFIX "")
endfunction()

file(GLOB cuda_sources CONFIGURE_DEPENDS ${standin}/cuda_*.c ${standin}/kernel*.c)
file(GLOB nvml_sources CONFIGURE_DEPENDS ${standin}/nvml*.c)
gpugauge_add_standin(nvcuda ${cuda_sources} ${standin}/memory.c ${standin}/timeline.c)
gpugauge_add_standin(nvml ${nvml_sources})
gpugauge_add_standin(dxgi standin_dxgi.c)

add_custom_target(windows_tests DEPENDS nvcuda nvml dxgi)
