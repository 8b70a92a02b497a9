"""The child's side: its channel to the parent, and the limits that it sets on itself.

The system enforces the limits, so they hold inside a C library, and whatever becomes of the parent.
"""

import contextlib
import fcntl
import os
import resource
import signal
import sys
from collections.abc import Iterator
from typing import Self

from rorqual.process.channel import PICKLE, Channel, Codec, Disconnected, Received, Sent


class Parent(Channel[Sent, Received]):
    """A module that is run by `Child` makes one, and works inside its `with` block.

    When the parent dies, however it dies, the next `send` or `receive` ends that block without an error.
    """

    def __init__(self, codec: Codec = PICKLE) -> None:
        super().__init__(codec)
        self._pid = int(sys.argv[1])
        # The socket comes as standard input. It is moved, so that neither a user's code nor a program that it starts
        # can read a message or write into one.
        self._descriptor = fcntl.fcntl(0, fcntl.F_DUPFD_CLOEXEC, 3)
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A parser's crashes must not fill the disk.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if error is None:
            os.close(self._descriptor)  # So the parent need not wait for the interpreter to shut down.
        return isinstance(error, Disconnected)

    def fileno(self) -> int:
        return self._descriptor

    def hold_lock(self) -> None:
        """Take the lock that `Child.share_lock` sent. It is held for as long as this process lives."""
        import socket  # noqa: PLC0415

        with socket.socket(fileno=os.dup(self._descriptor)) as duplicate:
            try:
                descriptors = socket.recv_fds(duplicate, 1, 1)[1]
            except ConnectionError:
                raise Disconnected from None
        if not descriptors:
            raise Disconnected
        os.set_inheritable(descriptors[0], False)

    def check_alive(self) -> None:
        """For long work between two messages: raise `Disconnected` if the parent has died."""
        if os.getppid() != self._pid:
            raise Disconnected

    def wait_for_disconnect(self) -> None:
        """Return once the parent has died or asked us to stop."""
        with contextlib.suppress(Disconnected):
            while True:
                self.receive_bytes()


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """If the block takes longer, SIGALRM ends the process."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)  # The parent may have passed it on ignored, or blocked.
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGALRM})
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def limit_memory(size: int, *, heap_only: bool = False) -> None:
    """`heap_only` leaves out mapped files and reserved addresses, of which a database has many."""
    with contextlib.suppress(ValueError, OSError):  # macOS refuses, and so does a system whose limit is lower.
        resource.setrlimit(resource.RLIMIT_DATA if heap_only else resource.RLIMIT_AS, (size, size))
