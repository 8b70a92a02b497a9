"""What the filters match: each document has labels such as `site:example.org`, and a filter asks for some."""

import re
from collections.abc import Iterator

from rorqual.model.media import OFFICE_TYPES
from rorqual.policy.urls import host_of, name_of, parse
from rorqual.views.indexes.search.languages import tag_of

_TYPE_NAMES = {
    "text/html": ("html", "htm"),
    "application/xhtml+xml": ("html", "xhtml"),
    "text/plain": ("text", "txt"),
    "text/markdown": ("md",),
    "application/msword": ("doc",),
    "application/vnd.ms-excel": ("xls",),
    "application/vnd.ms-powerpoint": ("ppt",),
    **{kind: (ending[1:],) for ending, kind in OFFICE_TYPES.items()},
}
_MOST_LEVELS = 20
_EXTENSION = re.compile(r"\.([a-z0-9]{1,8})$")


def labels_of(url: str, content_type: str | None, language: str | None) -> Iterator[str]:
    host, path = _host_and_path(url)
    name = name_of(host)
    is_address = ":" in name or name.rpartition(".")[2].isdigit()
    for each in {host, host.removesuffix(":" + host.rpartition(":")[2])}:
        yield from (f"site:{each.split('.', level)[-1]}" for level in range(1 if is_address else name.count(".") + 1))
    steps = path.split("/", _MOST_LEVELS)
    yield from (f"path:{'/'.join(steps[:level])}" for level in range(1, len(steps) + 1))
    yield address_label(url)
    if content_type:
        names = (content_type, content_type.partition("/")[2], *_TYPE_NAMES.get(content_type, ()))
        yield from (f"type:{name}" for name in names)
    if extension := _EXTENSION.search(path.lower()):
        yield f"type:{extension[1]}"
    if tag := tag_of(language):
        yield from (f"lang:{tag}", f"lang:{tag.partition('-')[0]}")


def address_label(url: str) -> str:
    return "url:" + url.partition("://")[2].rstrip("/")


def wanted_labels(kind: str, value: str) -> list[str]:
    """A document must have them all. `kind` is `site`, `type`, `lang` or `url`."""
    value = value.strip()
    if kind == "type":
        return [f"type:{value.partition(';')[0].lower().lstrip('*.')}"]
    if kind == "lang":
        return [f"lang:{tag_of(value)}"]
    spelt_out = value if "://" in value else "http://" + value.lstrip("*.")
    url = parse(spelt_out.partition("#")[0].rstrip("*"))
    if url is None or "://" not in url:
        return ["site:"]
    host, path = _host_and_path(url)
    return [address_label(url)] if kind == "url" else [f"site:{host}", *([f"path:{path}"] if path else [])]


def _host_and_path(url: str) -> tuple[str, str]:
    return host_of(url).lower().rstrip("."), "".join(url.partition("?")[0].split("/", 3)[3:]).rstrip("/")
