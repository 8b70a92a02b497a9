"""The yardstick for real pages: a bare loop over libraries, on the files of a folder, with no network or catalog."""

import hashlib
import sys
from pathlib import Path

import ada_url
from isal import isal_zlib
from selectolax.lexbor import LexborHTMLParser


def read(body, url):
    isal_zlib.compress(body, 1, 31)
    hashlib.sha1(body).digest()
    hashlib.sha256(body).digest()
    tree = LexborHTMLParser(body)
    references = {node.attrs.get(name) for name in ("href", "src") for node in tree.css(f"[{name}]")}
    for reference in filter(None, references):
        try:
            ada_url.join_url(url, reference)
        except ValueError:
            continue


if __name__ == "__main__":
    folder, seeds = map(Path, sys.argv[1:])
    for url in seeds.read_text().split():
        read((folder / url.rpartition("/")[2]).read_bytes(), url)
