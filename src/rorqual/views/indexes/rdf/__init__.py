"""The collection's triples as an index: an Oxigraph `store`, with a graph for each document, and SPARQL over it.

The triples come from `views.pages.quads`. The other files check a query, run it in a child, and write its answer.
"""
