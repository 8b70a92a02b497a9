"""The crawl's cookies that a page's scripts may read. They often repeat one in a header, against forgery."""

import re
from urllib.parse import unquote

from rorqual.engine.worker.hosts.host import Host
from rorqual.engine.worker.parts import WorkerParts
from rorqual.fetch.cookie_file import HTTP_ONLY
from rorqual.policy.redaction import Secret

_AGAINST_FORGERY = re.compile("csrf|xsrf", re.IGNORECASE)


def readable_cookies(parts: WorkerParts, host: Host) -> list[str]:
    """A script could write a login's cookie into the page. So it gets only a mark, which is replaced as it is sent."""
    lines = [line for line in parts.cookies.jar(host).lines() if not line.startswith(HTTP_ONLY)]
    if parts.redactor is None:
        return lines
    marked = []
    for line in lines:
        *start, name, value = [*line.split("\t"), ""][:7]
        if value and _AGAINST_FORGERY.search(name):
            mark = parts.redactor.session.mark(Secret(unquote(value), is_token=True), 0)
            marked.append("\t".join([*start, name, mark]))
    return marked
