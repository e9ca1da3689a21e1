# Writes OUTPUT, which defines NAME_program from the files in FORMS, in the order of its members.

set(arrays "")
set(members "")
set(member_names opencl ptx ptx_fermi)
foreach(path member IN ZIP_LISTS FORMS member_names)
  if(path)
    file(READ ${path} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    if(NOT member STREQUAL opencl)
      # Tabs and spaces after a line's end, a space or a comma are an eighth of clang's PTX.
      string(REGEX REPLACE "(0x0a,|0x20,|0x2c,)(0x09,|0x20,)+" "\\1" bytes "${bytes}")
    endif()
    string(APPEND arrays "static const char ${member}[] = {${bytes}0};\n")
    string(APPEND members ", .${member} = ${member}")
  endif()
endforeach()

file(WRITE ${OUTPUT} "#include \"backend/backend.h\"\n${arrays}"
                     "const struct program ${NAME}_program = {.name = \"${NAME}\"${members}};\n")
