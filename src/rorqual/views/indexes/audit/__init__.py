"""The audit: a site's broken links, slow pages and other faults, as an index.

`update` stores the `facts` of each URL that the log names, `judging` turns those into findings by the `rules`,
and `view` reads them. Its SQL is for its own `tables` only.
"""
