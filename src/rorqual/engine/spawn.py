"""Starting a process of our own."""

import os
import signal
import subprocess

from rorqual.model.machine import own_program


def spawn(module: str, lock: int, their_end: int) -> subprocess.Popen[bytes]:
    """A fresh interpreter, not a fork, so that threads, notebooks and unguarded scripts are all safe.

    It holds `lock` too, and answers on the pipe `their_end`, which is closed here.
    """
    # It inherits the blocked signal, so a Ctrl-C cannot hit it before it is ready to ignore one.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        return subprocess.Popen(
            **own_program(module, str(their_end)),
            stdin=subprocess.PIPE,
            stdout=2,
            pass_fds=(lock, their_end),
        )
    finally:
        os.close(their_end)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
