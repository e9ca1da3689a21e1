# libFuzzer targets, one for each parser. They exist in a sanitized build with clang, where CTest
# runs each briefly from a fixed seed. For a long run, give one a folder to keep its inputs in:
#
#   build/sanitized/tests/fuzz_log -max_total_time=600 /tmp/inputs tests/fixtures/logs
if(NOT GPUGAUGE_SANITIZE OR NOT CMAKE_C_COMPILER_ID STREQUAL "Clang")
  return()
endif()

# Coverage of the rest, or of each comparison, would slow every test of this build down.
set(coverage -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,stack-depth)
set(fuzzed_sources ${core_sources})
list(FILTER fuzzed_sources INCLUDE REGEX "/src/(base|diagnose|fleet|import|llm|model|render|catalogue)/")
set_source_files_properties(${fuzzed_sources} TARGET_DIRECTORY gpugauge_core
                            PROPERTIES COMPILE_OPTIONS "${coverage}")

function(add_fuzzer name runs seeds)
  add_executable(fuzz_${name} fuzz/fuzz_${name}.c fuzz/outputs.c)
  target_link_libraries(fuzz_${name} PRIVATE gpugauge_core)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)

  # Seeds given as a list, not as a folder, which libFuzzer would write to.
  file(GLOB seed_files CONFIGURE_DEPENDS ${seeds})
  list(JOIN seed_files "," seed_list)
  add_test(NAME fuzz_${name} COMMAND fuzz_${name} -seed=1 -runs=${runs} -max_len=16384 -timeout=20
                                     -verbosity=0 -seed_inputs=${seed_list})
endfunction()

add_fuzzer(log 3000 fixtures/logs/*.txt)
add_fuzzer(input 3000 fuzz/seeds/input*)
add_fuzzer(report 1000 fuzz/seeds/report*)
add_fuzzer(config 3000 fixtures/models/*.json)
add_fuzzer(name 200 fuzz/seeds/name*)
add_fuzzer(quantity 5000 fuzz/seeds/quantity*)
add_fuzzer(hostlist 2000 fuzz/seeds/hostlist*)
add_fuzzer(skim 2000 fuzz/seeds/report*)
