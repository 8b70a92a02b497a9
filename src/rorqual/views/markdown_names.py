"""The file that holds a URL's Markdown.

The name depends on the URL alone, so it never changes as other pages come and go. A part that is not safe as it is, on
every file system, gets `~` and a hash of its exact spelling. No safe part has a `~`, so the two kinds cannot meet.
"""

import hashlib
import re
from urllib.parse import unquote

_SAFE = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))[a-z0-9_][a-z0-9._-]{0,79}(?<!\.)")
_MAX_FOLDERS = 400  # Characters. What is left of a longer path goes into the file's hash.


def path_for(url: str) -> tuple[str, ...]:
    """The folders and the file."""
    scheme, _, rest = url.partition("://")
    address, mark, query = rest.partition("?")
    host, *steps = address.split("/")
    name, _, port = host.partition(":")
    is_safe = _SAFE.fullmatch(name) and (not port or port.isdigit())
    site = (
        "+".join(filter(None, (name, port, "" if scheme == "https" else scheme))) if is_safe else _hashed(host, scheme)
    )
    folders, length = [site], 0
    for step in steps[:-1]:
        folder = step if _SAFE.fullmatch(step) and not step.endswith(".md") else _hashed(step)
        if (length := length + len(folder) + 1) > _MAX_FOLDERS:
            break
        folders.append(folder)
    last = "/".join(steps[len(folders) - 1 :]) + mark + query
    stem = "index" if not last else last if _SAFE.fullmatch(last) and last != "index" else _hashed(last)
    return *folders, f"{stem}.md"


def _hashed(part: str, scheme: str = "") -> str:
    readable = re.sub(r"[^\w-]+", "-", unquote(part[:400])).strip("-").encode()[:60].decode(errors="ignore")
    return f"{readable or '_'}~{hashlib.sha256(f'{scheme} {part}'.encode()).hexdigest()[:16]}"
