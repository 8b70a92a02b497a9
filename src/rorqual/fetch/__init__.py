"""The network: names and requests in, exchanges out. Only this package imports pycurl.

`client.Client` runs a crawl's transfers, and `simple_client.SimpleClient` single requests to the user's own servers.
It neither parses a body nor knows the catalog, and imports only `policy` and `model`.
"""
