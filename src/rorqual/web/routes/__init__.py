"""The routes for programs: the JSON API, SPARQL, OpenSearch and the feed. Each is listed in `web/app.py`.

A route checks its query and asks the Python API. It imports neither `pages` nor `replay`.
"""
