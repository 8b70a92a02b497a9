"""Declarative shadow roots are read as a browser shows them."""

import pytest

ROOT = "<template shadowrootmode=open>"
CASES = {
    f"<x-a>{ROOT}<slot>Fallback</slot> &lt;b&gt; <slot name=end></slot></template><i slot=end>end</i></x-a>": "Fallback <b> end",
    f"<x-a>{ROOT}<x-b>{ROOT}one <slot></slot> three</template><slot></slot></x-b></template>two</x-a>": "one two three",
    f"<x-a>{ROOT}<p>Open<template><p>Inert</template></template>unslotted</x-a>": "Open unslotted",
    f"<template><x-a>{ROOT}Inert</template></x-a></template>Shown": "Shown",
    f"<script>'{ROOT}'</script><slot>Shown</slot>": "Shown",
}


@pytest.mark.parametrize("html", CASES)
def test_a_host_holds_its_root_with_the_slots_filled(serve, crawl, html):
    site = serve({"/": f"<body>{html}"})
    assert crawl(site.url).page(site.url).css_first("body").text == CASES[html]
