"""The DevTools protocol over Chromium's pipes: JSON messages that end in a zero byte."""

import asyncio
import contextlib
import itertools
import json
from collections.abc import Callable
from typing import Any

Message = dict[str, Any]


class BrowserError(Exception):
    """A command was refused, or the tab or the browser is gone."""


class ScriptError(BrowserError):
    """One of our scripts threw in the page."""


class DevTools:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self._numbers = itertools.count(1)
        self._sessions: dict[str | None, DevToolsSession] = {}
        self.browser = self.session(None)
        self._reading = asyncio.ensure_future(self._read(reader))

    @property
    def is_open(self) -> bool:
        return not self._reading.done()

    def session(self, name: str | None) -> "DevToolsSession":
        self._sessions[name] = DevToolsSession(self, name)
        return self._sessions[name]

    def forget(self, name: str | None) -> None:
        self._sessions.pop(name, None)

    def write(self, session: str | None, method: str, parameters: Message) -> int:
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": parameters} | ({"sessionId": session} if session else {})
        if self.is_open:
            self._writer.write(json.dumps(message).encode() + b"\0")
        return number

    async def _read(self, reader: asyncio.StreamReader) -> None:
        try:
            with contextlib.suppress(asyncio.IncompleteReadError, asyncio.LimitOverrunError, OSError):
                while True:
                    text = (await reader.readuntil(b"\0"))[:-1].decode(errors="replace")
                    message = json.loads(text)
                    if session := self._sessions.get(message.get("sessionId")):
                        session.receive(message)
        finally:
            for session in list(self._sessions.values()):
                session.end("the browser ended")


class DevToolsSession:
    """Commands to the browser or to one tab. They are carried out in order, so most need not be awaited."""

    def __init__(self, devtools: DevTools, name: str | None) -> None:
        self._devtools = devtools
        self._name = name
        self._calls: dict[int, asyncio.Future[Message]] = {}
        self.handlers: dict[str, Callable[[Message], object]] = {}  # By event.
        self.fate: str | None = None

    def tell(self, method: str, **parameters: object) -> None:
        self._devtools.write(self._name, method, parameters)

    async def call(self, method: str, **parameters: object) -> Message:
        if self.fate:
            raise BrowserError(self.fate)
        answer = asyncio.get_running_loop().create_future()
        self._calls[self._devtools.write(self._name, method, parameters)] = answer
        result: Message = await answer
        return result

    async def evaluate(self, function: str, *values: object) -> Any:
        """Call a function in the page. What it returns is the page's word, and may be anything."""
        expression = f"({function})(...{json.dumps(values)})"
        answer = await self.call("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        if "exceptionDetails" in answer:
            raise ScriptError(answer["result"].get("description", "a script threw"))
        return answer["result"].get("value")

    def receive(self, message: Message) -> None:
        if handler := self.handlers.get(message.get("method", "")):
            handler(message["params"])
        answer = self._calls.pop(message.get("id", 0), None)
        if answer is None or answer.done():
            return
        if "error" in message:
            answer.set_exception(BrowserError(message["error"]["message"]))
        else:
            answer.set_result(message["result"])

    def end(self, fate: str) -> None:
        self.fate = self.fate or fate
        self._devtools.forget(self._name)
        for answer in self._calls.values():
            if not answer.done():
                answer.set_exception(BrowserError(fate))
        self._calls.clear()
