"""An app's hash routes, each of which has a capture of its own."""

import json
import zipfile
from urllib.parse import quote

import pytest

from rorqual.views.pages.mementos import timestamp_of

APP = """<!doctype html><main></main><script>
    (onhashchange = () => {
        const text = {"#/guide": "Screw the gauge to the quay", "#!/faq": "Answers"}[location.hash] ?? "Front";
        document.title = text;
        document.querySelector("main").innerHTML = `<h1>${text}</h1>
            <a href="#/guide">guide</a> <a href="#!/faq">faq</a> <a href="#/">front</a>`;
    })()</script>"""


@pytest.mark.slow
def test_a_hash_route_is_shown_and_named(serve, crawl, served, browser, subtests):
    site = serve({"/": APP})
    collection = crawl(site.url, render="always")
    server = served()
    tab = browser.new_page()
    app = tab.frame_locator("iframe")

    def wait_for(route, text, modifier):
        captured = timestamp_of(collection.page(site.url + route).capture.time)
        tab.wait_for_url(f"**/replay/{captured}{modifier}/{site.url}{route}")
        app.get_by_role("heading", name=text).wait_for()
        tab.wait_for_function("title => document.title.startsWith(title)", arg=text)
        assert tab.get_attribute("#live", "href") == site.url + route.removesuffix("#/")

    with subtests.test("with scripts"):
        tab.goto(f"{server}page?url={quote(site.url + '#/guide', '')}")
        tab.click("text=Archived copy")
        wait_for("#/guide", "Screw", "")
        app.get_by_text("faq").click()
        wait_for("#!/faq", "Answers", "")
        tab.reload()
        wait_for("#!/faq", "Answers", "")
    with subtests.test("turned off"):
        tab.click("text=Turn scripts off")
        wait_for("#!/faq", "Answers", "ns_")
        assert "as you turned them off" in tab.inner_text("#scripts")
    with subtests.test("behind a proxy"):
        tab.set_extra_http_headers({"Via": "1.1 proxy"})
        tab.goto(f"{server}replay/2999/{site.url}#/guide")
        wait_for("#/guide", "Screw", "")
        for link, route, text in [("faq", "#!/faq", "Answers"), ("front", "#/", "Front")]:
            app.get_by_role("link", name=link).click()
            wait_for(route, text, "")
        tab.go_back()
        wait_for("#!/faq", "Answers", "")
        assert "no proxy" in tab.inner_text("#scripts")
    with subtests.test("WACZ"):
        collection.export_wacz("app.wacz")
        with zipfile.ZipFile("app.wacz") as package:
            listed = [json.loads(line)["url"] for line in package.read("pages/pages.jsonl").splitlines()[1:]]
        assert sorted(listed) == [site.url, site.url + "#!/faq", site.url + "#/guide"]
