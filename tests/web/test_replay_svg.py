"""References in and to SVG, judged by what a browser paints. Each case is a green square if it works."""

import math

import pytest

from rorqual.lab import Reply

SIZE = 'width="20" height="20"'
GREEN = f'<rect {SIZE} fill="green"/>'
SERVERS = """<linearGradient id="paint"><stop stop-color="green"/></linearGradient>
    <filter id="flood"><feFlood flood-color="green"/></filter><clipPath id="nothing"/>"""
FILES = {
    "/plain.svg": GREEN,
    "/styled.svg": f"<title/><style><![CDATA[g>rect{{fill:url(#paint)}}]]></style>{SERVERS}<g><rect {SIZE}/></g>",
    "/stack.svg": f'<style>g{{display:none}}g:target{{display:inline}}</style><g id="top">{GREEN}</g>',
    "/icons/sprite.svg": f"""<style>.icon{{fill:green}}p{{display:none}}</style>{SERVERS}
        <symbol id="own" viewBox="0 0 20 20">{GREEN}</symbol><symbol id="classed"><rect class="icon" {SIZE}/></symbol>
        <symbol id="nested"><use href="#own"/></symbol><symbol id="painted"><rect {SIZE} fill="url(#paint)"/></symbol>
        <symbol id="pictured"><image href="../plain.svg" {SIZE}/></symbol>""",
    "/servers.svg": SERVERS,
    "/object.svg": GREEN,
    "/embed.svg": GREEN,
}
IN_SVG = {
    "plain": GREEN,
    "use": '<use href="#here"/>',
    "use by the page's name": '<use href="page#here"/>',
    "use by the page's URL": '<use xlink:href="SITE/page#here"/>',
    "paint": f'<rect {SIZE} fill="url(#paint)"/>',
    "paint by the page's URL": f'<rect {SIZE} fill="url(SITE/page#paint)"/>',
    "paint in a style": f'<rect {SIZE} style="fill:url(/page#paint)"/>',
    "sprite": '<use href="icons/sprite.svg#own"/>',
    "sprite by its URL": '<use xlink:href="SITE/icons/sprite.svg#own"/>',
    "sprite with a class": '<use href="/icons/sprite.svg#classed"/>',
    "sprite that uses another": '<use href="/icons/sprite.svg#nested"/>',
    "sprite with paint": '<use href="/icons/sprite.svg#painted"/>',
    "sprite with a picture": '<use href="/icons/sprite.svg#pictured"/>',
    "filter in a file": f'<rect {SIZE} style="filter:url(/servers.svg#flood)"/>',
    "paint in a file": f'<rect {SIZE} fill="url(/servers.svg#paint)"/>',
    "image": f'<image xlink:href="SITE/plain.svg" {SIZE}/>',
}
CASES = {name: f"<svg {SIZE}>{markup}</svg>" for name, markup in IN_SVG.items()} | {
    "picture with a style": '<img src="styled.svg">',
    "picture with a fragment": '<img src="SITE/stack.svg#top">',
    "mask": '<b style="background:green;mask:url(plain.svg)"></b>',
    "object": f'<object type="image/svg+xml" data="object.svg" {SIZE}><b>No SVG</b></object>',
    "embed": f'<embed src="SITE/embed.svg" {SIZE}>',
}
PAGE = f"""<!doctype html><meta charset=utf-8><script></script>
    <style>p{{margin:0;float:left}} p>*,b{{display:block;width:20px;height:20px}}</style>
    {"".join(f"<p>{markup}</p>" for markup in CASES.values())}
    <svg width="0" height="0">{SERVERS}<symbol id="here">{GREEN}</symbol><g id="own"/></svg>"""


@pytest.mark.slow
def test_svg_is_painted_as_it_was_with_scripts_on_and_off(serve, crawl, served, browser, subtests):
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {SIZE}>%s</svg>'
    files = {path: Reply(svg % markup, content_type="image/svg+xml") for path, markup in FILES.items()}
    site = serve(files | {"/page": lambda request: PAGE.replace("SITE", site.origin)})
    crawl(site / "page", assets=True)
    server = served()
    tab = browser.new_page()

    def pixels(left, top, count):
        return tab.screenshot(clip={"x": left, "y": top + 8, "width": 20 * count, "height": 2})

    tab.set_content('<body style="background:green">')
    one = pixels(0, 0, 1)
    row = pixels(0, 0, len(CASES))
    for name, prefix in {"live": "", "on": f"{server}replay/2999/", "off": f"{server}replay/2999ns_/"}.items():
        with subtests.test(name):
            tab.goto(f"{prefix}{site.origin}/page")
            first = (tab.frame_locator("iframe") if prefix else tab).locator("p").first.bounding_box()
            x = math.ceil(first["x"])
            if not any(pixels(x, first["y"], len(CASES)) == row for _ in range(100)):
                assert [case for at, case in enumerate(CASES) if pixels(x + 20 * at, first["y"], 1) != one] == []
