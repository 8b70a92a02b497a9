import pytest

from rorqual.model.records import Offer, Seed
from rorqual.model.settings import Settings
from rorqual.policy.scope import Roots, Scope

SITE = "http://site.test"

ALWAYS = """
/logout /account/sign-out /users/sign_out/ /Account/LogOff /logout.php /api/logout /wiki/Special:UserLogout
/posts/12/delete /posts/delete/12 /docs/7/edit /posts/my-first/edit /wiki/Whales/_edit /vote/12/up /item/3/upvote
/cart/add/12 /cart/add?id=12 /add-to-cart/12 /unsubscribe?email=a@site.test /unsubscribe/0123456789abcdef01
/delete.php?id=3 /deletePost.php?id=3 /post_delete?id=3
/?action=delete&id=1 /index.php?title=Whales&action=edit /doku.php?id=start&do=edit /w?veaction=edit /w?action=rollback
/w?action=markpatrolled /ucp.php?mode=logout /?task=user.logout /index.php?route=account/logout /index.php?title=Special:UserLogout /?page=logout
/?add-to-cart=12 /cart?remove_item=ab /list?delete=4 /?logout /story?vote=up /a?x=1;cmd=del
/wp-admin/post.php?post=1&_wpnonce=ab12 /mod/go.php?sesskey=Ab /go?csrf_token=1 /go?authenticity_token=1
"""
WHEN_LOGGED_IN = """
/unsubscribe /delete /settings/delete-account /logout.html /blog/logout /docs/my-report/delete /edit/Whales
/flag/bookmark/1?token=abc
"""
NEVER = """
/ /about /layout /checkout /office /models /editorial /editor/12 /voters/12 /address/12 /credits /watch/12 /block/12
/blog/how-to-delete-a-branch /blog/how-to-log-out /blog/delete /2024/05/delete /2024/05/03/delete-files /wiki/Delete
/wiki/Logout /wiki/Edit_distance /tags/edit /docs/delete /docs/logout /docs/sql-delete.html /manual/function.delete.php
/docs/commands/delete /img/12/delete.png /news/vote-count-goes-on /edit.html
/search?q=delete /search?q=logout /index.php?title=Delete /index.php?title=Help:Edit_summary&action=history
/?action=view /?do=search /login?next=/logout /?editor=ann /?edition=2 /?votes=12 /?edit=0 /?pageToken=abc /?announce=1
/report.pdf?token=abc /?mode=markdown /?action=market /doku.php?do=login&sectok=
"""


def refusal(target, *, via="/", reason="link", **options):
    scope = Scope(Settings(**options), Roots([Seed(f"{SITE}/")]))
    return scope.refusal(Offer(SITE + target, "page", reason, 1, via=SITE + via))


@pytest.mark.parametrize(
    ("targets", "as_visitor", "as_member"),
    [(ALWAYS, True, True), (WHEN_LOGGED_IN, False, True), (NEVER, False, False)],
    ids=["always", "when logged in", "never"],
)
def test_which_urls_act(targets, as_visitor, as_member):
    def wrong(expected, **options):
        return [target for target in targets.split() if bool(refusal(target, **options)) != expected]

    assert (wrong(as_visitor), wrong(as_member, auth="ann:word")) == ([], [])


def test_a_manual_is_about_its_words_at_any_depth():
    assert [refusal(target) for target in ("/docs/v2/api/delete", "/reference/auth/logout", "/vote")] == [None] * 3


def test_the_sign_is_named():
    signs = [refusal(target).detail for target in ("/a/1/delete", "/?do=edit", "/?_wpnonce=1")]
    assert signs == ["its path says delete", "its query says do=edit", "it carries the token _wpnonce"]


def test_what_the_user_asks_for_is_let_through():
    assert refusal("/logout", reason="seed") is refusal("/logout", allow=("*/logout",)) is None
    assert refusal("/logout", allow=("*/other",)).outcome == "action"


def test_a_token_that_every_url_carries_is_the_sessions():
    assert refusal("/b?token=1f", via="/a?token=1f", auth="ann:word") is None
    assert refusal("/b?token=2e", via="/a?token=1f", auth="ann:word").outcome == "action"
