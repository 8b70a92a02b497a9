import json

import pytest

from rorqual.engine.features.forms.probing import DRY_OPTIONS, SAME_RESULTS, Probing
from rorqual.engine.features.forms.safety import is_harmless, objection
from rorqual.policy.forms import submission
from rorqual.read.html.forms import forms_in, words_in

pytestmark = pytest.mark.every_python

PAGE = "http://shop.test/a/page?old=1"
SUBMISSIONS = {
    "<form><input name=q value='a b~*é'>": "/a/page?q=a+b%7E*%C3%A9",
    "<base href=/b/><form action='find?gone=1#top'><input name=q>": "/b/find?q=",
    "<base href=/b/><form action=''><input name=q>": "/a/page?q=",
    "<form accept-charset='no latin1'><input name=q value=é☃><input type=hidden name=_charset_>": (
        "/a/page?q=%E9%26%239731%3B&_charset_=windows-1252"
    ),
    "<input form=f name=a><form id=f><input name=b form=none><input name=c></form><input name=d>": "/a/page?a=&c=",
    "<table><form><tr><td><input name=a></td></tr></form></table>": "/a/page?a=",
    "<form><input name=a disabled><fieldset disabled><legend><input name=b></legend><input name=c></fieldset>"
    "<template><input name=d></template><!-- <input name=e> --><input name=f>": "/a/page?b=&f=",
    "<form><input type=radio name=r value=1><input type=radio name=r value=2 checked><input type=checkbox name=c>"
    "<input type=checkbox name=d checked>": "/a/page?r=2&d=on",
    "<form><select name=a><option disabled>x<option> y &amp;\n z </select><select name=b><option>1<option selected>2"
    "</select><select name=c multiple><option>1</select>": "/a/page?a=y+%26+z&b=2",
    "<form><button type=button name=a></button><button name=b value=1 formaction=/x></button><input type=submit name=c>": (
        "/x?b=1"
    ),
    "<form><input type=image name=go>": "/a/page?go.x=0&go.y=0",
}


def only_form(markup):
    (found,) = forms_in(markup, PAGE, "UTF-8")
    return found


@pytest.mark.parametrize("markup", SUBMISSIONS)
def test_a_submission_is_what_a_browser_sends(markup):
    assert submission(only_form(markup)[0], {}) == "http://shop.test" + SUBMISSIONS[markup]


def test_a_required_field_is_never_sent_empty_and_text_takes_the_pages_encoding():
    ((form, _),) = forms_in("<form><input name=q required>", PAGE, "Shift_JIS")
    assert (submission(form, {}), submission(form, {0: "本"})) == (None, "http://shop.test/a/page?q=%96%7B")


@pytest.mark.parametrize(
    "markup",
    [
        "<form action=/><input name=s><input type=hidden name=post_type value=product>",
        "<form action=/w/index.php><input name=search><input type=hidden name=title value=Special:Search>",
        "<form action=/catalog/index><input name=title><select name=order><option>asc</select><button>Go</button>",
        "<form action=/x><input name=wort><button>Suchen</button><button type=reset>Reset</button>",
        "<form action=/stations><select name=county><option>Kent</select><input type=submit>",
        "<form action=/books><input name=q placeholder='Book title'><select name=topic><option>Voting</select>",
    ],
)
def test_search_forms_are_submitted(markup):
    assert objection(*only_form(markup)) is None


@pytest.mark.parametrize(
    "markup",
    [
        *(
            f"<form action=/{path}><input name=q>"
            for path in ("log-out", "user/signIn", "cart", "x?do=delete", "order")
        ),
        *(f"<form action=/search><input name=q><input name={name}>" for name in ("e-mail", "pwd", "qty", "_method")),
        "<form><input name=q><input type=password disabled>",
        "<form><input name=q><input type=hidden name=k value=9f86d081884c7d659a2feaa0c55ad015>",
        "<form><input name=q><button>Search</button><button><i class='fa fa-trash'></i></button>",
        "<form><input name=q><input type=image alt='Buy now'>",
        "<form onsubmit='return confirm(1)'><input name=q>",
        "<form><select name=what><option>view<option>delete</select>",
        "<form action=/p><input type=radio name=a value=1><button>OK</button>",
        "<form action=/p><input name=name><button>Continue</button>",
        "<form action=/x><input name=q><button>Delete",
        "<form action=/x><input name=q><button><svg><title>Delete</title></svg></button>",
        "<form action=/x><input name=q><button><svg><style>a {}</style></svg>Delete</button>",
        pytest.param(
            f"<form action=/x><input name=q><button><svg><path d='{'1 ' * 2000}'/></svg>Delete</button>", id="icon"
        ),
        "<form action=/search><input type=hidden name=id value=1><button>Search</button>",
    ],
)
def test_all_other_forms_are_left(markup):
    assert objection(*only_form(markup))


def test_the_forms_of_a_page_have_a_limit_together():
    options = "".join(f"<option>{number}" for number in range(1000))
    crowded = f"<form>{'<input name=a list=all>' * 2000}</form>"
    found = forms_in(f"<datalist id=all>{options}</datalist>{crowded * 4}<form><input name=q>", PAGE, "UTF-8")
    assert [len(form.fields) for form, _ in found] == [2000, 2000, 1]
    assert len(found[1][0].fields[-1].options) == 1000


def test_words_come_from_the_pages_own_text():
    page = "<nav>Menu</nav><script>code</script><p title='hint'>Oak &amp; ash, 1999 oak 図書</p><select><option>All"
    assert words_in(page.replace("<option>All", "<option>All</select>")) == ["oak", "ash", "図書"]
    assert [is_harmless(word) for word in ("oak", "delete")] == [True, False]


def test_inputs_that_bring_nothing_are_dropped_and_progress_can_be_saved_at_any_step():
    options = "".join(f"<option>{number}" for number in range(40))
    markup = "".join(f"<select name={name}>{options}</select>" for name in ("kind", "sort", "empty"))
    probing = Probing(only_form(f"<form>{markup}")[0], PAGE, 0)
    asked = []
    while attempt := probing.next_attempt({}):
        probing = Probing.restored(json.loads(json.dumps(probing.saved())))
        asked.append(choices := dict(attempt.choices))
        found = [] if 2 in choices else [f"http://shop.test/{choices.get(0, 0)}/{item}" for item in range(3)]
        probing.learn(attempt, found, lambda url: True)
    assert [sum(place in choices for choices in asked) for place in range(3)] == [39, SAME_RESULTS, DRY_OPTIONS]
    assert max(map(len, asked)) == 1
