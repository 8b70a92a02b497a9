"""A crawl."""
