"""One call of a crawl, as its caller's process runs it: preparing the queues, keeping workers alive, and ending it.

It never writes a URL's row while workers run, but mails offers to them. It fetches nothing.
"""
