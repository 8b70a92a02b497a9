from hypothesis import example, given
from hypothesis import strategies as st

from rorqual.engine.worker.hosts.queue import HostQueue
from rorqual.model.records import Entry


@example([(0, 1), (1, 0), (2, 1), None, None, (0, 1), None])  # Queued again, it does not get its old place.
@given(st.lists(st.one_of(st.none(), st.tuples(st.integers(0, 12), st.integers(0, 5)))))
def test_a_small_window_on_the_queue_gives_the_order_of_the_whole(steps):
    """A step takes the first entry, or adds one or changes its rank."""
    queue = HostQueue()
    on_disk = {}
    for number, step in enumerate(steps):
        if step:
            entry = on_disk.setdefault(step[0], Entry(str(step[0]), "page", "link", 0, 0, None, sequence=number))
            entry.rank = step[1]
            queue.put(entry)
            continue
        ordered = sorted(on_disk.values(), key=lambda entry: (entry.rank, entry.sequence))
        if not queue.entries:
            queue.load(ordered[:3], ordered[2] if len(ordered) >= 3 else None)
        elif len(queue.entries) > 4:
            queue.shorten(3)
        assert queue.first(0) is next(iter(ordered), None)
        if ordered:
            queue.remove(on_disk.pop(int(ordered[0].url)))
