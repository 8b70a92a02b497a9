import pytest

from rorqual.policy.backoff import Backoff

pytestmark = pytest.mark.every_python


def test_the_wait_doubles_until_the_server_is_given_up():
    backoff = Backoff()
    assert [backoff.note_error(502, 1) for _ in range(12)] == [0, 0, 0, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16]
    assert not backoff.is_given_up
    backoff.note_error(503, 2)
    assert backoff.is_given_up


def test_the_pace_recovers_step_by_step():
    backoff = Backoff()
    for _ in range(12):
        backoff.note_error(429, 1)
    assert [backoff.note_answer() for _ in range(6)] == [1 / 2, 1 / 4, 1 / 8, 1 / 16, 0, 0]


def test_a_server_that_fails_two_times_in_three_is_slowed_but_kept():
    backoff = Backoff()
    for _ in range(50):
        backoff.note_answer()
        waits = [backoff.note_error(503, 1) for _ in range(2)]
    assert (waits, backoff.is_down) == ([1, 1], False)


def test_a_server_that_says_it_is_busy_is_believed_sooner_and_at_any_try():
    backoff = Backoff()
    assert [backoff.note_error(503, attempt) for attempt in (1, 2, 3, 4)] == [0, 1 / 16, 1 / 4, 1]


@pytest.mark.parametrize(("status", "is_failing"), [(500, False), (503, True)])
def test_a_page_that_still_comes_clears_broken_pages_but_no_busy_server(status, is_failing):
    backoff = Backoff()
    for _ in range(7):
        backoff.note_error(status, 1)
    backoff.note_check(200)
    assert backoff.is_failing == is_failing


def test_broken_pages_and_their_retries_cost_no_time():
    backoff = Backoff()
    waits = [wait for _ in range(30) for wait in (*map(backoff.note_error, [500] * 3, [1] * 3), backoff.note_answer())]
    waits += [backoff.note_error(500, attempt) for attempt in (2, 3, 4) for _ in range(30)]
    assert (max(waits), backoff.is_failing) == (0, False)


@pytest.mark.parametrize(("answer", "is_down"), [(200, False), (503, True)])
def test_before_the_only_url_runs_out_of_tries_a_good_page_tells_whose_fault_it_is(answer, is_down):
    backoff = Backoff()
    checks = []
    for attempt in (1, 2, 3):
        backoff.note_error(503, attempt)
        checks.append(backoff.needs_check(503, attempt, retries=3))
    backoff.note_check(answer)
    assert (checks, backoff.is_down) == ([False, False, True], is_down)
