"""A worker's side of a logged-in crawl: the session's cookies, and taking secrets out of what is archived.

It is no feature, since a crawler without it would leak. It writes only the session's own file.
"""
