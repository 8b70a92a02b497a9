"""A command starts quickly because it imports little."""

import re
from collections import Counter
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

import rorqual
from rorqual.model.options import read_options
from rorqual.model.regex import LazyPattern
from rorqual.model.settings import SETTINGS
from rorqual.store import settings_file
from tests.helpers import cli, links

LIBRARIES = """asyncio cloudpickle dns email fastapi importlib.metadata jinja2 lxml pydantic pyoxigraph rich selectolax
tantivy tomlkit warcio"""
OUR_OWN = """api.collection jobs.scraping.runner jobs.crawl.revisits cli.export jobs.importing fetch.protocols lab
views.pages.page web"""


def test_a_crawl_imports_nothing_heavy_and_its_workers_no_api(serve):
    site = serve({"/": links("a")})
    done = cli("crawl", "--depth=0", "--workers=1", site.url, env={"PYTHONVERBOSE": "1"})
    processes = Counter(re.findall(r"import '([\w.]+)' #", done.stderr))
    assert (processes["rorqual"], processes["rorqual.api"], processes["pycurl"]) == (2, 1, 1)
    assert processes["rorqual.read.html.links"] == 1
    heavy = {*LIBRARIES.split(), *(f"rorqual.{name}" for name in OUR_OWN.split())}
    assert all(map(find_spec, heavy))
    assert heavy & processes.keys() == set()
    light = "pages pages.denials pages.guesses pages.history pages.latest_visits reports reports.status"
    views = {name for name in processes if name.startswith("rorqual.views.")}
    assert views <= {f"rorqual.views.{name}" for name in light.split()}


def test_a_question_loads_no_export_and_no_other_report(serve):
    site = serve({"/": links("a")})
    rorqual.crawl(site.url, "crawl", depth=0)
    done = cli("why", site.url, env={"PYTHONVERBOSE": "1"})
    loaded = set(re.findall(r"import '([\w.]+)' #", done.stderr))
    assert "rorqual.views.reports.why" in loaded
    others = "export.mirror export.warc jobs.maintenance views.indexes.audit views.indexes.search views.reports.diff"
    heavy = {"pydantic", "warcio", *(f"rorqual.{name}" for name in others.split())}
    assert all(map(find_spec, heavy))
    assert heavy & loaded == set()


def test_every_pattern_that_is_compiled_late_compiles():
    source = Path(rorqual.__file__).parent
    files = [path for path in source.rglob("*.py") if "= lazy_regex(" in path.read_text()]
    names = [".".join(path.relative_to(source.parent).with_suffix("").parts) for path in files]
    modules = [import_module(name.removesuffix(".__init__")) for name in names]
    patterns = [each for module in modules for each in vars(module).values() if isinstance(each, LazyPattern)]
    assert len(patterns) >= len(files) > 0
    assert all(isinstance(each.groups, int) for each in patterns)


def test_every_public_name_is_found_when_it_is_first_used():
    names = {}
    exec("from rorqual import *", names)
    assert names.keys() - {"__builtins__"} == set(dir(rorqual)) > {"crawl", "Collection", "__version__"}
    with pytest.raises(AttributeError):
        rorqual.craw  # noqa: B018


def test_a_first_settings_file_reads_back_as_it_was_given(tmp_path):
    given = {"exclude": ['re:\\d"\t\x85🐋', "*/a"], "delay": 1e-7, "depth": 0, "assets": False, "drop_params": "none"}
    values = read_options(SETTINGS, given)
    settings_file.save(path := tmp_path / "rorqual.toml", values | {"contact": None}, {})
    assert settings_file.load(path) == (values, {})
