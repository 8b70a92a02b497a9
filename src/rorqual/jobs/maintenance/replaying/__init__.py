"""`verify --replay`: opening each page from the archive, in a browser that has no network.

`check` runs the tabs, `answers` serves them, `gaps` tells why the archive lacks a request, and `text` compares.
"""
