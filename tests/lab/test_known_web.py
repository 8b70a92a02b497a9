from collections import Counter

import pytest

from rorqual.experiments import Variation, focus
from rorqual.lab.folder_site import FolderSite
from rorqual.lab.known_web import retrieval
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
        focus.run(Variation(site=tmp_path, parts=("orphan.html",)))


def test_a_folders_files_are_spelt_as_a_browser_asks_for_them(tmp_path):
    names = ["c++.html", "a b.html", "é.html", "old.html.gz"]
    for name in ("index.html", *names):
        (tmp_path / name).write_text(links(*names), "utf-8")
    with FolderSite(tmp_path) as site:
        assert [url.rpartition("/")[2] for url in site.links[site.seeds[0]]] == [
            "c++.html",
            "a%20b.html",
            "%C3%A9.html",
        ]
