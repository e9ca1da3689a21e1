# Each OpenCL C file NAME.cl becomes `const struct program NAME_program`: its text for OpenCL
# drivers, and the PTX that clang makes of it for CUDA. The generated programs.h declares them.
# Programs are small, so that a run compiles only what it launches, and one refusal costs few rows.

find_program(GPUGAUGE_CLANG REQUIRED DOC "The clang that turns kernels into PTX (14 or later)"
             NAMES clang clang-20 clang-19 clang-18 clang-17 clang-16 clang-15 clang-14)

set(kernel_folder ${PROJECT_BINARY_DIR}/kernels)
file(MAKE_DIRECTORY ${kernel_folder})
set(kernel_preamble prelude.cl data.h common.cl)
list(TRANSFORM kernel_preamble PREPEND ${PROJECT_SOURCE_DIR}/src/kernels/)

# The oldest target and PTX version that have a program's instructions, since a driver refuses a
# version newer than its own. Later clangs would take the version of any toolkit that they find.
set(kernel_targets_fp16 53:42)
set(kernel_targets_int8 61:50)
set(kernel_targets_default 30:32 20:32)

function(gpugauge_add_program source)
  get_filename_component(name ${source} NAME_WE)
  set(targets ${kernel_targets_default})
  if(DEFINED kernel_targets_${name})
    set(targets ${kernel_targets_${name}})
  endif()

  # A NAME.h beside it holds what the kernels share with the host.
  string(REGEX REPLACE "cl$" "h" header ${source})
  if(EXISTS ${header})
    list(PREPEND source ${header})
  endif()

  set(text ${kernel_folder}/${name}.cl)
  add_custom_command(
    OUTPUT ${text}
    COMMAND ${CMAKE_COMMAND} -E cat ${kernel_preamble} ${source} > ${text}
    DEPENDS ${kernel_preamble} ${source})

  set(modules)
  foreach(target IN LISTS targets)
    string(REPLACE ":" ";" target ${target})
    list(GET target 0 capability)
    list(GET target 1 ptx_version)
    set(module ${kernel_folder}/${name}.sm_${capability}.ptx)
    list(APPEND modules ${module})
    add_custom_command(
      OUTPUT ${module}
      COMMAND ${GPUGAUGE_CLANG} -x cl -cl-std=CL1.2 -cl-no-stdinc --target=nvptx64-nvidia-cuda
              -march=sm_${capability} --cuda-path=${kernel_folder}/no-toolkit
              -Xclang -target-feature -Xclang +ptx${ptx_version}
              -DGG_PTX -DGG_NVIDIA_CAPABILITY=${capability} -O3 -Wall -Wno-unused-function
              -Wno-unused-command-line-argument $<$<BOOL:${GPUGAUGE_WERROR}>:-Werror>
              -S ${text} -o ${module}
      DEPENDS ${text}
      COMMAND_EXPAND_LISTS)
  endforeach()

  set(embedded ${kernel_folder}/${name}_program.c)
  add_custom_command(
    OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} "-DFORMS=${text};${modules}" -DOUTPUT=${embedded}
            -P ${PROJECT_SOURCE_DIR}/cmake/embed_program.cmake
    DEPENDS ${text} ${modules} ${PROJECT_SOURCE_DIR}/cmake/embed_program.cmake
    VERBATIM)
  target_sources(gpugauge_core PRIVATE ${embedded})
endfunction()

file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.cl)
list(REMOVE_ITEM kernel_sources ${kernel_preamble})
foreach(source IN LISTS kernel_sources)
  gpugauge_add_program(${source})
  get_filename_component(name ${source} NAME_WE)
  string(APPEND program_declarations "extern const struct program ${name}_program;\n")
  string(APPEND program_addresses "&${name}_program, ")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/programs.h CONTENT
     "#pragma once\n@program_declarations@#define ALL_PROGRAMS @program_addresses@\n" @ONLY)
