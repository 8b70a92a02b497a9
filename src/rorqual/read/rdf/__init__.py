"""RDF in every syntax, in dumps or embedded in pages, and the paging of SPARQL endpoints and CKAN portals.

`quads.quads_of` is the way in. Nothing is fetched from here, not even a JSON-LD context, and no triple is stored.
Of the other packages of `read`, this imports only `html`.
"""
