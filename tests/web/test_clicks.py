"""Clicks at a person's pace: the page may change between two clicks, and between a press and its release."""

import pytest

from tests.helpers import links

pytestmark = pytest.mark.slow


@pytest.fixture
def tab(browser, serve, served, closing):
    """On the page of a crawl that goes on for minutes."""
    site = serve({"/": links(*range(2000))}, default="page")
    tab = closing(browser.new_page(has_touch=True))
    tab.goto(served())
    tab.fill("[name=seeds]", site.url)
    tab.fill("[name=delay]", "0.1")
    tab.click("text=Start the crawl")
    tab.wait_for_selector("#counts a:has-text('pages')")
    return tab


def second_click_on(tab, selector):
    """The addresses that it leads to."""
    tab.hover(selector)
    requests = []
    tab.on("request", lambda request: request.is_navigation_request() and requests.append(request.url))
    tab.mouse.down(click_count=2)
    tab.mouse.up(click_count=2)
    tab.wait_for_timeout(500)
    return requests


@pytest.mark.parametrize("target", ["button:text-is('Visit every page again')", "#counts a", "h1"])
def test_a_second_click_does_nothing_on_the_next_page(tab, target):
    tab.click("button:text-is('Stop')")
    tab.wait_for_selector("button:text-is('Resume'):focus")
    assert second_click_on(tab, target) == []
    assert tab.inner_text(":focus", timeout=1000) == "Resume"


@pytest.mark.parametrize("pointer", ["mouse", "finger"])
def test_pressing_the_place_of_stop_again_starts_no_recrawl_until_a_second_has_passed(tab, pointer):
    def press():
        (tab.mouse.click if pointer == "mouse" else tab.touchscreen.tap)(box["x"] + 20, box["y"] + 10)

    box = tab.locator("button:text-is('Stop')").bounding_box()
    tab.clock.set_fixed_time(1000)
    press()
    tab.wait_for_selector("button:text-is('Resume'):focus")
    sent = []
    tab.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    tab.clock.set_fixed_time(1000.8)
    press()
    tab.wait_for_timeout(700)
    assert sent == []
    tab.clock.set_fixed_time(1002)
    with tab.expect_request("**/crawl/recrawl"):
        press()


def test_a_page_that_is_still_loading_ignores_a_second_click_too(tab):
    # A deferred script would leave the page in view without its guard for this long.
    tab.route("**/base.js*", lambda route: (tab.wait_for_timeout(1500), route.continue_()))
    tab.focus("button:text-is('Stop')")
    tab.keyboard.press("Enter")
    assert second_click_on(tab, "button:text-is('Visit every page again')") == []


def test_a_double_click_still_selects_a_word(tab):
    tab.dblclick("h2:text-is('Leave something out')", position={"x": 10, "y": 10})
    assert tab.evaluate("getSelection().toString().trim()") == "Leave"


def test_a_count_that_changes_while_it_is_pressed_still_opens(tab):
    tab.hover("#counts a")
    tab.mouse.down()
    before = tab.inner_html("#hosts")
    tab.wait_for_function("before => document.getElementById('hosts').innerHTML !== before", arg=before)
    tab.mouse.up()
    tab.wait_for_url("**/urls?kind=page")
