"""The parent's side of a child process."""

import contextlib
import os
import select
import signal
import socket
import subprocess
import sys
import weakref
from collections.abc import Iterable, Iterator
from typing import Any, Self, TypeVar

from rorqual.process.channel import PICKLE, Channel, Codec, Disconnected, Received, Sent

C = TypeVar("C", bound="Child[Any, Any]")

_started_early: dict[str, "Child[Any, Any]"] = {}
_sockets: weakref.WeakSet[socket.socket] = weakref.WeakSet()


class Child(Channel[Sent, Received]):
    """Runs a module of ours, which talks to us through a `Parent` with the same codec.

    It is a fresh interpreter and not a fork, so the caller may have threads, be a notebook, or lack a `__main__` guard.
    It never gets a Ctrl-C. What it prints goes to our standard error, or nowhere if it is `quiet`. With `own_session`
    it gets no other signal that is meant for our process group either, so its death can be blamed on its input.
    """

    def __init__(self, module: str, codec: Codec = PICKLE, *, quiet: bool = False, own_session: bool = False) -> None:
        super().__init__(codec)
        self._socket, theirs = socket.socketpair()
        _sockets.add(self._socket)
        for end in (self._socket, theirs):
            end.setblocking(True)  # The caller may have set a default timeout.
        # The child inherits the blocked signal, so a Ctrl-C cannot hit it before it is ready to ignore one.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            self._process = subprocess.Popen(
                # It finds the modules that we find, and with -P none in the working folder.
                [sys.executable, "-P", "-m", module, str(os.getpid())],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL if quiet or sys.__stderr__ is None else 2,
                stderr=subprocess.DEVNULL if quiet else None,
                start_new_session=own_session,
            )
        except OSError:
            self._socket.close()
            raise
        finally:
            theirs.close()
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def fileno(self) -> int:
        if self._socket.fileno() < 0:
            raise Disconnected
        return self._socket.fileno()

    @property
    def exit_code(self) -> int | None:
        """None while it runs, and minus the signal's number if one ended it."""
        return self._process.poll()

    def send_bytes(self, data: bytes) -> None:
        """Sending to a dead child is no error, as its last message may still be there to receive."""
        with contextlib.suppress(Disconnected):
            super().send_bytes(data)

    def share_lock(self, descriptor: int) -> None:
        """Have the child hold a file lock too, so that it stays locked until both of us have ended."""
        with contextlib.suppress(ConnectionError):
            socket.send_fds(self._socket, [b"."], [descriptor])

    def ask_to_stop(self) -> None:
        """The child gets SIGTERM and the end of its messages. It can still send."""
        self._process.terminate()
        self._process.send_signal(signal.SIGCONT)  # One that was suspended would never hear of it.
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def wait(self) -> int:
        """Disconnect, and return the exit code once the child has ended."""
        self._socket.close()
        return self._process.wait()

    def kill(self) -> None:
        self._process.kill()
        self.wait()


def readable(children: Iterable[C], timeout: float) -> list[C]:
    """Those that have sent a message or ended, as soon as there is one, or none after `timeout` seconds."""
    by_descriptor = {child.fileno(): child for child in children}
    poll = select.poll()  # `select.select` refuses the descriptors of a caller with over a thousand open files.
    for descriptor in by_descriptor:
        poll.register(descriptor, select.POLLIN)
    return [by_descriptor[descriptor] for descriptor, _ in poll.poll(timeout * 1000)]


@contextlib.contextmanager
def start_early(module: str) -> Iterator[None]:
    """Start a child before it is needed, so that its imports run beside ours. It is killed if nobody claims it."""
    _started_early[module] = Child(module)
    try:
        yield
    finally:
        if unclaimed := _started_early.pop(module, None):
            unclaimed.kill()


def claim_or_start(module: str) -> Child[Any, Any]:
    return _started_early.pop(module, None) or Child(module)


def _disconnect_fork() -> None:
    """A fork of the caller that kept our sockets open would hide our death from the children."""
    for each in _sockets:
        each.close()


os.register_at_fork(after_in_child=_disconnect_fork)
