"""Random sequences of all that can happen to a collection.

After each step, nothing that could be read is lost, unless the step was meant to take it. After the last, every view
agrees with fresh indexes, and with a catalog that is rebuilt from the archive.
"""

import contextlib
import dataclasses
import os
import random
import shutil
from pathlib import Path

import pytest
from warcio.archiveiterator import ArchiveIterator

import rorqual
from rorqual.lab.words import prose
from rorqual.model.records import Place
from tests.helpers import links, outcome_in_process
from tests.support import mishaps

SEQUENCES = int(os.environ.get("RORQUAL_SEQUENCES", 20))
STEPS = 6
WEIGHTS = {
    "crawl": 2, "recrawl": 3, "ask": 3, "damage": 3, "put_back": 2, "kill": 3, "back_up": 1, "restore": 2,
    "rebuild": 1, "copy": 2, "forget": 1, "undo": 1, "purge": 2, "export": 2,
}  # fmt: skip


def readable(directory):
    """The body of each stored response that can be read, by its URL and record."""
    found = {}
    with rorqual.Collection(directory) as collection:
        for url in {page.url for page in collection.pages(role="page")}:
            for page in collection.mementos(url):
                with contextlib.suppress(rorqual.StorageError):
                    # The body of a 304 is in another record than its own.
                    list(collection._storage.archive.read_through(Place(page.capture.warc, page.capture.start), 1))
                    found[url, page.capture.record_id] = page.body
    return found


def views(directory, urls):
    """Those that a rebuilt catalog must give too, and those that show what is in the catalog alone."""
    with rorqual.Collection(directory) as collection:
        pages = sorted(collection.pages(role="page", ok=True, marks=True), key=lambda page: page.url)
        with collection.query("SELECT ?g ?o { GRAPH ?g { ?s ?p ?o } }") as rows:
            triples = sorted(str((row["g"], row["o"])) for row in rows)
        of_archive = {
            "pages": [(page.url, page.title, page.digest) for page in pages],
            "links": sorted(collection.links(role="page")),
            "incoming": [sorted(link.source for link in collection.links_in(url)) for url in urls],
            "rdf": triples,
            "search": sorted((hit.url, hit.title) for hit in collection.search("whale", limit=100, fold=False)),
        }
        with collection.audit() as audit:
            findings = sorted(map(repr, audit.findings()))
        of_catalog = {
            "marks": [(page.url, page.duplicate_of, page.near_duplicate_of, page.soft_404) for page in pages],
            "audit": findings,
            "overview": dataclasses.asdict(collection.overview().tallies()),
            "history": [collection.history(page.url).visits for page in pages],
        }
    return of_archive, of_catalog


class World:
    """A site that changes, a collection of it, and what that collection must hold."""

    def __init__(self, seed, serve):
        self.random = random.Random(seed)
        self.editions = dict.fromkeys(range(6), 0)
        self.site = serve(default=self._answer)
        self.directory = "first"
        self.forgotten = set()
        self.is_damaged = False
        self.was_killed = False
        self.whole_files = {}  # As they were before their damage.
        self.awaited = {}  # What must be readable again once those are put back.
        self.crawl(seeds=self.site.url, warc_size=self.random.choice(["2kB", "8kB", "1GB"]))
        self.held = readable(self.directory)
        self.back_up()
        self.ask()

    def run(self, steps):
        for step in self.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=steps):
            print(step)
            getattr(self, step)()
            self._check_nothing_is_lost()

    def check_views(self):
        # An index may rightly remember a page that was damaged since, and a rebuild find one that was not committed.
        if self.is_damaged or self.was_killed:
            self.recrawl()
        followed = self.ask()
        shutil.copytree(self.directory, "fresh", ignore=shutil.ignore_patterns("indexes"))
        assert views("fresh", self._urls()) == followed
        held = readable("fresh")
        mishaps.lose_catalog("fresh")
        rorqual.rebuild_catalog("fresh", workers=1)
        assert views("fresh", self._urls())[0] == followed[0]
        assert held.items() <= readable("fresh").items()

    def crawl(self, **options):
        rorqual.crawl(directory=self.directory, workers=1, max_pages=self.random.choice([3, 100, 100]), **options)

    def recrawl(self):
        self._edit_site()
        plans = []
        rorqual.recrawl(self.directory, all=True, workers=1, on_start=plans.append)
        if plans[0].is_resumed:  # That run had made some of its visits before the edit.
            rorqual.recrawl(self.directory, all=True, workers=1)
        with rorqual.Collection(self.directory) as collection:
            stored = {page.url: page.body.decode() for page in collection.pages(ok=True)}
        wanted = {self._url(number): self._body(number) for number in self.editions if number not in self.forgotten}
        assert stored == wanted | {self.site.url: self._home()}

    def ask(self):
        return views(self.directory, self._urls())

    def damage(self):
        """Of a sealed file with pages. Losing the note of a seed or a tombstone would rightly change a rebuild."""
        with rorqual.Collection(self.directory) as collection:
            unsealed = {file.name for file in collection._catalog.warcs.unsealed()}
            pages = [page for url in self._urls() for page in collection.mementos(url) if page.warc not in unsealed]
        if not (pages := [page for page in pages if (page.url, page.capture.record_id) in self.held]):
            return
        page = self.random.choice(pages)
        path = Path(self.directory, "archive", page.warc)
        content = path.read_bytes()
        has_seed = str(path) in mishaps.files_holding("seed: ", path.parent)
        kind = self.random.choice(["flip", "cut"] if has_seed else ["flip", "cut", "delete"])
        print(kind, page.url)
        self.is_damaged = True
        self.whole_files.setdefault(path.name, content)
        self.awaited |= self.held
        if kind == "flip":
            mishaps.flip_byte(path, page.offset + self.random.randrange(30, 200))
            body = self.held[page.url, page.capture.record_id]
            self.held = {key: each for key, each in self.held.items() if key[0] != page.url and each != body}
            return
        path.unlink() if kind == "delete" else os.truncate(path, self.random.randrange(page.offset, len(content)))
        self.held = {}

    def put_back(self):
        for name, content in self.whole_files.items():
            Path(self.directory, "archive", name).write_bytes(content)
        self.held |= self.awaited
        self._give_up_on_repair()

    def kill(self):
        job = self.random.choice(["crawl", "recrawl", "purge", "rebuild", "copy"])
        step = self.random.randrange(1, 25)
        print(job, step)
        if job in ("crawl", "recrawl"):
            self._edit_site()
            self.was_killed = True
            mishaps.killed_at(step, job, "-d", self.directory, "--workers=1", *["--all"] * (job == "recrawl"))
        else:
            getattr(self, job)(lambda *command: mishaps.killed_at(step, *command))

    def back_up(self):
        shutil.rmtree("backup", ignore_errors=True)
        mishaps.back_up(self.directory, "backup")
        self.backed_up = dict(self.held), set(self.forgotten), self.is_damaged

    def restore(self):
        mishaps.restore("backup", self.directory)
        held, forgotten, was_damaged = self.backed_up
        self.held = dict(held)
        self.forgotten = set(forgotten)
        self.is_damaged |= was_damaged
        self._give_up_on_repair()

    def rebuild(self, first_try=None):
        mishaps.lose_catalog(self.directory)
        self._finish(first_try, "import", "--rebuild", "-d", self.directory, "--workers=1")
        self._give_up_on_repair()

    def copy(self, first_try=None):
        target = f"{self.directory}-copy"
        before = mishaps.files_of(self.directory)
        code = self._finish(first_try, "copy", target, "-d", self.directory, may_refuse=self.is_damaged)
        assert mishaps.files_of(self.directory) == before
        if code == 0:
            if Path(self.directory, "indexes").exists():
                shutil.copytree(Path(self.directory, "indexes"), Path(target, "indexes"))
            self.directory = target

    def forget(self, first_try=None, *flags):
        number = self.random.choice(list(self.editions))
        self._finish(first_try, "forget", self._url(number), "-d", self.directory, *flags, can_repeat=True)
        self.forgotten.add(number)
        for records in (self.held, self.awaited):
            for key in [key for key in records if key[0] == self._url(number)]:
                del records[key]

    def undo(self):
        if self.forgotten:
            number = self.random.choice(sorted(self.forgotten))
            self._finish(None, "forget", "--undo", self._url(number), "-d", self.directory)
            self.forgotten.remove(number)

    def purge(self, first_try=None):
        self.forget(first_try, "--purge")
        self._give_up_on_repair()
        for number in self.forgotten - {0, 1}:
            assert mishaps.files_holding(self._word(number), self.directory) == []

    def export(self):
        code, _ = outcome_in_process("export", "warc", "-d", self.directory, "-o", "out.warc.gz")
        assert code == 0 or (code == 1 and self.is_damaged)
        with Path("out.warc.gz").open("rb") as file:
            exported = {record.rec_headers["WARC-Record-ID"] for record in ArchiveIterator(file, check_digests="raise")}
        assert {record for _, record in self.held} <= exported

    def _finish(self, first_try, *command, may_refuse=False, can_repeat=False):
        """Run the command, after a try that may be killed."""
        if first_try:
            was_killed = first_try(*command)
            target = command[1] if command[0] == "copy" else self.directory
            is_whole = outcome_in_process("status", "-d", target)[0] == 0
            if is_whole and not (was_killed and can_repeat):
                return 0
        code, _ = outcome_in_process(*command)
        assert code == 0 or (code == 3 and may_refuse)
        return code

    def _check_nothing_is_lost(self):
        now = readable(self.directory)
        assert self.held.items() <= now.items()
        assert not {url for url, _ in now} & set(map(self._url, self.forgotten))
        self.held = now
        if not self.is_damaged:
            with rorqual.Collection(self.directory) as collection:
                assert collection.verify().problems == []

    def _give_up_on_repair(self):
        self.whole_files = {}
        self.awaited = {}

    def _edit_site(self):
        for number in self.random.sample(list(self.editions), 2):
            self.editions[number] += 1
        if self.random.random() < 0.5:
            self.editions[len(self.editions)] = 0

    def _answer(self, request):
        if request.target == "/":
            return mishaps.tagged(self._home())(request)
        if not request.target.startswith("/p"):
            return "<title>Not here</title>No such page"
        number = int(request.target[2:])
        return mishaps.tagged(self._body(number))(request) if number % 2 else self._body(number)

    def _home(self):
        return "<title>Home</title>whale" + links(*(f"/p{number}" for number in self.editions))

    def _body(self, number):
        """The first two pages are twins for as long as they are edited alike, so one is stored as a revisit."""
        word = f"{self._word(number)}e{self.editions[number]}"
        following = links(f"/p{(max(number, 1) + self.editions[number] + 1) % 6}")
        return f'<title>{word}</title><p property="urn:word">{word}</p><p>whale {prose(word, 60)}</p>{following}'

    def _word(self, number):
        return f"krill{max(number, 1)}z"

    def _url(self, number):
        return self.site / f"p{number}"

    def _urls(self):
        return [self.site.url, *map(self._url, self.editions)]


@pytest.mark.slow_after_first
@pytest.mark.parametrize("seed", range(SEQUENCES))
def test_nothing_readable_is_lost_and_every_view_agrees_with_a_fresh_rebuild(serve, seed):
    world = World(seed, serve)
    world.run(STEPS)
    world.check_views()
