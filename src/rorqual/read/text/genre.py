"""Which pages are for the model of an article. Manuals, forums, products and plain pages are left to the rules."""

import re
from enum import Enum, auto

from rorqual.read.html.tree import Tree
from rorqual.read.text.survey import Survey

_LEAST_CLUTTER = 20  # Different sets of classes. The rules do as well on a page with fewer.
_LEAST_CLUTTER_OF_ARTICLE = 8
_MUCH_CODE = 4
_DECLARATIONS = 'meta[property^="og:type"], meta[name="generator"], meta[property="article:published_time"]'
_MANUALS = re.compile(
    r"docutils|sphinx|mkdocs|docusaurus|vitepress|vuepress|starlight|antora|gitbook|doxygen|docbook|asciidoc|javadoc"
    r"|rustdoc|mdbook|wiki|discourse|vbulletin|product"
)
_TYPES = (re.compile(r'"@type"\s*+:\s*+\[?\s*+"(\w+)'), re.compile(r'itemtype="https?://schema\.org/(\w+)'))
_NO_ARTICLES = frozenset(("Product", "ProductGroup", "DiscussionForumPosting", "QAPage", "APIReference"))
_ARTICLE_TYPE = re.compile(r"Article$|BlogPosting|Recipe|Report")
_FORUM = re.compile(r"forum|phpbb|viewtopic|thread|discussion|single-product|product-(?:page|detail)", re.IGNORECASE)


class Genre(Enum):
    ARTICLE = auto()  # It says so itself.
    UNKNOWN = auto()
    OTHER = auto()


def genre_of(tree: Tree, survey: Survey) -> Genre:
    clutter = len({attributes.get("class") for _, _, attributes in survey.blocks})
    if clutter < _LEAST_CLUTTER_OF_ARTICLE or len(survey.code_blocks) >= _MUCH_CODE or survey.permalinks >= _MUCH_CODE:
        return Genre.OTHER
    root = tree.root
    declared = " ".join(f"{each.attrs.get('property')} {each.attrs.get('content')}" for each in root.css(_DECLARATIONS))
    types = {name for pattern in _TYPES for name in pattern.findall(tree.source)}
    is_article = any(map(_ARTICLE_TYPE.search, types))
    body = root.body.attributes if root.body else {}
    if _MANUALS.search(declared.lower()) or _FORUM.search(f"{body.get('class')} {body.get('id')}"):
        return Genre.OTHER
    if types & _NO_ARTICLES and not is_article:
        return Genre.OTHER
    if is_article or "article" in declared:
        return Genre.ARTICLE
    return Genre.UNKNOWN if clutter >= _LEAST_CLUTTER else Genre.OTHER
