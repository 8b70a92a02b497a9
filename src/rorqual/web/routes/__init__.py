"""The routes for programs: the JSON API, SPARQL, OpenSearch and the feed. Each asks the Python API."""
