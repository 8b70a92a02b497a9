"""Focused crawls (`--topic`, `--like`): how relevant a page is, and which links promise more like it.

It scores links for `policy.order.Focused`. What it learns is counts in the catalog, to which every worker adds.
"""
