"""surface.txt lists what the product has and the user docs show. Each test writes or checks one kind of line.

Flags, settings, outcomes and routes may be shown anywhere in the docs. Fields and attributes bear common words, so they
count only in the places that describe their owner, which the tables here give. `surface/docs.py` says how to read those.
"""

import contextlib
import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import rorqual
import rorqual.lab.audited
import rorqual.web
from rorqual.lab import Lab, Reply, conduct_of
from rorqual.model.outcomes import MEANINGS
from rorqual.model.settings import CALL_BOUNDS, SETTINGS, SITE_SETTINGS
from rorqual.web import create_app
from tests.formats.make import SITE
from tests.helpers import ROOT, ask, in_process, outcome_in_process, start, wait_until, warc_files
from tests.surface import docs, python, text

pytestmark = pytest.mark.every_python

PINNED = ROOT / "tests/surface.txt"
GONE = (
    "These are gone from the product or from the docs, which breaks programs that follow the docs. Bring them back, or "
    "give the upgrade step in CHANGELOG.md and run `make pin`:"
)
NEW = "The docs now show these. If users may rely on them, run `make pin`:"

READING = "reference/python.md#reading"
PAGE = "reference/python.md#a-page"
PAGE_ROW = "reference.md#export-pages"
LINK_ROW = "reference.md#export-links"
RESULT = "reference.md#commands `crawl --json`"
STATUS = "reference.md#commands `status --json`"
PULLED = "reference.md#commands `pull --json`"
LINKS = "reference/history.md#links"
HISTORY = "reference/history.md#history"
DIFF = "reference/history.md#diff"
GRAPH = "reference/history.md#graph"
STATS = "reference/history.md#stats"
HITS = "reference/search.md#hits"
REPORTS = "reference/audit.md#reports"
IMPORTED = "reference/archives.md#importing `--json`"
MARKDOWN = "reference/text.md#the-markdown-folder `--json`"
DAMAGED = "reference/archives.md#exporting-a-damaged-archive In Python"
EXAMPLE = f"{READING} import rorqual"
OWN_CODE = "extend.md#changing-what-the-crawl-does"
OWN_ORDER = "reference/python.md#an-order-of-your-own"
OWN_FETCHER = "reference/python.md#a-fetcher-of-your-own"
LAB = "reference/lab.md import rorqual"

# Each form of output, the further arguments that bring it about, and the places that describe it. They run in this
# order on a stored collection. Of one with no place, the docs say only that it is JSON.
OUTPUTS = {
    "status": ["", STATUS],
    "why": [f"{SITE}twin-2"],
    "export pages": ["", PAGE_ROW],
    "export pages --text": ["", PAGE_ROW],
    "export links": ["", LINK_ROW],
    "export links --text": ["", LINK_ROW],
    "export markdown": ["-o markdown", MARKDOWN],
    "export mirror": ["-o mirror"],
    "export screenshots": ["-o screenshots", "reference/javascript.md#what-is-stored a line of JSON"],
    "export wacz": ["-o all.wacz"],
    "export warc": ["-o all.warc.gz"],
    "links": [f"{SITE}same", LINKS],
    "history": [f"{SITE}edited", HISTORY],
    "history URL TARGET": ["", LINKS],
    "diff": ["1 3", DIFF],
    "diff --summary": ["1 3", DIFF],
    "diff --url": [f"{SITE}edited 1 3", DIFF],
    "graph": ["", GRAPH],
    "graph -o -": ["", GRAPH],
    "graph -o - --nodes": ["", GRAPH],
    "stats": ["", STATS],
    "check": ["--fail-on never", REPORTS],
    "search": ["krill", HITS],
    "search --index": [""],
    "query": ["ASK{}"],
    "verify": [""],
    "pull --list": ["", STATUS],
    "copy": ["second"],
    "pull": ["FEED -d broker", PULLED],
    "import": ["all.warc.gz -d imported --workers 1", IMPORTED],
    "forget": [f"{SITE}packed"],
    "forget --undo": [f"{SITE}packed"],
    "crawl": ["LIVE -d live --workers 1", RESULT],
    "recrawl": ["-d live", RESULT],
    "discover": [
        "names.txt -d found --workers 1 --resolve *.test:127.0.0.1 --http-port PORT --https-port PORT --allow-private",
        "reference/finding-pages.md#finding-sites `--json`",
    ],
    "demo": ["LIVE -d tour"],
    "lab serve": ["--hosts 1 --max-time 0.001"],
    "lab run": [
        "politeness --settings tiny.toml -- touch {output}",
        "reference/lab.md#measures",
        "reference/lab.md#presets-and-settings | `",
    ],
    "lab experiment": ["freshness --pages 10"],
}
# Likewise, for what is asked of the server under /api/.
ANSWERS = {
    "activity": ["reference/server.md#the-json-api `/api/activity`"],
    "audit": [REPORTS],
    "complete?q=kr": ["reference/server.md#the-json-api /api/complete"],
    "feed": ["reference/federation.md#the-feed"],
    "graph": [],
    f"history?url={SITE}edited": [HISTORY],
    f"links?url={SITE}edited": [LINKS],
    "nothing": ["reference/server.md#the-json-api An error"],
    f"page?url={SITE}edited": [PAGE_ROW],
    "query?query=ASK%7B%7D": ["reference/rdf.md#sparql `/api/query`"],
    "search?q=krill": [HITS, "reference/server.md#the-json-api /api/search"],
    "stats": [],
    "status": [STATUS],
    "urls": ["reference/server.md#the-json-api /api/urls"],
    f"why?url={SITE}edited": [],
}


@pytest.fixture
def pinned(request):
    """Compares the lines of one kind, given as the items of each subject, with the file's. `--pin` rewrites them."""

    def compare(kind, subjects):
        found = {f"{kind} {subject}: {', '.join(items)}".strip() for subject, items in subjects.items()}
        every = set(PINNED.read_text().splitlines())
        known = {line for line in every if line.startswith(f"{kind} ")}
        if request.config.getoption("--pin"):
            PINNED.write_text("".join(f"{line}\n" for line in sorted(every - known | found)))
            return
        gone = sorted(facts_in(known) - facts_in(found))
        new = sorted(facts_in(found) - facts_in(known))
        if gone or new:
            pytest.fail("\n".join([GONE, *gone] if gone else [NEW, *new]), pytrace=False)

    return compare


def facts_in(lines):
    facts = set()
    for line in lines:
        subject, _, items = line.partition(":")
        facts |= {subject, *(f"{subject}: {item}" for item in items.strip().split(", ") if item)}
    return facts


def with_settings_as_one(items, settings):
    """Several commands and functions take all of a hundred settings, which would hide what else they take."""
    if not set(settings) <= set(items):
        return items
    return [item for item in items if item not in settings] + ["every setting"]


@pytest.fixture
def stored():
    shutil.copytree(ROOT / "tests/formats/2/collection", "crawl")


def described_classes(collection, site):
    """Each class with the places that describe it. One whose name the docs do not show goes by the call that gives it."""
    row = f"{READING} | `{{}}".format
    with collection.audit() as audit:
        summary = audit.summary()
        finding = next(iter(audit.findings("error")))
    status = collection.status()
    history = collection.history(f"{SITE}edited")
    hits = collection.search("krill")
    reach = {"resolve": ["*.test:127.0.0.1"], "http_port": site.ports[0], "https_port": site.ports[0]}
    results = {
        "crawl()": [rorqual.crawl(site.url, "live", workers=1), RESULT],
        "discover()": [
            rorqual.discover(["one.test"], "found", workers=1, allow_private=True, **reach),
            "reference/python.md#crawling `discover(",
        ],
        "Collection.audit()": [audit, "reference/python.md#crawling `check(", EXAMPLE],
        "Collection.audit().summary()": [summary, REPORTS, f"{READING} audit.summary()"],
        "Collection.audit().findings()[]": [finding, REPORTS],
        "Collection.cdx()[]": [next(iter(collection.cdx(SITE))), "reference/replay.md#the-cdx-api `fl`"],
        "Collection.diff()": [collection.diff(), row("diff(")],
        "Collection.diff()[]": [next(iter(collection.diff(1, 3))), DIFF],
        "Collection.export_items()": [collection.export_items("items.csv"), row("export_items(")],
        "Collection.export_markdown()": [collection.export_markdown("markdown"), MARKDOWN],
        "Collection.export_mirror()": [collection.export_mirror("mirror"), DAMAGED],
        "Collection.export_warc()": [collection.export_warc("all.warc.gz"), DAMAGED],
        "Collection.graph()": [collection.graph(), row("graph(")],
        "Collection.history()": [history, HISTORY],
        "Collection.history().visits[]": [history.visits[0], HISTORY],
        "Collection.links()[]": [next(iter(collection.links())), LINK_ROW],
        "Collection.links_out()[]": [next(iter(collection.links_out(SITE))), LINKS],
        "Collection.overview()": [collection.overview(), row("overview(")],
        "Collection.search()": [hits, HITS],
        "Collection.search()[]": [hits[0], HITS],
        "Collection.sources()[]": [next(iter(collection.sources())), STATUS],
        "Collection.stats()": [collection.stats(), STATS],
        "Collection.status()": [status, STATUS],
        "Collection.status().workers[]": [status.workers[0], STATUS],
        "Collection.steering": [collection.steering, row("activity(")],
        "import_archives()": [rorqual.import_archives(["all.warc.gz"], "imported", workers=1), IMPORTED],
        "lab.conduct_of()": [conduct_of([]), LAB],
        "Page.content": [collection.page(SITE).content, f"{PAGE} | `content`"],
    }
    return {f"{path} gives": [type(result), *places] for path, (result, *places) in results.items()} | {
        "BackgroundCrawl": [rorqual.BackgroundCrawl, "reference/python.md#crawling `BackgroundCrawl("],
        "Collection": [rorqual.Collection, f"{READING} | `"],
        "Document": [rorqual.Document, f"{OWN_CODE} | Reader"],
        "Element": [rorqual.Element, "reference/python.md#elements"],
        "Entry": [rorqual.Entry, f"{OWN_ORDER} a plain function", f"{OWN_CODE} | Rule"],
        "Interrupted": [rorqual.Interrupted, "reference/python.md#crawling Ctrl-C"],
        "lab.Lab": [Lab, LAB],
        "Offer": [rorqual.Offer, f"{OWN_CODE} | Rule"],
        "Order": [rorqual.Order, OWN_ORDER],
        "Page": [rorqual.Page, PAGE_ROW, PAGE, "reference/callbacks.md#asking-for-a-page"],
        "CallbackFailure": [rorqual.CallbackFailure, "reference/callbacks.md#errors `Collection.failures()`"],
        "Scraped": [rorqual.Scraped, "reference/callbacks.md#from-the-archive"],
        "Pulled": [rorqual.Pulled, PULLED],
        "Request": [rorqual.Request, f"{OWN_FETCHER} | `Request`"],
        "Response": [rorqual.Response, f"{OWN_FETCHER} | `Response`"],
    }


def test_python_names(pinned, stored, serve):
    lines = python.of_module(rorqual, "reference/python.md", "reference/callbacks.md", "extend.md")
    lines |= python.of_module(rorqual.lab, LAB)
    lines |= python.of_module(rorqual.lab.audited, "reference/lab.md AuditedSite")
    lines |= python.of_module(rorqual.web, "reference/server.md#in-your-own-server")
    with rorqual.Collection() as collection:
        for path, (kind, *places) in described_classes(collection, serve({"/": "page"})).items():
            lines |= python.of_class(f"rorqual.{path}", kind, *places)
    settings = [f"{name}=" for name in (*SETTINGS, *CALL_BOUNDS)]
    pinned("python", {subject: with_settings_as_one(items, settings) for subject, items in lines.items() if items})


def test_commands_flags_and_settings(pinned, monkeypatch):
    monkeypatch.setenv("COLUMNS", "1000")
    main_help = in_process("--help")
    commands = {"rorqual": text.of_help(main_help)}
    for name in docs.words_in(*docs.PAGES).intersection(text.commands_in(main_help)):
        commands[f"rorqual {name}"] = text.of_help(in_process(name, "--help"))
    settings = {}
    every_flag = []
    for name in (*SETTINGS, *CALL_BOUNDS):
        key = name.replace("_", "-")
        if flags := [item for item in commands["rorqual crawl"] if re.fullmatch(f"--(no-)?{key}(=.*)?", item)]:
            settings[key] = flags + ["saved"] * (name in SETTINGS) + ["for one site"] * (name in SITE_SETTINGS)
            every_flag += flags
    pinned("setting", settings)
    pinned("command", {command: with_settings_as_one(items, every_flag) for command, items in commands.items()})


def test_outcomes(pinned):
    pinned("outcome", {"words": sorted(docs.words_in("reference.md#outcomes").intersection(MEANINGS))})


def keys_printed(name, printed, *places):
    values = text.json_values(printed)
    assert values, f"`{name}` printed nothing"
    keys = {key for value in values for key in text.keys_in(value, docs.words_in(*places))}
    return {name: sorted(keys)} if places else {}


def test_routes_and_their_answers(pinned, stored, served):
    pinned("route", text.of_routes(create_app()))
    origin = served()
    lines = {}
    for target, places in ANSWERS.items():
        answer = ask(f"{origin}api/{target}").body.decode()
        lines |= keys_printed(f"/api/{target.partition('?')[0]}", answer, *places)
    pinned("answer", lines)


def test_json_output_and_export_fields(pinned, stored, serve, served):
    site = serve({"/": "<title>Live</title>"})
    Path("names.txt").write_text("one.test\n")
    Path("tiny.toml").write_text("nodes = 2\ntriples = 2\n")
    blanks = {
        "LIVE": site.url,
        "PORT": site.ports[0],
        "FEED": served(),
        "URL": f"{SITE}edited",
        "TARGET": f"{SITE}same",
    }
    lines = {}
    for name, (arguments, *places) in OUTPUTS.items():
        command, *rest = (blanks.get(word, word) for word in f"{name} {arguments}".split())
        lines |= keys_printed(name, in_process(command, "--json", *rest), *places)
    in_process("export", "rdf", "--report", "report.jsonl")
    report = Path("report.jsonl").read_text()
    lines |= keys_printed("export rdf --report", report, "reference/rdf.md#export `--report FILE`")
    with start("serve", "--json", "--port", 0) as server:
        try:
            lines |= keys_printed("serve", server.stdout.readline())
        finally:
            server.kill()
    pinned("json", lines)


def test_json_output_of_a_cluster_worker(pinned, places, serve):
    place = places()
    with ThreadPoolExecutor() as pool:
        leading = pool.submit(rorqual.crawl, serve({"/": "page"}).url, workers=0, max_time=120, **place)
        wait_until(lambda: leading.done() or is_running())
        printed = in_process("worker", "--json", "--catalog", place["catalog"])
    assert leading.result().pages == 1
    pinned("cluster-json", keys_printed("worker", printed, RESULT))


def is_running():
    with contextlib.suppress(rorqual.RorqualError), rorqual.Collection() as collection:
        return collection.status().remaining


def test_exit_codes(pinned, stored, serve):
    with start("crawl", (site := serve({"/": Reply(fault="stall")})).url, "-d", "cut", "--workers", 1) as interrupted:
        wait_until(lambda: site.asked)
        interrupted.send_signal(signal.SIGINT)
        codes = {"interrupted": interrupted.wait(60)}
    warc_files()[0].write_bytes(b"")
    cases = {
        "done": "status",
        "check found faults": "check",
        "verify found damage": "verify",
        "ping was refused": "ping http://outside.test/",
        "unknown flag": "status --unknown",
        "bad setting": "crawl -d new --delay soon",
        "no collection": "status -d nowhere",
    }
    codes |= {case: outcome_in_process(*command.split())[0] for case, command in cases.items()}
    pinned("exit-code", {code: [case for case in codes if codes[case] == code] for code in codes.values()})
