"""What a scraper asks of a page: CSS, XPath, tables and structured data."""
