"""HTML that is hard to turn into Markdown, each with the HTML that its Markdown should render as. Model-written."""

import re

from markdown_it import MarkdownIt

BASE = "http://site.test/docs/page.html"


def _same(html):
    return html, html


def _table(*rows):
    head, *body = (
        "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in row) + "</tr>"
        for tag, row in zip(["th", *["td"] * len(rows)], rows, strict=False)
    )
    return f"<table><thead>{head}</thead><tbody>{''.join(body)}</tbody></table>"


CASES = {
    "headings": _same("<h1>One</h1><h3>Two <code>x</code></h3><h2>C #</h2>"),
    "a heading with a break": ("<h2>One<br>two</h2>", "<h2>One two</h2>"),
    "code keeps its spaces": _same("<pre><code>  if x:\n\n\n\treturn  1 \n</code></pre>"),
    "code names its language": _same('<pre><code class="language-c++">a &lt; b\n</code></pre>'),
    "a language on the wrapper": (
        '<div class="highlight-python3"><div class="highlight"><pre><span>x</span> = 1\n</pre></div></div>',
        '<pre><code class="language-python3">x = 1\n</code></pre>',
    ),
    "a fence in code": _same("<pre><code>```\na\n````\n</code></pre>"),
    "breaks in code": ("<pre>a<br>b</pre>", "<pre><code>a\nb\n</code></pre>"),
    "backticks in a line": _same("<p>Use <code>`a``b</code> here</p>"),
    "code beside code": ("<p><code>a</code><code>b</code></p>", "<p><code>ab</code></p>"),
    "code in a list": _same("<ul><li><p>Run</p><pre><code>a\n\n  b\n</code></pre></li></ul>"),
    "nested lists": _same("<ul><li>a<ol><li>b<ul><li>c</li></ul></li></ol></li><li>d</li></ul>"),
    "a list right in a list": ("<ul><li>a</li><ul><li>b</li></ul></ul>", "<ul><li>a<ul><li>b</li></ul></li></ul>"),
    "a list from nine": _same('<ol start="9"><li>a</li><li>b<ul><li>c</li></ul></li></ol>'),
    "a list after a list": _same("<ul><li>a</li></ul><ul><li>b</li></ul>"),
    "quotes": _same("<blockquote><p>a</p><blockquote><p>b</p></blockquote><p>c</p></blockquote>"),
    "a table": _same(_table(["a", "b"], ["<strong>1</strong>", "2"])),
    "pipes in a table": _same(_table(["a|b", "c"], ["<code>x || y</code>", "\\|"])),
    "a table with no header": (
        "<table><tr><td>a</td><td>b</td></tr><tr><td>c</td><td>d</td></tr></table>",
        _table(["", ""], ["a", "b"], ["c", "d"]),
    ),
    "spans": (
        '<table><tr><th colspan="2">a</th><th>b</th></tr><tr><td rowspan="2">c</td><td>d</td><td>e</td></tr>'
        "<tr><td>f</td><td>g</td></tr></table>",
        _table(["a", "", "b"], ["c", "d", "e"], ["", "f", "g"]),
    ),
    "paragraphs in a cell": (
        "<table><tr><th>a</th><th>b</th></tr><tr><td><p>c</p><p>d</p></td><td>e</td></tr></table>",
        _table(["a", "b"], ["c d", "e"]),
    ),
    "a table for layout": (
        "<table><tr><td><h1>a</h1><pre>b\n c</pre></td><td><p>d</p></td></tr></table>",
        "<h1>a</h1><pre><code>b\n c\n</code></pre><p>d</p>",
    ),
    "brackets in a link": _same('<p>Look!<a href="http://site.test/a_(b">[1] x]</a></p>'),
    "an image in a link": _same('<p><a href="http://site.test/"><img src="http://site.test/i.png" alt="a b"></a></p>'),
    "blocks in a link": (
        '<a href="http://site.test/"><h2>a</h2><p>b</p></a>',
        '<h2><a href="http://site.test/">a</a></h2><p><a href="http://site.test/">b</a></p>',
    ),
    "spaces in emphasis": ("<p>a<b> b </b>c<i></i></p>", "<p>a <strong>b</strong> c</p>"),
    "emphasis in emphasis": ("<p><i>a <em>b</em></i></p>", "<p><em>a b</em></p>"),
    "a line break": _same("<p>a<br>b</p>"),
    "text like emphasis": _same("<p>*a* _b_ `c` ~~d~~ 2*3*4 snake_case \\* [e](f) ![g](h)</p>"),
    "text like blocks": _same("<p># a</p><p>1. b</p><p>- c</p><p>&gt; d</p><p>---</p><p>e<br>===</p><p>[f]: g</p>"),
    "text like HTML": _same("<p>&lt;script&gt;a&lt;/script&gt; &amp;copy; &lt;!-- b --&gt;</p>"),
}


def rendered(markdown):
    return tidy(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))


def tidy(html):
    """Without differences that mean nothing: line ends between tags, and paragraphs around a list's items."""
    parts = re.split(r"(<pre>.*?</pre>)", html, flags=re.DOTALL)
    html = "".join(part if part.startswith("<pre>") else part.replace("\n", "").replace(" />", ">") for part in parts)
    html = re.sub(r"<li><p>(.*?)</p>", r"<li>\1", html)
    return re.sub(r"<t[dh]>.*?</t[dh]>", lambda cell: re.sub("(<br>)+", " ", cell[0]), html)
