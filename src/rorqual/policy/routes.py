"""Hash routes: fragments such as `#/guide` and `#!/guide`, by which an app tells its pages apart.

A route's *app* is its URL without the fragment. A route is a page only if its app was rendered, and only if it shows
something of its own. Otherwise it has the outcome `same-page`, and its detail names the page that it comes to.
"""

import re
from urllib.parse import unquote

from rorqual.model.request_key import is_route, url_of
from rorqual.policy.urls import origin_of, parse, resolve, typed_url

SAME_PAGE = "same-page"

# A second `#` names a place in the route's page, and `:~:` some of its text.
_ROUTE = re.compile(r"#(?=[/!])(?:(?!:~:)[^#])*")
_FRONT_PAGES = ("#/", "#!", "#!/")


def route_in(reference: str) -> str:
    """With its `#`, spelt as in a browser's address. Empty if there is none."""
    if not is_route(reference):
        return ""
    fragment = reference[reference.index("#") :]
    found = _ROUTE.match((parse(fragment, "http://host/") or "").removeprefix("http://host/"))
    route = found[0].removesuffix("?") if found else ""
    return "" if route in _FRONT_PAGES else route


def resolve_address(address: str) -> str | None:
    """The URL and the route in an absolute address, or None if it is not one that can be crawled."""
    url = resolve(address)
    return url and url + route_in(address)


def typed_address(text: str) -> str:
    """The page that a person means: a URL, with its route if it has one."""
    return typed_url(text)[0] + route_in(text)


def as_path(key: str) -> str:
    """The URL that a route would have on a server, for the rules that judge paths and queries."""
    return f"{origin_of(key)}/{key.partition('#')[2].removeprefix('!').removeprefix('/')}"


def parent_of(key: str) -> tuple[str, str] | None:
    """The page without the last parameter of the route's query, and that value. It may only name a place there."""
    app, _, route = key.partition("#")
    if "?" not in route:
        return None
    cut = max(route.index("?"), route.rfind("&"))
    return app + route_in(f"#{route[:cut]}"), unquote(route[cut:].partition("=")[2])


def have_one_path(key: str, other: str) -> bool:
    return as_path(key).partition("?")[0] == as_path(other).partition("?")[0]


def is_redirect(key: str, address: str) -> bool:
    """Whether a tab that was opened at a route, and has ended at this address, was sent to another of the app's.

    A router may keep its state in the query, which is then new in every tab. An address without a route may show
    something else when it is opened afresh, or be unknown to the server.
    """
    return is_route(address) and url_of(address) == url_of(key) and not have_one_path(key, address)


def root_of(key: str) -> str:
    """The address under which the other routes of its app lie."""
    return url_of(key) + ("#!/" if "#!" in key else "#/")
