import pytest

from rorqual.views.indexes.search.labels import labels_of, wanted_labels

pytestmark = pytest.mark.every_python


@pytest.mark.parametrize(
    ("url", "site", "matches"),
    [
        ("https://www.cs.ox.ac.uk/a", "AC.uk", True),
        ("https://www.cs.ox.ac.uk/a", "*.ox.ac.uk", True),
        ("https://fox.ac.uk/a", "ox.ac.uk", False),
        ("http://a.example.org:8080/x/y?z", "example.org:8080/x/", True),
        ("http://example.org/x", "example.org:8080", False),
        ("http://xn--bcher-kva.example/", "bücher.example", True),
        ("http://[::1]:81/", "[::1]", True),
        ("http://[::1]/", "[::1]", True),
        ("ftp://ftp.example.org/pub/a.txt", "example.org/pub", True),
        ("gopher://example.org:7070/1/menu", "gopher://example.org:7070", True),
        ("nntp://news.example.org/comp.lang/12", "news.example.org/comp.lang", True),
    ],
)
def test_sites(url, site, matches):
    assert set(labels_of(url, None, None)).issuperset(wanted_labels("site", site)) == matches
