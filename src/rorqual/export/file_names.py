"""The file that holds a URL's Markdown, or its copy in a mirror.

The name depends on that URL and its answer alone, so it never changes as other pages come and go. A part that is not
safe as it is, on every file system, gets `~` and a hash of its exact spelling. No safe part has a `~`, so the two kinds
cannot meet.
"""

import hashlib
import re
from collections.abc import Callable
from urllib.parse import unquote

from rorqual.model.media import ending_for, type_by_name

_SAFE = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))[a-z0-9_][a-z0-9._-]{0,79}(?<!\.)")
_MAX_FOLDERS = 400  # Characters. What is left of a longer path goes into the file's hash.
_ENDING = re.compile(r"\.(?:tar\.(?:gz|bz2|xz|zst)|7z|[a-z][a-z0-9]{0,9})$")
_PROGRAM = re.compile(r"\.(?:php\d?|as[hmp]x?|jsp|cfm|cgi|fcgi|do|action)")  # It made the answer, and is not its type.
# A browser runs what these hold, so a file gets one only from its media type.
_ACTIVE = re.compile(r"\.(?:.*(?:htm|ml).*|xht|svgz?|xslt?|xbl|mht|rss|atom|rdf|hta)")
_CONTAINERS = ("application/zip", "application/gzip", "application/x-tar")  # Of many formats, such as .jar and .tgz.


def path_for(url: str) -> tuple[str, ...]:
    """The folders and the Markdown file."""
    folders, last = _split(url, lambda step: step.endswith(".md"))
    if not last:
        return *folders, "index.md"
    stem = last if _SAFE.fullmatch(last) and last != "index" else _hashed(last)
    return *folders, f"{stem}.md"


def mirror_path_for(
    url: str, media_type: str | None, *, has_index: bool = False, proposed: str | None = None
) -> tuple[str, ...]:
    """Every file has an ending that tells its type, and no folder has one.

    `has_index`: index.html is another URL's. `proposed` is the name that the server gives a download.
    """
    folders, last = _split(url, _ENDING.search)
    own = telling_ending(last.partition("?")[0])
    if proposed and (ending := telling_ending(proposed)):
        is_plain = proposed == last and _SAFE.fullmatch(last)
        return *folders, last if is_plain else _hashed(last, shown=proposed[: -len(ending)]) + ending
    usual = ending_for(media_type)
    if usual and media_type not in _CONTAINERS:
        own = _ending_of(last.partition("?")[0])
        ending = own if type_by_name(own) == media_type else usual
    else:
        ending = own or usual or ".bin"
    if not last and ending == ".html" and not has_index:
        return *folders, "index.html"
    return *folders, last if _SAFE.fullmatch(last) and ending == own else _hashed(last) + ending


def hashed_place(path: str) -> tuple[str, str]:
    """Its folder and its hash: what stays of a download's path, whatever the server calls the file."""
    folder, _, name = path.rpartition("/")
    return folder, name.partition("~")[2].partition(".")[0]


def telling_ending(name: str) -> str:
    """Its ending, if that can be taken on trust for the type of a download."""
    ending = _ending_of(name)
    return "" if _ACTIVE.fullmatch(ending) or _PROGRAM.fullmatch(ending) else ending


def _ending_of(name: str) -> str:
    found = _ENDING.search(name.lower())
    return found[0] if found else ""


def _split(url: str, is_like_a_file: Callable[[str], object]) -> tuple[list[str], str]:
    """The folders, and what is left of the URL."""
    scheme, _, rest = url.partition("://")
    address, mark, query = rest.partition("?")
    host, *steps = address.split("/")
    name, _, port = host.partition(":")
    is_safe = _SAFE.fullmatch(name) and (not port or port.isdigit())
    site = (
        "+".join(filter(None, (name, port, "" if scheme == "https" else scheme))) if is_safe else _hashed(host, scheme)
    )
    folders = [site]
    length = 0
    for step in steps[:-1]:
        folder = step if _SAFE.fullmatch(step) and not is_like_a_file(step) else _hashed(step)
        length += len(folder) + 1
        if length > _MAX_FOLDERS:
            break
        folders.append(folder)
    return folders, "/".join(steps[len(folders) - 1 :]) + mark + query


def _hashed(part: str, scheme: str = "", *, shown: str = "") -> str:
    readable = re.sub(r"[^\w-]+", "-", unquote((shown or part)[:400])).strip("-").encode()[:60].decode(errors="ignore")
    return f"{readable or '_'}~{hashlib.sha256(f'{scheme} {part}'.encode()).hexdigest()[:16]}"
