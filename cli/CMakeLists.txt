file(GLOB program_sources CONFIGURE_DEPENDS *.c)
add_executable(gpugauge ${program_sources})
target_link_libraries(gpugauge PRIVATE gpugauge_core)
set_target_properties(gpugauge PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(WIN32)
  target_sources(gpugauge PRIVATE ${PROJECT_SOURCE_DIR}/src/os/windows/gpugauge.rc)
  target_link_options(gpugauge PRIVATE LINKER:--stack,8388608) # as much as Linux gives
  install(TARGETS gpugauge DESTINATION .)
  return()
endif()
install(TARGETS gpugauge)
if(SKBUILD) # pip is building; see pyproject.toml
  install(TARGETS gpugauge DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel EXCLUDE_FROM_ALL)
endif()

# The manual and the completions are written by a program, which must be able to run here.
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  return()
endif()

add_executable(gpugauge_manual manual/main.c manual/pages.c manual/completions.c
                               manual/reference.c help.c)
target_link_libraries(gpugauge_manual PRIVATE gpugauge_core)

function(add_manual_file kind folder name)
  set(path ${PROJECT_BINARY_DIR}/share/${folder}/${name})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
  add_custom_command(OUTPUT ${path} COMMAND gpugauge_manual ${kind} > ${path}
                     DEPENDS gpugauge_manual)
  add_custom_target(manual_${kind} ALL DEPENDS ${path})
  install(FILES ${path} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder})
endfunction()

set(GPUGAUGE_ZSH_FOLDER site-functions CACHE STRING "Where under share/zsh the completion goes")
add_manual_file(man man/man1 gpugauge.1)
add_manual_file(bash bash-completion/completions gpugauge)
add_manual_file(zsh zsh/${GPUGAUGE_ZSH_FOLDER} _gpugauge)
add_manual_file(fish fish/vendor_completions.d gpugauge.fish)

add_custom_target(commands_page
                  COMMAND gpugauge_manual markdown > ${PROJECT_SOURCE_DIR}/docs/commands.md)

add_custom_target(reference_pages)
foreach(page findings.md report.schema.json)
  add_custom_command(TARGET reference_pages POST_BUILD
                     COMMAND gpugauge_manual reference < ${PROJECT_SOURCE_DIR}/docs/${page} > ${page}
                     COMMAND ${CMAKE_COMMAND} -E copy ${page} ${PROJECT_SOURCE_DIR}/docs/${page})
endforeach()
