"""Refused links to hosts that no worker owns."""

from tests.helpers import links

ELSEWHERE = "http://elsewhere.invalid/"


def test_each_has_its_best_way_and_its_reason_whichever_commit_met_it(serve, crawl):
    site = serve(
        {
            "/": links("a", ELSEWHERE + "twice") + f"<img src={ELSEWHERE}both>",
            "/a": links("b", ELSEWHERE + "twice", ELSEWHERE + "both"),
            "/b": links(ELSEWHERE + "deep"),
        }
    )
    collection = crawl(site.url, assets=False, delay=0.3)
    rows = [collection.why(ELSEWHERE + name) for name in ("twice", "both", "deep")]
    assert [(row.outcome, row.path[-2].url) for row in rows] == [
        ("out-of-scope", site.url),
        ("out-of-scope", site / "a"),
        ("out-of-scope", site / "b"),
    ]
    assert collection.status().refused == {"out-of-scope": 3}
