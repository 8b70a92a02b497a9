"""The main text of articles, which a model finds, and of the pages that only look like them."""

import pytest

from benchmarks import text as benchmark
from benchmarks.markdown_cases import rendered
from rorqual.read.text import content_and_markdown, content_of, main_content
from tests.read.text.test_text import document

STORY = [
    "Fin whales came back to the firth this spring, for the first time since the station began to count them.",
    "Eleven were seen from the headland in a single afternoon, the warden said on Monday, and more may follow.",
    "The herring have recovered, and the water is two degrees warmer than it was when the counts began.",
    "Nobody knows yet whether the animals will stay, or whether they were only passing on their way north.",
]
PROSE = "".join(f"<p>{sentence}</p>" for sentence in STORY)
MENUS = "".join(
    f'<div class="part-{name}"><a href="/{name}">Section {name}</a></div>' for name in "abcdefghijklmnopqrst"
)
TEASERS = "".join(f'<div class=tile><h3><a href="/{n}">Seals counted on skerry {n}</a></h3></div>' for n in range(6))
AUTHOR = (
    '<div class="author-bio"><p>Follow our reporter for more stories like this, or write to the newsroom.</p></div>'
)


def page(content, head='<meta property="og:type" content="article">'):
    return document(f"<title>Whales return - Firth Post</title>{head}<body>{MENUS}{content}{TEASERS}")


def test_an_article_keeps_its_code_tables_and_pictures_and_loses_what_is_around_it():
    table = "<table><tr><th>Day<th>Seen" + "".join(f"<tr><td>{day}<td>{day * 3}" for day in range(1, 5)) + "</table>"
    inner = f"{PROSE}<pre>count(firth)</pre><figure><img src=/blow.jpg></figure>{table}{PROSE}"
    article = page(f'<div class=x><h1>Whales return</h1><div class="entry-content">{inner}</div>{AUTHOR}</div>')
    content, markdown = content_and_markdown(article)
    assert content.text.split("\n") == [*STORY, "count(firth)", "Day Seen", "1 3", "2 6", "3 9", "4 12", *STORY]
    assert content.headings == ("Whales return",)
    assert markdown.startswith("# Whales return\n")
    assert list(main_content(article).pictures()) == ["http://site.test/blow.jpg"]


@pytest.mark.parametrize(
    "head",
    [
        '<meta property="og:type" content="product">',
        '<script type="application/ld+json">{"@type": "DiscussionForumPosting"}</script>',
        '<meta name="generator" content="mkdocs-1.6">',
    ],
)
def test_products_forums_and_manuals_are_not_cut_down_to_their_prose(head):
    main = f"<main><h1>Brass compass</h1><div>£12</div>{PROSE}<div class=comment><b>Ann</b> Thanks!</div></main>"
    assert content_of(page(main, head)).text.split("\n") == ["Brass compass", "£12", *STORY, "Ann Thanks!"]


POSTS = "".join(
    f'<div class="post bg{n % 2}"><div class=profile><a href=/u{n}>Skipper {n}</a><div>Posts: {n}4</div></div>'
    f"<div class=postbody><div class=when>Tue {n}:15</div><div class=content>{text}</div></div></div>"
    for n, text in enumerate([*STORY, "Thanks!", "Same here, off the point."])
)
CARDS = "".join(
    f"<div class=card><h2><a href=/{n}>Count of whales in the firth, {n}</a></h2><div class=where>North quay</div></div>"
    for n in range(1990, 2020)
)


def entries(count):
    return "".join(
        f'<article class="post-{n} hentry" itemtype="https://schema.org/BlogPosting"><header class=entry-header>'
        f"<h2 class=entry-title><a href=/{n}>Note {n}</a></h2><div class=meta>{n} May</div></header>"
        f"<div class=entry-content><p>{STORY[n]}</p></div></article>"
        for n in range(count)
    )


def test_a_headline_of_one_short_word_is_found():
    story = f'<div class=x><h1>Whales</h1><div class="entry-content">{PROSE}</div>{AUTHOR}</div>'
    content, markdown = content_and_markdown(page(story))
    assert (content.text.split("\n"), markdown[:9]) == (STORY, "# Whales\n")


@pytest.mark.parametrize(
    ("content", "head", "kept"),
    [
        (f"<div class=topic>{POSTS}</div>", "", ["Skipper 0", STORY[0], "Thanks!"]),
        (f"<div class=topic>{POSTS}</div>", '<meta property="og:type" content="article">', ["Skipper 5", "Thanks!"]),
        (f"<div class=item><div class=Price>£12</div><div class=stock>2 left</div>{PROSE}</div>", "", ["£12", "2 left"]),
        (f"<div class=all><p>{STORY[0]}<p>{STORY[1]}</p>{CARDS}</div>", "", ["Count of whales in the firth, 2019"]),
        (f"<h1>Birds</h1><div class=all>{entries(4)}</div>", "", ["Note 0", "Note 3", "3 May", STORY[3]]),
        (f"<h1>Birds</h1><div class=all>{entries(2)}</div>", "", ["Note 0", "Note 1", STORY[1]]),
    ],
    ids=["a thread", "a thread that calls itself an article", "a product", "a list with an introduction", "four posts", "two posts"],
)  # fmt: skip
def test_nor_are_those_that_do_not_say_what_they_are(content, head, kept):
    assert set(kept) <= set(content_of(page(content, head)).text.split("\n"))


def test_an_article_keeps_a_picture_whose_caption_goes_but_none_from_beside_it():
    figure = '<div class="wp-caption"><img src=/blow.jpg><div class="credit">Photo: the warden</div></div>'
    inner = f'<div class="entry-content">{PROSE}{figure}{PROSE.replace("the", "our")}</div>'
    main = main_content(page(f"<img src=/logo.png><h1>Whales return</h1>{inner}<img src=/ad.png>"))
    assert "Photo" not in main.content().text
    assert list(main.pictures()) == ["http://site.test/blow.jpg"]


@pytest.mark.parametrize(
    "word", ["sidebar", "comments", "footer", "ad-wrap", "related", "modal", "share-bar", "footer-push"]
)
def test_one_word_in_a_class_does_not_cost_an_article_its_body(word):
    story = f'<div class="text {word}">{PROSE}</div>'
    for content in (f"<h1>Whales return</h1>{story}{AUTHOR}", f"<div class={word}><h1>Whales return</h1>{PROSE}</div>"):
        assert set(STORY) <= set(content_of(page(content)).text.split("\n"))


@pytest.mark.parametrize(
    ("markup", "kept"),
    [
        (
            '<div class=accordion><div class=accordion-item><h2><button aria-expanded=false>Do boats sail?</button></h2>'
            '<div class="accordion-collapse collapse"><div>Only in summer.</div></div></div></div>',
            ["Do boats sail?", "Only in summer."],
        ),
        (f"<details><summary>Is it far?</summary><p>{STORY[0]}</p></details>", ["Is it far?"]),
        ("<section class=recipe__ingredients><h2>Take</h2><ul><li>200g of <a href=/f>oats</a><li>2 eggs</ul></section>", ["Take", "2 eggs"]),
        (f'<h2><a href="https://shop.test/">1. Brass compass</a></h2>{PROSE}<ul><li>Light</ul>', ["1. Brass compass", "Light"]),
        (f"<section id=cookies><h2>Cookies</h2>{PROSE}</section>", ["Cookies"]),
        ('<div class="math display">\\[ x = 1 \\]</div>', ["\\[ x = 1 \\]"]),
        ("<div class=footnotes><ol><li><p>See the log of 1999.</ol></div>", ["See the log of 1999."]),
        (f"<aside class=note><p>Tides differ.</p></aside>{PROSE}", ["Tides differ."]),
        (
            "".join(f"<div class=tab><label>Is pier {n} open?</label><div>Only at {n}.</div></div>" for n in range(3)),
            ["Is pier 0 open?", "Only at 0.", "Is pier 2 open?", "Only at 2."],
        ),
        (f"<h3>You will need</h3><ul><li><a href=/s>2 eggs</a><li><a href=/s>Salt</a></ul>{PROSE}", ["You will need", "Salt"]),
        ("<aside class=recipe-sidebar><h3>Take</h3><ul><li>2 eggs<li>Salt</ul></aside>", ["Take", "2 eggs"]),
    ],
    ids=["accordion", "details", "ingredients", "linked heading", "heading named like a banner", "formula", "footnotes", "a note", "questions", "linked ingredients", "ingredients aside"],
)  # fmt: skip
def test_an_article_keeps_what_is_no_prose(markup, kept):
    article = page(f'<main><h1>Whales return</h1><div class="entry-content">{PROSE}{markup}</div></main>')
    assert set(kept) <= set(content_of(article).text.split("\n"))


@pytest.mark.parametrize(
    ("body", "markup", "lines"),
    [
        ("", "<button>Is it far?</button><div hidden>No.</div><button>Print</button>", ["Is it far?", "No."]),
        ("", "<div>Is it far?</div><nav><p>No.</p></nav><p>Lost?</p><nav><a href=/>Home</a></nav>", ["Is it far?", "No.", "Lost?"]),
        ("<body class=node-type-forum>", "<section id=comments><p>Try the other pump.</p></section>", ["Try the other pump."]),
        ("<body class=tag-forum>", "<section id=comments><p>Try the other pump.</p></section>", []),
    ],
)  # fmt: skip
def test_answers_and_replies_are_content_whatever_holds_them(body, markup, lines):
    assert content_of(document(f"{body}<main>{PROSE}{markup}</main>")).text.split("\n") == [*STORY, *lines]


def test_the_model_holds_its_score_on_the_real_articles():
    if not benchmark.REAL_PAGES.is_dir():
        pytest.skip("needs ../shared/real-pages")
    pages = list(benchmark.real_pages())[:120]
    texts = {each["id"]: content_of(benchmark.document(each["html"])).text for each in pages}
    assert float(next(benchmark.real_scores(pages, texts)).split()[0]) > 0.96


HALF = "<mfrac><mn>1</mn><mn>2</mn></mfrac><msup><mi>x</mi><mn>2</mn></msup>"
TEX = r"\frac12 x^2"
ANNOTATED = f'<math><semantics><mrow>{HALF}</mrow><annotation encoding="application/x-tex">{TEX}</annotation></semantics></math>'


@pytest.mark.parametrize(
    ("markup", "tex"),
    [
        (f"<math>{HALF}</math>", r"\frac{1}{2}x^{2}"),
        ("<math><mroot><mi>a</mi><mn>3</mn></mroot><msqrt><mi>b</mi></msqrt></math>", r"\sqrt[3]{a}\sqrt{b}"),
        (ANNOTATED, TEX),
        (f'<span class=katex>{ANNOTATED}<span class="katex-html" aria-hidden=true>21x2</span></span>', TEX),
    ],
)
def test_a_formula_is_there_once_as_tex(markup, tex):
    content, markdown = content_and_markdown(document(f"<p>So {markup} holds"))
    assert (content.text, markdown) == (f"So {tex} holds", f"So ${tex}$ holds")


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        (r"So \(a_i * b\) and $$\alpha$$ and \[ x = 1 \]", r"So $a_i * b$ and $\alpha$ and $x = 1$"),
        (r'So <span class=MathJax_Preview>x2</span><script type="math/tex; mode=display">x^2</script>', "So $x^2$"),
        (r"\begin{align}a \\ b_1\end{align}", r"$\begin{align}a \\ b_1\end{align}$"),
        (r"From $$ to $$, and <code>\(a_1\)</code>", r"From $$ to $$, and `\(a_1\)`"),
    ],
)
def test_tex_that_is_left_for_a_script_is_not_escaped(markup, markdown):
    assert content_and_markdown(document(f"<p>{markup}"))[1] == markdown


def test_a_formula_stays_text():
    markdown = content_and_markdown(document('<p><math alttext="$<img src=x>[a](/b)`c`"></math>'))[1]
    assert not any(tag in rendered(markdown) for tag in ("<img", "<a", "<code"))


@pytest.mark.parametrize(
    ("markup", "lines"),
    [
        ("<p><ruby>鯨<rt>くじら</rt></ruby>が戻る", ["鯨が戻る"]),
        ("<h2>Tides<span class=mw-editsection>[<a href=/e>edit</a>]</span></h2>", ["Tides"]),
        (
            '<main><!--$?--><template id="B:0"></template><p>Loading</p><!--/$--><p>End</p></main>'
            '<div hidden id="S:0"><p>Came late</p></div>',
            ["Came late", "End"],
        ),
        (f'<h1>Whales</h1><div class="sticky-sidebar-relative">{PROSE}</div><p>{STORY[0][:50]}', ["Whales", *STORY, STORY[0][:50].strip()]),
        (f"<main><p>Welcome</p></main><article><h1>Whales</h1>{PROSE}</article>", ["Welcome", "Whales", *STORY]),
        (
            f"<h2>Ferries</h2><p>{STORY[0]}</p><main><button aria-expanded=false>GET /sailings List the sailings</button>"
            "<button>Try it out now</button></main>",
            ["Ferries", STORY[0], "GET /sailings List the sailings"],
        ),
    ],
)  # fmt: skip
def test_the_text_is_what_a_reader_sees(markup, lines):
    assert content_of(document(markup)).text.split("\n") == lines
