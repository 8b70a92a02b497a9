import pytest

from rorqual.model.errors import UsageError
from rorqual.policy.urls import site_of, typed_url

pytestmark = [pytest.mark.every_python, pytest.mark.lowest_versions]


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("example.org", "http://example.org/"),
        (" EXAMPLE.org:8080/A b#c ", "http://example.org:8080/A%20b"),
        ("localhost:8000", "http://localhost:8000/"),
        ("HTTPS://bücher.example:443", "https://xn--bcher-kva.example/"),
        ("//example.org/x", "http://example.org/x"),
    ],
)
def test_typed_urls(typed, url):
    assert typed_url(typed) == (url, None)


@pytest.mark.parametrize(
    "typed", ["", "file:///etc/passwd", "htp://x.org", "./site", "/var/www", "two words", "me@example.org"]
)
def test_what_is_no_url_is_refused(typed):
    with pytest.raises(UsageError):
        typed_url(typed)


def test_sites():
    hosts = ["a.b.ox.ac.uk", "ann.github.io", "www.example.org:81", "10.0.0.1:81", "[::1]:81"]
    assert list(map(site_of, hosts)) == ["ox.ac.uk", "ann.github.io", "example.org", "10.0.0.1", "::1"]
