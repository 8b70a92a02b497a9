"""What is worked out from the catalog and the archive, and changes neither.

`reports` answer questions, and may use `indexes` and `pages`. `indexes` follow the log, and may use `pages`.
All may use `store`, `read` and what is below them. They make no request, and know nothing of the engine.
"""
