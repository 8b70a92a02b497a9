import csv
import io
import json
import zipfile
from pathlib import Path

import pytest

import rorqual
from rorqual.lab import Reply
from tests.helpers import in_process, links, outcome_in_process, warc_files
from tests.support.pdf import pdf_of

FIELDS = ("author", "published", "modified", "image", "description")
PROSE = "<p>" + "Rorquals feed by lunging at their prey with an open mouth. " * 5 + "</p>"
ADA = {"author": "Ada Lovelace", "published": "2024-03-05"}


def page(head="", body="", language="en"):
    return f'<!doctype html><html lang="{language}"><title>How whales feed | Sea</title>{head}<body>{body}{PROSE}'


def article(byline, after=""):
    return page(body=f"<article><h1>How whales feed</h1>{byline}{PROSE}</article>{after}")


def meta(name, content, attribute="name"):
    return f'<meta {attribute}="{name}" content="{content}">'


def json_ld(*nodes):
    return (
        f'<script type="application/ld+json">{json.dumps({"@context": "https://schema.org", "@graph": nodes})}</script>'
    )


def known(source, name="page.html"):
    Path(name).write_bytes(source if isinstance(source, bytes) else source.encode())
    found = rorqual.get(Path(name))
    return {field: value for field in FIELDS if (value := getattr(found, field))}


STORY = {"@type": "NewsArticle", "headline": "How whales feed", "author": "Ada Lovelace", "datePublished": "2024-03-05"}
OTHER = {
    "@type": "Article",
    "headline": "Krill",
    "url": "https://sea.example/krill",
    "author": "Bob",
    "datePublished": "2020-01-02",
}
COMMENT = '<div class="comment"><span class="author">Bob Smith</span> <time datetime="2024-04-01">1 April</time></div>'
TEASER = '<article><h2><a href="/{0}">Story {0}</a></h2><a rel=author href=/bob>Bob</a> <time datetime="2020-01-0{0}">then</time></article>'
PAGES = {
    "graph": (
        page(
            json_ld(
                {"@type": "WebSite", "description": "A site", "author": "Owner"},
                {"@type": "Comment", "author": "Bob", "datePublished": "2024-04-01"},
                OTHER,
                STORY | {"author": [{"@id": "#ada"}, {"givenName": "Al", "familyName": "O&#39;Hara"}], "image": {"@id": "#i"}},
                {"@type": "WebPage", "dateModified": "2024-03-06T10:00:00.000Z", "description": "Lunges"},
                {"@type": "Person", "@id": "#ada", "name": "Ada Lovelace"},
                {"@type": "ImageObject", "@id": "#i", "url": "https://sea.example/a.jpg"},
            )
        ),
        ADA | {"author": "Ada Lovelace; Al O'Hara", "modified": "2024-03-06T10:00:00Z", "description": "Lunges", "image": "https://sea.example/a.jpg"},
    ),
    "main entity": (page(json_ld({"@type": "WebPage", "mainEntity": STORY})), ADA),
    "list in JSON-LD": (page(json_ld(OTHER, OTHER | {"headline": "Baleen", "url": "/baleen"})), {}),
    "review of a product": (page(json_ld({"@type": "Product", "name": "Tea"}, {"@type": "Review", "author": "Bob"})), {}),
    "odd JSON-LD": (page(json_ld({"@type": ["Article", 1], "author": [None, [], {"@id": []}], "image": 3, "url": {}})), {}),
    "open graph": (
        page(
            meta("article:author", "https://social.example/ada", "property")
            + meta("article:author", "Ada Lovelace", "property")
            + meta("article:published_time", "0001-01-01T00:00:00Z", "property")
            + meta("date", "2024-03-05")
            + meta("og:image", "data:image/png;base64,AAAA", "property")
            + meta("twitter:image", "https://sea.example/a.jpg")
        ),
        ADA | {"image": "https://sea.example/a.jpg"},
    ),
    "handles": (page(meta("twitter:creator", "@ada") + meta("author", "ada@sea.example")), {}),
    "citation": (
        page(meta("citation_author", "Doe, Jane") + meta("citation_author", "Roe, R.") + meta("citation_date", "2019/5")),
        {"author": "Doe, Jane; Roe, R.", "published": "2019-05"},
    ),
    "dublin core": (page(meta("DC.Creator", "Ada Lovelace") + meta("DCTERMS.issued", "20240305")), ADA),
    "empty description": (page(meta("description", " ") + meta("description", "Full")), {"description": "Full"}),
    "microdata": (
        article(
            '<p itemprop=author itemscope itemtype="https://schema.org/Person"><b itemprop=name>Ada Lovelace</b>'
            '<i itemprop=description>A writer</i></p><meta itemprop=datePublished content="2024-03-05">'
            '<div itemscope itemtype="https://schema.org/Comment"><b itemprop=author>Bob</b></div>'
        ),
        ADA,
    ),
    "rdfa": (article('<b property="dc:creator">Ada Lovelace</b><i property="schema:datePublished" content="2024-03-05"></i>'), ADA),
    "microformats": (
        article('<a class="p-author h-card" href=/ada>Ada Lovelace</a><time class=dt-published>2024-03-05</time>', COMMENT),
        ADA,
    ),
    "rel and time": (
        article('<a rel=author href=/ada>Ada Lovelace</a> <time datetime="2024-03-05">Tuesday</time>, updated <time datetime="2024-03-07">Thursday</time>'),
        ADA | {"modified": "2024-03-07"},
    ),
    "plain byline": (article("<p>By Ada Lovelace on March 5, 2024</p>", COMMENT + TEASER.format(1)), ADA),
    "byline in a class": (article('<div class="byline">By <b>Ada Lovelace</b> | 5 March 2024</div>'), ADA),
    "wrapper named for a sidebar": (page(body='<div class="sidebar-left"><h1>How whales feed</h1><p>By Ada Lovelace, 5 March 2024</div>'), ADA),
    "foot of a manual": (article("", "<footer>Last updated on <b>Mar 07, 2024</b>.</footer>"), {"modified": "2024-03-07"}),
    "only others": (article("", COMMENT + TEASER.format(1)), {}),
    "list": (page(body="<h1>News</h1>" + TEASER.format(1) + TEASER.format(2)), {}),
    "prose": (article('<p>By default, it is off.</p><p>The next whale count will be on <time datetime="2024-05-01">1 May 2024</time>.</p>'), {}),
}  # fmt: skip


@pytest.mark.parametrize("name", PAGES)
def test_each_markup_gives_what_it_says_of_the_page_itself(name):
    source, expected = PAGES[name]
    assert known(source) == expected


@pytest.mark.lowest_versions
@pytest.mark.parametrize(
    ("language", "written", "expected"),
    [
        ("en", "2024-03-05 14:30:00 +0100", "2024-03-05T14:30:00+01:00"),
        ("en", "Tue, 05 Mar 2024 14:30:00 GMT", "2024-03-05T14:30:00Z"),
        ("en", "Tue Mar 05 14:30:00 UTC 2024", "2024-03-05"),
        ("en", "Sept. 5th, 2024 at 12:30 a.m. EDT", "2024-09-05T00:30:00-04:00"),
        ("en", "1709649000", "2024-03-05T14:30:00Z"),
        ("en", "03/25/2024", "2024-03-25"),
        ("en", "25/03/2024", "2024-03-25"),
        ("en", "May 2024", "2024-05"),
        ("en", "5. März 2024", "2024-03-05"),
        ("de", "05.03.2024, 14:30 Uhr", "2024-03-05T14:30:00"),
        ("fr", "1er août 2024 à 14h30", "2024-08-01T14:30:00"),
        ("fr", "05/03/2024", "2024-03-05"),
        ("es", "5 de marzo de 2024", "2024-03-05"),
        ("pl", "5 listopada 2024", "2024-11-05"),
        ("hr", "5. listopada 2024.", "2024-10-05"),
        ("ja", "2024年3月5日", "2024-03-05"),
        ("../x", "5 March 2024", "2024-03-05"),
        *(("en", each, None) for each in ("05/03/2024", "05/03/24", "2024-02-30", "yesterday", "0000-00-00", "0")),
        *(("en", each, None) for each in ("1970-01-01T01:00:00+01:00", "-0001-11-30T00:00:00", "9999-12-31")),
        ("", "05/03/2024", None),
    ],
)
def test_dates_are_iso_8601_and_never_guessed(language, written, expected):
    assert known(page(meta("date", written), language=language)).get("published") == expected


def test_files_give_their_properties():
    info = b"/Author(Ada Lovelace)/CreationDate(D:20240305143000+01'00')/ModDate(D:20240307)"
    expected = {"author": "Ada Lovelace", "published": "2024-03-05T14:30:00+01:00", "modified": "2024-03-07"}
    assert known(pdf_of("Whales feed.").replace(b"/Title()", info), "a.pdf") == expected
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w") as archive:
        archive.writestr(
            "[Content_Types].xml", '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>'
        )
        archive.writestr(
            "word/document.xml",
            '<document xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><body><p><r><t>Whales</t></r></p></body></document>',
        )
        archive.writestr(
            "docProps/core.xml",
            '<c xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:t="http://purl.org/dc/terms/"><dc:creator>Ada Lovelace</dc:creator>'
            "<t:created>2024-03-05T14:30:00+01:00</t:created><t:modified>2024-03-07</t:modified></c>",
        )
    assert known(package.getvalue(), "a.docx") == expected


@pytest.fixture
def site(serve):
    head = (
        json_ld(STORY | {"dateModified": "7 March 2024"})
        + meta("og:image", "/a.jpg")
        + meta("og:description", "Baleen")
    )
    story = Reply(page(head, links("/second")), headers={"ETag": '"1"'})
    return serve(
        {
            "/": lambda request: Reply(status=304) if request.attempt > 1 else story,
            "/second": page(meta("description", "") + meta("description", "Full")),
        }
    )


def test_exports_search_and_the_audit(site, crawl):
    collection = crawl(site.url, assets=False)
    expected = ADA | {"modified": "2024-03-07", "image": site / "a.jpg", "description": "Baleen"}
    lines = in_process("export", "pages", "--ok", "--format", "csv").splitlines()
    first, second = sorted(csv.DictReader(lines), key=lambda row: row["url"])
    assert expected.items() <= first.items()
    assert (second["description"], second["author"]) == ("Full", "")
    in_process("export", "markdown", "-o", "out")
    written = "".join(path.read_text() for path in Path("out").rglob("*.md"))
    assert [name for name, value in expected.items() if f'\n{name}: "{value}"\n' not in written] == []
    assert [hit.url for hit in collection.search("baleen")] == [site.url]
    assert [each.url for each in collection.audit().findings("missing-description")] == [site.url]


def test_a_page_keeps_its_fields_when_its_collection_is_closed(site, crawl):
    crawl(site.url, assets=False)
    rorqual.recrawl(all=True, workers=1)
    with rorqual.Collection("crawl") as collection:
        found = collection.page(site.url)
    assert found.capture.stands_for
    assert (found.description, found.author) == ("Baleen", "Ada Lovelace")


def test_a_damaged_record_costs_only_these_fields(site, crawl):
    collection = crawl(site.url, assets=False)
    with warc_files()[0].open("r+b") as file:
        file.seek(collection.page(site.url).offset + 30)
        file.write(b"damage")
    found = collection.page(site.url)
    assert (found.title, found.description, found.author) == ("How whales feed | Sea", None, None)
    code, printed = outcome_in_process("export", "pages", "--ok", "--no-marks")
    assert (code, len(printed.splitlines())) == (1, 2)
