import gzip
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rorqual
from rorqual.read.soif import SoifError, objects_in, soif_object
from tests.helpers import cli, links, rows

HARVEST = b"""\
@DELETE { }
@REFRESH { }
@UPDATE {
@FILE { http://www.example.ac.uk/~ann/
Update-Time{9}:\t820454400
Type{4}:\tHTML
title{4}:\tCaf\xe9
Author-1{3}:\tAnn
Author-2{3}:\tBob
Partial-Text{16}:\tone }
@FILE { tw
url-references{14}:\tcv.html
../bob
}
@DOCUMENT { -
}
}
"""


@given(st.text("{}@:a1/?"), st.lists(st.text(min_size=1), max_size=4))
def test_any_url_and_any_value_come_back(target, values):
    url = f"http://example.org/?{target}"
    written = soif_object(url, ((f"Name{n}", value) for n, value in enumerate(values)))
    assert [(each.url, list(each.attributes.values())) for each in objects_in(written * 2)] == [(url, values)] * 2


def test_an_object_without_attributes_may_end_right_after_its_url():
    found = objects_in(b"@DELETE {\n@FILE { http://a.test/1}\n@FILE { http://a.test/2}}\n@FILE { http://a.test/3}")
    assert [(each.url[-2:], each.group) for each in found] == [("/1", "DELETE"), ("/2", "DELETE"), ("/3", "UPDATE")]


@pytest.mark.parametrize(
    "saved", [bytes, lambda data: data.replace(b"\n", b"\r\n"), lambda data: b"\xef\xbb\xbf\n" + data, gzip.compress]
)
def test_a_gatherers_file_is_imported_however_it_was_saved(saved):
    Path("old.soif").write_bytes(saved(HARVEST))
    result = rorqual.import_soif("old.soif")
    assert (result.added, result.invalid, rorqual.import_soif("old.soif").updated) == (1, 1, 0)
    with rorqual.Collection() as collection:
        [page] = collection.pages(ok=True)
        assert (page.title, page.time[:10], page.content_type) == ("Café", "1996-01-01", "text/html")
        assert page.content.text == "one }\n@FILE { tw\nAnn Bob"
        assert [link.target for link in page.links] == [page.url + "cv.html", "http://www.example.ac.uk/bob"]
    assert rorqual.drop_source("old.soif").removed == 1


@pytest.mark.parametrize("damage", [(b"{4}:\tHTML", b"{2}:\tHTML"), (b"{14}", b"{9999}"), (b"@DOC", b"DOC")])
def test_damage_is_named_and_changes_nothing(damage):
    Path("old.soif").write_bytes(HARVEST.replace(*damage))
    with pytest.raises(SoifError):
        list(objects_in(HARVEST.replace(*damage)))
    with pytest.raises(rorqual.UsageError, match=r"not valid SOIF: .* byte \d+"):
        rorqual.import_soif("old.soif")
    assert not Path("crawl").exists()


def test_an_export_imports_as_the_same_documents(serve, crawl):
    home = "<title>Höme\xa0page\u3000one</title><h1>Head\u2028on</h1><p>}\n@FILE { x"
    site = serve({"/": home + links("a?q={x}&r={y}", "gone"), "/a?q={x}&r={y}": "<p>A"})
    collection = crawl(site.url)
    cli("export", "soif", "-o", "all.soif.gz")
    assert rows(cli("import", "all.soif.gz", "-d", "copy", "--json"))[0]["added"] == 2

    def documents(pages):
        return {(page.url, page.title, page.digest, page.content.text, page.content.headings) for page in pages}

    with rorqual.Collection("copy") as copy:
        assert documents(copy.pages(ok=True)) == documents(collection.pages(ok=True))
