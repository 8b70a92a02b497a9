"""Describes Python names as far as the docs show them. It tells nothing of where a name is defined."""

import dis
import inspect
import sys
import typing

from tests.surface import docs

PAGES = (
    "reference/python.md",
    "extend.md",
    "reference/lab.md import rorqual",
    "reference/server.md#in-your-own-server",
)

# The others come from the library, so their constructors are not public.
BUILT_BY_USERS = {"AuditedSite", "BackgroundCrawl", "Collection", "Lab", "Link", "Order", "Reading", "Response", "Spec"}
_PROTOCOLS = {"__enter__": "with", "__getitem__": "[]", "__iter__": "for"}


def of_module(module, *places):
    """The functions and classes that it exports and those places show."""
    exported = {name: getattr(module, name) for name in getattr(module, "__all__", None) or vars(module)}
    shown = {name: value for name, value in exported.items() if name in docs.words_in(*places) and callable(value)}
    lines = {module.__name__: sorted(shown)}
    for name, value in shown.items():
        path = f"{module.__name__}.{name}"
        if not inspect.isclass(value):
            lines[f"{path}()"] = _parameters(name, value, _shown_parameters())
        elif name in BUILT_BY_USERS:
            lines[f"{path}()"] = _parameters(
                name, value, _shown_parameters() if name == "BackgroundCrawl" else docs.words_in(*places, naming=name)
            )
        elif issubclass(value, BaseException):
            bases = [base for base in value.__mro__[1:-1] if base.__module__ == "builtins" or base in shown.values()]
            lines[f"{path} is caught as"] = [base.__name__ for base in bases]
    return lines


def of_class(path, kind, *places):
    """The members that those places show. Fields and properties look the same, as callers cannot tell them apart."""
    names = set()
    for base in kind.__mro__:
        if base.__module__.startswith("rorqual"):
            names |= {*vars(base), *inspect.get_annotations(base), *_set_by(vars(base).get("__init__"))}
    shown = sorted(names & docs.members_in(*places))
    lines = {path: shown + [use for name, use in _PROTOCOLS.items() if name in names]}
    for name in shown:
        if inspect.isfunction(method := inspect.getattr_static(kind, name, None)):
            lines[f"{path.removesuffix(' gives')}.{name}()"] = _parameters(name, method, _shown_parameters())
    return lines


def _set_by(constructor):
    steps = dis.get_instructions(constructor) if inspect.isfunction(constructor) else ()
    return {step.argval for step in steps if step.opname == "STORE_ATTR"}


def _shown_parameters():
    """The docs say that a function takes its command's flags as keywords."""
    return docs.words_in(*PAGES, "reference/server.md#the-table-of-urls | `") | {
        flag[2:].replace("-", "_") for flag in docs.flags()
    }


def _parameters(name, function, shown):
    """`#2 name` may be given by position, and `#2 _` only so. A required one is listed even if it is not shown."""
    items = ["async"] if inspect.iscoroutinefunction(function) else []
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    positions = docs.positional_arguments(name, *PAGES)
    for position, each in enumerate(parameters, 1):
        is_required = each.default is each.empty
        default = "" if is_required else f"={_spelt(each.default)}"
        if each.kind is each.VAR_KEYWORD:
            items += sorted(
                f"{key}=" if key != "**" else key for key in _keywords(each.annotation) if key in {*shown, "**"}
            )
        elif each.kind is each.VAR_POSITIONAL:
            items.append(f"#{position} *")
        elif each.kind is not each.KEYWORD_ONLY and (position <= positions or is_required):
            items.append(f"#{position} {each.name if each.name in shown else '_'}{default}")
        elif is_required or each.name in shown:
            items.append(each.name + default)
    return items


def _keywords(annotation):
    """Those of `Unpack[...]`. It may be only text, if its class is imported for type checkers alone."""
    table = next(iter(typing.get_args(annotation)), None)
    table = getattr(table, "__forward_arg__", table)
    if isinstance(annotation, str) and annotation.startswith("Unpack["):
        table = annotation.removeprefix("Unpack[").removesuffix("]")
    if isinstance(table, str):
        modules = [module for name, module in sys.modules.items() if name.startswith("rorqual.")]
        (table,) = {found for module in modules if typing.is_typeddict(found := vars(module).get(table))}
    return table.__annotations__ if typing.is_typeddict(table) else ["**"]


def _spelt(default):
    is_plain = default is None or isinstance(default, str | bytes | int | float) or type(default) in (tuple, list, dict)
    return repr(default) if is_plain else "an object"
