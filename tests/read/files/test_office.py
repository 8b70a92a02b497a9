"""pandoc made each `samples/report.*` from `report.md`. XlsxWriter made `counts.xlsx`, and LibreOffice the others from that.

msoffcrypto-tool made `locked.docx`.
"""

import io
import zipfile
from pathlib import Path

import pytest

from rorqual.lab import Reply
from rorqual.read.document import Document
from rorqual.read.files import reader
from rorqual.read.text import content_and_markdown, content_of
from tests.helpers import cli, links, rows

pytestmark = [pytest.mark.every_python, pytest.mark.lowest_versions]

SAMPLES = Path(__file__).with_name("samples")
NAMESPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{urn}:1.0"'
    for name, urn in {**{name: name for name in ("office", "text", "table", "presentation")}, "draw": "drawing"}.items()
)


def sample(name):
    return (SAMPLES / name).read_bytes()


def document(body, media_type=None):
    return Document("http://site.test/files/get", body, media_type)


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return file.getvalue()


def changed(name, parts):
    with zipfile.ZipFile(SAMPLES / name) as package:
        return zipped({each: package.read(each) for each in package.namelist()} | parts)


def open_document(kind, body, prolog=""):
    content = f'{prolog}<office:document-content {NAMESPACES} xmlns:xlink="http://www.w3.org/1999/xlink"><office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>'
    return zipped({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content, "META-INF/manifest.xml": "<manifest/>"})  # fmt: skip


def sheet(*rows):
    """Each row is how often it repeats, how often its cell does, and the cell's text."""
    row = '<table:table-row table:number-rows-repeated="{}"><table:table-cell table:number-columns-repeated="{}"><text:p>{}</text:p></table:table-cell></table:table-row>'
    written = "".join(row.format(*each) for each in rows).replace("<text:p></text:p>", "")
    return open_document("spreadsheet", f"<table:table>{written}</table:table>")


def workbook(*places):
    cells = "".join(f'<row r="{y}"><c r="{x}{y}"><v>{y}</v></c></row>' for x, y in places)
    part = f'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>{cells}</sheetData></worksheet>'
    return changed("counts.xlsx", {"xl/worksheets/sheet1.xml": part})


@pytest.mark.parametrize("ending", ["docx", "odt", "pptx", "epub", "rtf"])
def test_headings_lists_tables_and_links(ending):
    content, markdown = content_and_markdown(document(sample(f"report.{ending}")))
    assert content.title == ("Feeding" if ending == "rtf" else "Whale report")
    assert {"Feeding", "Song"} <= set(content.headings)
    assert {"Pygmy", "Blue 30"} <= set(content.text.splitlines())
    assert "A note with a link." in content.text
    assert ("http://site.test/krill", "krill") in content.anchors
    assert "**lunge** at [krill](http://site.test/krill#swarm)" in markdown
    assert ("[fish](http://site.test/files/fish.html)" in markdown) == (ending != "epub")
    for block in ("# Feeding\n", "- Blue\n  - Pygmy\n- Fin", "| Kind | Metres |\n| --- | --- |\n| Blue | 30 |"):
        assert block in markdown.replace("**", "")


@pytest.mark.parametrize("ending", ["xlsx", "ods", "xls"])
def test_sheets_are_tables_under_their_names(ending):
    content, markdown = content_and_markdown(document(sample(f"counts.{ending}")))
    assert content.title == ("North" if ending == "xls" else "Counts")
    assert content.text == "North\nKind Seen Day\nBlue 3.5 2024-01-02\nFin\nSouth\nNone"
    assert markdown.startswith("## North\n\n| Kind | Seen | Day |\n| --- | --- | --- |\n| Blue | 3.5 | 2024-01-02 |")


def test_slides_and_text_that_looks_like_markup():
    frame = '<draw:frame presentation:class="{}"><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>'
    text = '&lt;script&gt;*a* <text:a xlink:href="javascript:b()">b</text:a> <text:a xlink:href="../c">c</text:a>'
    slide = f"<draw:page>{frame.format('title', 'Baleen')}{frame.format('subtitle', text)}</draw:page>"
    content, markdown = content_and_markdown(document(open_document("presentation", slide)))
    assert (content.title, content.text) == ("Baleen", "Baleen\n<script>*a* b c")
    assert markdown == "## Baleen\n\n\\<script>\\*a\\* b [c](http://site.test/files/c)"


def test_the_content_decides_and_not_the_label():
    for label in ("text/html", "text/plain", "application/zip", "application/pdf", "application/xml"):
        assert content_and_markdown(document(sample("report.docx"), label), "main")[0].title == "Whale report"
    assert content_of(document(b"<html><p>Log in", "application/msword")).text == "Log in"
    for parts in ({"a.txt": "a"}, {"[Content_Types].xml": "<Types/>"}, {"a.docx": sample("report.docx")}):
        assert content_of(document(zipped(parts), "application/epub+zip")) is None


def test_empty_space_in_a_sheet_costs_nothing():
    assert content_of(document(workbook(("XFD", 1048576)))).text == "North\n1048576\nSouth\nNone"
    assert "| 1 |  |\n| --- | --- |\n|  | 900 |" in content_and_markdown(document(workbook(("A", 1), ("Z", 900))))[1]
    assert content_of(document(sheet((1, 2, "a"), (1_048_575, 16_384, "")))).text == "a a"


def test_bombs_are_refused_with_a_reason(caplog):
    for body in (workbook(("A", 1), ("XFD", 1048576)), sheet((1_000_000, 1, "a")), sheet((1, 10**30, "a"))):
        caplog.clear()
        assert content_of(document(body)) is None
        assert "has no text, as the document is too large" in caplog.text


def test_entities_are_neither_expanded_nor_fetched(tmp_path):
    (tmp_path / "secret").write_text("password")
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    prolog = f'<!DOCTYPE d [<!ENTITY e0 "ha">{entities}<!ENTITY file SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    title = f'{prolog}<d xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>&e9;&file;</dc:title></d>'
    for body in (
        open_document("text", "<text:p>&e9;&file;</text:p>", prolog),
        changed("report.odt", {"meta.xml": title}),
    ):
        found = str(content_of(document(body)))
        assert "haha" not in found and "password" not in found


def test_a_document_that_takes_too_long_costs_only_itself(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(reader, "MAX_SECONDS", 0.01)
        assert content_of(document(sheet((100_000, 5, "a")))) is None
    assert content_of(document(sample("report.odt"))).title == "Whale report"


def test_documents_are_followed_checked_exported_and_found(serve, crawl):
    link = '<Relationships><Relationship Type="x/hyperlink" TargetMode="External" Target="from-cell"/></Relationships>'
    locked = bytearray(sample("report.docx"))
    locked[locked.rindex(b"PK\1\2") + 8] |= 1
    files = {
        "report": sample("report.odt"),
        "counts": changed("counts.xlsx", {"xl/worksheets/_rels/sheet1.xml.rels": link}),
        "cut": sample("report.docx")[:300],
        "locked": bytes(locked),
        "encrypted": sample("locked.docx"),
        "bomb": changed("report.docx", {"word/document.xml": b" " * 3_000_000}),
        "plain.zip": zipped({"a.txt": "a"}),
    }
    routes = {f"/{name}": Reply(body, content_type="application/octet-stream") for name, body in files.items()}
    routes["/report"] = Reply(files["report"], content_type="application/vnd.oasis.opendocument.text")
    site = serve({"/": links(*files), "/fish.html": "Herring", "/from-cell": "Tally", **routes})
    collection = crawl(site.url, max_decoded_size=2_000_000)
    assert sorted(site.asked) == sorted([*site.routes, "/fin"])
    pages = {name: collection.page(site / name) for name in files}
    assert {name: (page.outcome, page.detail) for name, page in pages.items()} == {
        **dict.fromkeys(("report", "counts", "plain.zip"), ("fetched", None)),
        "cut": ("fetched", "the document is damaged or cut off"),
        **dict.fromkeys(("locked", "encrypted"), ("fetched", "the document needs a password")),
        "bomb": ("reader-error", "the document unpacks to more than 2,000,000 bytes"),
    }
    exported = {row["url"]: row for row in rows(cli("export", "pages", "--text"))}
    assert (exported[site / "counts"]["title"], exported[site / "cut"]["text"]) == ("Counts", None)
    assert [(hit.url, hit.title) for hit in collection.search("pygmy type:odt")] == [(site / "report", "Whale report")]
    broken = collection.audit().findings(rule="broken-link")
    assert [(finding.url, finding.pages) for finding in broken] == [(site / "fin", [site / "report"])]
