"""Known-item search: the entries of the PostgreSQL manual's own index as queries, beside SQLite FTS5.

python -m benchmarks.known_item

The index page is kept out of the crawl. An entry's answers are the pages that it links to, and a subentry's query
is its parent's words and its own. Whole entries go to one half or the other by a hash of their words.
"""

import contextlib
import re
import sqlite3
import statistics
import tempfile
import zlib
from pathlib import Path

import lxml.html

import rorqual
from benchmarks import manuals
from benchmarks.confinement import confine

INDEX_PAGE = "bookindex.html"
DEPTH = 100  # An answer further down counts as not found.


def entries():
    """The halves `tuning` and `test`, each a mapping of queries to the file names of their answers."""
    halves = {"tuning": {}, "test": {}}
    for term in lxml.html.parse(manuals.MANUALS["postgresql"] / INDEX_PAGE).iter("dt"):
        answers = {link.get("href").partition("#")[0] for link in term.findall("a[@class='indexterm']")}
        parents = [each.getprevious() for each in term.iterancestors("dd")]
        words = [re.sub(r",\s*$|\(see.*", "", (each.text or "").strip()) for each in (*reversed(parents), term)]
        if answers and re.search(r"[^\W_]", query := " ".join(words)):
            half = halves["test" if zlib.crc32(words[0].lower().encode()) % 2 else "tuning"]
            half.setdefault(query, set()).update(answers)
    return halves


def crawl_manual(folder):
    port = manuals.free_port()
    with manuals.nginx(folder / "nginx", [f"127.0.0.1:{port}"]):
        seed = f"http://127.0.0.1:{port}/postgresql/index.html"
        rorqual.crawl(seed, folder / "crawl", exclude=[f"*/{INDEX_PAGE}"], assets=False, workers=1)
    return folder / "crawl"


class Baseline:
    """BM25 on the same main text, stemmed. It is asked for all the words, and if no page has them, for any."""

    def __init__(self, collection):
        self._db = sqlite3.connect(":memory:")
        self._db.execute("CREATE VIRTUAL TABLE pages USING fts5 (url UNINDEXED, body, tokenize = 'porter unicode61')")
        texts = ((page.url, page.content.text) for page in collection.pages(ok=True) if page.content)
        self._db.executemany("INSERT INTO pages VALUES (?, ?)", texts)

    def search(self, query, operators=("AND", "OR"), depth=DEPTH):
        phrases = [f'"{word}"' for word in query.replace('"', " ").split() if re.search(r"[^\W_]", word)]
        sql = "SELECT url FROM pages WHERE pages MATCH ? ORDER BY rank LIMIT ?"
        answers = (self._db.execute(sql, (f" {each} ".join(phrases), depth)).fetchall() for each in operators)
        return [url for (url,) in next(filter(None, answers), [])]

    def close(self):
        self._db.close()


def ours(collection, query, depth=DEPTH):
    """In lower case and without signs that are syntax, as entries such as `NOT IN` are meant as words."""
    return [hit.url for hit in collection.search(re.sub(r'["()]|(?<!\w)-', " ", query.lower()), limit=depth)]


def score(search, queries):
    """The mean reciprocal rank of the first answer, and the mean share of the answers that are in the first ten."""
    ranks = []
    recalls = []
    for query, answers in queries.items():
        names = [url.rpartition("/")[2] for url in search(query)]
        ranks.append(next((1 / rank for rank, name in enumerate(names, 1) if name in answers), 0))
        recalls.append(len(answers.intersection(names[:10])) / len(answers))
    return statistics.mean(ranks), statistics.mean(recalls)


def main():
    confine()
    with (
        tempfile.TemporaryDirectory() as scratch,
        rorqual.Collection(crawl_manual(Path(scratch))) as collection,
        contextlib.closing(Baseline(collection)) as baseline,
    ):
        assert not any(page.url.endswith(INDEX_PAGE) for page in collection.pages(ok=True))
        print(f"{collection.index():,} pages\n\n| half | queries | engine | MRR | recall@10 |\n|---|---|---|---|---|")
        for half, queries in entries().items():
            for engine, search in (
                ("Rorqual", lambda query: ours(collection, query)),
                ("FTS5, all words, else any", baseline.search),
                ("FTS5, any word", lambda query: baseline.search(query, ["OR"])),
            ):
                mrr, recall = score(search, queries)
                print(f"| {half} | {len(queries):,} | {engine} | {mrr:.3f} | {recall:.3f} |", flush=True)


if __name__ == "__main__":
    main()
