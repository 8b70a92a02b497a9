"""The user's own code: objects that one call is given, and entry points that the settings name."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from rorqual.model.errors import RorqualError, UsageError
from rorqual.model.records import Reading
from rorqual.policy.order import ORDERS, Order, OwnOrder
from rorqual.policy.scope import Rule, name_of_function
from rorqual.read.document import Document, Reader

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from rorqual.fetch.protocols.own import Fetcher

RULINGS = ("custom-rule", "rule-error")  # The outcomes of URLs that a rule of the user's refused.


class ExtensionKind(StrEnum):
    FETCHER = "fetcher"
    READER = "reader"
    RULE = "rule"
    ORDER = "order"


class OwnCode(NamedTuple):
    """Objects, which are copied to the workers and never saved."""

    rules: tuple[Rule, ...] = ()
    readers: tuple[Reader, ...] = ()
    fetchers: "Mapping[str, Fetcher]" = {}  # noqa: RUF012 - never changed
    order: OwnOrder | None = None


class WatchedReader:
    """Notes whether a reader has taken any document. If none ever has, a later run loses nothing without it."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.__name__ = name_of_function(reader)
        self.has_answered = False

    def __call__(self, document: Document) -> Reading | None:
        reading = self._reader(document)
        self.has_answered |= reading is not None
        return reading


@dataclass(frozen=True)
class Installed:
    """Calls an entry point. It is pickled as its name, and differs once the package has been upgraded."""

    kind: str  # Not an `ExtensionKind`, which would be pickled differently and so change the stored fingerprints.
    name: str
    version: str | None

    @property
    def __name__(self) -> str:
        return self.name

    def __call__(self, argument: object) -> Any:
        return _load(self.kind, self.name)(argument)


@cache
def installed(kind: ExtensionKind, name: str) -> Installed:
    check_function(_load(kind, name), f"The {kind} {name}")
    package = _find(kind, name).dist
    return Installed(kind.value, name, package.version if package else None)


@cache
def order_named(name: str) -> Order:
    if name in ORDERS:
        return ORDERS[name]
    found = _load(ExtensionKind.ORDER, name)
    return OwnOrder(found if isinstance(found, Order) else installed(ExtensionKind.ORDER, name))


def check_function(function: object, what: str) -> None:
    if isinstance(function, type):
        raise UsageError(f"{what} is the class {function.__name__}; give an instance of it, or a function.")
    if not callable(function):
        raise UsageError(f"{what} must be a function, not {type(function).__name__}.")
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        raise UsageError(f"{what} is async, and the workers have no event loop; give a plain function.")


@cache
def _load(kind: str, name: str) -> Callable[[Any], Any]:
    point = _find(kind, name)
    try:
        return point.load()  # type: ignore[no-any-return]
    except (Exception, SystemExit) as error:
        raise RorqualError(
            f"The {kind} {name} could not be loaded from {point.value} ({ascii(error)[:300]}); "
            f"repair its package, or say '{_flag(kind)} default'."
        ) from None


@cache
def _find(kind: str, name: str) -> "EntryPoint":
    from importlib.metadata import entry_points  # noqa: PLC0415

    points = entry_points(group=f"rorqual.{kind}s")
    found = {point.value: point for point in points if point.name.lower() == name}
    if len(found) > 1:
        raise UsageError(f"{_flag(kind)}: {name!r} is both {' and '.join(sorted(found))}; uninstall one of them.")
    if not found:
        known = ", ".join([*(ORDERS if kind == ExtensionKind.ORDER else ()), *sorted(points.names)])
        problem = f"is not one of {known}" if known else "is not installed"
        remedy = ", pass it in fetchers=" if kind == ExtensionKind.FETCHER else ""
        raise UsageError(
            f"{_flag(kind)}: {name!r} {problem}; install a package that has it among its "
            f"rorqual.{kind}s entry points{remedy}, or say '{_flag(kind)} default'."
        )
    return found.popitem()[1]


def _flag(kind: str) -> str:
    return "--scope-rule" if kind == ExtensionKind.RULE else f"--{kind}"
