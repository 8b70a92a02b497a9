import json
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import rorqual
from rorqual.lab import Reply
from tests.helpers import RORQUAL, cli, raw, text, wait_until
from tests.support.pdf import pdf_of

PAGE = "<html lang=en><title>Krill</title><main><h1>Krill</h1><p>See <a href=b>café</a>.<img src=i.png width=1></main>"


@pytest.fixture
def temporary(monkeypatch):
    folder = Path("temporary").absolute()
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


def redirect(target):
    return Reply(status=302, headers={"Location": target})


def test_only_the_page_is_fetched_and_nothing_is_left(serve, temporary):
    site = serve(
        {"/old": redirect("/moved"), "/moved": "<meta http-equiv=refresh content='0;url=/a'>Moved", "/a": PAGE}
    )
    assert cli("get", site / "old").stdout == f"# Krill\n\nSee [café]({site / 'b'}).\n"
    assert [hit.target for hit in site.log] == ["/robots.txt", "/old", "/moved", "/a"]
    assert list(Path().rglob("*")) == [Path(temporary.name)]
    page = rorqual.get(site / "a", select="p")
    assert (page.url, page.title, page.language, page.text) == (site / "a", "Krill", "en", "See café.")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("missing", "status 404"),
        ("to-closed", "which leads to .*/closed: disallowed"),
        ("busy", "status 429"),
        ("loop", "redirect-loop"),
        ("i.png", "has no text"),
    ],
)
def test_no_page_is_an_error_that_says_why(serve, temporary, path, cause):
    site = serve(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /closed"),
            "/to-closed": redirect("/closed"),
            "/busy": Reply(status=429, headers={"Retry-After": "3600"}),
            "/loop": redirect("/loop"),
            "/i.png": Reply(b"\x89PNG", content_type="image/png"),
        }
    )
    with pytest.raises(rorqual.RorqualError, match=cause):
        rorqual.get(site / path)
    assert ("/closed" in site.asked, list(temporary.iterdir())) == (False, [])


@pytest.mark.parametrize(
    ("command", "number"),
    [
        ([*RORQUAL, "get"], signal.SIGINT),
        ([sys.executable, "-c", "import rorqual, sys; rorqual.get(sys.argv[1])"], signal.SIGTERM),
    ],
)
def test_nothing_is_left_after_a_signal(serve, temporary, command, number):
    site = serve({"/": raw(30.0)})
    with subprocess.Popen([*command, site.url], stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: any(request.target == "/" for request in site.requests))
        process.send_signal(number)
        assert process.wait(25) != 0
    assert list(temporary.iterdir()) == []


def test_the_address_guard_holds(serve):
    site = serve({"/": PAGE})
    with pytest.raises(rorqual.RorqualError, match="private-address"):
        rorqual.get(site.url, trust_seeds=False)
    assert site.requests == []


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the PATH")
def test_a_route_of_an_app_is_rendered(serve):
    draw = "app.innerHTML = `<h1>Drawn</h1><p>At ${location.hash || 'home'}</p>`"
    site = serve(
        {"/": "<div id=app></div><script src=app.js></script>", "/app.js": Reply(draw, content_type="text/javascript")}
    )
    page = rorqual.get(site / "#/guide", chromium_sandbox=False)
    assert (page.url, page.rendered, page.markdown) == (site / "#/guide", True, "# Drawn\n\nAt #/guide")


def test_files_as_people_save_them():
    saved = "Content-Type: multipart/related; boundary=x\n\n--x\nContent-Type: text/html\nContent-Location: http://site.test/\nContent-Transfer-Encoding: quoted-printable\n\n<p>See <a href=3Db>caf=C3=A9</a>.\n--x--\n"
    files = {
        "page.HTM": (PAGE.encode("utf-16"), "# Krill\n\nSee café."),
        "no ending": (PAGE.encode("cp1252"), "# Krill\n\nSee café."),
        "page.mhtml": (saved.encode(), "See [café](http://site.test/b)."),
        "a.pdf": (pdf_of("Printed"), "Printed"),
        "notes.md": ("\ufeff# Notes\r\n\r\ncafé".encode(), "# Notes\n\ncafé"),
        "tags.txt": (b"<p>Typed", "```\n<p>Typed\n```"),
    }
    for name, (body, markdown) in files.items():
        Path(name).write_bytes(body)
        assert str(rorqual.get(name)) == markdown, name
    assert json.loads(cli("get", "page.HTM", "--json").stdout)["title"] == "Krill"
    Path("blank.html").touch()
    assert "has no text" in cli("get", "blank.html", expect=3).stderr
    for missing in "report.pdf", "docs/page", ".", "":
        with pytest.raises(rorqual.UsageError, match="Cannot read"):
            rorqual.get(missing)
