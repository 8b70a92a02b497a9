"""A crawl starts quickly because it imports little."""

import re
from collections import Counter
from importlib.util import find_spec

import pytest

import rorqual
from rorqual.model.options import read_options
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
    assert {name for name in processes if name.startswith("rorqual.views.")} <= {
        f"rorqual.views.{name}"
        for name in ("pages", "pages.denials", "pages.guesses", "pages.history", "reports", "reports.status")
    }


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
