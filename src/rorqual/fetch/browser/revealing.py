"""Bringing out what a page shows only when it is scrolled, or when a control is pressed."""

from rorqual.fetch.browser.devtools import DevToolsSession
from rorqual.fetch.browser.interception import Interceptor
from rorqual.fetch.browser.settling import QUIET_LOOKS, Settling
from rorqual.model.settings import Settings
from rorqual.policy.pressing import GUESSED, REPEATED, Clickable, Purpose, purpose_of

_MAX_SCREENS = 250


class Revealing:
    def __init__(
        self, session: DevToolsSession, interceptor: Interceptor, settling: Settling, settings: Settings
    ) -> None:
        self._session = session
        self._interceptor = interceptor
        self._settling = settling
        self._settings = settings
        self._screens = 0
        self._ends = 0
        self._waiting: dict[int, Purpose] = {}  # The controls to press, by their numbers in the page.
        self._numbers: set[str] = set()
        self._has_turned_pages = False
        self.detail: str | None = None  # What a limit has left out.

    async def scroll(self) -> None:
        while self._ends < self._settings.max_scrolls:
            is_hurried = self._screens >= _MAX_SCREENS
            step = await self._session.evaluate("isHurried => __rorqualScrolling.step(isHurried)", is_hurried)
            if not step["hasMoved"]:
                break
            self._screens += 1
            self._ends += step["isAtEnd"] or is_hurried
            if step["skipsRows"]:
                self.detail = f"a list's rows past {_MAX_SCREENS} screens were skipped"
            await self._settling.wait(QUIET_LOOKS if step["isAtEnd"] and step["isWatched"] else 1)

    async def press(self) -> None:
        """What adds to the page goes before what replaces a part of it, whose controls would be lost."""
        for _ in range(self._settings.max_presses):
            await self._find_controls()
            if not self._waiting:
                return
            number = min(self._waiting, key=self._waiting.__getitem__)
            purpose = self._waiting.pop(number)
            if await self._reveals(number, purpose):
                if purpose in REPEATED:
                    self._waiting[number] = purpose
                if purpose == Purpose.NEXT:
                    self._leave_out_numbers()
                await self._scroll_again()
        if self._waiting:
            self.detail = f"its controls past --max-presses {self._settings.max_presses} were not pressed"

    async def _find_controls(self) -> None:
        for number, facts in await self._session.evaluate("() => __rorqualPressing.newControls()"):
            control = Clickable(**facts)
            purpose = purpose_of(control)
            if purpose == Purpose.NUMBER:  # A pager is often drawn anew for each page.
                if self._has_turned_pages or control.text in self._numbers:
                    continue
                self._numbers.add(control.text)
            if purpose:
                self._waiting[number] = purpose

    def _leave_out_numbers(self) -> None:
        """They would only lead to pages that "next" has shown."""
        self._has_turned_pages = True
        self._waiting = {number: purpose for number, purpose in self._waiting.items() if purpose != Purpose.NUMBER}

    async def _reveals(self, number: int, purpose: Purpose) -> bool:
        self._interceptor.has_pressed = True
        self._interceptor.is_guessing = purpose in GUESSED
        if not await self._session.evaluate("number => __rorqualPressing.press(number)", number):
            return False
        await self._settling.wait(QUIET_LOOKS)
        outcome = await self._session.evaluate("() => __rorqualPressing.outcome()")
        if outcome["goesBack"]:
            await self._settling.wait(QUIET_LOOKS)
        return bool(outcome["hasRevealed"])

    async def _scroll_again(self) -> None:
        """For the lazy images of what came. A list that a button extends is no endless feed."""
        if self._ends < self._settings.max_scrolls:
            ends = self._ends
            await self.scroll()
            self._ends = max(ends, self._ends - 1)
