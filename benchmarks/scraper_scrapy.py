"""Scrapy's entry in benchmarks.scraper: URL CONNECTIONS css|xpath. It leaves items.jsonl."""

import sys

from scrapy import Spider
from scrapy.crawler import CrawlerProcess


class ByCss(Spider):
    name = "css"

    def parse(self, response):
        for row in response.css("ol.products article"):
            link = row.css("h3 a")[0]
            context = {"name": link.css("::text").get(), "price": row.css(".price::text").get()}
            yield response.follow(link, self.detail, cb_kwargs=context)
        yield from response.follow_all(css="li.next a")

    def detail(self, response, **context):
        yield context | {
            "sku": response.css("td.sku::text").get(),
            "stock": int(response.css("p.stock::attr(data-count)").get()),
            "description": response.css("#description p::text").get(),
            "tags": response.css("ul.tags a::text").getall(),
        }


class ByXpath(Spider):
    name = "xpath"

    def parse(self, response):
        for row in response.xpath("//ol[@class='products']//article"):
            context = {
                "name": row.xpath(".//h3/a/text()").get(),
                "price": row.xpath(".//p[@class='price']/text()").get(),
            }
            yield response.follow(row.xpath(".//h3/a/@href").get(), self.detail, cb_kwargs=context)
        yield from response.follow_all(xpath="//li[@class='next']/a/@href")

    def detail(self, response, **context):
        yield context | {
            "sku": response.xpath("//td[@class='sku']/text()").get(),
            "stock": int(response.xpath("//p[@class='stock']/@data-count").get()),
            "description": response.xpath("//*[@id='description']/p/text()").get(),
            "tags": response.xpath("//ul[@class='tags']//a/text()").getall(),
        }


if __name__ == "__main__":
    url, connections, selectors = sys.argv[1:]
    process = CrawlerProcess(
        {
            "CONCURRENT_REQUESTS": int(connections),
            "CONCURRENT_REQUESTS_PER_DOMAIN": int(connections),
            "DOWNLOAD_DELAY": 0,
            "ROBOTSTXT_OBEY": True,
            "LOG_LEVEL": "ERROR",
            "TELNETCONSOLE_ENABLED": False,
            "FEEDS": {"items.jsonl": {"format": "jsonlines"}},
        }
    )
    process.crawl(ByCss if selectors == "css" else ByXpath, start_urls=[url])
    process.start()
