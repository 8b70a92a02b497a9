"""A seeded shop as static files: list pages chained by a "next" link, and a page for each product."""

import json
import random
from html import escape

ROWS_A_PAGE = 50

_SYLLABLES = ["al", "ber", "ca", "dor", "en", "fé", "gan", "hol", "is", "ker", "lu", "mon", "nor", "pra", "sø", "tin"]
_WORDS = [first + second + end for first in _SYLLABLES for second in _SYLLABLES for end in ("", "s", "ed", "ing")]


def build(folder, count):
    """Writes the pages, and returns the items that a scraper should find."""
    for name in ("list", "product"):
        (folder / name).mkdir(parents=True)
    chance = random.Random(0)
    frame = _frame(chance)
    items = [_item(chance, number) for number in range(count)]
    for item in items:
        related = chance.choices(items, k=6)
        _write(folder / f"product/{item['sku']}.html", frame, item["name"], _product(chance, item, related))
    for number, start in enumerate(range(0, count, ROWS_A_PAGE), 1):
        cards = "".join(_card(chance, item) for item in items[start : start + ROWS_A_PAGE])
        has_next = start + ROWS_A_PAGE < count
        onward = f'<li class="next"><a rel="next" href="{number + 1}.html">Next</a></li>' if has_next else ""
        body = f'<h1>All products</h1><ol class="products">{cards}</ol><ul class="pager"><li>{number}</li>{onward}</ul>'
        _write(folder / f"list/{number}.html", frame, f"All products, page {number}", body)
    return items


def _words(chance, count):
    return " ".join(chance.choices(_WORDS, k=count))


def _item(chance, number):
    """The name and the price are taken from the list, and the rest from the product's page."""
    return {
        "name": f"{_words(chance, 2).title()} & {_words(chance, 1).title()}",
        "price": f"£{chance.randrange(100, 50_000) / 100:.2f}",
        "sku": f"P{number:06}",
        "stock": chance.randrange(200),
        "description": _words(chance, chance.randrange(40, 120)),
        "tags": chance.sample(_WORDS, 3),
    }


def _write(path, frame, title, body):
    head, top, bottom = frame
    page = f'{head}<title>{escape(title)} | The shop</title></head>{top}<main class="container">{body}</main>{bottom}'
    path.write_text(page, encoding="utf-8")


def _frame(chance):
    """What all pages share: styles, scripts, a menu of 60 links and a footer of 20."""

    def menu(kind, sections, size):
        def link(word):
            return (
                f'<li class="{kind}-item"><a class="{kind}-link" href="/shop/{kind}/{word}/">{word.title()}</a></li>\n'
            )

        lists = ("".join(map(link, chance.sample(_WORDS, size))) for _ in range(sections))
        return "".join(f'<div class="col"><h4>{_words(chance, 1)}</h4><ul>{each}</ul></div>' for each in lists)

    style = "".join(f".c{number}{{margin:{number}px;color:#{chance.randrange(4096):03x}}}" for number in range(60))
    state = json.dumps({word: _words(chance, 3) for word in chance.sample(_WORDS, 40)})
    head = f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="/static/shop.css"><link rel="icon" href="/static/icon.png"><style>{style}</style>"""
    top = f"""<body><header class="site-header"><a class="logo" href="/shop/"><img src="/logo.svg" alt="Home"></a>
<form action="/shop/search" role="search"><input name="q" type="search"><button>Search</button></form>
<nav aria-label="Departments">{menu("category", 6, 10)}</nav></header>"""
    bottom = f"""<footer class="site-footer">{menu("help", 4, 5)}<p>{_words(chance, 30)}</p></footer>
<script>window.shop = {state};</script><script src="/static/shop.js" defer></script></body></html>"""
    return head, top, bottom


def _card(chance, item):
    link = f"/shop/product/{item['sku']}.html"
    name = escape(item["name"])
    return f"""<li class="col-6 col-md-3"><article class="card">
  <div class="picture"><a href="{link}"><img src="/media/{item["sku"]}-small.jpg" alt="{name}" loading="lazy"></a></div>
  <p class="stars">{'<i class="icon icon-star"></i>' * chance.randint(1, 5)}</p>
  <h3><a href="{link}">{name}</a></h3>
  <div class="buy"><p class="price">{item["price"]}</p><button class="btn btn-primary">Add to basket</button></div>
</article></li>
"""


def _product(chance, item, related):
    name = escape(item["name"])
    structured = json.dumps({"@context": "https://schema.org", "@type": "Product", "sku": item["sku"]})
    pictures = "".join(f'<img src="/media/{item["sku"]}-{number}.jpg" alt="{name}">' for number in range(4))
    tags = "".join(f'<li><a href="/shop/tag/{tag}/">{tag}</a></li>' for tag in item["tags"])
    facts = "".join(f"<tr><th>{_words(chance, 1)}</th><td>{_words(chance, 2)}</td></tr>\n" for _ in range(8))
    reviews = "".join(
        f'<div class="review"><h4>{_words(chance, 4)}</h4><p>{_words(chance, chance.randrange(15, 70))}</p></div>\n'
        for _ in range(chance.randrange(8))
    )
    return f"""<script type="application/ld+json">{structured}</script>
<article class="product"><div class="gallery">{pictures}</div><h1>{name}</h1>
<p class="stock" data-count="{item["stock"]}">In stock</p>
<form method="post" action="/shop/basket"><input type="hidden" name="sku" value="{item["sku"]}">
<input type="number" name="count" value="1"><button class="btn btn-primary">Add to basket</button></form>
<section id="description"><h2>Description</h2><p>{item["description"]}</p></section><ul class="tags">{tags}</ul>
<table class="facts"><tr><th>SKU</th><td class="sku">{item["sku"]}</td></tr>{facts}</table>
<section id="reviews"><h2>Reviews</h2>{reviews}</section></article>
<aside><h2>Others bought</h2><ol class="related">{"".join(_card(chance, other) for other in related)}</ol></aside>"""
