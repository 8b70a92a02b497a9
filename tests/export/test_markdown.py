import csv
import io
import unicodedata
from pathlib import Path

import pytest

from rorqual import UsageError
from rorqual.export.file_names import path_for
from rorqual.export.markdown.folder import MarkdownFolder, file_for
from rorqual.lab import Reply
from tests.helpers import cli, links, rows, text
from tests.support.pdf import pdf_of

pytestmark = pytest.mark.lowest_versions


def files(folder="out"):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in found}


@pytest.mark.on_both
def test_exports_of_text_and_a_folder_kept_current(serve, crawl):
    menu = f"<nav>{links('same', 'changes', 'old/goes', 'secret', 'edited', 'a.pdf', 'a.txt', 'missing')}</nav>"
    site = serve(
        {
            "/": f'<html lang=en><title>A: "b"</title>{menu}<main><h1>=1+1</h1><p>See <a href=same>this</a></main><img src=i.png>',
            "/i.png": Reply(b"\x89PNG", content_type="image/png"),
            "/a.pdf": Reply(pdf_of("Printed", title="Report"), content_type="application/pdf"),
            "/a.txt": text("Typed"),
        }
        | {f"/{name}": f"<p>Page {name}" for name in ("same", "changes", "old/goes", "secret", "edited")}
    )
    collection = crawl(site.url)
    home = f"# =1+1\n\nSee [this]({site / 'same'})"
    assert collection.page(site.url).markdown == home

    table = {row["url"]: row for row in csv.DictReader(io.StringIO(cli("export", "pages", "--text", "--format", "csv").stdout))}  # fmt: skip
    assert (table[site.url]["text"], table[site.url]["markdown"]) == ("'=1+1\nSee this", home)
    assert (table[site / "a.pdf"]["title"], table[site / "a.pdf"]["text"], table[site / "i.png"]["text"]) == ("Report", "Printed", "")  # fmt: skip
    chosen = {row["url"]: row["text"] for row in rows(cli("export", "pages", "--ok", "--text", "--select", "h1"))}
    assert (chosen[site.url], chosen[site / "same"], chosen[site / "a.txt"]) == ("=1+1", None, "Typed")

    assert "Wrote 8 files" in cli("export", "markdown", "-o", "out").stderr
    folder = Path("out", path_for(site.url)[0])
    written = (folder / "index.md").read_text()
    assert written.startswith(f'---\nurl: "{site.url}"\ntitle: "A: \\"b\\""\nlanguage: "en"\n')
    assert written.endswith(f"---\n\n{home}\n")

    (folder / "notes.md").write_text("Mine")
    (folder / "copy.md").write_bytes((folder / "secret.md").read_bytes())
    (folder / "edited.md").write_text((folder / "edited.md").read_text() + "My remark")
    before = files()
    site.routes |= {"/changes": "<p>New", "/old/goes": Reply("", status=410), "/edited": Reply("", status=404)}
    cli("recrawl", "--all")
    collection.forget(site / "secret")
    assert collection.export_markdown("out", site="elsewhere.test").removed == 0
    [result] = rows(cli("export", "markdown", "-o", "out", "--prune", "--json"))
    assert (result["written"], result["unchanged"], result["removed"]) == (1, 4, 2)
    assert result["left_alone"] == [f"{folder.name}/edited.md"]
    assert {name for name in before if files().get(name) != before[name]} == {"changes.md", "goes.md", "secret.md"}
    assert not (folder / "old").exists()
    assert collection.export_markdown("out", prune=True, shard=(0, 5)).removed == 0

    with pytest.raises(UsageError, match="not a CSS selector"):
        collection.export_markdown("other", select="p[")
    assert not Path("other").exists()
    with pytest.raises(UsageError, match="is a file"):
        collection.export_markdown(folder / "notes.md")


def test_names_never_meet_and_stay_inside():
    targets = ["", "index", "index.md", "index.md/", "a", "A", "a/", "A/", "a/b", "a.md", "a.md/b", "a//b", "a?", "a?x=1", "a?x=/../../b", "a.", "a%2Fb", "%2e%2e%2f/x", "../x", ".git/config", "con", "nul.txt", "%C3%A9", "e%CC%81", "%00", "x" * 3000, "x" * 3001, "%E9%AF%A8" * 300, "d/" * 900, "d/" * 901]  # fmt: skip
    origins = ["https://h.test", "http://h.test", "https://h.test:81", "https://h.test+81", "https://h.test.", "http://[::1]", "https://.."]  # fmt: skip
    paths = [path_for(f"{origin}/{target}") for origin in origins for target in targets]
    folded = [unicodedata.normalize("NFD", "/".join(path)).casefold() for path in paths]
    assert len(set(folded)) == len(paths)
    assert not any(step.endswith(".md") for path in paths for step in path[:-1])
    assert all(step[0] != "." and len(step.encode()) < 200 and not set(step) & set('/\\:*?"<>|\0') for path in paths for step in path)  # fmt: skip
    assert max(map(len, folded)) < 700
    assert path_for("https://example.org/docs/intro.html") == ("example.org", "docs", "intro.html.md")


def test_links_and_other_peoples_files_are_left_alone():
    site = Path("out/h.test")
    outside = Path("outside").absolute()
    site.mkdir(parents=True)
    outside.mkdir()
    (outside / "a.md").write_bytes(original := file_for("https://h.test/linked/a", {}, "old"))
    (site / "linked").symlink_to(outside)
    (site / "link.md").symlink_to(outside / "new.md")
    (site / "mine.md").write_text("Mine")
    (site / "file").write_text("Mine")
    (site / "folder.md").mkdir()
    folder = MarkdownFolder(Path("out"))
    for url in (f"https://h.test/{name}" for name in ("linked/a", "link", "mine", "file/a", "folder")):
        assert folder.put(url, file_for(url, {}, "new")) == "blocked"
    assert list(folder.others(set())) == []
    assert [path.read_bytes() for path in outside.iterdir()] == [original]

    url = "https://h.test/checked-out"
    (site / "checked-out.md").write_bytes(b"\xef\xbb\xbf" + file_for(url, {}, "old").replace(b"\n", b"\r\n"))
    assert folder.put(url, file_for(url, {}, "new")) == "written"
