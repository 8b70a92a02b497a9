"""A site with a known fault of every kind that an audit looks for, and its clean twin.

Both are full of what only looks like a fault.
"""

from dataclasses import replace

from rorqual.lab.messages import NOT_FOUND, Reply, Request, redirect
from rorqual.lab.server import Server

NAME = "site.example"
HOME = f"https://{NAME}/"

_MISSING = "<!doctype html><title>Sorry</title><h1>Sorry</h1><p>We looked everywhere, and could not find that."
_REFRESH = '<meta http-equiv="refresh" content="0; url=/guide">'
_DECOYS = """
<link rel="stylesheet" href="/style.css"><link rel="pingback" href="/xmlrpc"><script src="/jquery-3.7.1.js"></script>
<script src="/jquery/1.4.1/jquery.cookie.js"></script><script>document.write("<a href='#x'></div>")</script>
<script type="application/ld+json">{"@context": {"name": "https://schema.org/name"}, "@type": "Thing"}</script>
<!-- <a href="/commented-out"></span> --><ul><li>One<li>Two</ul><table><tr><td>A<td>B</table><br/>
<svg><path d="M0 0"/><title>Icon</title></svg><template><i id="here"></i></template><p id="here">
<div itemscope itemtype="https://schema.org/Thing"></div><img src="/dot.png" srcset="/large.png 2x" alt="">
"""


class AuditedSite(Server):
    """It answers for `HOME` on its first port, over plain HTTP, and plays another site on its second.

    `planted` has the rule and the URL of each fault. The slow page takes `slow` seconds.
    """

    def __init__(self, *, is_clean: bool = False, slow: float = 2.5) -> None:
        super().__init__(self._answer, 2)
        self.outside = f"http://127.0.0.1:{self.ports[1]}/"
        self.planted: set[tuple[str, str]] = set()
        self.replies: dict[str, Reply] = {}  # By URL. Change them to change the site.
        self._is_clean = is_clean
        self._linked: list[str] = []
        self._listed = ["", "guide", "landing"]
        self._add_decoys()
        if not is_clean:
            self._plant_in_links()
            self._plant_in_pages(slow)
        self._page("", _links(*self._linked))
        entries = "".join(f"<url><loc>{HOME}{path}</loc></url>" for path in self._listed)
        entries += f"<url><loc>{self.outside}only-listed</loc></url>"
        sitemap = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
        self._file("sitemap.xml", sitemap, "application/xml")

    def _answer(self, request: Request) -> Reply:
        url = (self.outside if request.listener else HOME) + request.target[1:]
        if url in self.replies:
            return self.replies[url]
        return NOT_FOUND if self._is_clean or request.listener or "." in request.target else Reply(_MISSING)

    def _page(self, path: str, body: str = "", title: str | None = None, description: str | None = None) -> None:
        title = f"Page /{path}" if title is None else title
        description = f"About /{path}" if description is None else description
        head = f'<!doctype html><html lang="en"><title>{title}</title><meta name="description" content="{description}">'
        self.replies[HOME + path] = Reply(f"{head}<h1>{title}</h1>{body}")

    def _file(self, path: str, body: str | bytes, content_type: str) -> None:
        self.replies[HOME + path] = Reply(body, content_type=content_type)

    def _plant(self, rule: str, target: str, *, is_linked: bool = True) -> None:
        self.planted.add((rule, target if "://" in target else HOME + target))
        if is_linked:
            self._linked.append(target)

    def _add_decoys(self) -> None:
        self._page("guide", _DECOYS + '<a name="old"></a><p id="café"><p id="50%25">' + _links("#here", "#", "#TOP"))
        self._page("print", '<link rel="canonical" href="/guide">', "Page /guide", "About /guide")
        self._page("private", '<meta name="robots" content="noindex">', "Page /guide", "")
        self._page("landing", '<meta name="robots" content="noindex">')
        self._page("folder/")
        self._file("notes.txt", "No title here", "text/plain")
        self._file("style.css", "body { background: url(dot.png) }", "text/css")
        self._file("dot.png", b"\x89PNG", "image/png")
        self._file("large.png", bytes(3_100_000), "image/png")
        self._file("jquery-3.7.1.js", "/*! jQuery v3.7.1 */", "text/javascript")
        self._file("jquery/1.4.1/jquery.cookie.js", "/*! jQuery Cookie Plugin v1.4.1 */", "text/javascript")
        self.replies |= {
            HOME + "folder/index.html": self.replies[HOME + "folder/"],
            HOME + "moved": redirect("/guide", 301),
            HOME + "merged": redirect("/guide#here", 301),
            HOME + "stub": Reply(f"<script>location.replace('/guide' + location.hash)</script>{_REFRESH}"),
            self.outside + "robots.txt": Reply("User-agent: *\nDisallow: /closed", content_type="text/plain"),
            self.outside + "moved": redirect("/fine"),
            self.outside + "fine": Reply('<div><img src="/gone.png">' + _links("/further")),
        }
        fragments = ("here", "old", "caf%C3%A9", "café", "50%25", "top", ":~:text=One", "here:~:text=Two", "/route")
        self._linked += [f"guide#{fragment}" for fragment in fragments]
        self._linked += ["print", "private", "folder/", "folder/index.html", "notes.txt#line=1", "moved#here"]
        self._linked += ["merged#any", "stub#here", "mailto:a@site.example", "javascript:void(0)"]
        self._linked += [self.outside + path for path in ("moved", "fine#by-script", "closed")]

    def _plant_in_links(self) -> None:
        self.replies |= {
            HOME + "loop": redirect("/pool"),
            HOME + "pool": redirect("/loop"),
            HOME + "astray": redirect("/nowhere.html"),
            HOME + "first": redirect("/second"),
            HOME + "second": redirect("/guide"),
            self.outside + "forbidden": Reply(status=403),
            self.outside + "busy": Reply(status=429, headers={"Retry-After": "0"}),
        }
        for rule, targets in {
            "broken-link": ("gone.html", "loop", "astray"),
            "broken-anchor": ("guide#Here", "moved#nowhere"),
            "broken-outside-link": (self.outside + "gone",),
            "unverified-link": (self.outside + "forbidden", self.outside + "busy"),
            "soft-404": ("vanished",),
            "redirect-chain": ("first",),
        }.items():
            for target in targets:
                self._plant(rule, target)
        insecure = f"http://{NAME}/dot.png"
        self._page("needs", f'<img src="gone.png"><img src="{insecure}"><script src="lib.js"></script>{_links("#no")}')
        self._file("lib.js", "/*! jQuery v1.12.4 | (c) */", "text/javascript")
        self._linked.append("needs")
        self._plant("broken-link", "gone.png", is_linked=False)
        self._plant("broken-anchor", "needs#no", is_linked=False)
        self._plant("mixed-content", insecure, is_linked=False)
        self._plant("outdated-library", "lib.js", is_linked=False)

    def _plant_in_pages(self, slow: float) -> None:
        self._page("missing-title", title="")
        self._page("missing-description", description="")
        for twin in ("", "-too"):
            self._page(f"duplicate-title{twin}", title="=1+1 &lt;script>alert(1)&lt;/script>")
            self._page(f"duplicate-description{twin}", description="The same words")
            self._page(f"duplicate-page{twin}", title="Twin", description="One of two")
        self._page("slow-page")
        self.replies[HOME + "slow-page"] = replace(self.replies[HOME + "slow-page"], latency=slow)
        self._page("heavy-page", '<img src="large.png" alt="">')
        self._page("invalid-markup", '<div><b id="a"></div></span><p id="a">')
        self._page("invalid-structured-data", '<script type="application/ld+json">{"@type": "Thing",}</script>')
        for rule in (
            *("missing-title", "missing-description", "duplicate-title", "duplicate-description", "duplicate-page"),
            *("slow-page", "heavy-page", "invalid-markup", "invalid-structured-data"),
        ):
            self._plant(rule, rule)
        self._linked += ["duplicate-title-too", "duplicate-description-too", "duplicate-page-too", "step-1"]
        for step in range(1, 7):
            self._page(f"step-{step}", _links(f"step-{min(step + 1, 6)}"))
        self._plant("deep-page", "step-6", is_linked=False)
        self._page("orphan", _links("orphan"))
        self._listed.append("orphan")
        self._plant("orphan-page", "orphan", is_linked=False)


def _links(*targets: str) -> str:
    return "".join(f'<a href="{target}">link</a>' for target in targets)
