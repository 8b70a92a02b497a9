"""Copy a collection to a new one: from a folder to PostgreSQL and S3, or back. The original stays as it is.

An unfinished crawl resumes in the copy. If the copy is interrupted, the same command goes on with it.
"""

import argparse

from rorqual.cli import common
from rorqual.model.text import plural
from rorqual.model.units import format_size

EXAMPLES = """\
  rorqual copy big -d crawl --to-catalog postgresql://rorqual@db/crawls --to-archive s3://warcs/big
  rorqual copy laptop -d big"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="NEW-DIR", help="the new collection's folder")
    common.add_collection(parser)
    parser.add_argument("--to-catalog", metavar="URL", help="its catalog (default: SQLite, in NEW-DIR)")
    parser.add_argument("--to-archive", metavar="URL|DIR", help="its archive (default: in NEW-DIR)")
    common.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    with common.collection(arguments) as collection:
        copied = collection.copy(arguments.target, catalog=arguments.to_catalog, archive=arguments.to_archive)
    if arguments.json:
        common.show_json(copied._asdict())
    else:
        common.show(
            f"Copied {plural(copied.urls, 'URL')}, {plural(copied.captures, 'capture')} and "
            f"{plural(copied.files, 'WARC file')} ({format_size(copied.bytes)}). "
            f"Next: {common.command('verify', arguments.target)}"
        )
    return common.DONE
