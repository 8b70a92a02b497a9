import csv
import hashlib
import io
import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from rorqual.cli import COMMANDS
from rorqual.lab import Reply
from tests.helpers import RORQUAL, cli, links, rows, start, text

pytestmark = pytest.mark.on_both_if_asked

HOME = (
    '<html lang=en><title>=1+1 \x1b[31m\u009b"é"</title><meta name=description content=About><meta name=keywords content="a, b">'
    '<link rel=canonical href="/docs/"><a href="a" rel=nofollow> First <b>one</b></a><a href="/out"><img src=i alt=Logo></a>'
)


@pytest.fixture
def site(serve):
    return serve(
        {"/robots.txt": text("User-agent: *\nDisallow: /docs/no"), "/docs/": HOME, "/docs/a": links("gone", "no")}
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_an_example(command):
    assert f"  rorqual {command}" in cli(command, "--help").stdout.partition("examples:")[2]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["crawl"], 2, "give a URL"),
        (["crawl", "localhost:1", "--max-page", "1"], 2, "did you mean --max-pages"),
        (["crawl", "localhost:1", "--delay", "soon"], 2, "not a duration"),
        (["crawl", "localhost:1", "--include", "re:("], 2, "not a regular expression"),
        (["crawl", "--seeds", "absent.txt"], 2, "Cannot read absent.txt"),
        (["crawl", "localhost:1", "-d", "/dev/null/x"], 3, "Not a directory"),
        (["status"], 3, "no collection"),
        (["frobnicate"], 2, "invalid choice"),
    ],
)
def test_an_error_is_one_line(arguments, code, message):
    done = cli(*arguments, expect=code)
    assert (message in done.stderr, done.stderr.count("\n"), done.stdout) == (True, 1, "")


def test_seeds_from_arguments_a_file_and_standard_input(serve):
    sites = [serve({"/": "page"}) for _ in range(4)]
    Path("seeds.csv").write_text(f"name;url\nOne;{sites[1].url}\n", encoding="utf-8-sig")
    cli("crawl", sites[0].host, "--seeds", "seeds.csv", "-", stdin=sites[2].url)
    cli("crawl", "-d", "piped", stdin=sites[3].url)
    assert [site.asked for site in sites] == [["/"]] * 4


@pytest.mark.on_both
def test_a_crawl_tells_its_scope_its_end_and_what_it_inherits(site):
    first = cli("crawl", site / "docs/", "--max-pages", 1, "--retries", 1, "--no-assets", "--json")
    assert f"Scope prefix: {site.host}/docs/; no assets" in first.stderr
    # What remains is one page, the sitemap and llms.txt.
    assert [rows(first)[0][name] for name in ("pages", "stop_reason", "remaining", "run")] == [1, "max-pages", 3, 1]
    second = cli("crawl", site / "docs/")
    assert "--no-assets" in second.stderr
    assert "--retries 1" in second.stderr
    assert re.search(r"1 +disallowed", second.stdout)
    assert "rorqual export pages" in second.stdout
    asked = len(site.log)
    assert re.search(r"already finished at 20\d\d-.*recrawl", cli("crawl", site / "docs/").stdout, re.DOTALL)
    assert len(site.log) == asked
    [status] = rows(cli("status", "--json"))
    assert [status[name] for name in ("state", "pages", "errors", "remaining")] == ["finished", 2, 1, 0]


def test_a_wider_scope_is_suggested(serve):
    assert "--scope host" in cli("crawl", serve({"/a/": links("/b", "/c", "/d")}) / "a/").stdout


def test_the_default_folder_refuses_another_site(serve):
    one = serve({"/": "page"})
    two = serve({"/": "page"})
    cli("crawl", one.url)
    assert "'-d crawl'" in cli("crawl", two.url, expect=2).stderr
    assert two.log == []
    cli("crawl", two.url, "-d", "crawl")
    assert len(rows(cli("export", "pages", "--ok"))) == 2


def test_a_crawl_that_gets_no_seed_says_why_and_tries_again_next_time(site):
    assert "Disallow: /docs/no" in cli("crawl", site / "docs/no", expect=3).stderr
    site.routes |= {"/robots.txt": text(""), "/docs/no": "page"}
    cli("crawl", site / "docs/no")


@pytest.mark.on_both
def test_export_pages(site):
    cli("crawl", site / "docs/")
    done = cli("export", "pages")
    pages = {row["url"]: row for row in rows(done)}
    assert not set(done.stdout) & set("\x1b\u009b")
    home = pages[site / "docs/"]
    expected = {
        "role": "page",
        "run": 1,
        "outcome": "fetched",
        "status": 200,
        "location": None,
        "content_type": "text/html",
        "encoding": "UTF-8",
        "size": len(HOME.encode()),
        "digest": "sha256:" + hashlib.sha256(HOME.encode()).hexdigest(),
        "title": '=1+1 \x1b[31m\u009b"é"',
        "description": "About",
        "keywords": "a, b",
        "language": "en",
        "canonical": site / "docs/",
        "depth": 0,
        "via": None,
    }
    assert {name: home[name] for name in expected} == expected
    assert re.fullmatch(r"20\d\d-\d\d-\d\dT[\d:.]+Z", home["time"])
    assert {name: pages[site / "docs/no"][name] for name in ("outcome", "status", "via")} == {
        "outcome": "disallowed",
        "status": None,
        "via": site / "docs/a",
    }
    assert [pages[site / path]["role"] for path in ("robots.txt", "docs/i", "sitemap.xml")] == [
        "robots",
        "asset",
        "sitemap",
    ]

    def urls(*flags):
        return [row["url"] for row in rows(cli("export", "pages", *flags))]

    assert urls("--ok") == [site / "docs/", site / "docs/a"]
    assert urls("--outcome", "out-of-scope") == [site / "out"]
    assert urls("--status", 404, "--role", "page", "--site", site.host) == [site / "docs/gone"]
    assert sorted(urls("--shard", "0/2") + urls("--shard", "1/2")) == sorted(pages) == sorted(urls("--since", 0))
    assert urls("--run", 2) == []
    cli("export", "pages", "--ok", "-o", "pages.csv")
    table = list(csv.DictReader(io.StringIO(Path("pages.csv").read_text("utf-8"))))
    assert (table[0]["title"], table[0]["via"], table[1]["depth"]) == ('\'=1+1 \\x1b[31m\\x9b"é"', "", "1")


@pytest.mark.on_both
def test_export_links(site):
    cli("crawl", site / "docs/", "--depth", 0)
    found = [(row["target"], row["kind"], row["rel"], row["text"]) for row in rows(cli("export", "links", "--text"))]
    assert found == [
        (site / "docs/", "link", "canonical", None),
        (site / "docs/a", "link", "nofollow", "First one"),
        (site / "out", "link", None, "Logo"),
        (site / "docs/i", "asset", None, None),
    ]
    assert cli("export", "links", "--format", "csv").stdout.splitlines()[0] == "source,target,kind,rel"


def test_an_export_into_a_closed_pipe_ends_quietly(lab):
    cli("crawl", *lab(hosts=2, pages=200).seeds)
    process = start("export", "links")
    process.stdout.readline()
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 0)
    process.stderr.close()


@pytest.mark.on_both
def test_why(site):
    cli("crawl", site / "docs/", "--exclude", "*/gone")
    (why,) = rows(cli("why", site / "docs/gone", "--json"))
    assert (why["outcome"], why["detail"]) == ("excluded", "*/gone")
    assert [step["url"] for step in why["path"]] == [site / "docs/", site / "docs/a", site / "docs/gone"]
    assert "Disallow: /docs/no" in cli("why", site / "docs/nowhere-linked").stdout
    assert "out-of-scope" in cli("why", "http://other.test/").stdout


@pytest.mark.slow_after_first
@pytest.mark.lowest_versions
@pytest.mark.parametrize("on_terminal", [False, True])
def test_progress_says_what_it_waits_for(serve, on_terminal):
    site = serve({"/robots.txt": Reply("User-agent: *\nCrawl-delay: 600")})
    ours, theirs = pty.openpty() if on_terminal else os.pipe()
    command = [*RORQUAL, "crawl", site.url, "--max-time", "4"]
    subprocess.run(
        command, stdin=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm", "COLUMNS": "200"}
    )
    output = b""
    while b"between requests" not in output:
        output += os.read(ours, 65536)
    for descriptor in (ours, theirs):
        os.close(descriptor)
    assert f"{site.host} asks for 10 min between requests".encode() in output
    assert (b"\x1b[" in output) == on_terminal


@pytest.mark.slow
def test_the_demo_scores_itself_or_takes_a_url(serve):
    (score,) = rows(cli("demo", "--json", "-d", "tour"))
    assert (score["pages_found"], score["links_found"]) == (score["pages_known"], score["links_known"])
    assert (score["disallowed_requests"], score["overlaps"], score["smallest_gap"] >= 0.01) == (0, 0, True)
    assert "Mine" in cli("demo", serve({"/": "<title>Mine</title>"}).url, "-d", "mine").stdout


def test_lab_serve_gives_seeds_the_truth_and_a_log():
    server = start(
        "lab", "serve", "--hosts", 2, "--pages", 9, "--log", "log", "--truth", "truth", "--json", "--max-time", 60
    )
    try:
        cli("crawl", *json.loads(server.stdout.readline())["seeds"])
    finally:
        server.terminate()
        server.communicate()
    truth = json.loads(Path("truth").read_text())
    log = list(map(json.loads, Path("log").read_text().splitlines()))
    assert {row["url"] for row in rows(cli("export", "pages", "--ok"))} == set(truth["pages"])
    anchors = {(row["source"], row["target"]) for row in rows(cli("export", "links")) if row["kind"] == "link"}
    assert anchors == set(map(tuple, truth["links"]))
    assert set(truth["pages"]) <= {f"http://{hit['host']}{hit['target']}" for hit in log if hit["status"] == 200}


def test_a_bound_that_is_spent_on_earlier_seeds_is_no_failure(serve):
    site = serve({"/": links("a")}, default="page")
    cli("crawl", site.url, "--max-pages", 1)
    cli("forget", site.url)
    assert "1 URL fetched" in cli("crawl", "--max-pages", 1).stdout
