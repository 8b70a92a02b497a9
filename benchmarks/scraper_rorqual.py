"""Rorqual's entry in benchmarks.scraper: URL CONNECTIONS css|xpath [--tell]. It leaves items.jsonl."""

import sys

import rorqual


def listing(page):
    for row in page.css("ol.products article"):
        link = row.css_first("h3 a")
        page.follow(link, callback=detail, context={"name": link.text, "price": row.css_first(".price").text})
    page.follow(page.css_first("li.next a"))


def detail(page):
    yield told(
        page.context
        | {
            "sku": page.css_first("td.sku").text,
            "stock": int(page.css_first("p.stock")["data-count"]),
            "description": page.css_first("#description p").text,
            "tags": [tag.text for tag in page.css("ul.tags a")],
        }
    )


def listing_by_xpath(page):
    for row in page.xpath("//ol[@class='products']//article"):
        context = {"name": row.xpath_first(".//h3/a/text()"), "price": row.xpath_first(".//p[@class='price']/text()")}
        page.follow(row.xpath_first(".//h3/a/@href"), callback=detail_by_xpath, context=context)
    page.follow(page.xpath_first("//li[@class='next']/a/@href"))


def detail_by_xpath(page):
    yield told(
        page.context
        | {
            "sku": page.xpath_first("//td[@class='sku']/text()"),
            "stock": int(page.xpath_first("//p[@class='stock']/@data-count")),
            "description": page.xpath_first("//*[@id='description']/p/text()"),
            "tags": page.xpath("//ul[@class='tags']//a/text()"),
        }
    )


def told(item):
    """Whoever kills this process learns how far it has come, committed or not."""
    if "--tell" in sys.argv:
        print(item["sku"], flush=True)
    return item


if __name__ == "__main__":
    url, connections, selectors = sys.argv[1:4]
    rorqual.crawl(
        url,
        "crawl",
        on_page=listing if selectors == "css" else listing_by_xpath,
        scope="page",
        assets=False,  # Scrapy fetches no pictures either.
        delay=0,
        host_connections=int(connections),
        ip_connections=int(connections),
    )
    with rorqual.Collection("crawl") as collection:
        collection.export_items("items.jsonl")
