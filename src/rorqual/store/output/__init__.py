"""Writing the files that a user asks for, such as exports: whole or not at all, and never over a collection's own.

It knows no format, and no catalog.
"""
