"""FTP, gopher and news from end to end, on other people's servers."""

import itertools
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import rorqual
from tests.helpers import assert_archive_is_valid, cli, links, warc_files, warc_records
from tests.support.protocol_servers import ftp_server, gopher_server, news_server, scripted

TWICE = b"The same words stand in two files, and there are enough of them to be worth sharing.\n"
ARTICLES = [
    ({"sci.whales": 1}, b"Message-ID: <old@x>\nSubject: Oldest\n\n.a dot\n.\nSee http://127.0.0.1:9/krill.\n"),
    (
        {"sci.whales": 5_000_000, "sci.krill": 1},
        b"Message-ID: <both/$%?@x>\nSubject: =?utf-8?q?Bl=C3=A5hval?=\n\nBoth\n",
    ),
    ({"sci.whales": 5_000_001}, b"Message-ID: <shy@x>\nSubject: Shy\nX-No-Archive: Yes\n\nunrepeatable\n"),
    ({"sci.whales": 5_000_002}, b"Message-ID: <brief@x>\nSubject: Brief\n\nSoon expired\n"),
    ({"rec.other": 1}, b"Message-ID: <other@x>\nSubject: Other\n\nElsewhere\n"),
]


def tree(root, files):
    for name, content in files.items():
        (path := Path(root, os.fsdecode(name))).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        os.utime(path, (1e9, 1e9))
    return Path(root).absolute()


def states(collection, root):
    pages = (page for page in collection.pages() if page.url.startswith(root) and page.role != "robots")
    return {page.url[len(root) :]: page.status if page.outcome == "fetched" else page.outcome for page in pages}


def facts(collection):
    return {
        page.url: (page.status, page.content_type, page.title, page.location, page.body, page.links)
        for page in collection.pages()
        if page.warc
    }


@pytest.mark.slow
@pytest.mark.on_both
def test_three_protocols_through_a_collections_life(crawl, closing, tmp_path):
    files = tree(
        "ftp",
        {
            "robots.txt": b"User-agent: *\nDisallow: /pub/private\n",
            "outside.txt": b"no",
            "pub/README": TWICE,
            "pub/a b/copy #1?.txt": TWICE,
            "pub/a b/page.html": b"<title>Baleen</title><a href=../missing>x</a><a href=/outside.txt>y</a>",
            "pub/private/x": b"no",
            "pub/going.bin": b"\0\1",
        },
    )
    (files / "pub/a b/up").symlink_to("..")
    menu = b"Whale facts\n0Sizes\tsizes.txt\n0Lost\tlost.txt\n7Search\t/find\n1Shut\t/docs/shut\n1Up\t/other\nhWeb\tURL:http://127.0.0.1:9/\n"
    holes = {
        "docs/gophermap": menu,
        "docs/sizes.txt": b"Thirty metres\n",
        "robots.txt": b"Disallow: /docs/shut\n",
    }
    ftp, _ = closing(ftp_server(files))
    gopher = closing(gopher_server(tree("gopher", holes)))
    news, expire = closing(news_server(ARTICLES))

    collection = crawl([ftp + "pub", gopher + "1/docs", news.replace("nntp:", "news:") + "sci.*"])
    assert states(collection, ftp) == {
        **dict.fromkeys(["pub/", "pub/README", "pub/a%20b/", "pub/a%20b/copy%20%231%3F.txt"], 200),
        "pub/a%20b/page.html": 200,
        "pub/going.bin": 200,
        "pub": 301,
        "pub/a%20b/up/": 301,
        "pub/missing": 404,
        "pub/private/": "disallowed",
    }
    assert states(collection, gopher) == {
        "1/docs": 200,
        "0/docs/sizes.txt": 200,
        "0/docs/lost.txt": 404,
        "1/docs/shut": "disallowed",
    }
    assert states(collection, news) == {
        **dict.fromkeys(["sci.*", "sci.whales", "sci.whales?page=1", "sci.krill", "old@x", "brief@x"], 200),
        "both%2F$%25%3F@x": 200,
        "shy@x": "no-archive",
    }
    pages = {page.url: page for page in collection.pages(ok=True)}
    assert pages[news + "old@x"].content.text == ".a dot\n.\nSee http://127.0.0.1:9/krill."
    assert pages[news + "old@x"].depth == pages[news + "brief@x"].depth
    assert pages[news + "both%2F$%25%3F@x"].title == "Blåhval"
    assert (pages[ftp + "pub/README"].title, pages[ftp + "pub/README"].content_type) == ("README", "text/plain")
    assert "Thirty metres" in pages[gopher + "0/docs/sizes.txt"].content.text
    assert (gopher + "0/docs/sizes.txt", "Sizes") in pages[gopher + "1/docs"].content.anchors
    assert "http://127.0.0.1:9/" in [link.target for link in pages[gopher + "1/docs"].links]
    found = [collection.search(words)[0].url for words in ("thirty metres", "baleen", "blåhval type:rfc822")]
    assert found == [gopher + "0/docs/sizes.txt", ftp + "pub/a%20b/page.html", news + "both%2F$%25%3F@x"]
    assert collection.why(ftp + "outside.txt").outcome == "out-of-scope"
    assert "Disallow: /docs/shut" in collection.why(gopher + "0/docs/shut/x").notes[0]
    assert [record.block for record in warc_records(type="resource", url=ftp + "pub/README")] == [TWICE]
    assert not any(b"unrepeatable" in record.block for record in warc_records())

    (files / "pub/going.bin").unlink()
    tree(files, {"pub/new.txt": b"new"})
    expire(3)
    rorqual.recrawl("crawl", all=True, workers=1)
    changes = {page.url: page.change for page in collection.pages()}
    assert {url for url in changes if changes[url] == "gone"} == {ftp + "pub/going.bin", news + "brief@x"}
    assert changes[ftp + "pub/new.txt"] == "new"
    unasked = {record.url for record in warc_records() if record.fields.get("Rorqual-Status") == "304"}
    assert {ftp + "pub/README", news + "old@x"} <= unasked

    cli("forget", ftp + "pub/README", "--purge")
    assert [record.block for record in warc_records(type="resource", url=ftp + "pub/a%20b/copy%20%231%3F.txt")] == [
        TWICE
    ]
    assert_archive_is_valid()
    before = facts(collection)
    cli("export", "warc", "-o", "out.warc.gz")
    cli("import", "out.warc.gz", "-d", "imported")
    assert facts(closing(rorqual.Collection("imported"))) == before
    Path("rebuilt/archive").mkdir(parents=True)
    for path in warc_files():
        shutil.copy(path, "rebuilt/archive")
    cli("import", "--rebuild", "-d", "rebuilt")
    assert facts(closing(rorqual.Collection("rebuilt"))) == before


def test_an_old_ftp_server_is_crawled_politely_with_a_login(crawl, closing):
    files = tree("ftp", {"d/one.txt": b"1", "café.txt": b"2", "big": b"x" * 5000, "skipped.png": b"\x89PNG"})
    (files / "link").symlink_to("d")
    (files / "d/up").symlink_to("..")
    # Nobody listens at the address that it names for data.
    options = {"without": ("MLSD", "MLST", "EPSV"), "masquerade_address": "127.0.0.2", "encoding": "latin-1"}
    url, log = closing(ftp_server(files, login=("ahab", "pequod"), **options))
    seeds = [url.replace("//", "//ahab:pequod@"), url + "a%0D%0ADELE%20big"]
    collection = crawl(seeds, delay=0.1, max_response_size=4000, reject=["image/*"])
    assert states(collection, url) == {
        **dict.fromkeys(["", "d/", "d/one.txt", "caf%E9.txt", "link/", "link/one.txt"], 200),
        "link": 301,
        "big": "too-large",
        "skipped.png": "media-type",
        "a%0D%0ADELE%20big": "bad-url",
    }
    assert not any("DELE" in line for _, line in log)
    transfers = [moment for moment, line in log if line.startswith(("RETR", "LIST"))]
    assert min(later - earlier for earlier, later in itertools.pairwise(transfers)) >= 0.1
    assert sum(line == "connect" for _, line in log) <= 3  # Only a transfer that is broken off ends a connection.
    stored = [path.read_bytes() for path in Path("crawl").rglob("*") if path.is_file()]
    assert not any(b"pequod" in data for data in [*stored, *(repr(record).encode() for record in warc_records())])


def test_links_from_the_web_are_followed_only_in_scope(crawl, closing, serve):
    url, log = closing(ftp_server(tree("ftp", {"a.txt": b"a", "b.gif": b"GIF"})))
    site = serve({"/": links(url + "a.txt") + f'<img src="{url}b.gif">'})
    collection = crawl(site.url)
    assert not log
    assert {link.target for page in collection.pages(ok=True) for link in page.links} == {url + "a.txt", url + "b.gif"}
    assert states(crawl(scope="domain"), url) == {"a.txt": 200, "b.gif": 200}


def test_failures_are_words_and_passing_ones_are_retried(crawl, closing):
    tries = itertools.count()

    def news(line):
        if line == b"ARTICLE <flaky@x>":
            return b"220 0\r\nSubject: a\r\n\r\nb\r\n.\r\n" if next(tries) else b"403 Try again\r\n"
        answers = {
            b"ARTICLE <stalls@x>": b"220 0\r\nSubject: a\r\n",
            b"ARTICLE <drops@x>": None,
            b"ARTICLE <shut@x>": b"480 Log in\r\n",
            b"ARTICLE <long@x>": b"2" * 200_000,
            b"GROUP old": b"211 1 7 7 old\r\n",
            b"STAT 7": b"223 7 <flaky@x>\r\n",
            b"XOVER 7-7": b"224\r\n7\ta\tb\tc\t<flaky@x>\r\n.\r\n",
        }
        return answers.get(line, b"500 What?\r\n")

    host, _ = closing(scripted(b"201 Ready\r\n", news))
    stranger, heard = closing(scripted(b"SSH-2.0\r\n", lambda line: None))
    root = f"nntp://{host}/"
    wanted = {"stalls@x": "timeout", "drops@x": "disconnected", "shut@x": 401}
    wanted |= {"long@x": "headers-too-large", "old": 200, "old/7": 301, "a%20b": "bad-url"}
    collection = crawl([*(root + name for name in wanted), f"nntp://{stranger}/"], timeout=0.5, retries=1)
    assert states(collection, root) == wanted | {"flaky@x": 200}
    assert (states(collection, f"nntp://{stranger}/"), heard) == ({"": "protocol-error"}, [])


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("wget"), reason="needs wget")
def test_wgets_ftp_records_are_imported(closing):
    url, _ = closing(ftp_server(tree("ftp", {"notes.txt": TWICE})))
    subprocess.run(["wget", "-q", "--no-proxy", "--warc-file=wget", url + "notes.txt"], check=True, timeout=30)
    cli("import", "wget.warc.gz")
    (page,) = closing(rorqual.Collection("crawl")).pages(ok=True)
    assert (page.url, page.content_type, page.body) == (url + "notes.txt", "text/plain", TWICE)
