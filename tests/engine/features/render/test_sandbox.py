"""Chromium runs in its sandbox, and never as root, unless the user says otherwise."""

import contextlib
import shutil
from pathlib import Path

import psutil
import pytest

import rorqual
from tests.helpers import text

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the PATH")

PAGE = "<script>fetch('/data').then(answer => answer.text()).then(words => document.title = words)</script>"


def test_pages_run_in_the_sandbox_of_an_unprivileged_user(serve, crawl):
    renderers = []

    def look(_):
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if "--type=renderer" in (command := " ".join(process.cmdline())):
                    renderers.append((process.uids().effective, command))
        return text("Drawn")

    site = serve({"/": PAGE, "/data": look})
    assert crawl(site.url, render="always").page(site.url).title == "Drawn"
    assert renderers
    assert [command for user, command in renderers if user == 0 or "--no-sandbox" in command] == []


def test_without_a_sandbox_the_crawl_refuses_and_names_the_switch(serve, crawl):
    program = Path("chromium-without-sandbox").absolute()
    program.write_text('#!/bin/sh\ncase "$*" in *--no-sandbox*) exec chromium "$@";; esac\nexit 1\n')
    program.chmod(0o755)
    site = serve({"/": PAGE, "/data": text("Drawn")})
    with pytest.raises(rorqual.RorqualError, match="--no-chromium-sandbox"):
        crawl(site.url, render="always", chromium=program)
    assert site.asked == ["/"]
    assert crawl(chromium_sandbox=False).page(site.url).title == "Drawn"
