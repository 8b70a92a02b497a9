"""Items and contexts as JSON."""

import dataclasses
import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from rorqual.model.errors import UsageError
from rorqual.views.pages.element import Element
from rorqual.views.pages.page import Page

MAX_CONTEXT = 1 << 20  # Characters of JSON.


def items_in(returned: object) -> Iterator[str]:
    """None is no item, so that `yield page.follow(...)` is harmless."""
    is_one = (
        isinstance(returned, Mapping | str | bytes) or hasattr(returned, "_asdict") or hasattr(returned, "model_dump")
    )
    items = returned if isinstance(returned, Iterable) and not is_one else [returned]
    return (_as_json(item, "An item", "; use page.follow() for URLs") for item in items if item is not None)


def context_as_json(context: object) -> str:
    """Empty if there is none."""
    text = "{}" if context is None else _as_json(context, "A context")
    if len(text) > MAX_CONTEXT:
        raise UsageError(f"A context may have {MAX_CONTEXT:,} characters of JSON, and this one has {len(text):,}.")
    return "" if text == "{}" else text


def _as_json(value: object, what: str, remedy: str = "") -> str:
    record = value if isinstance(value, Mapping) else _record(value)
    if not isinstance(record, Mapping):
        raise UsageError(f"{what} must be a dict or a dataclass, not {type(value).__name__}{remedy}.")
    try:
        return _ENCODER.encode(dict(record))
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"{what} cannot be stored as JSON: {error}, in {repr(value)[:200]}") from None


def _record(value: Any) -> object:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return value.as_dict() if isinstance(value, Page) else dataclasses.asdict(value)
    for method in ("_asdict", "model_dump"):
        if hasattr(value, method):
            return getattr(value, method)()
    return dict(value) if isinstance(value, Mapping) else None


def _plain(value: object) -> object:
    if (record := _record(value)) is not None:
        return record
    if isinstance(value, date | Decimal):
        return value.isoformat() if isinstance(value, date) else str(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)  # Its own order differs from run to run, and a context is compared as text.
    hint = " (take its .text)" if isinstance(value, Element) else ""
    raise TypeError(f"{type(value).__name__} is no JSON value{hint}")


_ENCODER = json.JSONEncoder(default=_plain, allow_nan=False)
