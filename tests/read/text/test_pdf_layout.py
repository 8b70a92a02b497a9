import pytest

from rorqual.read.document import Document
from rorqual.read.text import content_and_markdown
from tests.support.pdf import pdf_of

pytestmark = pytest.mark.lowest_versions

FULL = "Rorquals are the largest group of baleen whales and they feed on"


def printed(*lines, turned=False):
    """A page. A line is its text, or that with its font, its size and its indent. An empty one is a gap."""
    drawing = "0 1 -1 0 300 0 cm " if turned else ""
    for number, line in enumerate(lines):
        text, font, size, indent = (line, "F", 6, 0) if isinstance(line, str) else line
        drawing += f"BT/{font} 1 Tf {size} 0 0 {size} {9 + indent} {180 - 8 * number} Tm({text})Tj ET "
    return drawing.encode("latin-1")


def read(*pages):
    return content_and_markdown(Document("http://site.test/a.pdf", pdf_of(*pages)))


@pytest.mark.parametrize("turned", [False, True])
def test_headings_paragraphs_lists_and_code(turned):
    lines = [("Whales", "F", 10, 0), "", FULL, "Antarctic krill.", FULL, "fish.", "", ("1. Song", "B", 6, 0), ""]
    lines += [f"- {FULL}", ("squid", "F", 6, 4), "- *Low*", "", ("if a:", "M", 6, 0), ("b", "M", 6, 7)]
    content, markdown = read(printed(*lines, turned=turned))
    assert markdown.split("\n\n") == [
        *("# Whales", f"{FULL} Antarctic krill.", f"{FULL} fish.", "## 1. Song"),
        *(f"- {FULL} squid\n- \\*Low\\*", "```\nif a:\n  b\n```"),
    ]
    assert content.headings == ("Whales", "1. Song")
    assert content.text.splitlines()[1] == f"{FULL} Antarctic krill."


def test_an_indent_starts_a_paragraph_and_short_lines_stay_apart():
    page = printed(FULL, f"{FULL}.", (FULL, "F", 6, 9), "krill.", "", "Harbour Road", "north side", "Bergen")
    assert read(page)[0].text.split("\n") == [
        f"{FULL} {FULL}.",
        f"{FULL} krill.",
        "Harbour Road",
        "north side",
        "Bergen",
    ]


def test_a_hyphen_stays_only_if_it_belongs_to_the_word():
    page = printed(f"{FULL} plank-", f"ton. {FULL} well-", f"known {FULL} mid-", "Atlantic and well-known fish.")
    assert read(page)[1] == f"{FULL} plankton. {FULL} well-known {FULL} mid-Atlantic and well-known fish."


def test_a_paragraph_goes_on_past_running_heads_and_page_numbers():
    pages = [printed("Field notes", "", "", FULL, f"and {FULL}", "", "", f"Page {n} of 3") for n in (1, 2, 3)]
    pages[1] = pages[1].replace(b"(Rorquals", b"(rorquals")
    whole = f"{FULL} and {FULL}"
    assert read(*pages)[0].text.split("\n") == ["Field notes", f"{whole} {whole.replace('R', 'r', 1)}", whole]


def test_what_only_looks_like_a_running_head_stays():
    pages = [printed(f"Invoice {1001 + n}", "", "", "Krill", f"Tonnes {n + 1}") for n in range(4)]
    assert read(*pages)[0].text == "\n".join(f"Invoice {1001 + n}\nKrill\nTonnes {n + 1}" for n in range(4))
    chapters = [printed((f"Chapter {n}", "F", 10, 0), "", "", f"{FULL}.", "", "", str(n * n * 7)) for n in (1, 2, 3)]
    assert read(*chapters)[1] == "\n\n".join(f"# Chapter {n}\n\n{FULL}.\n\n{n * n * 7}" for n in (1, 2, 3))


def test_small_print_that_outweighs_the_text_does_not_make_headings_of_it():
    page = printed(*[FULL] * 5, "krill.", "", "A short line", "", *[(f"{FULL}.", "F", 4, 0)] * 12)
    assert read(page)[0].headings == ()
