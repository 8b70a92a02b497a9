import pytest

from rorqual.model.records import Offer, Seed
from rorqual.model.settings import Settings
from rorqual.policy.actions import sign_in_markup, sign_in_url
from rorqual.policy.scope import Roots, Scope

SITE = "http://site.test"

ALWAYS = """
/logout /account/sign-out /users/sign_out/ /Account/LogOff /logout.php /Logout.ASPX /api/logout /wiki/Special:UserLogout
/posts/12/delete /posts/delete/12 /docs/7/edit /posts/my-first/edit /wiki/Whales/_edit /vote/12/up /item/3/upvote
/cart/add/12 /cart/add?id=12 /add-to-cart/12 /unsubscribe?email=a@site.test /unsubscribe/0123456789abcdef01
/delete.php?id=3 /deletePost.php?id=3 /post_delete?id=3
/?action=delete&id=1 /index.php?title=Whales&action=edit /doku.php?id=start&do=edit /w?veaction=edit /w?action=rollback
/w?action=markpatrolled /ucp.php?mode=logout /?task=user.logout /index.php?route=account/logout /index.php?title=Special:UserLogout /?page=logout
/?add-to-cart=12 /cart?remove_item=ab /list?delete=4 /?logout /story?vote=up /a?x=1;cmd=del
/wp-admin/post.php?post=1&_wpnonce=ab12 /mod/go.php?sesskey=Ab /go?csrf_token=1 /go?authenticity_token=1
/index.php?main_page=logoff /index.php?mylogout= /index.php?/auth/logout /logout;jsessionid=AB12 /auth/end_session
/index.php?action=deletemsg;topic=4.0 /pages/removepage.action?pageId=5 /editpost.php?pid=5 /z?form_key=AbCd
/cart?add=1&id_product=5 /cart.php?a=add /cart/clear /cart/change?line=1 /addtocart.aspx?sku=AB1 /basket/add/blue-shirt
/addproducttocart/catalog/5/1 /shop?action=buy_now /?act=rm&id=5 /posts/2024/delete /polls/12/vote /api/deleteUser/5 /news/deleteItem/5
/skins?skin=xekri /?setlang=de /?useskin=vector /?theme=dark /set-language/de /switch-currency?to=EUR
/rows-per-page?n=20 /inbox/unread-only
"""
WHEN_LOGGED_IN = """
/unsubscribe /delete /settings/delete-account /logout.html /blog/logout /docs/my-report/delete /edit/Whales
/flag/bookmark/1?token=abc /j_spring_security_logout /logout_page.php /exit.php /app-editpage.php?page=Home /session/destroy
/item/5/trash /orders/5/cancel /users/5/ban /users/ann/ban /user/ban/5 /issues/5/close /closeIssue.jspa?id=5
/rate.php?id=5&stars=1 /lists/optout?u=55 /notifications/mark_all_read /admin?approve=5 /list?what=delete /profile-edit
/x?atl_token=BXYZ-1234-abcd%7C0123456789abcdef /y?my_post_key=0123456789abcdef0123 /notes/visibility/private /?currency=EUR
/issues/new?issue%5Btracker_id%5D=1 /issues/5/time_entries/new /issues/5/copy /index.php/Special:MovePage/Whales /wikiedit?name=A
/elections/vote/2024 /bills/hr12/vote /man/1/delete /rollcall.php?vote=112 /tags/delete?id=3
"""
NEVER = """
/ /about /layout /checkout /office /models /editorial /editor/12 /voters/12 /address/12 /credits /watch/12 /block/12
/blog/how-to-delete-a-branch /blog/how-to-log-out /blog/delete /2024/05/delete /2024/05/03/delete-files /wiki/Delete
/wiki/Logout /wiki/Edit_distance /tags/edit /docs/delete /docs/logout /docs/sql-delete.html /manual/function.delete.php
/docs/commands/delete /img/12/delete.png /news/vote-count-goes-on /edit.html
/search?q=delete /search?q=logout /index.php?title=Delete /index.php?title=Help:Edit_summary&action=history
/?action=view /?do=search /login?next=/logout /?editor=ann /?edition=2 /?votes=12 /?edit=0 /?pageToken=abc /?announce=1
/report.pdf?token=abc /?mode=markdown /?action=market /doku.php?do=login&sectok=
/docs/cli/logout.html /docs/Web/HTTP/Methods/DELETE /collections/summer-edit /the-edit/12 /docs/api/window/close
/man.cgi?cmd=delete /word.php?word=logout /catalogoffers /help/how-to-log-out /wiki/Single_logout /wiki/EditPage /exit
/deleted/5 /editors/5 /posts/5/closed /posts/5/close-to-home /2024/05/close /watch.php?id=5 /loans?rate=5 /cart /bags/clear
/list?pageToken=0123456789abcdef0123 /view?documentKey=0123456789abcdef0123 /quote?base_token=ETH /login?logoutURL=/bye
/collections/new /collections/new?page=2 /members-only /blog/set-theme /?theme=health /?style=casual /?set_id=4 /public/private
/embed/a?autoplay=0&loop=0&theme=dark /viewform?formkey=0123456789abcdef0123 /search/label/trash /news/vote-count/12
"""


def refusal(target, *, via="/", reason="link", role="page", **options):
    scope = Scope(Settings(**options), Roots([Seed(f"{SITE}/")]))
    return scope.refusal(Offer(SITE + target, role, reason, 1, via=SITE + via))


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


def test_a_picture_may_not_end_the_session():
    targets = ("/logout", "/icons/logout.svg", "/thumbs/5/edit")
    assert [each for each in targets if refusal(each, role="asset", reason="asset", auth="ann:word")] == ["/logout"]


def test_a_sitemap_vouches_for_all_but_a_logout_or_a_token():
    targets = ("/news/2024/vote", "/docs/api/users/delete", "/account/sign-out", "/?mylogout=", "/go?sesskey=Ab")
    refused = [target for target in targets if refusal(target, reason="sitemap", auth="ann:word")]
    assert refused == ["/account/sign-out", "/?mylogout=", "/go?sesskey=Ab"]


@pytest.mark.parametrize(
    ("name", "value", "sign"),
    [
        ("data-hx-delete", "/a", "data-hx-delete"),
        ("data-ajax-method", "POST", "data-ajax-method=post"),
        ("wire:confirm", "Sure?", "wire:confirm"),
        ("onclick", "return confirmDelete()", "onclick=confirm"),
        ("onclick", "track('confirmation')", None),
        ("data-ajax-method", "GET", None),
        ("data-type", "post", None),
        ("data-remote", "true", None),  # Also how a list's next page is loaded.
    ],
)
def test_markup_of_any_framework_is_read(name, value, sign):
    assert sign_in_markup({"href": "/a", name: value}) == sign


@pytest.mark.parametrize(
    ("path", "acts"),
    [
        ("/help/how-to/log-out", False),
        ("/docs/api/users/delete", False),
        ("/guides/7/delete", True),
        ("/docs/a/delete", True),
    ],
)
def test_a_manual_may_have_verbs_at_any_depth_even_behind_a_login(path, acts):
    assert bool(sign_in_url(f"http://h{path}", is_logged_in=True)) == acts
