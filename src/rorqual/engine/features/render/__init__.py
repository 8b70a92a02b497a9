"""Rendering (`--render`): a page runs in a tab before it is archived, and the crawl answers the tab's requests.

It drives `fetch/browser`, which has no network. The tab's requests are offers, so every rule of the crawl holds.
"""
