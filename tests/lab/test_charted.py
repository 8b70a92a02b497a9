from collections import Counter

import pytest

from rorqual.experiments import Trial, focus, orders
from rorqual.lab.charted import retrieval
from rorqual.lab.folder_site import FolderSite
from rorqual.lab.skewed import SkewedWeb
from rorqual.model.errors import UsageError
from tests.helpers import links


def test_retrieval_after_each_page():
    assert retrieval(["a", "x"], {"a", "b", "c"}) == [(1, 1 / 3, 0.5), (0.5, 1 / 3, 0.4)]


def test_the_skewed_web_is_skewed():
    with SkewedWeb(1, 1000) as web:
        backlinks = sorted(Counter(target for targets in web.links.values() for target in targets).values())
        sizes = Counter(url.rpartition("/")[0] for url in web.links).values()
        assert backlinks[-1] > 10 * backlinks[len(backlinks) // 2]
        assert max(sizes) > 10 * min(sizes)
        assert sum(web.page_ranks().values()) == pytest.approx(1)


def test_a_folder_has_the_parts_that_its_up_links_give(tmp_path):
    up = '<a accesskey="u" href="{}">Up</a>'.format
    pages = {
        "index": links("one.html#top", "missing.html"),
        "one": f"<title>Part I. Whales</title>{up('index.html')}{links('two.html')}",
        "two": up("one.html"),
        "orphan": up("one.html"),
    }
    for name, content in pages.items():
        (tmp_path / f"{name}.html").write_text(content)
    with FolderSite(tmp_path) as site:
        assert [(part.name, part.words, len(part.pages)) for part in site.parts()] == [("one.html", "Whales", 2)]
    with pytest.raises(UsageError, match="no link"):
        focus.run(Trial(site=tmp_path, parts=("orphan.html",)))


def test_a_focused_crawl_harvests_three_times_as_much(monkeypatch):
    monkeypatch.setattr(focus, "_SYNTHETIC_TOPICS", 1)
    findings = focus.run(Trial(pages=500))
    *_, focused, plain, _ = findings.tables[0].rows[0]
    assert focused >= 3 * max(1, plain)
    assert findings.html().count("<polyline") == 6


def test_opic_lies_between_random_and_omniscient(monkeypatch):
    monkeypatch.setattr(orders, "_ORDERS", ("opic",))
    gathered, times = orders.run(Trial(pages=200)).tables
    means = {row[0]: row[-1] for row in gathered.rows}
    assert means["random"] < means["opic"] < means["omniscient"]
    assert [row[0] for row in times.rows] == ["opic"]
