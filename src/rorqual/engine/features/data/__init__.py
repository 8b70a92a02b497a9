"""The Web of Data (`--data`): following the IRIs in RDF, and harvesting SPARQL endpoints and CKAN portals.

It adds links and decides what is tried again. The parsers are in `read/rdf`, as exports and queries need them too.
"""
