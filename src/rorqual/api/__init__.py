"""The documented Python names: signatures, docstrings and checks of arguments, and no work of their own.

Each hands over to `jobs`, `export` or `views`. Users import them from `rorqual`, whose `__init__.pyi` lists them.
"""
