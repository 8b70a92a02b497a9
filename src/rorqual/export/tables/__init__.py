"""Rows in the format that a file's name says: which format that is, the columns and their types, and Parquet.

The text formats are in `export/rows.py`, since every command prints JSON and should not wait for these imports.
"""
