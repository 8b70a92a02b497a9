"""Small versions of benchmarks/history.py, on a part of the PostgreSQL manual."""

import pytest

from benchmarks import history, manuals

pytestmark = [
    pytest.mark.skipif(not manuals.is_installed(), reason=f"needs Debian's {manuals.PACKAGES}"),
    pytest.mark.slow,
]


@pytest.fixture
def site(tmp_path):
    """Every tenth page, with an index of them. Their own links lead out of the scope, so none is a 404."""
    folder = tmp_path / "part"
    folder.mkdir()
    pages = [page for page in sorted(manuals.MANUALS["postgresql"].glob("*.html"))[::10] if page.name != "index.html"]
    for page in pages:
        (folder / page.name).write_bytes(page.read_bytes().replace(b"<head>", b'<head><base href="/rest/">'))
    (folder / "index.html").write_text("".join(f'<a href="{page.name}">page</a>' for page in pages))
    return folder


def test_a_recrawl_of_an_unchanged_site_moves_under_a_twentieth_of_the_bytes(site, tmp_path):
    found = history.traffic(site, tmp_path)
    assert found["unchanged"] > 100
    assert 0 < found["sent"] < found["both_ways"] < 0.05


def test_the_graph_of_ten_recrawls_takes_under_a_fifth_of_ten_copies(site, tmp_path):
    found = history.space(site, tmp_path)
    assert 0.13 < found["sets_alone"] < found["ratio"] < 0.2  # One copy and ten changes of 5% make about 0.15.
