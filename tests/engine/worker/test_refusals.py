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


def test_many_at_once_are_all_kept_and_a_wider_scope_fetches_them(serve, crawl):
    names = [f"p{number}" for number in range(75)] + ["long" * 200]
    other = serve(dict.fromkeys((f"/{name}" for name in names), "<p>Outside"))
    targets = [other / name for name in names]
    site = serve({"/": links("/", "inner", *targets) + "<img src=inner><img src=logo.png>", "/inner": "<p>Inside"})
    collection = crawl(site.url, scope="page", assets=False)
    assert collection.status().refused == {"out-of-scope": 77, "no-assets": 1}
    for url in (targets[0], targets[-1], site / "inner"):
        assert [step.url for step in collection.why(url).path] == [site.url, url]
    assert collection.why(site.url).outcome == "fetched"
    collection = crawl(site.url, scope="any")
    assert {collection.why(url).outcome for url in (*targets, site / "inner")} == {"fetched"}
