"""A form, and the URL that a browser asks for when it is submitted (HTML, "Form submission")."""

from collections.abc import Mapping
from typing import NamedTuple

from rorqual.policy.form_encoding import FormEntry, urlencoded

MAX_OPTIONS = 1000


ACTION = -1  # Among the choices for a submission, the place of the action. Fields have their own index.
Choices = Mapping[int, str]


class Field(NamedTuple):
    """One control, or the radio buttons or checkboxes of one name. `kind` is an input's type, or a tag's name."""

    name: str
    kind: str
    values: list[str]  # What it sends if it is left alone.
    options: list[str]
    is_required: bool = False
    shortest: int = 0
    longest: int = 100

    @property
    def takes_words(self) -> bool:
        return self.kind in ("text", "search") and not self.options


class Form(NamedTuple):
    action: str
    method: str
    encoding: str
    fields: list[Field]
    is_self_addressed: bool  # It names no action, so each page that shows it gives it another.


class Signs(NamedTuple):
    """What else shows a form's purpose. Unlike `Form.fields`, it covers disabled and nameless controls."""

    controls: list[tuple[str, str]]  # The kind and the name of each.
    buttons: list[str]
    headings: list[str]  # The form's own attributes, and its legends.
    labels: list[str]


def submission(form: Form, choices: Choices) -> str | None:
    """None if a required field is empty, as a browser would then send nothing."""
    entries = []
    for index, field in enumerate(form.fields):
        values = [choices[index]] if index in choices else field.values
        if field.is_required and not any(values):
            return None
        entries += [FormEntry(field.name, value) for value in values]
    return f"{choices.get(ACTION, form.action).partition('?')[0]}?{urlencoded(entries, form.encoding)}"
