"""Train the model that finds an article's main text, and score it on pages that it was not trained on.

    python -m benchmarks.train_text [--write]

It needs lightgbm, scikit-learn, trafilatura and readability-lxml, and the pages in ../shared/real-pages.
An article has its whole text as its label. Another page has a few passages, which decide their own runs of
text. Its other runs are model-labelled: by whichever of three extractors does best on those passages.
"""

import argparse
import json
import logging
import random
import re
import zlib
from collections import Counter, defaultdict
from copy import copy as shallow_copy
from urllib.parse import urlsplit

import lightgbm
import numpy as np
import readability
import trafilatura
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.text import all_text, document, real_pages, real_scores
from benchmarks.word_families import NAME_FAMILIES, TEXT_FAMILIES
from rorqual.read.html.tree import Tree
from rorqual.read.text import article
from rorqual.read.text.blocks import read_blocks
from rorqual.read.text.features import ProseMap
from rorqual.read.text.genre import self_description
from rorqual.read.text.main_content import main_part
from rorqual.read.text.mending import mend
from rorqual.read.text.page import MainContent, title_of
from rorqual.read.text.survey import BREAK, Survey
from rorqual.read.text.wording import FirstModel, terms_of

FOLDS = 5
LEAST_SITES = 5  # That have a term, so that no weight is a rule for one site.
WEIGHT_OF_PASSAGE = 20
WEIGHT_OF_MISNAMED = 0.3
MISLEADING = ("sidebar", "comments", "footer", "related", "widget", "ad", "caption", "teaser", "social", "menu", "meta")
TREES = {"num_leaves": 16, "learning_rate": 0.15, "min_data_in_leaf": 40, "feature_fraction": 0.4, "lambda_l2": 20}
ROUNDS = 60
USUAL_RUNS = 50  # Doubtful ones on a page. A longer page counts for less than its length, as its runs are much alike.
# Whether more of a feature can only speak for a run (1) or against it (-1), in the order of `ProseMap.features`.
DIRECTIONS = [
    *(1, 1, 1, 1, 1, 1),  # The first model's scores.
    *(0, -1, 0, 0, 1, -1, 1, 0),  # The text.
    *(0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 0),  # Its place.
    *(0, 1, 1),  # The heading above it.
    *(1, 0, 0, -1, -1),  # The elements around it.
    *(1, 1, -1, 0) * 3,  # Three boxes.
    *(1, 0, 0, 0) * 2,  # Its neighbours.
    *(1, 1),
]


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
    return lambda run: is_in(run.text, whole, lines)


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
        self.importance = 1
        self.site = (urlsplit(row["url"]).hostname or row["id"]).removeprefix("www.")
        self.fold = zlib.crc32(self.site.encode()) % FOLDS
        tree = Tree(document(row["html"]))
        body = tree.root.body or tree.root.root
        mend(tree.root)
        self.title = title_of(tree)
        self.summary = self_description(tree).summary
        self.blocks, self.texts = read_blocks(body)
        truth = row["truth"]
        self.labels, weights = self._by_text(truth["text"]) if "text" in truth else self._by_passages(truth)
        sizes = np.array([min(len(run.text), 400) for run in self.texts])
        self.weights = np.array(weights) * (0.4 + sizes / 200)
        self.terms = [Counter(with_families(terms_of(run))) for run in self.texts]

    def _by_text(self, text):
        return list(map(within(text), self.texts)), [2] * len(self.texts)

    def _by_passages(self, truth):
        wanted, unwanted = (list(map(unspaced, truth[name])) for name in ("with", "without"))

        def merit(text):
            text = unspaced(text)
            return sum(each in text for each in wanted) - sum(each in text for each in unwanted)

        extracts = sorted(extracts_of(self.row["html"]), key=merit, reverse=True)
        best = within(extracts[0])
        others = [within(text) for text in extracts[1:] if merit(text) == merit(extracts[0])]
        trust = 1 if merit(extracts[0]) == len(wanted) else 0.3
        texts = [unspaced(run.text) for run in self.texts]
        is_once = sum(each in text for text in texts for each in wanted) <= len(wanted)
        labels = []
        weights = []
        for run, text in zip(self.texts, texts, strict=True):
            label = best(run)
            weight = trust * (1 if all(other(run) == label for other in others) else 0.4)
            is_wanted = any(each in text for each in wanted)
            if any(each in text for each in unwanted):
                label = is_wanted
                weight = 1 if is_wanted else WEIGHT_OF_PASSAGE
            elif is_wanted:
                weight = WEIGHT_OF_PASSAGE if is_once or label else 0
                label = True
            labels.append(label)
            weights.append(weight)
        return labels, weights


def unspaced(text):
    return "".join(text.split())


def families_for(kind):
    return {} if kind == "shape" else TEXT_FAMILIES if kind in ("short", "long") else NAME_FAMILIES


def with_families(terms):
    for kind, word in terms:
        yield kind, word
        if family := families_for(kind).get(word):
            yield kind, family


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
    fitted = LogisticRegression(C=0.01, solver="liblinear", dual=True, max_iter=60, random_state=0).fit(
        matrix,
        np.concatenate([each.labels for each in examples]),
        sample_weight=np.concatenate([each.weights for each in examples]),
    )
    learnt = defaultdict(Counter)
    for name, weight in zip(vectorizer.feature_names_, fitted.coef_[0], strict=True):
        kind, _, term = name.partition(" ")
        learnt[kind][term] = float(weight)
    weights = {}
    for kind, terms in learnt.items():
        families = families_for(kind)
        words = sorted({*terms, *families} - set(families.values()))
        totals = {word: terms[word] + terms[families.get(word)] for word in words}
        weights[kind] = {word: round(total, 2) for word, total in totals.items() if abs(total) >= 0.02}
    return {"weights": weights, "bias": round(float(fitted.intercept_[0]), 2)}


def weights_for_trees(example):
    weights = example.weights[example.places]
    share = min(1, USUAL_RUNS / (len(weights) or 1)) ** 0.6 * (2 if "text" in example.row["truth"] else 1)
    return example.importance * weights * np.where(weights >= 0.4 * WEIGHT_OF_PASSAGE, 1, share)


def train_trees(examples):
    data = lightgbm.Dataset(
        np.array([row for each in examples for row in each.features], float),
        np.array([each.labels[place] for each in examples for place in each.places], float),
        weight=np.concatenate([weights_for_trees(each) for each in examples]),
    )
    settings = {"objective": "binary", "verbose": -1, "num_threads": 1, "use_missing": False, "seed": 0, **TREES}
    settings |= {"max_bin": 63, "monotone_constraints": DIRECTIONS}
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


def misnamed(example):
    """A copy whose article is in an element with a misleading class, which must not cost a page its body."""
    chance = random.Random(example.row["id"])
    copy = shallow_copy(example)
    tree = Tree(document(example.row["html"]))
    mend(tree.root)
    copy.blocks, copy.texts = read_blocks(tree.root.body or tree.root.root)
    wanted = Counter()
    for run, label in zip(copy.texts, example.labels, strict=True):
        block = run.block
        while block:
            wanted[block] += label * len(run.text)
            block = block.parent
    holders = [block for block in copy.blocks if wanted[block] >= 0.6 * wanted[copy.blocks[0]]]
    chance.choice(holders[-3:]).names += f" {chance.choice(MISLEADING)}"
    copy.importance = WEIGHT_OF_MISNAMED
    return copy


def with_features(examples, firsts):
    models = [FirstModel(**first) for first in firsts]
    examples = examples + list(map(misnamed, examples))
    for each in examples:
        scores = models[each.fold].scores(each.blocks, each.texts)
        layout = ProseMap(each.blocks, each.texts, scores, each.title, each.summary)
        each.places = article.doubtful_places(layout)
        each.features = [layout.features(place) for place in each.places]
    return examples


def cross_validate(examples, firsts):
    texts = {}
    for fold in range(FOLDS):
        model = article.ArticleModel(firsts[fold], train_trees([each for each in examples if each.fold != fold]))
        for each in examples:
            if each.fold == fold and each.row["id"] not in texts:
                texts[each.row["id"]] = MainContent(document(each.row["html"]), model=model).content().text
    return texts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--write", action="store_true", help="train on all pages too, and replace the package's model")
    arguments = parser.parse_args()
    logging.disable()
    rows = list(real_pages())
    examples, firsts = prepare(rows)
    for_trees = with_features(examples, firsts)
    articles, mixed = real_scores(rows, cross_validate(for_trees, firsts))
    print(f"F1 (precision / recall) on sites that the model has not seen: articles {articles}, mixed pages {mixed}")
    if arguments.write:
        model = {"first": train_first(examples), "trees": train_trees(for_trees)}
        article.MODEL_FILE.write_text(json.dumps(model, ensure_ascii=False, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
