"""Messages over a socket, each after its length.

`multiprocessing.connection` frames them alike, but importing it would add about 10 ms to the start of every child.
"""

import json
import os
from abc import ABC, abstractmethod
from typing import Any, Generic, Protocol, TypeVar

Sent = TypeVar("Sent")
Received = TypeVar("Received")

_LENGTH_SIZE = 8
_LARGEST_READ = 1 << 20


class Disconnected(Exception):
    """The process at the other end has ended, or will send no more."""


class Codec(Protocol):
    def encode(self, message: Any) -> bytes: ...

    def decode(self, data: bytes) -> Any: ...


class _Pickle:
    def encode(self, message: Any) -> bytes:
        import pickle  # noqa: PLC0415

        return pickle.dumps(message)

    def decode(self, data: bytes) -> Any:
        import pickle  # noqa: PLC0415

        return pickle.loads(data)


class _Json:
    def encode(self, message: Any) -> bytes:
        return json.dumps(message).encode()

    def decode(self, data: bytes) -> Any:
        return json.loads(data)


PICKLE: Codec = _Pickle()
JSON: Codec = _Json()  # For a child that hostile input may take over: unpickling its messages would run its code.


class Channel(ABC, Generic[Sent, Received]):
    """Nothing is buffered, so the socket is readable exactly when a message is on its way or the other end has gone."""

    def __init__(self, codec: Codec) -> None:
        self._codec = codec

    @abstractmethod
    def fileno(self) -> int: ...

    def send(self, message: Sent) -> None:
        self.send_bytes(self._codec.encode(message))

    def receive(self) -> Received:
        message: Received = self._codec.decode(self.receive_bytes())
        return message

    def send_bytes(self, data: bytes) -> None:
        unsent = memoryview(len(data).to_bytes(_LENGTH_SIZE) + data)
        try:
            while unsent:
                unsent = unsent[os.write(self.fileno(), unsent) :]
        except ConnectionError:
            raise Disconnected from None

    def receive_bytes(self) -> bytes:
        return self._read(int.from_bytes(self._read(_LENGTH_SIZE)))

    def _read(self, size: int) -> bytes:
        """In blocks, so that a false length takes no memory."""
        blocks = []
        while size:
            try:
                block = os.read(self.fileno(), min(size, _LARGEST_READ))
            except ConnectionError:
                raise Disconnected from None
            if not block:
                raise Disconnected
            blocks.append(block)
            size -= len(block)
        return b"".join(blocks)
