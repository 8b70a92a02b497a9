"""Views of the log of captures. None of them slows the crawl down."""
