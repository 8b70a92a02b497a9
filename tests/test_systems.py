"""Other systems and other versions of Python, as far as they can be tried on this one."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import rorqual
from tests.helpers import ROOT, cli, in_process, ok_urls, rows, start, wait_until

pytestmark = pytest.mark.every_python


def test_every_module_imports_without_a_warning_of_its_own():
    code = """
import importlib, pkgutil, rorqual, warnings
warnings.filterwarnings("error", module=r"rorqual")
for found in pkgutil.walk_packages(rorqual.__path__, "rorqual.", onerror=importlib.import_module):
    print(importlib.import_module(found.name).__name__)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    modules = [path for path in Path(rorqual.__file__).parent.rglob("*") if path.suffix in (".py", ".so")]
    assert len(done.stdout.split()) == len(modules) - 1


def test_a_crawl_is_killed_resumed_and_searched_without_what_only_linux_has(lab, tmp_path):
    Path("system").mkdir()
    shutil.copy(ROOT / "tests/support/without_linux.py", "system/sitecustomize.py")
    path = os.pathsep.join([str(tmp_path / "system"), *filter(None, [os.environ.get("PYTHONPATH")])])
    environment = os.environ | {"PYTHONPATH": path, "STRIPPED": str(tmp_path / "stripped")}
    web = lab(hosts=2, pages=50, crawl_delay=0.02)

    def saved():
        with rorqual.Collection() as collection:
            return ok_urls(collection)

    with start("crawl", *web.seeds, "--concurrency", 2, env=environment) as first:
        try:
            wait_until(lambda: first.poll() is not None or len(web.log) > 30)
        finally:
            assert first.poll() is None, first.stderr.read()
            os.killpg(first.pid, signal.SIGKILL)
    assert saved() < set(web.pages())
    cli("crawl", env=environment)
    assert saved() == set(web.pages())
    in_process("verify")
    assert len(rows(cli("search", "site:127.0.0.1", "--limit", 3, "--json", env=environment))) == 3
    assert Path("stripped").read_text().count("rorqual.engine.worker_process") >= 2, "the workers had all of Linux"


def test_windows_is_told_what_to_do():
    code = """
import os, runpy, sys
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource", "termios"]))
os.name = "nt"
runpy.run_module("rorqual", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", code, "status"], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (3, "", 1)
    assert "POSIX" in done.stderr and "WSL" in done.stderr
