"""What must hold of the kernel for any input. The property tests and the fuzzer both call these."""

import ctypes
from unittest import mock

from rorqual.model.settings import Settings
from rorqual.read import css, kernel, references
from rorqual.read.document import Document
from rorqual.read.html import balance, links, tokenizer
from rorqual.read.html.glances import has_any, template_of
from rorqual.read.html.nesting import most_unclosed
from rorqual.read.html.visible import has_text
from rorqual.views.pages.markup import Inspection

BASES = ("http://site.test/a/b/c.html?d", "https://127.0.0.1:8443/", "ftp://site.test/pub/")
SETTINGS = Settings(drop_params=("utm_*", "jsessionid", "aspsessionid*"))


def both_ways(read):
    """With the kernel and without. Neither may find the other's answers in a cache."""
    answers = []
    for is_in_use in (True, False):
        links._remembered_tag.cache_clear()
        links._remembered_long_tag.cache_clear()
        links._declared_in.cache_clear()
        references._folders.clear()
        with mock.patch.object(kernel, "is_in_use", is_in_use):
            answers.append(read())
    return answers


def check_page(page, url=BASES[0]):
    def read():
        tags = [list(tokenizer.elements(page, name)) for name in ("script", "base", "meta")]
        texts = [has_text(page, enough) for enough in (1, 2, 5, 20, 200)]
        glances = template_of(page), most_unclosed(page), has_any(page, b" href=", (b"a", b'"/'))
        return links.read_html(Document(url, page, "text/html", "utf-8", settings=SETTINGS)), tags, texts, glances

    compiled, pure = both_ways(read)
    assert compiled == pure
    return compiled[0]


def check_markup(text):
    def read():
        inspections = (Inspection(text, is_xml=is_xml) for is_xml in (False, True))
        faults = [step for step in balance.walk(text.encode(), is_xml=False) if isinstance(step[1], str)]
        return [vars(each) for each in inspections], faults

    compiled, pure = both_ways(read)
    assert compiled == pure
    return compiled[1]


def check_style(text):
    compiled, pure = both_ways(lambda: list(css.references(text)))
    assert compiled == pure


def check_reference(text, base):
    def read():
        linker = Document(base, b"", "text/html", settings=SETTINGS).linker()
        linker.add_all([references.Reference(text)])
        return linker.links

    compiled, pure = both_ways(read)
    assert compiled == pure


def check_all(data):
    # Python's own bytes end in a spare NUL, which would hide a read of one too many from a sanitizer.
    exact = (ctypes.c_char * len(data)).from_buffer_copy(data)
    kernel.native.scan_html(exact, {}, 1000, {}, len, links._KERNEL_RULES)
    kernel.native.css_urls(exact)
    kernel.native.tags_named(exact, "script")
    kernel.native.has_text(exact, 200)
    kernel.native.has_any(exact, b" id=", (b"app",))
    kernel.native.most_unclosed(exact)
    kernel.native.script_marks(exact)
    kernel.native.anchors_with_query(exact)
    kernel.native.walk_tags(exact, False)
    text = data.decode(errors="replace")
    check_page(data)
    check_markup(text)
    check_style(text)
    for base in BASES:
        check_reference(text, base)
