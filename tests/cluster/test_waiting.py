"""A worker that waits for a crawl."""

import rorqual
from rorqual.jobs.crawl import joining
from rorqual.store.storage import Location, Storage


def test_it_keeps_one_connection(places, monkeypatch):
    Storage(location := Location("crawl", places()["catalog"]), create=True).close()
    opened = []
    rests = []

    def rest(seconds):
        rests.append(seconds)
        if len(rests) == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(joining, "Storage", lambda place: opened.append(place) or Storage(place))
    monkeypatch.setattr(joining, "time", type("Clock", (), {"sleep": rest, "monotonic": float}))
    assert rorqual.work(location.catalog, wait=True).stop_reason == "left"
    assert (len(opened), len(rests)) == (1, 5)
