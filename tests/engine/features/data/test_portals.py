"""CKAN portals, in the shape that CKAN 2.12 and ckanext-dcat give their pages."""

import json
from urllib.parse import parse_qsl

import pytest

from rorqual.lab import Reply
from rorqual.lab.messages import NOT_FOUND
from tests.helpers import text

DCAT = "http://www.w3.org/ns/dcat#"
DCT = "http://purl.org/dc/terms/"
NO_API = "User-agent: *\nDisallow: /api/\n"
SYNTAXES = ("n3", "ttl", "xml", "jsonld")
LONG_NAME = "Herring landed at the northern quays, by week and by vessel"
DATASETS = [f"/dataset/set-{n}" for n in range(6)]


def uuid(number):
    return f"{number:08x}-0000-4000-8000-000000000000"


def anchors(*targets):
    return "".join(f'<a href="{target}">more</a>' for target in targets)


def page(body, head="", root="/"):
    menu = anchors("/user/login", "/about", "/dataset/", "/organization/")
    return (
        f'<html><meta name="site-root" content="http://portal.test{root}">'
        f'<meta name="generator" content="ckan 2.12.0">{head}<body>{menu}{body}'
    )


def dataset_page(number, files, head=""):
    item = (
        f'<li class="resource-item" data-id="{uuid(100 + number)}">'
        f'<a class=heading aria-label="Open: {LONG_NAME}"> {LONG_NAME[:21]}...<span class=format-label>TTL</span></a>'
        f'<a target=_blank href="{files / f"f{number}"}">get</a>'
    )
    name = f"set-{number}"
    views = anchors(f"/dataset/activity/{name}", f"/dataset/groups/{name}", f"/pt_BR/dataset/{name}")
    return page(
        f"<article>{views}<h1>Set {number}</h1><div class=notes>Notes {anchors(files / f'notes{number}')}</div>"
        f'<section id="dataset-resources"><ul>{item if number else ""}</ul></section>'
        '<ul class=tag-list><li><a class=tag href="/dataset/?tags=fish">fish</a></ul></article>',
        head,
    )


def portal(files, robots=NO_API, *, dcat=False):
    """Six datasets, two to a page of the list and three to a page of the catalogue. The first has no resource."""

    def versions(path):
        return "".join(f'<link rel=alternate href="{path}.{syntax}">' for syntax in SYNTAXES) if dcat else ""

    def answer(request):
        path, _, query = request.target.partition("?")
        parameters = dict(parse_qsl(query))
        number = int(parameters.get("page", 1))
        if path == "/dataset/":
            search = "tags=fish&" if "tags" in parameters else ""
            pages = [f"?{search}page={n}" for n in (1, number + 1) if n <= 3]
            views = ["?res_format=TTL", "?sort=name+asc&page=2", "?tags=fish"]
            body = anchors(*views, *DATASETS[2 * number - 2 : 2 * number], *pages)
            return Reply(page(body, versions("/catalog")), content_type="text/html")
        if path == "/catalog.ttl" and dcat:
            return Reply(catalogue(number, files), content_type="text/turtle")
        if path == "/api/3/action/package_search":
            results = [{"id": uuid(n), "name": f"set-{n}", "resources": []} for n in range(6)]
            return Reply(json.dumps({"success": True, "result": {"count": 6, "results": results}}))
        return NOT_FOUND

    routes = {
        "/robots.txt": text(robots),
        "/": page(anchors("/dataset/?tags=fish", "/de/"), versions("/catalog")),
        "/about": page(anchors(files / "owner")),
        "/organization/": page(anchors("port")),
        "/organization/port": page(anchors("?tags=fish", "activity/port?offset=0", "about/port")),
        "/organization/about/port": page(""),
    }
    routes |= {path: dataset_page(n, files, versions(f"/dataset/{uuid(n)}")) for n, path in enumerate(DATASETS)}
    return routes, answer


def catalogue(number, files):
    hydra = "http://www.w3.org/ns/hydra/core#"
    lines = [f"</catalog.ttl?page={number}> a <{hydra}PagedCollection> ."]
    lines += [f'</catalog.ttl?page=1> <{hydra}next> "/catalog.ttl?page=2" .'] if number == 1 else []
    for n in range(3 * number - 3, 3 * number):
        dataset = f"</dataset/{uuid(n)}>"
        resource = f"</dataset/{uuid(n)}/resource/{uuid(100 + n)}>"
        lines += [f"{dataset} a <{DCAT}Dataset>; <{DCAT}landingPage> <{files / f'home{n}'}> ."]
        lines += [f"{dataset} <{DCAT}distribution> {resource} . {resource} <{DCAT}accessURL> <{files / f'f{n}'}> ."]
    return "\n".join(lines)


@pytest.fixture
def files(serve):
    return serve(default=lambda request: text(f"<urn:s> <urn:p> '{request.target}' ."))


def asked(site):
    return [target for target in site.asked if target != "/.well-known/void" and "no-such-page" not in target]


def values(collection, predicate):
    return {quad.object.value for quad in collection.quads() if quad.predicate.value == predicate}


def datasets(collection):
    return {quad.subject.value for quad in collection.quads() if quad.object.value == f"{DCAT}Dataset"}


def test_pages_give_every_dataset_with_or_without_resources(serve, crawl, files):
    site = serve(*portal(files))
    collection = crawl(site.url, data=True)
    assert datasets(collection) == {site / path[1:] for path in DATASETS}
    assert values(collection, f"{DCT}title") == {LONG_NAME, *(f"Set {n}" for n in range(6))}
    assert values(collection, f"{DCT}description") == {"Notes more"}
    assert (values(collection, f"{DCAT}keyword"), values(collection, f"{DCT}format")) == ({"fish"}, {"TTL"})
    assert values(collection, "urn:p") == {f"/f{n}" for n in range(1, 6)}


def test_other_views_are_left_and_the_last_dataset_comes_before_deeper_pages(serve, crawl, files):
    site = serve(*portal(files))
    crawl(site.url, data=True, concurrency=1)
    lists = ["/dataset/", "/dataset/?page=2", "/dataset/?page=3"]
    first = ["/", "/about", "/organization/", "/organization/port", *lists, *DATASETS]
    last = ["/organization/about/port", *(f"/dataset/set-{n}/resource/{uuid(100 + n)}" for n in range(1, 6))]
    assert (sorted(asked(site)[: len(first)]), sorted(asked(site)[len(first) :])) == (sorted(first), sorted(last))


def test_without_data_every_view_is_crawled(serve, crawl, files):
    site = serve(*portal(files))
    crawl(site.url)
    assert {"/dataset/?tags=fish", "/dataset/activity/set-0", "/de/"} <= set(site.asked)


def test_links_to_other_sites_are_kept(serve, crawl, files):
    crawl(serve(*portal(files, dcat=True)).url, data=True, scope="any")
    assert {"/owner", "/notes0", "/notes5", "/home0", "/home5"} <= set(files.asked)


def test_the_catalogue_is_read_first_in_one_syntax_and_pages_name_datasets_as_it_does(serve, crawl, files):
    site = serve(*portal(files, dcat=True))
    collection = crawl(site.url, data=True, concurrency=1)
    assert asked(site)[:3] == ["/", "/catalog.ttl", "/catalog.ttl?page=2"]
    assert [target for target in asked(site)[3:] if "catalog" in target or "-4000-" in target] == []
    assert datasets(collection) == {site / f"dataset/{uuid(n)}" for n in range(6)}


def test_the_catalogue_is_read_from_a_seed_whose_folder_does_not_hold_it(serve, crawl, files):
    site = serve(*portal(files, dcat=True))
    crawl(site / "dataset/", data=True)
    assert "/catalog.ttl?page=2" in site.asked


def test_pages_stand_in_for_a_catalogue_that_is_disallowed(serve, crawl, files):
    collection = crawl(serve(*portal(files, NO_API + "Disallow: /catalog", dcat=True)).url, data=True)
    assert (len(datasets(collection)), len(values(collection, "urn:p"))) == (6, 5)


def test_the_api_ties_its_datasets_to_those_of_the_pages(serve, crawl, files):
    site = serve(*portal(files, ""))
    same = {
        (quad.subject.value, quad.object.value)
        for quad in crawl(site.url, data=True).quads()
        if quad.predicate.value.endswith("#sameAs")
    }
    assert same == {(site / f"dataset/{uuid(n)}", site / f"dataset/set-{n}") for n in range(6)}


def test_a_search_given_as_a_seed_keeps_its_pages(serve, crawl, files):
    site = serve(*portal(files))
    crawl(site / "dataset/?tags=fish", data=True)
    assert "/dataset/?tags=fish&page=3" in site.asked


def test_a_depth_bounds_the_list_of_datasets(serve, crawl, files):
    site = serve(*portal(files))
    crawl(site / "dataset/", data=True, depth=1)
    assert [target for target in site.asked if "page=" in target] == ["/dataset/?page=2"]


@pytest.mark.parametrize(
    ("html", "path", "api"),
    [
        (page(""), "de/dataset/x", "/api/"),
        (page("", root="/open/"), "open/news/today", "/open/api/"),
        (page("", root="/open/"), "open", "/open/api/"),
        ('<meta name=generator content="ckan 2.9"><body data-site-root="https://portal.test/">', "de/", "/api/"),
    ],
    ids=["translation", "folder", "no-slash", "older-theme"],
)
def test_the_api_is_looked_for_at_the_root_that_the_page_declares(serve, crawl, html, path, api):
    site = serve({f"/{path}": html})
    crawl(site / path, data=True, scope="page")
    assert [target.partition("3/action")[0] for target in site.asked if "package_search" in target] == [api]
