"""Scrapy's entry in the race: it follows links and takes each title, and stores nothing.

It takes a file of seeds, and perhaps a pattern for the links to follow.
"""

import sys
from pathlib import Path
from urllib.parse import urlsplit

from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor


class Manual(Spider):
    name = "manual"
    start_urls = Path(sys.argv[1]).read_text().split()
    links = LinkExtractor(allow=sys.argv[2:], allow_domains={urlsplit(url).netloc for url in start_urls})

    async def start(self):
        for url in self.start_urls:
            yield Request(url)  # Unlike the default, this keeps a seed from being fetched twice.

    def parse(self, response):
        if isinstance(response, HtmlResponse):
            yield {"title": response.css("title::text").get()}
            yield from response.follow_all(self.links.extract_links(response))


process = CrawlerProcess(
    {
        "CONCURRENT_REQUESTS": 16,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
        "DOWNLOAD_DELAY": 0,
        "ROBOTSTXT_OBEY": True,
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
        "DOWNLOAD_HANDLERS": {"https": "scrapy.core.downloader.handlers.http2.H2DownloadHandler"},
    }
)
process.crawl(Manual)
process.start()
