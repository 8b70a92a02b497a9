import pytest

from rorqual import UsageError
from rorqual.jobs.crawl.seed_lists import parse_seeds

pytestmark = pytest.mark.every_python

A = "https://a.example/x"
B = "b.example"


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"Sites to crawl\r\n\r\n  {A}\u00a0\r\n#https://old.example\r\n{B}  # slow\r\n",
        f'url\r"{A}"\r{B}\r',
        f"- {A}\n- <{B}>\n",
        f"name,URL,notes\nA,{A},see https://c.example\n,,\nB,{B},\n",
        f"Exported 2026-01-01;;\n\nName; Web address ;Rank\nA, Inc.; {A} ;1,5\nB;{B};2\n",
        f"sep=|\nid|link\n1|{A}\n2|{B}\n",
        f"1\t{A}\n2\t{B}\n",
        f"{A},First\n{B},Second\n",
        f'#,url,referrer url,note\n1,{A},https://r.example,"two\nlines"\n#,url,referrer url,note\n2,{B},,\n',
        f"file,site\nreport.pdf,{A}\nnotes.txt,{B}\n",
    ],
)
def test_lists_and_tables_as_people_save_them(text):
    assert parse_seeds(text, "seeds") == [A, B]


@pytest.mark.parametrize(
    "urls",
    [
        ["https://a.example/map?at=52.5,13.4"],
        ["https://a.example/w_40,h_30/p.jpg", "https://a.example/wiki/Paris,_Texas"],
        ["https://a.example/x;v=1", "https://a.example/a|b", "https://a.example/"],
    ],
)
def test_a_separator_inside_a_url_is_part_of_it(urls):
    assert parse_seeds("\n".join(urls), "seeds") == parse_seeds("\n".join(["url", *urls]), "seeds") == urls


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no URL"),
        (f"{A}\nnot a url\n", "line 2: 'not a url'"),
        (f"htps:/a.example\n{A}\n", "line 1"),
        (f"from,to\n{A},{A}\n", "both 'from' and 'to'"),
        (f'url,name\n"{A},x\n{B},y\n', "quote left open"),
        (f"{A},First\n{A}y,Second", "add a first line"),
        (f"{A}\n{A} {A}", "line 2"),
        ("x" * 200_000, "more than 100,000 characters"),
    ],
    ids=range(8),
)
def test_what_is_unclear_is_named(text, message):
    with pytest.raises(UsageError, match=message):
        parse_seeds(text, "seeds")
