"""Outdated libraries, by the shapes that their published builds have."""

import pytest

from rorqual.lab import Reply
from rorqual.views.indexes.audit.libraries import outdated
from tests.helpers import cli

FILLER = "function n(){}" * 5000
LODASH = "/**\n * @license\n * Lodash lodash.com/license | Underscore.js 1.8.3 underscorejs.org/LICENSE\n */\n"
MOMENT = f'e._isAMomentObject=!0;{FILLER}f.version="%s",e=Tt,f.fn=pn;'


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("/* ====\n * bootstrap-transition.js v2.3.2\n", "Bootstrap 2.3.2"),
        ("/**\n* Bootstrap.js v2.1.1 by @fat & @mdo\n", "Bootstrap 2.1.1"),
        ("/*!\n* Bootstrap.js by @fat & @mdo\n", "Bootstrap 2"),
        ("/*!\n * Bootstrap v3.4.1 (https://getbootstrap.com/)\n", "Bootstrap 3.4.1"),
        ("/*!\n * Bootstrap v5.3.3 (https://getbootstrap.com/)\n", None),
        ("/* bootstrap-select v1.13.1 */", None),
        (f'{LODASH}n.__wrapped__;{FILLER}An.VERSION="4.17.15",r("bind bindKey")', "Lodash 4.17.15"),
        (f'{LODASH}{FILLER}var X,nn="4.17.20",tn=200,rn="Unsupported core-js use.";n.__wrapped__', "Lodash 4.17.20"),
        (f'{LODASH}{FILLER}var X,nn="4.18.1",tn=200,rn="Unsupported core-js use.";n.__wrapped__', None),
        (MOMENT % "2.29.1", "Moment 2.29.1"),
        (MOMENT % "2.30.1", None),
        ("/*! jQuery v3.7.1 */" + MOMENT % "2.24.0", "Moment 2.24.0"),
        ('isMoment=e=>e._isAMomentObject;plugin.version="1.2.3";', None),
    ],
    ids=range(13),
)
def test_a_library_is_known_by_its_comment_or_its_code(script, expected):
    found = outdated("https://a.example/script.js", script)
    assert (found and found.partition(":")[0]) == expected


def test_the_audit_reads_a_script_to_its_end(serve):
    script = Reply(MOMENT % "2.29.1", content_type="text/javascript")
    site = serve({"/": "<script src=app.js></script>", "/app.js": script})
    assert "Moment 2.29.1" in cli("check", site.url).stdout
