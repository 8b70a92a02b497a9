"""A shop of lists and detail pages, and its scraper."""

from tests.helpers import links


def row(name, price, target=None):
    return f'<li class=row><a href="/item/{target or name}">{name}</a> <i>{price}</i></li>'


def listing(*rows, following=None):
    return f"<ul>{''.join(rows)}</ul>" + (f'<a class=next href="{following}">next</a>' if following else "")


def item_page(request):
    return f"<h1>{request.target.rpartition('/')[2].title()}</h1>" + links("/")


ROUTES = {
    "/": listing(row("cod", 4), row("hake", 5), following="/2"),
    "/2": listing(row("ling", 6), row("codling", 2, target="cod")),
}
ITEMS = [
    {"name": "cod", "price": 4, "title": "Cod"},
    {"name": "codling", "price": 2, "title": "Cod"},
    {"name": "hake", "price": 5, "title": "Hake"},
    {"name": "ling", "price": 6, "title": "Ling"},
]


def follow_rows(page, callback):
    for each in page.css("li.row"):
        link = each.css_first("a")
        page.follow(link, callback=callback, context={"name": link.text, "price": int(each.css_first("i").text)})
    page.follow(page.css_first("a.next"))


def parse(page):
    assert page.css_first("ul"), "on_page was given a detail page"
    follow_rows(page, detail)


def detail(page):
    yield {**page.context, "title": page.css_first("h1").text}


def items_of(collection):
    return sorted(collection.items(), key=lambda item: item["name"])
