"""LIBRARY COMMAND [OPTION[=VALUE] | +ARGUMENT]...: starts CUDA, and then runs the request."""

import ctypes
import os
import sys

assert ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
library = ctypes.CDLL(sys.argv[1])
library.gg_request_new.restype = ctypes.c_void_p
library.gg_request_error.restype = ctypes.c_char_p
os.chdir("/")  # the library's path may have been relative

request = ctypes.c_void_p(library.gg_request_new(sys.argv[2].encode()))
for word in map(str.encode, sys.argv[3:]):
    name, _, value = word.partition(b"=")
    if word.startswith(b"+"):
        library.gg_request_add(request, word[1:])
    else:
        library.gg_request_set(request, name, value or None)

report = ctypes.c_void_p()
if status := library.gg_run(request, ctypes.byref(report)):
    print(library.gg_request_error(request).decode(), file=sys.stderr)
    sys.exit(status)
sys.exit(
    library.gg_report_write(report, b"json", 0, ctypes.c_void_p.in_dll(ctypes.CDLL(None), "stdout"))
)
