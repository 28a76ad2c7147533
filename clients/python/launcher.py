"""The package `carom_programs` of a wheel that holds the server. Its functions are the wheel's commands.

It stands apart from `carom`, so that a command does not wait for NumPy and gRPC to load.
"""

import os
import signal
import sys
from typing import NoReturn

BIN = os.path.join(os.path.dirname(os.path.abspath(__file__)), "bin")


def caromd() -> NoReturn:
    _become("caromd")


def carom() -> NoReturn:
    _become("carom")


def _become(name: str) -> NoReturn:
    # Python ignores these, and the program would inherit that.
    for each in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(each, signal.SIG_DFL)
    os.execv(os.path.join(BIN, name), [name, *sys.argv[1:]])
