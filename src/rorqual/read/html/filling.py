"""What the controls of a form send, once a user has set some of them (HTML, "Constructing the entry list")."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from numbers import Number

from selectolax.lexbor import LexborNode

from rorqual.model.errors import UsageError
from rorqual.policy.form_encoding import FormEntry
from rorqual.read.html.controls import BUTTONS, SelectOption, collapsed, kind_of, selected, typed_value
from rorqual.read.html.form_owners import around
from rorqual.read.html.tree import Tree, attributes_of, readable_text

_CHOICES = ("checkbox", "radio", "select")
_DIRECTED = ("hidden", "text", "search", "tel", "url", "email", "password", "textarea")


class Control:
    def __init__(self, node: LexborNode, tree: Tree) -> None:
        self.node = node
        self.attributes = attributes_of(node)
        self.name = self.attributes.get("name", "")
        self.kind = kind_of(node.tag or "", self.attributes)
        self._tree = tree

    @property
    def names(self) -> set[str]:
        """Those that it sends. An image sends where it was clicked."""
        if self.kind == "image":
            return {f"{self.name}.{axis}" if self.name else axis for axis in "xy"}
        return {self.name} if self.name else set()

    @property
    def value(self) -> str:
        if self.kind == "textarea":
            return self.node.text()
        if self.kind in ("checkbox", "radio"):
            return self.attributes.get("value", "on")
        if self.kind == "submit" and self.node.tag == "input":
            return self.attributes.get("value", "Submit")
        if self.kind in ("hidden", *BUTTONS):
            return self.attributes.get("value", "")
        return "" if self.kind == "file" else typed_value(self.kind, self.attributes)

    @property
    def label(self) -> str:
        if self.kind in BUTTONS:
            return readable_text(self.node) or self.attributes.get("alt") or self.value
        if text := self._tree.labels.get(self.node.id or ""):
            return text
        label = around(self.node, "label")
        labelled = label and label.css_first("input:not([type=hidden])")
        return readable_text(label) if label and labelled and labelled.mem_id == self.node.mem_id else ""

    @cached_property
    def options(self) -> list[SelectOption]:
        if self.kind == "select":
            return [_option(each) for each in self.node.css("option")]
        is_checked = "checked" in self.attributes
        return [SelectOption(self.value, self.label, is_checked, self.is_disabled)] if self.kind in _CHOICES else []

    @property
    def is_disabled(self) -> bool:
        return "disabled" in self.attributes or self.node.mem_id in self._tree.disabled_by_fieldsets

    @property
    def direction(self) -> str:
        node: LexborNode | None = self.node
        while node and node.is_element_node:
            if (stated := (node.attrs.get("dir") or "").lower()) in ("ltr", "rtl"):
                return stated
            node = node.parent
        return "ltr"


def entry_list(
    controls: list[Control], submitter: Control | None, fields: Mapping[str, object], charset: str
) -> list[FormEntry]:
    """In the page's order. Fields that the form lacks come last, as if a script had added them."""
    groups = defaultdict(list)
    for control in controls:
        if control is submitter or control.kind not in BUTTONS:
            groups[control.name].append(control)
    values: dict[Control, list[str]] = {}
    for name, group in groups.items():
        values |= _filled(group, fields[name]) if name in fields else _untouched(group, submitter, charset)
    entries = []
    for control in controls:
        if control.kind == "image" and control is submitter:
            clicked = [] if control.name in fields else sorted(control.names)
            entries += [FormEntry(name, text) for name in clicked for text in _texts(name, fields.get(name, 0))]
        elif control.name:
            entries += _entries(control, values.get(control, []))
    known = {*groups, *(submitter.names if submitter else ())}
    is_button = {each.name for each in controls if each.kind in BUTTONS}
    added = [name for name in fields if name not in known and not (name in is_button and fields[name] is False)]
    return entries + [FormEntry(name, text) for name in added for text in _texts(name, fields[name])]


def _entries(control: Control, values: list[str]) -> Iterator[FormEntry]:
    if control.kind == "file" and any(values):
        raise UsageError(f"The field {control.name!r} takes a file, and none can be sent; leave it out.")
    for value in values:
        yield FormEntry(control.name, value, is_file=control.kind == "file")
    if values and control.kind in _DIRECTED and control.attributes.get("dirname"):
        yield FormEntry(control.attributes["dirname"], control.direction)


def _untouched(group: list[Control], submitter: Control | None, charset: str) -> dict[Control, list[str]]:
    """What the controls of one name send if they are left alone. Of radio buttons, the last to be checked counts."""
    checked = [each for each in group if each.kind == "radio" and "checked" in each.attributes]
    values = {}
    for control in group:
        if control.is_disabled and control is not submitter:
            continue
        if control.kind == "select":
            values[control] = selected(control.attributes, control.options)
        elif control.kind == "hidden" and control.name.lower() == "_charset_":
            values[control] = [charset]
        elif control.kind not in _CHOICES or (
            control in checked[-1:] if control.kind == "radio" else "checked" in control.attributes
        ):
            values[control] = [control.value]
    return values


def _filled(group: list[Control], given: object) -> dict[Control, list[str]]:
    """What the controls of one name send for a user's value. A disabled one counts, as a script may enable it."""
    if given is None or (given is False and all(each.kind in BUTTONS for each in group)):
        return {}
    group = [each for each in group if not each.is_disabled or each.kind in _CHOICES] or group
    choices = [each for each in group if each.kind in _CHOICES]
    # Frameworks pair a checkbox with a hidden input, which is sent whether the box is checked or not.
    kept = {each for each in group if each.kind in BUTTONS or (choices and each.kind == "hidden")}
    values = {each: [each.value] if each in kept else [] for each in group}
    boxes = [each for each in choices if each.kind == "checkbox"]
    if isinstance(given, bool) and boxes:
        enabled = [each for each in boxes if not each.is_disabled] or boxes
        return values | {each: [each.value] for each in enabled if given}
    others = _choose(choices, _texts(group[0].name, given), values)
    if isinstance(given, bool) and choices and others:
        raise UsageError(f"The field {group[0].name!r} is not a checkbox; give the value or the label of an option.")
    takers = [each for each in group if each.kind not in _CHOICES and each not in kept] or choices[-1:]
    if not takers:
        return {group[0]: others}
    for index, text in enumerate(others):
        values[takers[min(index, len(takers) - 1)]].append(text)
    return values


def _choose(choices: list[Control], texts: list[str], values: dict[Control, list[str]]) -> list[str]:
    """Add the options that `texts` name to `values`. The texts that name none are returned."""
    options = [(control, option) for control in reversed(choices) for option in reversed(control.options)]
    by_value = {option.value: (control, option) for control, option in options}
    by_label = {_folded(option.label): (control, option) for control, option in options if option.label}
    by_folded_value = {_folded(value): found for value, found in by_value.items()}
    lists = [each for each in choices if each.kind == "select"]
    others = []
    for index, text in enumerate(texts):
        if found := by_value.get(text) or by_label.get(_folded(text)) or by_folded_value.get(_folded(text)):
            control, option = found
            # Several lists of one name, such as those of a date, take one value each.
            values[lists[index] if len(lists) == len(texts) else control].append(option.value)
        else:
            others.append(text)
    return others


def _texts(name: str, given: object) -> list[str]:
    texts = []
    for each in given if isinstance(given, list | tuple) else [given]:
        if isinstance(each, str | Number):
            texts.append(str(each).lower() if isinstance(each, bool) else str(each))
        elif each is not None:
            kind = type(each).__name__
            raise UsageError(f"The field {name!r} cannot take a {kind}; give text, a number, True, False or a list.")
    return texts


def _folded(text: str) -> str:
    return " ".join(text.split()).casefold()


def _option(node: LexborNode) -> SelectOption:
    attributes = attributes_of(node)
    text = collapsed(node.text())
    group = node.parent
    is_disabled = "disabled" in attributes or bool(group and group.tag == "optgroup" and "disabled" in group.attrs)
    return SelectOption(
        attributes.get("value", text), attributes.get("label") or text, "selected" in attributes, is_disabled
    )
