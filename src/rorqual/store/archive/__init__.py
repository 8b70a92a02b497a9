"""WARC 1.1 files: formatting, appending and reading back."""
