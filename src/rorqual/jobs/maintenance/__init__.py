"""Looking after a stored collection: copy, forget, purge, rebuild and verify, each in a file of its own.
`replaying` is the part of `verify` that needs a browser.

None of them fetches a page. All but `verify` hold the writer's lock of the collection that they change.
"""
