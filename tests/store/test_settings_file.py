from pathlib import Path

import pytest

from rorqual import UsageError
from rorqual.store import settings_file

pytestmark = [pytest.mark.every_python, pytest.mark.lowest_versions]

PATH = Path("rorqual.toml")
CLEAN = '# Mine.\nmax-host-pages = 1000\nscope = "host"\nassets = false\nexclude = ["*.zip"]\n\n[site."a.test"]\ndelay = "2s"\n'
VALUES = {"max_host_pages": 1000, "scope": "host", "assets": False, "exclude": ("*.zip",)}, {"a.test": {"delay": 2}}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        b'MAX_HOST_PAGES = "1,000"\nScope = "HOST"\nassets = "no"\nexclude = "*.zip"\n[Sites."https://A.test/"]\ndelay = 2',
    ],
)
def test_as_people_save_it(content):
    PATH.write_bytes(content)
    assert settings_file.load(PATH) == VALUES


def test_saving_keeps_comments_and_sections():
    PATH.write_text(CLEAN)
    settings_file.save(PATH, {"scope": None, "depth": 2, "max_host_pages": 5}, {"a.test": {"retries": 1}})
    values, sites = settings_file.load(PATH)
    assert values == {"max_host_pages": 5, "assets": False, "exclude": ("*.zip",), "depth": 2}
    assert (sites, PATH.read_text()[:7]) == ({"a.test": {"delay": 2, "retries": 1}}, "# Mine.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dealy = 1", "did you mean delay"),
        ("delay = 2s", "not valid TOML.*line 1"),
        ('delay = "soon"', "delay: 'soon' is not a duration"),
        ("max-pages = 5", "only as a flag"),
        ("max_links = 1\nmax-links = 2", "set twice"),
        ("[site.a.test]\ndelay = 1", r'\[site\."a\.test"\]'),
        ('[site."a.test"]\nworkers = 1', "workers.*whole collection"),
        ('exclude = [".pdf", "*.png"]', "'.pdf' can never match"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
    ids=range(9),
)
def test_a_mistake_is_named(text, message):
    PATH.write_text(text)
    with pytest.raises(UsageError, match=message):
        settings_file.load(PATH)
