"""Today's link graph and its measures, in plain Python, so that every install has them."""

from array import array
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence

from rorqual.policy.pagerank import pageranks
from rorqual.policy.urls import target_of
from rorqual.store.catalog import Catalog
from rorqual.views.indexes.overview.grouping import groups_of
from rorqual.views.pages.page_links import PageLinks


class MeasuredGraph:
    """Its nodes are numbered from 0, and are those of `rorqual graph`."""

    def __init__(self, catalog: Catalog) -> None:
        numbers: dict[str, int] = {}
        targets: dict[int, Sequence[int]] = {}
        self.titles: dict[int, str | None] = {}  # Of the nodes that are pages.
        self.redirects: dict[int, int] = {}
        self.pages = 0
        links = PageLinks(catalog)
        for url, is_page, capture, linked in links:
            node = numbers.setdefault(url, len(numbers))
            found = [numbers.setdefault(target, len(numbers)) for target in linked]
            targets[node] = array("i", dict.fromkeys([*targets.get(node, ()), *found]))
            if is_page:
                self.pages += 1
                self.titles[node] = self.titles.get(node) or capture.title
            elif capture.location and found:
                self.redirects[node] = numbers.get(capture.location, found[0])
        for node in self.titles:  # A page's twin may have been a redirect.
            self.redirects.pop(node, None)
        self.pages += links.custom_pages
        self.urls = list(numbers)
        self.seeds = [numbers[seed.url] for seed in catalog.seeds.after() if seed.url in numbers]
        if not self.seeds:  # An import has none, and a visitor would start at a site's home page.
            self.seeds = [node for node in targets if target_of(self.urls[node]) == "/"]
        self.targets = [targets.get(node, ()) for node in range(len(numbers))]
        self.sources = [array("i") for _ in numbers]
        for node, found_there in enumerate(self.targets):
            for target in found_there:
                self.sources[target].append(node)

    def pageranks(self) -> list[float]:
        return pageranks(self.sources, list(map(len, self.targets)))

    def linked_from(self, page: int) -> int:
        """How many other pages link to it, directly or through redirects."""
        pages: set[int] = set()
        # A redirect has one target, so those that end at a page form a tree, and none is met twice.
        waiting = [page]
        while waiting:
            node = waiting.pop()
            pages.update(self.titles.keys() & self.sources[node])
            waiting += [each for each in self.redirects.keys() & self.sources[node] if self.redirects[each] == node]
        return len(pages - {page})

    def ways(self) -> dict[int, tuple[int, int | None]]:
        """For each node that links lead to from a seed: the fewest clicks, and the node before it on that way."""
        ways: dict[int, tuple[int, int | None]] = dict.fromkeys(self.seeds, (0, None))
        waiting = deque(ways)
        while waiting:
            node = waiting.popleft()
            is_click = node not in self.redirects
            clicks = ways[node][0] + is_click
            for target in self.targets[node] if is_click else [self.redirects[node]]:
                if target not in ways or clicks < ways[target][0]:
                    ways[target] = (clicks, node)
                    (waiting.append if is_click else waiting.appendleft)(target)
        return ways

    def group_links(self) -> Iterator[tuple[str, int, int]]:
        """Each host and folder, with the links that come into it and those that leave it."""
        groups = [groups_of(url) for url in self.urls]
        links_in = Counter[str]()
        links_out = Counter[str]()
        for ours, targets in zip(groups, self.targets, strict=True):
            for theirs, count in Counter(map(groups.__getitem__, targets)).items():
                for group in _without(ours, theirs):
                    links_out[group] += count
                for group in _without(theirs, ours):
                    links_in[group] += count
        return ((group, links_in[group], links_out[group]) for group in links_in | links_out)


def _without(groups: Sequence[str], others: Sequence[str]) -> Iterable[str]:
    return (group for group in groups if group not in others)
