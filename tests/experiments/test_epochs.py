import itertools
from pathlib import Path

import pytest

from rorqual.experiments import epochs
from rorqual.lab.changing import ChangingWeb


@pytest.mark.on_both
def test_the_graph_of_each_epoch_is_the_true_one_and_no_other(crawl):
    with ChangingWeb(pages=30, hosts=2, links=3, change=0.25) as web:
        collection = crawl(web.seeds)
        lived = list(epochs.crawl_epochs(web, Path("crawl"), 4))
    for epoch, other in itertools.product(lived, lived):
        is_equal = [other.truth.differences(found) == 0 for found in epochs.stored(collection, epoch.ended)]
        assert is_equal == [epoch is other] * 3
    for before, after in itertools.pairwise(lived):
        assert after.not_modified > 15
        old = before.truth.edges
        new = after.truth.edges
        found = list(collection.diff(before.ended, after.ended))
        for change, edges in (("gained", new - old), ("lost", old - new)):
            assert edges and {each[1:3] for each in found if each.change == change} == edges
        assert {each.url for each in found if each.change == "gone"} == before.truth.pages - after.truth.pages
        incoming = {
            link[:2] for url in {end for _, end in old | new} for link in collection.links_in(url, at=after.ended)
        }
        assert incoming == new
