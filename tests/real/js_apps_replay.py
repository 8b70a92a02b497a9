"""The apps of test_js_apps.py, used with their server gone: in our replay, and from our WACZ in wabac.js."""

from pathlib import Path

import pytest

from tests.helpers import serving
from tests.support.browser import chromium
from tests.support.wabac import WABAC_SW, WITHOUT_WABAC, load_in_wabac


def use_from_the_archive(collection, urls, truths, serve, subtests):
    with chromium() as browser, serving("crawl") as server:
        tab = browser.new_page()
        for name, truth in truths.items():
            with subtests.test(f"{name} in replay"):
                tab.goto(f"{server}replay/2999/{urls[name]}")
                use(tab, truth)

        with subtests.test("wabac.js"):
            if not WABAC_SW:
                pytest.skip(WITHOUT_WABAC)
            collection.export_wacz("apps.wacz")
            load_in_wabac(tab, serve, Path("apps.wacz"))
            for name, truth in truths.items():
                with subtests.test(f"{name} in wabac.js"):
                    tab.set_content(f'<iframe width=1200 height=700 src="/w/test/2999mp_/{urls[name]}"></iframe>')
                    use(tab, truth)


def use(tab, truth):
    app = tab.frame_locator("iframe")
    app.get_by_text(truth["phrases"][0]).first.wait_for()
    app.get_by_text(truth["replay"]["click"]).first.click()
    app.get_by_text(truth["replay"]["shows"]).first.wait_for()
