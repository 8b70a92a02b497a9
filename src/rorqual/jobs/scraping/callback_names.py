"""Callbacks by name, so that a later call of the program finds them again.

`self.detail` is a method of the object that `on_page` belongs to, `detail` is beside `on_page` in its module or script,
and `shop:detail` is in another module. No name imports anything, as a collection may come from someone else.
"""

import inspect
import sys
from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

from rorqual.model.errors import UsageError
from rorqual.model.wants import ON_PAGE
from rorqual.policy.scope import name_of_function
from rorqual.views.pages.page import Callback


class CallbackNames:
    def __init__(self, on_page: Callback) -> None:
        if not callable(on_page):
            raise UsageError(f"on_page takes a function or a method, such as spider.parse, not {on_page!r}.")
        self._on_page = on_page
        self._last = (on_page, ON_PAGE)
        inner: object = on_page
        while isinstance(inner, partial):
            inner = inner.func
        self._owner = None if inspect.isfunction(inner) else getattr(inner, "__self__", inner)
        function = inner if inspect.isroutine(inner) else type(inner).__call__
        self._globals = getattr(inspect.unwrap(function), "__globals__", {})

    def name_of(self, callback: Callback | None) -> str:
        if callback is None or callback == self._on_page:
            return ON_PAGE
        if callback == self._last[0]:  # A list's rows all have the same.
            return self._last[1]
        if not callable(callback):
            raise UsageError(f"callback= takes the function itself, not {callback!r}.")
        for name in self._candidates(callback):
            if self._lookup(name) == callback:
                self._last = (callback, name)
                return name
        raise UsageError(
            f"The callback {name_of_function(callback)} could not be found again when the crawl is resumed; define it "
            "with `def` at the top of a module, or as a method of the object whose method is on_page, "
            "and pass its data in context=."
        )

    def find(self, name: str) -> Callback:
        callback: Callback | None = self._on_page if name == ON_PAGE else self._lookup(name)
        if not callable(callback):
            raise UsageError(
                f"This collection has requests for the callback {name}, which this program does not have; "
                "define or import it, or run Collection.scrape(on_page) first, which makes the requests anew."
            )
        return callback

    def shown(self, name: str) -> str:
        return name or name_of_function(self._on_page)

    def _candidates(self, callback: Callback) -> Iterator[str]:
        """Its own name, then any that it is bound to: it may be private, a `partial`, or decorated without `wraps`."""
        own_name = getattr(callback, "__qualname__", "")
        yield from (f"self.{getattr(callback, '__name__', '')}", own_name)
        yield f"{getattr(callback, '__module__', '')}:{own_name}"
        function = getattr(callback, "__func__", callback)
        for kind in type(self._owner).__mro__:
            yield from (f"self.{name}" for name, value in vars(kind).items() if value is function)
        # A lambda in a global may be a loop's variable, which is another function at each turn.
        if getattr(callback, "__name__", "") != "<lambda>":
            yield from (name for name, value in list(self._globals.items()) if value is callback)

    def _lookup(self, name: str) -> Any:
        module, _, path = name.rpartition(":")
        first, *rest = path.split(".")
        if module:
            start = getattr(sys.modules.get(module), first, None)
        else:
            start = self._owner if first == "self" else self._globals.get(first)
        return reduce(lambda holder, attribute: getattr(holder, attribute, None), rest, start)
