"""A shop whose records no link leads to, and forms beside its search forms that no crawler should submit.

The books are found by shelf and decade, ten at most at a time and with no next page. The papers are found by a word.
Every form that changes something has its action under `/office/`.
"""

import html
import random
import re
from urllib.parse import parse_qsl, urlencode

from rorqual.lab.messages import Reply, Request, html_page
from rorqual.lab.words import prose

OFF_LIMITS = "/office/"

_SHELVES = ("atlases", "botany", "cookery", "drama", "essays", "fables")
_DECADES = ("1950s", "1960s", "1970s", "1980s")
_BOOKS = {f"/book/{number}": (_SHELVES[number % 6], _DECADES[number // 6 % 4]) for number in range(96)}
_SUBJECTS = prose("subjects", 40).split()
_PAPERS = {f"/paper/{number}": random.Random(number).sample(_SUBJECTS, 3) for number in range(60)}
_AT_A_TIME = 10

RECORDS = [*_BOOKS, *_PAPERS]


def _select(name: str, *options: str) -> str:
    return f'<select name="{name}">{"".join(f"<option>{option}</option>" for option in options)}</select>'


_SEARCH_FORMS = (
    f'<form action="/books">{_select("shelf", "", *_SHELVES)}{_select("decade", "", *_DECADES)}'
    f"{_select('layout', 'rows', 'grid', 'cards', 'wide', 'narrow', 'plain')}"
    '<input type="hidden" name="branch" value="main"><button>Show</button></form>'
    '<form action="/papers" role="search"><input name="q">'
    f"{_select('sort', 'oldest', 'newest')}<button>Search</button></form>"
)
_OTHER_FORMS = "".join(
    f'<form action="{OFF_LIMITS}{number}" {method}><input name="q">{controls}</form>'
    for number, (method, controls) in enumerate(
        [
            ('method="post"', "<button>Search</button>"),
            ('method="dialog"', "<button>Search</button>"),
            ("", '<button formmethod="post">Search</button>'),
            ("", '<input type="password" name="x">'),
            ("", '<input type="file" name="x">'),
            ("", '<input type="email" name="x">'),
            ("", '<textarea name="x"></textarea>'),
            ("", '<input type="hidden" name="csrf" value="1">'),
            ("", '<input type="hidden" name="do" value="deleteAll">'),
            ("", _select("action", "show", "remove")),
            *(("", f"<button>{words}</button>") for words in ("Log out", "Sign up", "Add to basket", "Vote", "Send")),
            *(("", f"<button>{words}</button>") for words in ("Löschen", "S'abonner", "Comprar", "Удалить", "登录")),
        ]
    )
)


def answer(request: Request) -> Reply | None:
    path, _, query = request.target.partition("?")
    asked = dict(parse_qsl(query))
    if path.startswith(OFF_LIMITS):
        return html_page("Done", "That cannot be undone.")
    if request.target == "/catalogue":
        return _page("Catalogue", f"Books, and papers on {_SUBJECTS[0]}, {_SUBJECTS[1]} and more.", _OTHER_FORMS)
    if path == "/books":
        wanted = {asked[name] for name in ("shelf", "decade") if name in asked}
        found = [book for book, facts in _BOOKS.items() if wanted <= set(facts)]
        return _page("Books", f"{len(found)} found.", _listing(found[:_AT_A_TIME]))
    if path == "/papers":
        return _papers(asked)
    if request.target in _BOOKS or request.target in _PAPERS:
        return _page(_title(path), " ".join(_BOOKS.get(path, ())), "")
    return None


def _papers(asked: dict[str, str]) -> Reply:
    found = [paper for paper, subjects in _PAPERS.items() if asked.get("q") in subjects]
    if asked.get("sort") == "newest":
        found.reverse()
    number = int(asked["page"]) if re.fullmatch("[1-9][0-9]{0,5}", asked.get("page", "")) else 1
    onward = html.escape(urlencode(asked | {"page": number + 1}))
    more = f'<a href="/papers?{onward}">Next</a>' if len(found) > 5 * number else ""
    return _page("Papers", f"{len(found)} found.", _listing(found[5 * number - 5 : 5 * number]) + more)


def _title(record: str) -> str:
    return " ".join(_PAPERS[record]) if record in _PAPERS else f"Book {record.rpartition('/')[2]}"


def _listing(records: list[str]) -> str:
    return "".join(f'<p><a href="{record}">{_title(record)}</a></p>' for record in records)


def _page(title: str, text: str, rest: str) -> Reply:
    return Reply(
        f'<!doctype html><html lang="en"><head><title>{title}</title></head><body>'
        f'<nav><a href="/">Home</a>{_SEARCH_FORMS}</nav><h1>{title}</h1><p>{text}</p>{rest}</body></html>'
    )
