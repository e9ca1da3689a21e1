"""`python -m gpugauge` is the program, with its signals and its exit code."""

import os
import signal
import subprocess
import sys

from ._program import Error, program_path

if __name__ == "__main__":
    try:
        words = [str(program_path()), *sys.argv[1:]]
    except Error as error:
        sys.exit(f"gpugauge: {error}")

    if sys.platform == "win32":
        # Windows cannot replace a process. The program gets Ctrl-C too, and writes its report.
        for number in (signal.SIGINT, signal.SIGBREAK):
            signal.signal(number, lambda *_: None)
        sys.exit(subprocess.call(words))
    else:
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # which Python ignores
            signal.signal(number, signal.SIG_DFL)
        os.execv(words[0], words)
