"""Train the model that finds an article's main text, and score it on pages that it was not trained on.

    python -m benchmarks.train_text [--write]

It needs lightgbm, scikit-learn, trafilatura and readability-lxml, and the pages in ../shared/real-pages.
An article has its whole text as its label. Another page has a few passages, which decide their own blocks. Its other
blocks are model-labelled: by whichever of three extractors does best on those passages.
"""

import argparse
import json
import logging
import re
import zlib
from collections import Counter, defaultdict
from urllib.parse import urlsplit

import lightgbm
import numpy as np
import readability
import trafilatura
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.text import all_text, document, real_pages, real_scores
from rorqual.read.html.tree import Tree
from rorqual.read.text import article
from rorqual.read.text.blocks import blocks_of
from rorqual.read.text.features import FirstModel, ProseMap, name_terms, own_terms
from rorqual.read.text.main_content import main_part
from rorqual.read.text.mending import mend
from rorqual.read.text.page import MainContent, title_of
from rorqual.read.text.survey import BREAK, Survey

FOLDS = 5
LEAST_SITES = 5  # That have a term, so that no weight is a rule for one site.
WEIGHT_OF_PASSAGE = 12
TREES = {"num_leaves": 16, "learning_rate": 0.12, "min_data_in_leaf": 40, "feature_fraction": 0.4, "lambda_l2": 20}
ROUNDS = 90


def words_of(text):
    return " " + " ".join(re.findall(r"\w+", text)) + " "


def is_in(text, whole, lines):
    words = words_of(text).split()
    if len(words) < 4:
        return words_of(text) in lines
    runs = [" ".join(words[start : start + 4]) for start in range(0, len(words) - 3, 2)]
    return 2 * sum(f" {run} " in whole for run in runs) > len(runs)


def within(text):
    whole = words_of(text)
    lines = set(map(words_of, text.split("\n"))) - {"  "}
    return lambda block: is_in(block.text, whole, lines)


def by_rules(html):
    tree = Tree(document(html))
    body = tree.root.body or tree.root.root
    return main_part(body, Survey(body), title_of(tree)).text().replace(BREAK, "\n")


def extracts_of(html):
    yield trafilatura.extract(html, include_comments=False) or ""
    try:
        yield all_text(readability.Document(html).summary())
    except ValueError:
        yield ""
    yield by_rules(html)


class Example:
    def __init__(self, row):
        self.row = row
        self.site = (urlsplit(row["url"]).hostname or row["id"]).removeprefix("www.")
        self.fold = zlib.crc32(self.site.encode()) % FOLDS
        tree = Tree(document(row["html"]))
        body = tree.root.body or tree.root.root
        mend(tree.root, tree.source)
        self.title = title_of(tree)
        self.blocks = blocks_of(body, Survey(body))
        self.texts = [block for block in self.blocks if block.text]
        truth = row["truth"]
        self.labels, weights = self._by_text(truth["text"]) if "text" in truth else self._by_passages(truth)
        sizes = np.array([min(len(block.text), 400) for block in self.texts])
        self.weights = np.array(weights) * (0.4 + sizes / 200)
        self.terms = [
            Counter([*(("text", term) for term in own_terms(block)), *name_terms(block)]) for block in self.texts
        ]

    def _by_text(self, text):
        return list(map(within(text), self.texts)), [2] * len(self.texts)

    def _by_passages(self, truth):
        wanted, unwanted = ([" ".join(each.split()) for each in truth[name]] for name in ("with", "without"))

        def merit(text):
            text = " ".join(text.split())
            return sum(each in text for each in wanted) - sum(each in text for each in unwanted)

        extracts = sorted(extracts_of(self.row["html"]), key=merit, reverse=True)
        best = within(extracts[0])
        others = [within(text) for text in extracts[1:] if merit(text) == merit(extracts[0])]
        trust = 1 if merit(extracts[0]) == len(wanted) else 0.3
        labels = []
        weights = []
        for block in self.texts:
            label = best(block)
            weight = trust * (1 if all(other(block) == label for other in others) else 0.4)
            if any(each in block.text for each in unwanted):
                label = False
                weight = WEIGHT_OF_PASSAGE if len(block.text) < 1000 else 0
            elif any(each in block.text for each in wanted):
                is_once = sum(each in other.text for other in self.texts for each in wanted) <= len(wanted)
                weight = WEIGHT_OF_PASSAGE if is_once or label else 0
                label = True
            labels.append(label)
            weights.append(weight)
        return labels, weights


def train_first(examples):
    sites = defaultdict(set)
    for example in examples:
        for term in set().union(*example.terms):
            sites[term].add(example.site)
    common = {term for term, found in sites.items() if len(found) >= LEAST_SITES}
    vectorizer = DictVectorizer()
    rows = [
        {" ".join(term): n for term, n in terms.items() if term in common} for each in examples for terms in each.terms
    ]
    matrix = vectorizer.fit_transform(rows)
    matrix.indices = matrix.indices.astype(np.int32)  # liblinear takes no other.
    matrix.indptr = matrix.indptr.astype(np.int32)
    fitted = LogisticRegression(C=0.02, solver="liblinear", dual=True, max_iter=60, random_state=0).fit(
        matrix,
        np.concatenate([each.labels for each in examples]),
        sample_weight=np.concatenate([each.weights for each in examples]),
    )
    weights = defaultdict(dict)
    for name, weight in zip(vectorizer.feature_names_, fitted.coef_[0], strict=True):
        kind, _, term = name.partition(" ")
        if abs(weight) >= 0.02:
            weights[kind][term] = round(float(weight), 2)
    return {"weights": weights, "bias": round(float(fitted.intercept_[0]), 2)}


def train_trees(examples):
    data = lightgbm.Dataset(
        np.array([row for each in examples for row in each.features], float),
        np.array([each.labels[place] for each in examples for place in each.places], float),
        weight=[each.weights[place] for each in examples for place in each.places],
    )
    settings = {"objective": "binary", "verbose": -1, "num_threads": 1, "use_missing": False, "seed": 0, **TREES}
    return [nested(tree["tree_structure"]) for tree in lightgbm.train(settings, data, ROUNDS).dump_model()["tree_info"]]


def nested(node):
    if "leaf_value" in node:
        return round(node["leaf_value"], 3)
    limit = float(f"{max(node['threshold'], 1e-9) if node['threshold'] >= 0 else node['threshold']:.4g}")
    return [node["split_feature"], limit, nested(node["left_child"]), nested(node["right_child"])]


def prepare(rows):
    """Each page gets its features from a first model that has not seen its site, as a new page will."""
    examples = [example for example in map(Example, rows) if example.texts]
    firsts = [train_first([each for each in examples if each.fold != fold]) for fold in range(FOLDS)]
    return examples, firsts


def cross_validate(examples, firsts):
    for each in examples:
        layout = ProseMap(each.blocks, FirstModel(**firsts[each.fold]).scores(each.blocks), each.title)
        each.places = article.doubtful_places(layout)
        each.features = [layout.features(place) for place in each.places]
    texts = {}
    for fold in range(FOLDS):
        model = article.ArticleModel(firsts[fold], train_trees([each for each in examples if each.fold != fold]))
        for each in examples:
            if each.fold == fold:
                texts[each.row["id"]] = MainContent(document(each.row["html"]), model=model).content().text
    return texts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--write", action="store_true", help="train on all pages too, and replace the package's model")
    arguments = parser.parse_args()
    logging.disable()
    rows = list(real_pages())
    examples, firsts = prepare(rows)
    articles, mixed = real_scores(rows, cross_validate(examples, firsts))
    print(f"F1 (precision / recall) on sites that the model has not seen: articles {articles}, mixed pages {mixed}")
    if arguments.write:
        model = {"first": train_first(examples), "trees": train_trees(examples)}
        article.MODEL_FILE.write_text(json.dumps(model, ensure_ascii=False, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
