"""The crawl itself: workers that fetch and commit, and the supervisor that keeps them alive.

It touches the network, the archive and the catalog, and reads no view. Within it, imports point down this list:
supervisor, features, worker, capture.
"""
