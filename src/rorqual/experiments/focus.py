"""A focused crawl against breadth-first: precision, recall and F-score as pages are fetched."""

from rorqual.experiments import Variation
from rorqual.experiments.crawls import crawl_of, description_of, web_for
from rorqual.lab.findings import Findings, Plot, ResultTable
from rorqual.lab.folder_site import FolderSite
from rorqual.lab.known_web import KnownTopic, KnownWeb, Retrieval, curve, retrieval
from rorqual.lab.skewed import SkewedWeb
from rorqual.model.errors import UsageError

_SYNTHETIC_TOPICS = 4
_SMALLEST_PART = 0.02  # Of the site.
_MEASURES = ("Precision", "Recall", "F-score")


def run(variation: Variation) -> Findings:
    with web_for(variation) as web:
        topics = _topics(web, variation)
        plain = crawl_of(web)
        crawls = [(topic, crawl_of(web, topic=topic.words)) for topic in topics]
    tenth = max(1, len(web.links) // 10)
    harvests: list[list[str | float | None]] = []
    scores: list[list[str | float]] = []
    plots = []
    for topic, fetched in crawls:
        both = {"focused": retrieval(fetched, topic.pages), "breadth-first": retrieval(plain, topic.pages)}
        focused = len(topic.pages.intersection(fetched[:tenth]))
        unfocused = len(topic.pages.intersection(plain[:tenth]))
        ratio = focused / unfocused if unfocused else None
        harvests.append([topic.name, topic.words, len(topic.pages), focused, unfocused, ratio])
        scores += ([topic.name, name, *_summary(steps, tenth)] for name, steps in both.items())
        for index, measure in enumerate(_MEASURES):
            lines = {name: curve([step[index] for step in steps]) for name, steps in both.items()}
            plots.append(Plot(f"{measure}: {topic.name}", "pages fetched", measure, lines))
    return Findings(
        "Focused crawling",
        f"Crawls of {description_of(web, variation)}, one request at a time, scored from the server's log. "
        "The focused crawl is given only --topic, with the words below.",
        [
            ResultTable(
                f"Relevant pages among the first {tenth:,}, a tenth of all",
                ["truth", "words", "relevant", "focused", "breadth-first", "ratio"],
                harvests,
            ),
            ResultTable(
                "After that tenth, and over the whole crawl",
                ["truth", "crawl", *map(str.lower, _MEASURES), "best f-score", "pages in all", "final recall"],
                scores,
            ),
        ],
        plots,
    )


def _summary(steps: list[Retrieval], tenth: int) -> list[float]:
    return [*steps[:tenth][-1], max(step.f_score for step in steps), len(steps), steps[-1].recall]


def _topics(web: KnownWeb, variation: Variation) -> list[KnownTopic]:
    if isinstance(web, SkewedWeb):
        if variation.parts:
            raise UsageError("--part names a page of a --site; give that too.")
        return web.topics()[:_SYNTHETIC_TOPICS]
    assert isinstance(web, FolderSite)
    topics = []
    for name, _, words in (part.partition("=") for part in variation.parts):
        if (topic := web.part(name)) is None:
            raise UsageError(f"--part: no link in {variation.site} leads to {name}; name one of its HTML files.")
        topics.append(topic._replace(words=words or topic.words))
    topics = topics or [part for part in web.parts() if len(part.pages) >= _SMALLEST_PART * len(web.links)]
    if not topics:
        raise UsageError(f'The pages in {variation.site} have no "Up" links to tell its parts; use a DocBook manual.')
    return topics
