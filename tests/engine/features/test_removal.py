"""A feature is one folder and one registration, and the crawler is whole without it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rorqual
from tests.helpers import cli, links, rows

PACKAGE = Path(rorqual.__file__).parent
FEATURES = sorted(path.parent.name for path in PACKAGE.glob("engine/features/*/feature.py"))
IMPORT_ALL = """
import importlib, pkgutil, rorqual
for module in pkgutil.walk_packages(rorqual.__path__, "rorqual."):
    importlib.import_module(module.name)
print(rorqual.__file__)
"""


@pytest.mark.parametrize("name", FEATURES)
def test_the_rest_imports_crawls_and_rebuilds_without_it(serve, monkeypatch, name):
    features = shutil.copytree(PACKAGE, Path("source/rorqual").absolute()) / "engine/features"
    shutil.rmtree(features / name)
    registry = features / "__init__.py"
    registry.write_text(registry.read_text().replace(f'    "{name}",\n', ""))
    monkeypatch.setenv("PYTHONPATH", str(Path("source").absolute()))

    imported = subprocess.check_output([sys.executable, "-c", IMPORT_ALL], text=True, timeout=120)
    assert Path(imported.strip()).is_relative_to(Path("source").absolute())
    site = serve({"/": links("a"), "/a": "a"})
    assert json.loads(cli("crawl", site.url, "--workers=1", "--json").stdout)["pages"] == 2
    Path("crawl/catalog.sqlite").unlink()
    cli("import", "--rebuild")
    assert [row["url"] for row in rows(cli("export", "pages")) if row["role"] == "page"] == [site.url, site / "a"]
