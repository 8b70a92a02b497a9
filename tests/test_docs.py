"""The docs' examples run, their links resolve, and nothing that users can touch is left out of the reference."""

import ast
import contextlib
import dataclasses
import functools
import importlib
import inspect
import os
import pkgutil
import re
import shlex
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import rorqual
from rorqual.api.options import Options
from rorqual.cli import COMMANDS
from rorqual.cli.common import Parser
from rorqual.lab import Reply
from rorqual.model.outcomes import MEANINGS
from rorqual.model.settings import CALL_BOUNDS, DROPPED_PARAMETERS, SETTINGS, SITE_SETTINGS
from rorqual.store import settings_file
from rorqual.views.pages.page_row import PageRow
from tests.helpers import ROOT, links
from tests.support.protocol_servers import ftp_server, gopher_server, news_server

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
REFERENCE = (ROOT / "docs/reference.md").read_text()
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
LANGUAGES = ("sh", "python", "toml")
# These install, run the tests or the benchmarks, or need Docker or other people's servers. They are checked instead.
NOT_RUN = ("make ", "pip install ", "python -m ", "$ ")
FEATURES = {"--data": "data", "--forms": "forms", "--like": "focus", "--render": "render", "--topic": "focus"}

SHOP = {
    "/shop/": "<li class=product><a href=cod>Cod</a><b class=price>4</b></li><form id=search method=post action=find><input name=q></form>",
    "/shop/cod": "<h1>Cod</h1>",
    "/login": "<form method=post action=session><input name=user><input type=password name=word></form>",
    "/session": Reply("Welcome", headers={"Set-Cookie": "id=2"}),
    "/api/stock": Reply('{"cod": 3}', content_type="application/json"),
}


def name_of(page):
    return str(page.relative_to(ROOT))


def examples_of(page):
    """Blocks of other kinds show output or a diagram."""
    blocks = BLOCK.findall(page.read_text())
    return [(language, code) for language, code in blocks if language in LANGUAGES and not code.startswith(NOT_RUN)]


@functools.cache
def parser_of(command):
    parser = Parser()
    importlib.import_module(f"rorqual.cli.{command}").add_arguments(parser)
    return parser


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][\w-]*", text))


@functools.cache
def flags_of(command):
    return set(parser_of(command)._option_string_actions)


def run_example(command, environment):
    """Whatever it leaves running is ended with it."""
    with Path("errors").open("w") as errors:
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": errors}
        with subprocess.Popen(command, env=environment, start_new_session=True, **streams) as example:
            try:
                return example.wait(150)
            finally:
                with contextlib.suppress(ProcessLookupError, PermissionError):  # macOS, if only zombies are left.
                    os.killpg(example.pid, signal.SIGKILL)


def servers_beyond_the_web(closing):
    for note in Path("ftp/pub/note.txt"), Path("gopher/docs/note.txt"):
        note.parent.mkdir(parents=True)
        note.write_text("Krill")
    article = {"comp.lang.python": 1}, b"Message-ID: <one@x>\nSubject: Krill\n\nKrill\n"
    return {
        "ftp://ftp.example.org/": closing(ftp_server(Path("ftp").absolute()))[0],
        "gopher://example.org/": closing(gopher_server(Path("gopher").absolute())),
        "nntp://news.example.org/": closing(news_server([article]))[0],
    }


def with_its_features(page):
    flags = flags_in("".join(code for _, code in examples_of(page)))
    return pytest.param(page, marks=[pytest.mark.feature(FEATURES[flag]) for flag in flags & FEATURES.keys()])


@pytest.mark.slow_after_first
@pytest.mark.parametrize("page", [with_its_features(page) for page in PAGES if examples_of(page)], ids=name_of)
def test_examples_run(page, serve, closing, request):
    site = serve({"/docs/": "<h1>Docs</h1><li>One</li>" + links("old.html"), **SHOP}, default="page")
    Path("key.txt").write_text("key")
    Path("cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tid\t1\n")
    stand_ins = {"https://example.org/": site.url}
    if "s3://warcs/big" in page.read_text():
        place = request.getfixturevalue("places")()
        stand_ins |= {"postgresql://rorqual@db/crawls": place["catalog"], "s3://warcs/big": place["archive"]}
    if "gopher://example.org/" in page.read_text():
        stand_ins |= servers_beyond_the_web(closing)
    environment = os.environ | {"WIKI_LOGIN": "ann:word", "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for language, written in examples_of(page):
        code = re.sub("|".join(map(re.escape, stand_ins)), lambda found: stand_ins[found[0]], written)
        if language == "toml":
            Path("example.toml").write_text(code)
            assert settings_file.load(Path("example.toml"))[1] or settings_file.scrape_rules(Path("example.toml"))
        else:
            command = {"python": [sys.executable, "-c"], "sh": ["sh", "-ec"]}[language]
            assert run_example([*command, code], environment) == 0, code + Path("errors").read_text()


def check_command(line):
    match shlex.split(line.removeprefix("$ "), comments=True):
        case ["make", target, *_]:
            assert re.search(f"(?m)^{target}:", (ROOT / "Makefile").read_text()), line
        case ["pip", "install", project]:
            extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
            with_extras = [form.format(extra) for form in (".[{}]", "rorqual[{}] @ git+URL") for extra in extras]
            assert project in (".", "git+URL", *with_extras), line
        case ["python", "-m", module, *_]:
            # Not by --help, which a benchmark without flags would take for an argument, and start.
            source = (ROOT / f"{module.replace('.', '/')}.py").read_text()
            assert '__name__ == "__main__"' in source, line
            assert all(re.search(f'"(--)?{flag[2:]}"', source) for flag in flags_in(line)), line
        case ["rorqual", command, *words] | ["docker", "compose", "run", "rorqual", command, *words]:
            parser_of(command).parse_intermixed_args(words)
        case ["docker", "compose", "up", *_] | ["export", *_] | []:
            pass  # The Compose file has a test of its own.
        case _:
            pytest.fail(f"Nothing runs or checks this: {line}")


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_commands_that_are_not_run_exist_and_take_their_flags(page):
    for language, code in BLOCK.findall(page.read_text()):
        if code.startswith(NOT_RUN):
            for line in code.splitlines():
                check_command(line)
        elif language not in LANGUAGES:
            assert language in ("", "text", "mermaid"), code
            assert not re.search("(?m)^(import )?rorqual", code), code
    for span in re.findall(r"`([^`]+)`", BLOCK.sub("", page.read_text())):
        command, *words = span.removeprefix("rorqual ").split()
        if span.startswith(NOT_RUN) and "NAME" not in span:
            check_command(span)
        elif span == "rorqual --version":
            continue
        elif span.startswith("rorqual ") or (command in COMMANDS and words):
            assert flags_in(span) <= flags_of(command), span
        elif span.startswith("--") and page.name != "benchmarks.md":  # That one names other programs' flags too.
            assert flags_in(span) <= set().union(*map(flags_of, COMMANDS)), span


def targets_of(page):
    text = BLOCK.sub("", page.read_text())
    for target in re.findall(r'(?:\]\(|<img src=")(?!https?:)([^)"]+)', text):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors_of(page):
    headings = re.findall("(?m)^#+ (.*)", BLOCK.sub("", page.read_text()))
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_and_anchors_resolve(page):
    for target, anchor in targets_of(page):
        assert target.exists()
        assert not anchor or anchors_of(target).count(anchor) == 1, f"{name_of(target)}#{anchor}"


def test_every_page_is_listed_in_the_readme_or_the_reference():
    listed = {target for page in ("README.md", "docs/reference.md") for target, _ in targets_of(ROOT / page)}
    assert set(PAGES) - listed == {ROOT / "README.md"}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_in_the_reference(command):
    listed = re.findall(r"  (?:-\w(?: \w+)?, )?(--[\w-]+)", parser_of(command).format_help())
    flags = {flag.replace("--no-", "--") for flag in listed}
    assert f"| `{command}" in REFERENCE
    assert flags <= set(re.findall(r"`(--[\w-]+)", REFERENCE.replace("[no-]", "")))


def test_the_reference_has_each_settings_default_and_says_which_are_not_for_one_site():
    for action in parser_of("crawl")._actions:
        if action.dest in SETTINGS and (default := re.search(r"\(default: \d.*\)", action.help % {})):
            assert re.search(rf"(?m)^\| `{action.option_strings[0]} .*{re.escape(default[0])}", REFERENCE), action.dest
    exceptions = re.search(r"All can be set for one site, except ([^.]+)", REFERENCE)[1].replace("-", "_")
    assert set(re.findall(r"`(\w+)`", exceptions)) == SETTINGS.keys() - SITE_SETTINGS.keys()


def test_help_names_a_commands_own_defaults():
    assert parser_of("get")._option_string_actions["--stall-timeout"].help.endswith("1 kB (default: 30s)")
    assert parser_of("discover")._option_string_actions["--timeout"].help.endswith("request (default: 20s)")


def test_every_outcome_field_and_dropped_parameter_is_documented():
    fields = [field.name for field in dataclasses.fields(PageRow)]
    assert [word for word in (*MEANINGS, *fields, *rorqual.LinkRow._fields) if f"`{word}`" not in REFERENCE] == []
    traps = (ROOT / "docs/reference/traps.md").read_text()
    assert [name for name in DROPPED_PARAMETERS if f"`{name}`" not in traps] == []


def test_the_functions_in_the_python_tables_exist_and_take_their_keywords():
    text = (ROOT / "docs/reference/python.md").read_text()
    for heading, owner in (("| function |", rorqual), ("| `Collection` |", rorqual.Collection)):
        rows = text[text.index(heading) :].partition("\n\n")[0].splitlines()[2:]
        for name, arguments in re.findall(r"`(\w+)\((.*?)\)`", " ".join(row.split("|")[1] for row in rows)):
            parameters = inspect.signature(getattr(owner, name)).parameters
            takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
            assert takes_any or set(re.findall(r"(\w+)=", arguments)) <= parameters.keys(), name


def test_the_api_has_a_typed_keyword_for_every_flag_and_exports_what_it_lists():
    assert set(Options.__annotations__) == {*SETTINGS, *CALL_BOUNDS, "retry_failed", "without_code", "ray", "sites"}
    stub = ast.parse((ROOT / "src/rorqual/__init__.pyi").read_text())
    typed = {alias.asname for node in stub.body if isinstance(node, ast.ImportFrom) for alias in node.names}
    assert set(rorqual.__all__) == {*typed, "__version__"}
    assert typed.isdisjoint(module.name for module in pkgutil.iter_modules(rorqual.__path__))
