"""What a scraper asks of a page: CSS, XPath, tables and structured data.

All of it works on trees, and runs only when a user's code asks. The crawl itself uses none of it.
"""
