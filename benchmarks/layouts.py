"""Common kinds of page, model-written. What stands between « and » is the content."""

import re

_MENU = "".join(f'<li><a href="/{name}">{name}</a></li>' for name in ("Home", "Study", "Research", "Alumni", "Visit"))
_BAR = " | ".join(f'<a href="/{name}">{name}</a>' for name in ("Home", "Staff", "Courses", "Search"))
_STORY = """<p>Fin whales came back to the firth this spring, for the first time since the station began to count them.
Eleven were seen from the headland in a single <a href="/log">afternoon</a>.</p>
<h2>Why now</h2><p>The herring have recovered, and the water is two degrees warmer than it was. Nobody knows yet whether
the animals will stay, or whether they were only passing on their way north.</p>
<p>Volunteers who would like to help with the summer watch should write to the warden before the end of May.</p>"""
_COOKIES = "We use cookies to measure visits and to tailor offers. By going on you agree. <button>Accept</button>"
_LEGAL = '© 2024 Firth Trust, a registered charity. <a href="/privacy">Privacy</a> <a href="/terms">Terms</a>'
_TEASERS = "".join(f'<li><a href="/{n}">Seals counted on skerry number {n}</a></li>' for n in range(6))
_PAPERS = "".join(f'<li><a href="/{n}.pdf">Annual report of the station, volume {n}</a></li>' for n in range(30))
_REMARK = '<div class="comment"><b>Ann</b><p>What lovely news, I shall bring my binoculars next weekend.</p></div>'
_POST = '<div class="post"><div class="author"><a href="/u">Bo</a></div><div>My hydrophone hums. Any cure?</div></div>'
_TITLE = "<h1>Whales return</h1>"

_BODIES = {
    "blog": f"""<header><h1><a href="/">Firth Trust</a></h1><p>Notes from the shore</p><nav><ul>{_MENU}</ul></nav>
        </header><div class="wrap has-sidebar"><article class="post tag-social category-cookies">«<header>{_TITLE}
        </header>{_STORY}»<div class="share-buttons">Share this: <a href="/f">Mail</a></div></article>
        <div id="comments"><h3>Replies</h3>{_REMARK * 2}</div><aside><h3>About me</h3><p>I watch the sea.</p></aside>
        </div><footer>{_LEGAL}</footer>""",
    "news": f"""<a href="#m">Skip to content</a><div class="cookie-banner">{_COOKIES}</div><nav><ul>{_MENU}</ul></nav>
        <main id="m"><ol class="breadcrumb"><li>News</li></ol>«{_TITLE}<figure><figcaption>A blow at dawn</figcaption>
        </figure>»<div class="ad-slot">Advertisement</div>«{_STORY}»<section class="related-stories"><h2>More</h2>
        <ul>{_TEASERS}</ul></section><form class="newsletter">Get our weekly letter</form></main>{_LEGAL}""",
    "div soup": f"""<div class="x1"><div class="x2">{_COOKIES}</div><div class="x3"><ul>{_MENU}</ul></div>
        <div class="x4"><div class="x5"><div>Popular</div><ul>{_TEASERS}</ul></div><div class="x6">«<div>Whales return
        </div>{re.sub("(?<=[</])(p|h2)>", "div>", _STORY)}»</div></div><div class="x7">{_LEGAL}</div></div>""",
    "table layout": f"""<center><table><tr><td colspan=2><img src=logo.gif>{_BAR}</td></tr><tr><td>
        {_BAR.replace("|", "<br>")}</td><td><font face=Arial>«{_TITLE}{_STORY}»</font></td></tr>
        <tr><td colspan=2><small>{_LEGAL}</small></td></tr></table></center>""",
    "banner above columns": f"""<div><ul>{_MENU}</ul></div><div>«{_TITLE}»</div><div><div><ul>{_TEASERS}</ul></div>
        <div>«{_STORY}»</div></div><div>{_LEGAL}</div>""",
    "flat": f"<p>{_BAR}</p>«{_TITLE}{_STORY}<ul>{_TEASERS}</ul>»<hr><address>{_LEGAL}</address>",
    "list of links": f"<div><ul>{_MENU}</ul></div><div>«{_TITLE}<ul>{_PAPERS}</ul>»</div><div>{_LEGAL}</div>",
    "contents in a nav": f"«{_TITLE}<nav><ul>{_PAPERS}</ul></nav>»",
    "short": f"""<div id="header"><ul>{_MENU}</ul></div><div id="content">«{_TITLE}<p>Talk cancelled.</p>»</div>
        <div id="footer">{_LEGAL}</div><div id="cookie-notice">{_COOKIES}</div>""",
    "short, with a long notice": f"""<div>«<p>Closed on Monday.</p>»</div><div class="consent">{_COOKIES * 5}</div>""",
    "forum": f'<div class="navbar">{_BAR}</div><div class="thread">«{_TITLE}{_POST * 5}»</div><p>{_LEGAL}</p>',
    "all in a form": f"""<form><div id="topNav">{_BAR}</div><div class="content-sidebar-wrap"><div>«{_TITLE}{_STORY}»
        </div><div class="sidebar">Open daily from nine</div></div></form>""",
    "shown by a script": f'<noscript>Enable scripts</noscript><div style="display:none">«{_TITLE}{_STORY}»</div>',
    "timetable": f"""<div>{_BAR}</div>«{_TITLE}<table><tr><th>Day<th>Boat
        {"<tr> <td>Monday <td><a href=/b>Northern Petrel</a> " * 9}</table>»""".replace("<th>", " <th>"),
    "Japanese": """<div><a href="/">ホーム</a> <a href="/a">地図</a> <a href="/b">連絡</a></div><div>«<h1>鯨が戻る</h1>
        <p>今年の春、湾にナガスクジラが戻ってきました。岬から十一頭が見えました。</p>»</div><div>© 2024 海の会</div>""",
}


def pages():
    """Each page's name, its HTML, and its content's text."""
    for name, body in _BODIES.items():
        html = f"<!doctype html><html><head><title>Whales return - Firth Trust</title></head><body>{body}</body></html>"
        yield name, re.sub("[«»]", "", html), re.sub("<[^>]*>", " ", " ".join(re.findall("«(.*?)»", body, re.DOTALL)))
