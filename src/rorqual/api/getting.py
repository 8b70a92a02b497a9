"""`get`: one page or file as Markdown and text."""

import os
from typing import Any

from rorqual.jobs.getting.files import path_in, text_of_file
from rorqual.jobs.getting.page_text import PageText
from rorqual.jobs.getting.web import check_options, text_of_url
from rorqual.views.pages.text import check_selector


def get(target: str | os.PathLike[str], *, select: str | None = None, **options: Any) -> PageText:
    """The main text of a URL or a file, with no collection left behind. Raises `RorqualError` if there is none.

    `select` is CSS for the content. The other options are the flags of `rorqual get`, with underscores.
    """
    check_selector(select)
    check_options(options)
    path = path_in(target)
    return text_of_url(os.fspath(target), select, options) if path is None else text_of_file(path, select)
