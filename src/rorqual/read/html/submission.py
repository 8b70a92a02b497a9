"""The request that a browser makes when a form is filled in and submitted (HTML, "Form submission")."""

from collections.abc import Iterator, Mapping

from selectolax.lexbor import LexborNode

from rorqual.model.errors import UsageError
from rorqual.model.request_spec import RequestSpec
from rorqual.policy.form_encoding import encode_form, urlencoded
from rorqual.policy.referrer import referer
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import origin_of, resolve, without_login
from rorqual.policy.withholding import WITHHELD, is_password_field
from rorqual.read import referrers
from rorqual.read.html.controls import SUBMITTERS, form_encoding
from rorqual.read.html.filling import Control, entry_list
from rorqual.read.html.form_owners import around
from rorqual.read.html.tree import Tree, attributes_of


def fill_form(form: LexborNode, tree: Tree, page_url: str, fields: Mapping[str, object]) -> RequestSpec:
    """`form` may also be an element in a form, or around just one. If it is a submit button, it is the one pressed."""
    if not isinstance(fields, Mapping) or not all(isinstance(name, str) for name in fields):
        raise UsageError("A form's fields must be a dictionary from names to values, such as {'q': 'whale'}.")
    element = _form_for(form, tree)
    attributes = attributes_of(element)
    controls = [Control(node, tree) for node in tree.form_controls[element.mem_id]]
    submitter, fields = _press(controls, form, fields)

    def setting(name: str) -> str:
        overrides = submitter.attributes if submitter else {}
        return overrides.get(f"form{name}", attributes.get(name, ""))

    method = setting("method").lower()
    if method == "dialog":
        raise UsageError(f"This form on {page_url} only closes a dialog, and sends nothing; choose another form.")
    url = _action(setting("action"), tree, page_url)
    charset = form_encoding(attributes, tree.encoding)
    entries = entry_list(controls, submitter, fields, charset)
    passwords = {each.name for each in controls if each.kind == "password"}
    passwords |= {name for name, value in fields.items() if is_password_field(name) and not isinstance(value, bool)}
    secrets = tuple(each.value for each in entries if each.name in passwords and each.value)
    public = [each._replace(value=WITHHELD) if each.name in passwords and each.value else each for each in entries]
    told = _referer(url, page_url, attributes, tree)
    headers = (("Referer", told),) if told else ()
    if method != "post":
        start = f"{url.partition('?')[0]}?"
        spec = RequestSpec(start + urlencoded(entries, charset), headers=headers, secrets=secrets)
        return spec._replace(public_url=start + urlencoded(public, charset)) if secrets else spec
    enctype = setting("enctype").lower()
    content_type, body = encode_form(entries, enctype, charset)
    origin = origin_of(page_url) if told else "null"
    spec = RequestSpec(url, "POST", body, (("Content-Type", content_type), ("Origin", origin), *headers), secrets)
    return spec._replace(public_body=encode_form(public, enctype, charset)[1]) if secrets else spec


def _form_for(element: LexborNode, tree: Tree) -> LexborNode:
    if element.tag == "form" and element.mem_id in tree.form_controls:
        return element
    forms = {form.mem_id: form for form in tree.root.css("form")}
    within = {node.mem_id for node in element.css("form, button, input, select, textarea")}
    # An element in a table may hold the controls of a form that is neither around it nor inside it.
    found = [form for key, form in forms.items() if not within.isdisjoint([key, *_ids(tree.form_controls[key])])]
    if not found and (outer := around(element, "form")) and outer.mem_id in forms:
        return outer
    if len(found) != 1:
        problem = (
            f"holds {len(found)} forms" if found else "is not a form of this page, and has none around it or inside it"
        )
        raise UsageError(f"The <{element.tag}> element {problem}; select the <form> to submit.")
    return found[0]


def _ids(nodes: list[LexborNode]) -> Iterator[int]:
    return (node.mem_id for node in nodes)


def _press(
    controls: list[Control], chosen: LexborNode, fields: Mapping[str, object]
) -> tuple[Control | None, Mapping[str, object]]:
    """The button that submits the form, and the fields without the one that only served to name it."""
    buttons = [each for each in controls if each.kind in SUBMITTERS]
    for button in buttons:
        if button.node.mem_id == chosen.mem_id:
            return button, fields
    for button in buttons:
        wanted = fields.get(button.name) if button.name else None
        if wanted is True or (wanted is not None and str(wanted) in (button.value, button.label)):
            return button, {name: value for name, value in fields.items() if name != button.name}
    other_names = {each.name for each in controls if each.kind not in SUBMITTERS}
    for button in buttons:
        if any(fields.get(name) is not None and fields[name] is not False for name in button.names - other_names):
            return button, fields
    if fields.get("__EVENTTARGET"):  # ASP.NET's links post back by a script, which presses no button.
        return None, fields
    # The next button is no stand-in for a disabled one: it may be "Delete".
    return (buttons[0] if buttons and not buttons[0].is_disabled else None), fields


def _action(written: str, tree: Tree, page_url: str) -> str:
    url = resolve(written, tree.base, tree.encoding) if written.strip() else page_url
    if url is None or not is_web(url):
        raise UsageError(
            f"This form on {page_url} goes to {without_login(written or page_url)!r}, which is not an http or https "
            "URL; if a script sends it, make that request with page.follow(url, form=...)."
        )
    return url


def _referer(url: str, page_url: str, form: Mapping[str, str], tree: Tree) -> str | None:
    """A policy that would tell another site more than the default does is taken for the default."""
    stated = [each.attrs.get("content") or "" for each in tree.root.css("meta[name=referrer i]")]
    policy = stated[-1].strip().lower() if stated else ""
    is_allowed = origin_of(url) == origin_of(page_url) if policy == "same-origin" else not referrers.withholds(policy)
    told = f"{origin_of(page_url)}/" if policy in ("origin", "strict-origin") else page_url
    return referer(url, told) if is_allowed and "noreferrer" not in form.get("rel", "").lower().split() else None
