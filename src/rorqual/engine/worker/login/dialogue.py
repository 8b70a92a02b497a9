"""One login by a form, from its page to the evidence that it worked. It yields requests, and does no I/O.

The password is sent once. Whatever goes wrong from then on is final, as more tries could lock the account.
"""

from collections.abc import Callable, Generator, Mapping
from typing import NamedTuple

from rorqual.fetch.cookies import Jar
from rorqual.model.errors import UsageError
from rorqual.model.request_spec import RequestSpec
from rorqual.model.settings import Settings
from rorqual.model.text import printable
from rorqual.policy import redaction
from rorqual.policy.login_rules import LoginEvidence, may_get_password
from rorqual.policy.login_signs import Look, is_login_url
from rorqual.policy.redaction import Secret
from rorqual.policy.schemes import is_web
from rorqual.policy.urls import host_of, resolve, site_of
from rorqual.read.html.login_page import LoginForm, LoginPage
from rorqual.read.references import refresh

_USE_COOKIES = "log in with a browser, and give its cookies with --cookies FILE --login none --auth none"


class LoginFailed(Exception):
    """The message has the cause and the remedy."""


class LoginStep(NamedTuple):
    spec: RequestSpec
    jar: Jar


class Shown(NamedTuple):
    """The answer to a step."""

    look: Look
    page: LoginPage
    is_redirected: bool = False  # By a GET, from the request that was first made.

    @property
    def treatment(self) -> tuple[int, str, bool, bool]:
        look = self.look
        return look.status, _plain(look.location or ""), look.offers_logout, self.page.form is not None


class Dialogue:
    """`seed` is a page to try the session on. `may_visit` tells whether the crawl itself could ask for a URL."""

    def __init__(
        self, settings: Settings, given: Mapping[str, list[str]], seed: str | None, may_visit: Callable[[str], bool]
    ) -> None:
        assert settings.login and settings.auth
        self._settings = settings
        self._url = settings.login
        self._user, _, self._password = settings.auth.partition(":")
        self._fields = dict(field.split("=", 1) for field in settings.login_field)
        self._given = given
        self._seed = seed
        self._may_visit = may_visit
        self._sent: set[str] = set()  # The names of the fields that have been filled in.
        self._cookies_before: set[str] | None = None  # Those that the password was sent with.
        # Jars of its own, which neither the old session nor an answer to another request can disturb.
        self.jars: dict[str, Jar] = {}
        self.tokens: dict[str, Secret] = {}  # Those of the forms, by the names of their fields.
        self.door = Look(settings.login, 200)  # The page of the form.
        self.is_resumed = False  # The last call's session goes on.
        self.landing: Look | None = None  # A page that was opened with the new session.

    def run(self, earlier_cookies: list[str]) -> Generator[LoginStep, Shown, LoginEvidence]:
        """`earlier_cookies` are those of the seed's site, if the last call has left a session."""
        if earlier_cookies and (yield from self._has_lasted(earlier_cookies)):
            self.is_resumed = True
            self.door = self.door._replace(headings="unknown")
            return LoginEvidence.SHOWN
        shown = yield from self._open(self._url)
        if shown.page.form is None and shown.look.offers_logout and self._given:
            return LoginEvidence.SHOWN  # The user's cookies are logged in already.
        form = self._form_on(shown)
        self.door = shown.look
        if form.password is None:
            before = shown
            shown = yield from self._submit(form)
            if not (shown.page.form and shown.page.form.password):
                raise self._refusal(shown, before, "did not ask for a password after the user's name")
            form = self._form_on(shown)
        self._cookies_before = self._cookies()
        answer = yield from self._submit(form)
        if further := next((each for each in answer.page.forms if self._is_further_step(each)), None):
            answer = yield from self._submit(further)
        return (yield from self._judge(answer, shown, form))

    def without_secrets(self, text: str) -> str:
        """A site's words, fit for a message."""
        values = [line.rpartition("\t")[2] for line in self._cookies()] + [each.value for each in self.tokens.values()]
        values += [each.value for each in redaction.given_secrets(self._settings)]
        return printable(redaction.without_values(text, [self._password, *(each for each in values if len(each) > 4)]))

    def _has_lasted(self, cookies: list[str]) -> Generator[LoginStep, Shown, bool]:
        """Queued forms have that session's tokens, so it is kept if the seed plainly takes the crawl for a member."""
        if self._seed is None:
            return False
        jar = Jar(cookies)
        member = yield LoginStep(RequestSpec(self._seed), jar)
        signs = member.look.signs
        if not (member.look.is_good and signs) or member.page.form or (signs.says_login and not signs.offers_logout):
            return False
        stranger = yield LoginStep(RequestSpec(self._seed), Jar())
        is_closed = stranger.look.beside(self.door).is_refusal
        if not (is_closed or (signs.offers_logout and stranger.look.is_good and not stranger.look.offers_logout)):
            return False
        self.jars[site_of(host_of(self._seed))] = jar
        self.landing = member.look
        return True

    def _form_on(self, shown: Shown) -> LoginForm:
        page = shown.page
        place = page.url if page.url == self._url else _plain(page.url)
        if (page.form or page).has_captcha:
            raise LoginFailed(f"The login at {place} asks for a CAPTCHA; {_USE_COOKIES}.")
        if page.form and page.form.needs_script:
            raise LoginFailed(f"The login form at {place} is sent by a script; {_USE_COOKIES}.")
        if page.form:
            return page.form
        if shown.look.status == 401:
            raise LoginFailed(f"{place} has no login form, and answers 401; for basic authentication say --login none.")
        problem = "has no login form" if shown.look.is_good else f"answers with status {shown.look.status}"
        otherwise = f", or if a script makes the form, {_USE_COOKIES}" if shown.look.is_good and page.has_script else ""
        raise LoginFailed(f"{place} {problem}; give --login the page that asks for the password{otherwise}.")

    def _is_further_step(self, form: LoginForm) -> bool:
        """Whether it asks for a --login-field that the login form did not."""
        return form.only_field in self._fields.keys() - self._sent

    def _submit(self, form: LoginForm) -> Generator[LoginStep, Shown, Shown]:
        # A field that no form has goes with the password, as if a script had added it.
        fields = {name: value for name, value in self._fields.items() if form.password or name in form.names}
        if form.user:
            fields[form.user.name] = self._user
        if form.password:
            fields[form.password.name] = self._password
        self._sent |= fields.keys() & form.names
        self.tokens |= {name: token for name, value in form.hidden_fields if (token := redaction.token_of(name, value))}
        try:
            spec = form.request(fields)
        except UsageError as error:
            raise LoginFailed(f"The login form at {self._url} cannot be sent. {error}") from None
        self._check_target(spec.url, form.page_url)
        return (yield from self._follow(spec))

    def _check_target(self, url: str, source: str) -> None:
        """Of a request that has the user's name or password."""
        if url.startswith("http:") and any(each.startswith("https:") for each in (self._url, source)):
            raise LoginFailed(
                f"The login at {self._url} would send the password to {_plain(url)} unencrypted, so it was "
                "not sent; give --login a page whose form stays on https."
            )
        if not may_get_password(url, self._settings):
            raise LoginFailed(
                f"The login at {self._url} would send the password to {host_of(url)}, so it was not sent; "
                "if that host may have it, name it and the seeds' hosts with --credential-hosts."
            )

    def _open(self, url: str) -> Generator[LoginStep, Shown, Shown]:
        return (yield from self._follow(RequestSpec(url)))

    def _follow(self, spec: RequestSpec) -> Generator[LoginStep, Shown, Shown]:
        for hops in range(self._settings.max_redirects + 1):
            shown = yield LoginStep(spec, self._jar(spec.url))
            if self._cookies_before is not None and spec.is_plain and shown.look.is_good:
                self.landing = shown.look
            target = shown.look.location or self._refresh_of(shown)
            if not (target and is_web(target)) or self._is_needless(target):
                return shown._replace(is_redirected=hops > 0 and spec.is_plain)
            if spec.body and shown.look.status in (307, 308):
                self._check_target(target, spec.url)
                spec = spec._replace(url=target)
            else:
                spec = RequestSpec(target)
        raise LoginFailed(f"The login at {self._url} redirects without end; check it in a browser.")

    def _refresh_of(self, shown: Shown) -> str | None:
        """Only on the way to the form."""
        page = shown.page
        references = refresh(page.refresh or "") if page.form is None and self._cookies_before is None else []
        target = resolve(references[0].text, page.tree.base) if references else None
        return target if target != page.url else None

    def _is_needless(self, url: str) -> bool:
        """Where a login leads at last is a page like any other, and a dashboard may act when it is opened."""
        may_go_on = "?" in url or is_login_url(url) or url == _plain(self.door.url)
        return self._has_new_cookie() and not may_go_on and not self._may_visit(url)

    def _judge(self, answer: Shown, before: Shown, form: LoginForm) -> Generator[LoginStep, Shown, LoginEvidence]:
        """From the surest sign to the weakest. `before` is the page of the form."""
        page = answer.page
        is_direct = not (answer.is_redirected or answer.look.location)
        self._check_answer(answer, before, is_direct=is_direct)
        has_logout = answer.look.offers_logout and not before.look.offers_logout
        if has_logout and not is_direct:
            return LoginEvidence.SHOWN
        is_asked_again = not has_logout and bool(page.form and (page.form.password or page.form.names & self._sent))
        has_moved_on = has_logout or (self._has_new_cookie() and not is_direct and not is_asked_again)
        if not has_moved_on and page.complaint(before.page):
            raise self._refusal(answer, before, has_script=form.has_script)
        opens_seed = yield from self._opens_seed()
        if opens_seed:
            return LoginEvidence.SHOWN
        if is_asked_again:
            raise self._refusal(answer, before, has_script=form.has_script)
        if (yield from self._is_form_gone()):
            return LoginEvidence.SHOWN
        if opens_seed is False or not self._cookies():
            raise self._refusal(answer, before, "left the crawl logged out", has_script=form.has_script)
        return LoginEvidence.COOKIE if has_logout or self._has_new_cookie() else LoginEvidence.NONE

    def _check_answer(self, answer: Shown, before: Shown, *, is_direct: bool) -> None:
        """A page that a login only leads to may be missing, broken or closed to this user, and the login be good."""
        look = answer.look
        if code := next((each.only_field for each in answer.page.forms if each.asks_for_code), None):
            if code in self._fields:
                raise self._refusal(answer, before)
            raise LoginFailed(f"The login at {self._url} asks for a second code ({code}); {_USE_COOKIES}.")
        if look.has_failed and is_direct:
            raise LoginFailed(f"{_plain(look.url)} answered the login with status {look.status}; try again later.")
        if look.status == 401 or (look.is_client_error and is_direct):
            raise self._refusal(answer, before)

    def _opens_seed(self) -> Generator[LoginStep, Shown, bool | None]:
        """None if the seed does not tell."""
        if self._seed is None:
            return None
        member = yield LoginStep(RequestSpec(self._seed), self._jar(self._seed))
        if member.look.beside(self.door).is_refusal:
            return False
        stranger = yield LoginStep(RequestSpec(self._seed), Jar())
        if member.treatment == stranger.treatment or member.look.has_failed or stranger.look.has_failed:
            return None
        if member.look.is_good:
            self.landing = member.look
        return True

    def _is_form_gone(self) -> Generator[LoginStep, Shown, bool]:
        """Whether the page that had the form takes the crawl for a member."""
        again = yield LoginStep(RequestSpec(self.door.url), self._jar(self.door.url))
        look = again.look
        if not look.location:
            return look.is_good and again.page.form is None and not again.page.refresh
        return not (is_login_url(look.location) or _plain(look.location) == _plain(self.door.url))

    def _refusal(
        self, answer: Shown, before: Shown, what: str = "was refused", *, has_script: bool = False
    ) -> LoginFailed:
        message = answer.page.message(before.page)
        status = f" with status {answer.look.status}" if answer.look.status >= 400 else ""
        said = f' ("{message}")' if message else ""
        if (answer.page.form or answer.page).has_captcha:
            remedy = f"check --auth, and as it now asks for a CAPTCHA, {_USE_COOKIES}"
        elif has_script:
            remedy = f"check --auth, or if the form needs its script, {_USE_COOKIES}"
        else:
            remedy = "check --auth, and give any other field that the form needs with --login-field"
        return LoginFailed(f"The login at {self._url} {what}{status}{self.without_secrets(said)}; {remedy}.")

    def _jar(self, url: str) -> Jar:
        site = site_of(host_of(url))
        return self.jars.setdefault(site, Jar(self._given.get(site, ())))

    def _cookies(self) -> set[str]:
        """The name and the value of each. One that only lives longer is the same."""
        return {line.split("\t", 5)[5] for jar in self.jars.values() for line in jar.lines()}

    def _has_new_cookie(self) -> bool:
        return self._cookies_before is not None and not self._cookies() <= self._cookies_before


def _plain(url: str) -> str:
    """A query or a path's parameter may hold a token."""
    return url.partition("?")[0].partition(";")[0]
