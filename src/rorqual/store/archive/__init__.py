"""The WARC files: making records, appending them, and reading them back, in a folder or an S3 bucket.

It reads only what Rorqual wrote; other crawlers' archives are for `read.archives`. It never touches the catalog.
"""
