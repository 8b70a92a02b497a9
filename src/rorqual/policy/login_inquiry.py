"""Whether the login is lost, or some pages are only closed to this user.

The evidence comes from *witnesses*: pages that came well, and are asked for again.
One has *turned* if it is now refused, or gives the very answer that other URLs give, whatever that says.
1. If they all come as before, and nothing else speaks against the login, it holds.
2. Otherwise those that came are asked for without the login. If one is then turned away, the login has just opened it.
3. If none is, the answer in doubt may still be a member's: a page that was withdrawn, or has moved.
4. If a stranger gets it too, nothing shows that the login works any more.
"""

import itertools
from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

from rorqual.policy import actions
from rorqual.policy.login_signs import LoginSigns, Look, is_login_url

_ENOUGH = 2  # The weight of evidence that puts the login in doubt.
_MOVED_OR_GONE = (301, 308, 404, 410)


class Witness(NamedTuple):
    look: Look  # As it came.
    is_fresh: bool  # In this run. Since an earlier one it may well have moved or gone.


class Question(NamedTuple):
    url: str
    is_anonymous: bool = False


class Conclusion(NamedTuple):
    lost_by: Look | None = None  # What shows that the login is lost.
    is_proven: bool = False  # The login was seen to open a page.
    proof: Witness | None = None  # That page, if it can be asked for again.


Inquiry = Generator[Question, Look | None, Conclusion]  # It is sent None where no answer came.


def inquire(
    witnesses: Sequence[Witness],
    suspects: Sequence[tuple[Look, Witness | None]],
    doubt: Look | None,
    may_ask: Callable[[str], bool],
) -> Inquiry:
    """Each suspect comes with its good copy, if it has one. `doubt` is one that speaks against the login by itself."""
    asked = []
    for witness in witnesses:
        if now := (yield Question(witness.look.url)):
            asked.append((now, witness))
    answers = [*asked, *suspects]
    turned = []
    passed = []
    for now, witness in asked:
        if weight := _ENOUGH * _has_joined(now, witness, answers) or _weight(now, witness):
            turned.append((weight, now))
        elif now.is_good:
            passed.append(Witness(now, is_fresh=True))
    for now, before in suspects:
        if before:  # While other pages come well, a few may simply have been withdrawn with the same notice.
            has_joined = not passed and _has_joined(now, before, answers)
            turned.append((_ENOUGH * has_joined or _weight(now, before), now))
    if sum(weight for weight, _ in turned) >= _ENOUGH:
        doubt = max(turned, key=lambda each: each[0])[1]
    if doubt is None:
        return Conclusion()
    for witness in passed:
        now = yield Question(witness.look.url, is_anonymous=True)
        if now and (_weight(now, witness) or _has_joined(now, witness, answers) or _is_other_page(now, witness.look)):
            return Conclusion(is_proven=True, proof=witness)
    if (yield from _is_for_members(doubt, [before for now, before in answers if now is doubt], may_ask)):
        return Conclusion(is_proven=True)
    if doubt.location and doubt.leads_to_login and may_ask(doubt.location):
        now = yield Question(doubt.location)
        # A login page may renew the session and send back. At the door, some sites lead everyone through it.
        if now and (now.location == doubt.url or (not witnesses and _lets_in(now))):
            return Conclusion()
    return Conclusion(lost_by=doubt)


def _is_for_members(
    doubt: Look, copies: Sequence[Witness | None], may_ask: Callable[[str], bool]
) -> Generator[Question, Look | None, bool]:
    """Whether a stranger gets something else. That counts only for an answer with no sign of a lost login.

    Some sites have one notice for a session that has run out, and another for a visitor who brings none.
    """
    if not (doubt.offers_logout or _may_be_content(doubt, copies)):
        return False
    if may_ask(doubt.url):
        stranger = yield Question(doubt.url, is_anonymous=True)
        if stranger is None or stranger.has_failed:
            return doubt.offers_logout
        if _treatment(stranger) != _treatment(doubt):
            return True
    if not (doubt.location and may_ask(doubt.location)) or actions.sign_in_url(doubt.location, is_logged_in=True):
        return False
    target = yield Question(doubt.location)  # A page that has moved has done so for everyone.
    return bool(target and target.offers_logout and not target.is_refusal)


def _may_be_content(now: Look, copies: Sequence[Witness | None]) -> bool:
    if now.is_refusal or (now.is_client_error and now.status not in _MOVED_OR_GONE):
        return False
    if not (now.is_good and now.signs):
        return True
    usual = next((each.look.signs for each in copies if each and each.look.signs), LoginSigns())
    return not now.signs.are_worse_than(usual)


def _treatment(look: Look) -> tuple[int, str, bool, bool]:
    """What differs between a member and a stranger, and not between two requests."""
    return look.status, (look.location or "").partition("?")[0], look.offers_logout, look.is_refusal


def choose(candidates: Sequence[Witness], suspect: str) -> list[Witness]:
    """Those most likely to need the login, from candidates in the order in which they came.

    A public page tells nothing, unless it has offered a logout. Where none has, more are asked, from far apart.
    """
    nearest = sorted(candidates, key=lambda each: _shared_length(each.look.url, suspect))[::-1]
    telling = [each for each in nearest if each.look.offers_logout]
    if telling:
        return list(dict.fromkeys([nearest[0], *telling[:2]]))[:2]
    return list(dict.fromkeys([*nearest[:2], *candidates[:: len(candidates) // 2 + 1]]))


def _shared_length(one: str, other: str) -> int:
    return sum(itertools.takewhile(bool, map(str.__eq__, one, other)))


def _has_joined(now: Look, witness: Witness, answers: Sequence[tuple[Look, Witness | None]]) -> bool:
    """Whether a page that came well has given up its own answer for one that other URLs give."""
    before = witness.look
    if now.answer == before.answer or (now.status in _MOVED_OR_GONE and not witness.is_fresh):
        return False
    if now.offers_logout and not _is_other_page(now, before):  # Only a part has changed, such as "recently seen".
        return False
    alike = [earlier for other, earlier in answers if now.repeats(other)]
    # Two addresses of one page change together, so the others must have been different, or this one be replaced.
    were_different = any(earlier and earlier.look.answer != before.answer for earlier in alike)
    return were_different or (witness.is_fresh and bool(alike) and _is_other_page(now, before))


def _is_other_page(now: Look, before: Look) -> bool:
    return now.answer is not None and (now.status, now.headings) != (before.status, before.headings)


def _weight(now: Look, witness: Witness) -> int:
    """How much it speaks against the login that a page which came well now looks like this."""
    if now.status == 403:  # One page may have been closed since an earlier run.
        return _ENOUGH if witness.is_fresh else 1
    if now.status == 401 or now.leads_to_login:
        return _ENOUGH
    if now.location or now.status == 404:
        has_turned = witness.is_fresh or (not now.location and _lacks_logout(now, witness))
    else:
        has_turned = now.is_good and (_lacks_logout(now, witness) or _asks_for_login(now, witness.look))
    return _ENOUGH * has_turned


def _lacks_logout(now: Look, witness: Witness) -> bool:
    before = witness.look.signs
    if not (before and before.offers_logout and now.signs) or now.signs.offers_logout:
        return False
    return witness.is_fresh or now.signs.says_login or now.signs.has_password_field


def _asks_for_login(now: Look, before: Look) -> bool:
    """An edit may bring such words too, but then the page keeps its heading."""
    usual = (before.signs or LoginSigns())._replace(offers_logout=False)
    if now.signs is None or not now.signs.are_worse_than(usual):
        return False
    has_new_form = now.signs.has_password_field and not usual.has_password_field
    return has_new_form or now.headings != before.headings or not now.headings


def _lets_in(login_page: Look) -> bool:
    if login_page.location:
        return not is_login_url(login_page.location)
    return bool(login_page.signs and login_page.signs.offers_logout and not login_page.signs.has_password_field)
