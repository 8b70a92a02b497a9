from pathlib import Path

import rorqual
from rorqual.engine.capture.decoding import Decoded
from rorqual.engine.capture.file_links import with_file_links
from rorqual.lab import Reply
from rorqual.model.records import Capture
from rorqual.read.document import Document
from rorqual.read.files import reader
from tests.helpers import links, outcomes, warc_files
from tests.support.pdf import pdf_of


def linking(*uris, content_type="application/pdf"):
    return Reply(pdf_of("One", "Two", actions=[f"/S/URI/URI({uri})" for uri in uris]), content_type=content_type)


def test_links_in_pdfs_are_followed_and_an_import_or_a_rebuild_gives_the_same(serve, crawl):
    site = serve(
        {
            "/": links("files/a.pdf", "bad.pdf", "get?id=1") + '<embed src="shown.pdf">',
            "/files/a.pdf": linking("near#part", "/gone", "mailto:a@site.test", "www.site.test/x", "", "/logout"),
            "/bad.pdf": Reply(b"%PDF-1.4\nnothing", content_type="application/pdf"),
            "/get?id=1": Reply(pdf_of("", actions=["/S/GoToR/F(other.pdf)/D[0/Fit]", "/S/GoTo/D[0/Fit]", ""])),
            "/shown.pdf": linking("behind"),
            "/other.pdf": linking("last", content_type="application/octet-stream"),
            **dict.fromkeys(("/files/near", "/behind", "/last"), "page"),
        }
    )
    collection = crawl(site.url)
    assert sorted(site.asked) == sorted([*site.routes, "/gone"])
    assert set(outcomes(collection).values()) == {"fetched"}
    found = set(collection.links())
    assert (site / "files/a.pdf", "http://www.site.test/x") in {link[:2] for link in found}
    collection.close()

    rorqual.import_archives(warc_files(), "imported", workers=1)
    for path in Path("crawl").glob("catalog.sqlite*"):
        path.unlink()
    rorqual.rebuild_catalog("crawl", workers=1)
    for directory in ("imported", "crawl"):
        with rorqual.Collection(directory) as again:
            assert set(again.links()) == found


def test_more_pdfs_than_may_wait_are_all_read(serve, crawl):
    site = serve({"/": links(*(f"{n}.pdf" for n in range(150)))}, linking("/0.pdf"))
    assert sum(bool(page.links) for page in crawl(site.url, soft_404s=False).pages(ok=True)) == 151


def test_a_pdf_that_hangs_costs_only_its_own_links(monkeypatch):
    def read(*pages):
        document = Document("http://site.test/a.pdf", pdf_of(*pages, actions=["/S/URI/URI(b)"]))
        decoded = with_file_links(Decoded(None, Capture(document.url, "page", 0, "fetched"), document=document))
        return decoded.capture.outcome, decoded.document.file_links

    with monkeypatch.context() as patch:
        patch.setattr(reader, "MAX_SECONDS", 0.05)
        assert read(b"BT/F 9 Tf(a)Tj ET " * 3_000_000) == ("reader-error", ())
    assert read("Quick") == ("fetched", ("b",))
