"""Starting a process of our own."""

import contextlib
import os
import signal
import socket
import subprocess
from collections.abc import Iterator
from typing import NamedTuple

from rorqual.model.machine import own_program


class Recruit(NamedTuple):
    """A worker's process that waits for its job. It gets the collection's lock over `channel`, and complains there."""

    process: subprocess.Popen[bytes]
    channel: socket.socket


_early: list[Recruit] = []


def spawn(module: str, lock: int | None, their_end: int) -> subprocess.Popen[bytes]:
    """A fresh interpreter, not a fork, so that threads, notebooks and unguarded scripts are all safe.

    It holds `lock` too, and answers on the descriptor `their_end`, which is closed here.
    """
    # It inherits the blocked signal, so a Ctrl-C cannot hit it before it is ready to ignore one.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        return subprocess.Popen(
            **own_program(module, str(their_end)),
            stdin=subprocess.PIPE,
            stdout=2,
            pass_fds=(their_end,) if lock is None else (lock, their_end),
        )
    finally:
        os.close(their_end)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def recruit() -> Recruit:
    if _early:
        return _early.pop()
    ours, theirs = socket.socketpair()
    return Recruit(spawn("rorqual.engine.worker_process", None, theirs.detach()), ours)


@contextlib.contextmanager
def one_recruited_early() -> Iterator[None]:
    """For a command that will crawl: its first worker loads while it does."""
    _early.append(recruit())
    try:
        yield
    finally:
        for process, channel in _early:
            with process, channel:
                process.kill()
        _early.clear()
