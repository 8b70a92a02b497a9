import re
from pathlib import Path
from urllib.parse import unquote

from rorqual.lab import Reply
from rorqual.lab.messages import redirect
from tests.helpers import ask, links, warc_files
from tests.support.pdf import pdf_of


def mirrored_links(collection):
    collection.export_mirror("mirror")
    (home,) = Path("mirror").glob("*/index.html")
    return home.parent, list(map(unquote, re.findall('<a href="([^"]*)"', home.read_text())))


def test_a_fragment_survives_a_redirect(serve, crawl, served):
    refresh = '<meta http-equiv="refresh" content="{}; url={}">'.format
    script = '<script>location.replace("new.html" + location.hash)</script>'
    routes = {
        "/moved": redirect("/new.html"),
        "/merged": redirect("/moved#named"),
        "/stub": script + refresh(0, "new.html"),
        "/fallback": f"{script}<noscript>{refresh(0, 'new.html')}</noscript>",
        "/header": Reply(headers={"Refresh": "0;url=/new.html#named"}),
        "/slide.html": refresh(10, "new.html"),
        "/full.html": f"<script>show(location.hash)</script><noscript>{refresh(0, 'new.html')}</noscript>",
        "/dead.html": refresh(0, "gone"),
    }
    site = serve(routes | {"/": links(*(f"{path}#part" for path in routes), "merged"), "/new.html": "New"})
    assert mirrored_links(crawl(site.url))[1] == [
        *("new.html#part", "new.html#named", "new.html#part", "new.html#part", "new.html#named"),
        *("slide.html#part", "full.html#part", "dead.html#part", "new.html#named"),
    ]
    assert ask(f"{served()}replay/2999/{site / 'merged'}").headers["location"].endswith("/moved#named")


def test_a_download_is_named_for_what_it_is(serve, crawl):
    def download(body, disposition=None, content_type="application/octet-stream"):
        return Reply(
            body, content_type=content_type, headers={"Content-Disposition": disposition} if disposition else {}
        )

    cases = {
        "get.php?id=1": ("Plan~.docx", download(b"PK\3\4", 'attachment; filename="Plan.docx"')),
        "get.php?id=2": ("Café~.csv", download(b"a<b", "attachment; filename*=UTF-8''Caf%C3%A9.csv", "text/html")),
        "get.php?id=3": ("get-php-id-3~.pdf", download(pdf_of("Text"))),
        "get.php?id=4": ("get-php-id-4~.zip", download(b"PK\3\4", content_type="application/x-download")),
        "get.php?id=5": ("get-php-id-5~.bin", download(b"<script>", "attachment; filename=page.html")),
        "get.php?id=6": ("up~.tar.gz", download(b"data", 'attachment; filename="../../up.tar.gz"')),
        "get.php?id=7": ("get-php-id-7~.epub", download(b"PK\3\4", content_type="application/epub+zip")),
        "get.php?id=8": ("get-php-id-8~.pdf", download(pdf_of("Text"), content_type="text/html")),
        "Tool-1.tar.gz": ("Tool-1-tar-gz~.tar.gz", download(b"\x1f\x8b", content_type="application/gzip")),
        "tool.jar": ("tool.jar", download(b"PK\3\4")),
        "notes.txt": ("notes.txt", download(b"Notes", "inline; filename=notes.txt", "text/plain")),
    }
    site = serve({"/": links(*cases)} | {f"/{target}": reply for target, (_, reply) in cases.items()})
    folder, names = mirrored_links(crawl(site.url))
    assert [re.sub(r"~\w+", "~", name) for name in names] == [name for name, _ in cases.values()]
    assert [(folder / name).read_bytes() for name in names] == [reply.body for _, reply in cases.values()]


def test_a_download_whose_record_is_lost_keeps_its_earlier_file(serve, crawl):
    named = Reply(b"data", content_type="text/csv", headers={"Content-Disposition": "attachment; filename=a.csv"})
    site = serve({"/": links("get?id=1"), "/get?id=1": named})
    collection = crawl(site.url)
    folder, (name,) = mirrored_links(collection)
    with warc_files()[0].open("r+b") as file:
        file.seek(collection.page(site / "get?id=1").offset)
        file.write(bytes(20))
    assert collection.export_mirror("mirror").damaged == [site / "get?id=1"]
    assert (folder / name).read_bytes() == b"data"
