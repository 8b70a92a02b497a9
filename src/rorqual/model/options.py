"""One description of each setting serves the command line, the settings file and the Python API."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from rorqual.model.errors import UsageError
from rorqual.model.values import Parser

T = TypeVar("T")

_UNSET_WORDS = frozenset({"none", "auto", "default"})


class Option(NamedTuple):
    """`metavar` is None for a switch."""

    default: object
    parse: Parser
    group: str
    metavar: str | None
    help: str
    per_site: bool = True
    secret: bool = False

    def with_default(self, default: object) -> "Option":
        """For a command that has a default of its own, which the help must then name."""
        return self._replace(default=default, help=self.help.partition(" (default")[0])

    def read(self, name: str, value: object) -> object:
        """The checked value. None, or a word such as `default`, stands for the default."""
        word = value[0] if isinstance(value, list) and len(value) == 1 else value
        if isinstance(word, str) and word.strip().lower() == "none" and isinstance(self.default, tuple):
            return ()
        unset_words = _UNSET_WORDS.difference((self.metavar or "").split("|"))  # Unless it is one of the choices.
        if value is None or (isinstance(word, str) and word.strip().lower() in unset_words):
            return self.default
        if isinstance(value, list | tuple) and len(value) > 1 and isinstance(self.default, tuple):
            for item in value:
                self.read(name, item)  # So that a message names the item that is wrong.
        try:
            return self.parse(value)
        except ValueError as error:
            shown = "the value" if self.secret else repr(word)[:200]
            raise UsageError(f"{flag_name(name)}: {shown} {error}.") from None


def option(default: T, parse: Parser, group: str, metavar: str | None, help: str, **traits: bool) -> T:
    description = Option(default, parse, group, metavar, help, **traits)
    return dataclasses.field(default=default, metadata={"option": description})


def options_of(record: type[Any]) -> dict[str, Option]:
    return {field.name: field.metadata["option"] for field in dataclasses.fields(record) if field.metadata}


def flag_name(name: str) -> str:
    return name.replace("_", "-")


def option_name(spelling: str) -> str:
    return spelling.strip().lower().replace("-", "_")


def read_options(options: Mapping[str, Option], values: Mapping[str, object]) -> dict[str, Any]:
    """Check values against their options. A name may have hyphens or underscores, in any letter case."""
    checked: dict[str, Any] = {}
    for spelling, value in values.items():
        name = option_name(spelling)
        if name not in options:
            raise UsageError(f"{spelling!r} is not a setting; {_hint(options, spelling)}")
        if name in checked:
            raise UsageError(f"{flag_name(name)} is set twice; keep one.")
        checked[name] = options[name].read(name, value)
    return checked


def _hint(options: Mapping[str, Option], spelling: str) -> str:
    import difflib  # noqa: PLC0415

    close = difflib.get_close_matches(option_name(spelling), options, 1, 0.7)
    if not close:
        return "the reference lists them."
    return f"did you mean {flag_name(close[0]) if '-' in spelling else close[0]}?"
