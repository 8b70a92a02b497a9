import pytest

from rorqual.lab import Reply
from rorqual.read.document import Document
from rorqual.read.response import read_body
from tests.helpers import outcomes

pytestmark = pytest.mark.every_python


def imported(source, media_type="text/javascript"):
    links = read_body(Document("http://site.test/js/app.js", source.encode(), media_type)).links
    return [link.target.removeprefix("http://site.test/js/") for link in links]


@pytest.mark.parametrize(
    "source",
    [
        'import {a, from} from "./a.js"',
        "import*as b from'./a.js'",
        'import"./a.js"',
        'export {\n  a,\n} from /* old */ "../js/a.js" with {type: "json"}',
        'const f=()=>import(/* chunk: "b" */ `/js/a.js`).then(g)',
        'x=/["\'`/]/;y=a/2;import("./a.js");z=b/"3"',
        'if(a)return/"/.test(b);i++/2;import("./a.js")',
        'x=`${{a:`}`}.a} ${await import("./a.js")}`',
    ],
)
def test_an_import_is_found(source):
    assert imported(source) == imported(source, None) == ["a.js"]


@pytest.mark.parametrize(
    "source",
    [
        '// import "./a.js"',
        '/** @type {import("./a.js")} */',
        "say(\"write import './a.js'\", 'it\\'s from \"./a.js\"')",
        'x=`${a}\nimport "./a.js"`',
        'x=/import "./a.js"/',
        'import a from "lodash"; import "lib/a.js"; import "node:fs"',
        'import("./pages/" + name); import(`./${name}.js`)',
        'System.import("./a.js"); reimport("./a.js"); Array.from("./a.js"); from("./a.js")',
    ],
)
def test_what_only_looks_like_an_import_is_not(source):
    assert imported(f'{source}\nimport "./real.js"') == ["real.js"]


@pytest.mark.parametrize("unit", ["=/[", "`${", "import(", "from/*", "'"])
def test_what_is_never_closed_is_scanned_once(unit):
    assert imported('import "./a.js";' + unit * 50_000) == ["a.js"]


def test_modules_and_previews_are_fetched_as_assets(serve, crawl):
    def script(source=""):
        return Reply(source, content_type="text/javascript")

    page = """<meta property="og:image" content="/card.png"><meta name="twitter:image" content="/bird.png">
        <meta property="og:image:width" content="600"><script type=module src="/js/app.js"></script>
        <script type=module>import "./inline.js"</script><script type="text/plain">import "./shown.js"</script>
        <script type=importmap>{"imports": {"lib": "/lib.js", "all/": "/all/", "no": 1}, "scopes": []}</script>"""
    site = serve({"/": page, "/js/app.js": script('import {a} from "./part.js"; import("./late.js")')}, script())
    wanted = {"/card.png", "/bird.png", "/js/app.js", "/js/part.js", "/js/late.js", "/inline.js", "/lib.js"}
    assert outcomes(crawl(site.url), "asset") == dict.fromkeys(wanted, "fetched")
