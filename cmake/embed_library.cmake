# Writes OUTPUT, which holds the bytes of the file LIBRARY.
file(READ ${LIBRARY} bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(WRITE ${OUTPUT} "#include <stddef.h>\nconst unsigned char inject_library[] = {${bytes}};\n"
                     "const size_t inject_library_bytes = sizeof(inject_library);\n")
