"""The settings of a collection: listing, changing and removing them."""

import re
import time
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse

from rorqual.jobs.crawl import exclusions
from rorqual.jobs.crawl.steering import urls_without_logins
from rorqual.model.errors import RorqualError, UsageError
from rorqual.model.units import format_moment
from rorqual.store import dashboard_file
from rorqual.web.crawl_control import CrawlControl, Effect, TheControl
from rorqual.web.rendering import link, render
from rorqual.web.saved_settings import FIELDS, Login, as_typed, read_fields, read_patterns, site_name
from rorqual.web.typed import addresses_in, lines_of, patterns_in

_MOST_LINES = 10_000
_MOST_PATTERNS = 200
_SEEDS_SHOWN = 100
_EFFECTS = {
    Effect.NOW: "Saved. The crawl has taken it up.",
    Effect.AT_RESUME: "Saved. It takes effect when you resume the crawl.",
    Effect.AT_NEXT_CRAWL: "Saved. It takes effect when the crawl is next started or resumed.",
    Effect.AFTER_STOP: "Saved. The crawl was started elsewhere, so it takes effect after Stop and Resume.",
    "schedule": "Saved.",
}

router = APIRouter(prefix="/settings")


async def _typed(request: Request) -> dict[str, str]:
    return {name: value for name, value in (await request.form()).items() if isinstance(value, str)}


Typed = Annotated[dict[str, str], Depends(_typed)]


@router.get("")
def settings(
    control: TheControl, request: Request, draft: str = "", saved: str = "", form: str = "", first: int = 0
) -> Response:
    sent = control.drafts.get(draft)
    values = control.settings.values()
    saved_fields = as_typed(values)
    choices = dashboard_file.load(control.settings.folder)
    is_previewed = sent.form == "exclusions" and not sent.problem
    patterns = read_patterns(patterns_in(lines_of(sent.typed["exclude"]))) if is_previewed else ()
    with control.settings.steering() as steering:
        seeds = steering.seeds() if steering else []
        preview = steering.preview(patterns) if steering and patterns else exclusions.preview(None, patterns)
        shown: dict[str, Any] = {
            "has_crawl": steering is not None,
            "call": steering.call_number() if steering else 0,
            "is_running": bool(steering and steering.is_running),
            "is_paused": bool(steering and steering.is_paused),
        }
    first = max(0, min(first, (len(seeds) - 1) // _SEEDS_SHOWN * _SEEDS_SHOWN))
    return render(
        request,
        "settings.html",
        draft=sent,
        saved={form: _EFFECTS.get(saved)},
        fields=saved_fields | (dict(sent.typed) if sent.form == "crawling" else {}),
        saved_fields=saved_fields,
        seeds=seeds,
        shown_seeds=range(len(seeds))[first : first + _SEEDS_SHOWN],
        seeds_at_once=_SEEDS_SHOWN,
        sites=sorted(set(map(site_name, seeds))),
        exclude=values.get("exclude", ()),
        preview=preview,
        has_login="auth" in values,
        login_page=values.get("login", ""),
        login_sites=sorted({site_name(f"{each}/") for each in values.get("credential_hosts", ()) if "://" in each}),
        lacks_password=control.settings.lacks_password(),
        is_password_kept=control.settings.folder.kept_login.exists(),
        choices=choices,
        next_recrawl=format_moment(choices.next_recrawl) if choices.next_recrawl else None,
        **shown,
    )


@router.post("/crawling")
def crawling(control: TheControl, typed: Typed) -> Response:
    def save() -> Effect:
        # A field that was left as it was shown must not undo what another tab has saved since.
        edited = (name for name in FIELDS if name in typed and typed[name] != typed.get(f"shown_{name}"))
        return control.change(read_fields({name: typed[name].strip() for name in edited}))

    def save_and_resume() -> Effect:
        save()
        control.press("resume", int(typed["resume"]) if re.fullmatch("[0-9]{1,18}", typed["resume"]) else None)
        return Effect.NOW

    return _saving(control, "crawling", typed, save_and_resume if "resume" in typed else save)


@router.post("/seeds")
def add_seeds(control: TheControl, typed: Typed) -> Response:
    def save() -> Effect | Response:
        seeds = urls_without_logins(addresses_in(_lines(typed, "seeds", "the address of a page", _MOST_LINES)))
        with control.settings.steering() as steering:
            if steering is None:
                raise UsageError("There is no crawl here yet; give its first seeds on the Crawl page.")
        return question_about(control, seeds, typed, "/settings/seeds") or control.add(seeds, ())

    return _saving(control, "seeds", typed, save)


@router.post("/seeds/remove")
def remove_seed(control: TheControl, typed: Typed) -> Response:
    return _saving(control, "seeds", {}, lambda: control.remove_seed(typed.get("seed", "")))


@router.get("/second-site")
def second_site(control: TheControl, request: Request, draft: str = "") -> Response:
    sent = control.drafts.get(draft)
    if not sent.form.startswith("/") or sent.problem:
        return RedirectResponse(link("/settings"), 303)
    seeds = urls_without_logins(addresses_in(lines_of(sent.typed["seeds"])))
    own = _sites(control)
    return render(
        request,
        "second_site.html",
        draft=sent,
        own=sorted(own or ()),
        others=sorted(set(map(site_name, seeds)) - (own or set())),
        has_workspace=request.app.state.workspace is not None,
    )


@router.post("/exclusions")
def add_exclusions(control: TheControl, typed: Typed) -> Response:
    def save() -> Effect | Response:
        patterns = read_patterns(patterns_in(_lines(typed, "exclude", "a folder or a pattern", _MOST_PATTERNS)))
        return control.add((), patterns) if "confirmed" in typed else _back(control, "exclusions", typed)

    return _saving(control, "exclusions", typed, save)


@router.post("/exclusions/remove")
def remove_exclusion(control: TheControl, typed: Typed) -> Response:
    return _saving(control, "exclusions", {}, lambda: control.remove_exclusion(typed.get("pattern", "")))


@router.post("/login")
def set_login(control: TheControl, typed: Typed) -> Response:
    return _saving(control, "login", typed, lambda: control.set_login(login_in(typed)))


@router.post("/login/remove")
def remove_login(control: TheControl) -> Response:
    return _saving(control, "login", {}, lambda: control.set_login(None))


@router.post("/schedule")
def schedule(control: TheControl, typed: Typed) -> Response:
    def save() -> str:
        if typed.get("interval", "") != typed.get("shown_interval"):
            control.timetable.set(typed.get("interval", ""), time.time())
        control.start()
        return "schedule"

    return _saving(control, "schedule", typed, save)


def login_in(typed: Mapping[str, str]) -> Login:
    user, password, page, site, keep = (typed.get(name, "") for name in ("user", "password", "login", "site", "keep"))
    return Login(user, password, page, site, is_kept=bool(keep))


def question_about(control: CrawlControl, seeds: list[str], typed: Mapping[str, str], action: str) -> Response | None:
    """The way to the question, if a seed is of a site that the collection does not have. `action` takes the answer."""
    own = _sites(control)
    if not own or typed.get("confirmed") or own.issuperset(map(site_name, seeds)):
        return None
    return RedirectResponse(link("/settings/second-site", draft=control.drafts.keep(action, typed)), 303)


def _sites(control: CrawlControl) -> set[str] | None:
    with control.settings.steering() as steering:
        if steering is None:
            return None
        return {site_name(url) for seed, ends in steering.seeds_with_redirects().items() for url in (seed, *ends)}


def _saving(control: CrawlControl, form: str, typed: Mapping[str, str], save: Callable[[], str | Response]) -> Response:
    try:
        done = save()
    except RorqualError as error:
        return _back(control, form, typed, error)
    if isinstance(done, Response):
        return done
    return RedirectResponse(f"{link('/settings', saved=done, form=form)}#{form}", 303)


def _back(control: CrawlControl, form: str, typed: Mapping[str, str], problem: object = None) -> Response:
    return RedirectResponse(f"{link('/settings', draft=control.drafts.keep(form, typed, problem))}#{form}", 303)


def _lines(typed: Mapping[str, str], name: str, what: str, most: int) -> list[str]:
    lines = lines_of(typed.get(name, ""))
    if not lines:
        raise UsageError(f"Nothing was entered; type {what}.")
    if len(lines) > most:
        raise UsageError(f"That is more than {most:,} lines; add fewer at a time.")
    return lines
