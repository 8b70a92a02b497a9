"""What frameworks and bundlers do, in a page that is crawled, and then replayed with its servers gone."""

import re

import pytest

from rorqual.lab import Reply
from rorqual.policy.cache_busters import is_same_request

# Each is the body of an async function, which gives something true if it has worked.
HABITS = {
    "jQuery's cache-buster": "return await text(`/data?id=1&_=${Date.now()}`) == 'one'",
    "a clock first": "return await text(`/data?t=${Date.now()}&id=2`) == 'two'",
    "a bare random number": "return await text(`CDN/data?${Math.random()}`) == 'far'",
    "JSONP": """const name = `jQuery${Math.random()}`.replace('.', '');
        return new Promise((done) => { window[name] = done; add('script').src = `CDN/find?callback=${name}&q=1` })""",
    "location.origin": "return await text(location.origin + '/data?id=1') == 'one'",
    "location in a query": "return await text(`/data?id=2&from=${encodeURIComponent(location.href)}`) == 'two'",
    "another port": "return await text(`${location.protocol}//${location.hostname}:PORT/data`) == 'far'",
    "a count in a header": "return (await fetch('/data?id=1')).headers.get('X-Total-Count') == 2",
    "a chunk under publicPath": "return (await import(['CDN', 'chunk.js'].join('/'))).default == 'chunk'",
    "a chunk by an absolute URL": "return (await import(['SITE', 'chunk.js'].join('/'))).default == 'chunk'",
    "a guard against frames": "return top === self && window.parent == window && self == window.top && top.location.pathname == '/'",
    "a persisted query": """const ask = async (more) => (await fetch('/graphql', {method: 'POST', body: JSON.stringify(
            {operationName: 'Shelf', extensions: {persistedQuery: {sha256Hash: 'ab'}}, ...more})})).text();
        return (await ask()).includes('PersistedQueryNotFound') && await ask({query: '{ shelf }'}) == 'two'""",
    "document.write": "return window.written",
    "a picture in a shadow root": """const root = add('p').attachShadow({mode: 'closed'});
        root.innerHTML = '<img src="CDN/shadow.svg">';
        await new Promise((done) => root.firstChild.onload = done); return true""",
    "a style element": "add('style').textContent = 'html {background: url(CDN/sheet.svg)}'; return loaded('sheet')",
    "insertRule": "add('style').sheet.insertRule('body {background: url(CDN/rule.svg)}'); return loaded('rule')",
    "a style property": "add('hr').style.backgroundImage = 'url(CDN/own.svg)'; return loaded('own')",
    "IndexedDB": "return new Promise((done) => indexedDB.open('a').onsuccess = () => done(true))",
}
PAGE = """<!doctype html><body><script>
    document.write('<script src="CDN/written.js"></' + 'script>');
    const text = async (url) => (await fetch(url)).text();
    const add = (name) => document.body.appendChild(document.createElement(name));
    const loaded = (name) => new Promise((done) => new PerformanceObserver((list) => {
        if (list.getEntries().some((each) => each.name.endsWith(`/${name}.svg`) && each.responseStatus == 200)) done(true);
    }).observe({type: "resource", buffered: true}));
    </script><script>const results = {HABITS}</script>"""


@pytest.mark.slow
def test_the_habits_of_frameworks_work_in_replay(serve, crawl, served, browser):
    def page(request):
        habits = ", ".join(f'"{name}": (async () => {{ {code} }})()' for name, code in HABITS.items())
        text = PAGE.replace("HABITS", habits).replace("CDN", cdn.origin).replace("SITE", site.origin)
        return text.replace("PORT", cdn.origin.rpartition(":")[2])

    def reply(text, kind):
        return Reply(text, content_type=kind, headers={"Access-Control-Allow-Origin": "*", "X-Total-Count": "2"})

    def on_cdn(request):
        if name := re.search(r"callback=(\w+)", request.target):
            return reply(f"{name[1]}(true)", "text/javascript")
        if ".svg" in request.target:
            return reply('<svg xmlns="http://www.w3.org/2000/svg"/>', "image/svg+xml")
        return reply("far", "text/plain")

    def on_site(request):
        return reply("one" if "id=1" in request.target else "two", "text/plain")

    files = {"/chunk.js": reply("export default 'chunk'", "text/javascript"), "/robots.txt": ""}
    cdn = serve(files | {"/written.js": reply("window.written = true", "text/javascript")}, default=on_cdn)
    site = serve(files | {"/": page}, default=on_site)
    crawl(site.url, render="always", assets=True)
    asked = len(site.asked) + len(cdn.asked)
    tab = browser.new_page()
    tab.goto(f"{served()}replay/2999/{site.url}")
    tab.frame_locator("iframe").locator("hr").wait_for(state="attached")
    failed = tab.frames[1].evaluate("""async () => {
        const late = new Promise((done) => setTimeout(done, 20000));
        const worked = await Promise.all(Object.values(results).map((each) => Promise.race([each.catch(() => 0), late])));
        return Object.keys(results).filter((_, at) => !worked[at]);
    }""")
    assert failed == []
    assert len(site.asked) + len(cdn.asked) == asked


@pytest.mark.parametrize(
    ("asked", "captured", "is_same"),
    [
        ("a=1&_=1700001", "a=1&_=1699999", True),
        ("a=1&nocache=x", "a=1", True),
        ("v=1800000000000", "v=1700000000000", True),
        ("1800000000", "1699999990", True),
        ("a=2&_=1700001", "a=1&_=1699999", False),
        ("callback=showBooks", "callback=showMaps", False),
        ("callback=jQuery1_2&_=3", "", False),  # That answer is plain JSON.
        ("t=1700001", "t=1699999", False),  # Threads of a forum.
        ("before=1699999000", "before=1700000000", False),  # The next page of a list.
        ("id=1800000000", "id=1600000000", False),
    ],
)
def test_only_a_cache_buster_may_differ(asked, captured, is_same):
    assert is_same_request(asked, captured, 1_700_000_000) == is_same
